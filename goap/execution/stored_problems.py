"""A problem or a shop as a run's log keeps it: JSON, compressed.

This is a stored format. It names the model's classes and their fields, and leaves out a field that
is at its default. So a field may be added, but a class or a field that is renamed needs its old
name here. A callable is kept by its name, and no module is imported for a name in the log.
"""

from __future__ import annotations

import base64
import dataclasses
import json
import sys
import zlib
from collections.abc import Callable, Mapping
from datetime import date, datetime
from fractions import Fraction
from functools import cache, reduce
from typing import Any
from zoneinfo import ZoneInfo

from goap.core import amendments, clock
from goap.core.errors import InputError
from goap.core.frozen import FrozenDict
from goap.execution.errors import UnreadableError
from goap.execution.event_types import Fields
from goap.planning.model import expressions, open_steps, problem, trajectories
from goap.scheduling.model import details, shop

VERSION = 1
_LEFT_OUT = frozenset(["place", "origin", "claims", "notes", "tables", "calls"])
"""A run has no use for these."""
_CLASSES = {
    name: kind
    for module in (amendments, clock, expressions, open_steps, problem, trajectories, details, shop)
    for name, kind in vars(module).items()
    if isinstance(kind, type) and kind.__module__ == module.__name__
}
_NO_DEFAULT = object()


def store(source: problem.Problem | shop.Shop, digest: str) -> Fields:
    text = json.dumps(_encode(source), separators=(",", ":"))
    data = base64.b64encode(zlib.compress(text.encode(), 1)).decode()
    return {"version": VERSION, "digest": digest, "data": data}


def restore(stored: Fields, functions: Mapping[str, Callable[..., Any]] | None) -> Any:
    """With no `functions`, its callables only have their names."""
    if stored["version"] > VERSION:
        raise UnreadableError("the run's problem was stored by a later goap; upgrade goap")
    try:
        text = zlib.decompress(base64.b64decode(stored["data"]))
    except zlib.error:
        raise UnreadableError("the run's stored problem is damaged") from None
    return _Decoder(functions).decode(json.loads(text))


def _encode(value: Any) -> Any:
    """A list stands for a tuple, and a dict has one key, which says what it stands for."""
    if value is None or type(value) in (bool, int, float, str):
        return value
    if _CLASSES.get(name := type(value).__name__) is type(value):
        members = ((key, getattr(value, key), default) for key, default in _fields(name).items())
        return {name: {key: _encode(it) for key, it, default in members if it != default}}
    if isinstance(value, tuple | list):
        return [_encode(item) for item in value]
    if isinstance(value, Mapping):
        return {"dict": [[_encode(key), _encode(item)] for key, item in value.items()]}
    if isinstance(value, frozenset):
        return {"set": sorted(map(_encode, value), key=json.dumps)}
    if isinstance(value, Fraction):
        return {"exact": str(value)}
    if isinstance(value, datetime):
        return {"datetime": [value.isoformat(), getattr(value.tzinfo, "key", None)]}
    if isinstance(value, date):
        return {"date": value.isoformat()}
    if callable(value):
        name = getattr(value, "__name__", name)
        path = getattr(value, "__qualname__", name)
        return {"callable": [name, getattr(value, "__module__", None), path]}
    raise TypeError(f"a {name} is no part of a problem")


@cache
def _fields(name: str) -> dict[str, Any]:
    """Each with its default."""
    kind: Any = _CLASSES[name]
    if dataclasses.is_dataclass(kind):
        defaults = {f.name: f.default for f in dataclasses.fields(kind) if f.init}
    else:
        defaults = {key: kind._field_defaults.get(key, _NO_DEFAULT) for key in kind._fields}
    return {key: default for key, default in defaults.items() if key not in _LEFT_OUT}


class _Decoder:
    """Rebuilds a problem, and finds its callables again."""

    def __init__(self, functions: Mapping[str, Callable[..., Any]] | None) -> None:
        self._functions = functions

    def decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return tuple(map(self.decode, value))
        if not isinstance(value, dict):
            return value
        [(kind, body)] = value.items()
        match kind:
            case "dict":
                return FrozenDict(self.decode(body))
            case "set":
                return frozenset(self.decode(body))
            case "exact":
                return Fraction(body)
            case "datetime":
                moment = datetime.fromisoformat(body[0])
                return moment.astimezone(ZoneInfo(body[1])) if body[1] else moment
            case "date":
                return date.fromisoformat(body)
            case "callable":
                return self._callable(*body)
        return _CLASSES[kind](**{key: self.decode(item) for key, item in body.items()})

    def _callable(self, name: str, module: str | None, path: str) -> Callable[..., Any]:
        def stand_in(*args: Any, **kwargs: Any) -> None:
            raise InputError(f"the callable {name!r} is needed; give the run its handlers")

        if self._functions is None:
            stand_in.__name__ = name
            return stand_in
        found = self._functions.get(name) if name.isidentifier() else None
        loaded: Any = sys.modules.get(module or "")
        found = found or reduce(lambda it, part: getattr(it, part, None), path.split("."), loaded)
        if not callable(found):
            raise InputError(
                f"this run's problem has the callable {name!r}, which cannot be found by its name; "
                "put it among the handlers, or pass the problem"
            )
        return found
