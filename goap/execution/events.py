"""Stamps events, sorts them by who may add them, and writes the state as JSON."""

from __future__ import annotations

import gc
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from typing import Any, TypeVar, cast

from goap.core.numbers import Value, simplest, to_plain
from goap.execution.event_types import CallResult, Event, Secrets, Signed, Stamp
from goap.planning.validate.state import Entry

VERSION = 1

_Event = TypeVar("_Event", bound=Event | CallResult)

FROM_PEOPLE = frozenset(
    [
        "answered",
        "budget_raised",
        "goal_changed",
        "state_changed",
        "action_disabled",
        "cancel_requested",
    ]
)
"""Any process may append these at any time."""
OUTCOMES = frozenset(["step_returned", "step_raised", "undo_ended", "model_replied", "tool_ended"])
"""These tell of a side effect, so they are recorded whatever else has happened meanwhile."""


def stamped(event: _Event, seconds: float = 0, now: datetime | None = None) -> _Event:
    at = (now or datetime.now(UTC)).isoformat(timespec="milliseconds")
    return extended(event, {"at": at, "seconds": round(seconds, 6)})


def extended(event: _Event, fields: Stamp | Signed) -> _Event:
    """A copy with further fields. mypy lets no `TypedDict` be merged with a part of itself."""
    return cast(_Event, {**event, **fields})


def with_secrets(event: _Event, secrets: Secrets) -> _Event:
    """The handlers' secrets, beside those that the event has of its own."""
    own = cast(Secrets, event).get("secret", [])
    return extended(event, secrets | {"secret": sorted({*own, *secrets["secret"]})})


def due_at(question: Mapping[str, Any] | None) -> datetime | None:
    """When it is answered by its default."""
    if question is None or "expires" not in question:
        return None
    return datetime.fromisoformat(question["at"]) + timedelta(seconds=question["expires"])


def shown(event: Mapping[str, Any]) -> dict[str, Any]:
    """Without the stored problem, which is packed and so cannot be redacted."""
    return {name: value for name, value in event.items() if name != "stored"}


@contextmanager
def without_collecting() -> Iterator[None]:
    """A long log is a million small objects and no garbage. Looking for some doubles the time."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


def encode(value: Value) -> Any:
    return {"exact": str(value)} if isinstance(value, Fraction) else value


def is_a_fraction(value: Any) -> bool:
    """As `encode` writes one, where it may also be any output of a handler's."""
    text = value.get("exact") if isinstance(value, dict) and len(value) == 1 else None
    return isinstance(text, str) and re.fullmatch(r"-?\d+(/[1-9]\d*)?", text) is not None


def decode(value: Any) -> Any:
    return simplest(Fraction(value["exact"])) if isinstance(value, dict) else value


def plain(value: Any) -> Any:
    """As people and models see it: a fraction is the nearest float."""
    return value if isinstance(value, bool | str | float) else to_plain(value)


def plain_input(value: Any) -> Any:
    return plain(decode(value)) if is_a_fraction(value) else value


def encode_entries(values: Mapping[Entry, Value]) -> list[list[Any]]:
    return [[name, list(args), encode(value)] for (name, args), value in values.items()]


def decode_entries(rows: Iterable[list[Any]]) -> dict[Entry, Value]:
    return {(name, tuple(args)): decode(value) for name, args, value in rows}
