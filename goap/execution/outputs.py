"""A step's output as plain JSON, with the types that give it back equal.

People, models and exports see only the JSON. Its types are absent if it says all. Otherwise they
are a `kind`, and for a collection the types of its items: one for `each`, or a list of `items`.
A dataclass, a pydantic model or an enum is kept as its fields or its value, and a parameter's
annotation makes it one again. No class is ever imported by a name in the log.
"""

from __future__ import annotations

import base64
import ipaddress
import json
import re
import sys
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

from pydantic import BaseModel, SecretBytes, SecretStr, TypeAdapter, networks
from pydantic_core import to_jsonable_python

from goap.core.errors import InputError
from goap.execution.event_types import CallResult, Fields

_LARGEST_BYTES = 2**20
_TOO_LARGE = "it is over the limit of 1 MiB; return a reference to it"
_PLAIN: dict[Any, Any] = {str: str.__str__, int: int.__int__, float: float.__float__}
_COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset, deque)}
_BINARY = {kind.__name__: kind for kind in (bytes, bytearray)}
# Each is kept as text. A subclass comes before its base.
_SCALARS: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        *(datetime, date, time, timedelta, Decimal, Fraction, complex, UUID, Path, re.Pattern),
        *(ipaddress.IPv4Interface, ipaddress.IPv4Address, ipaddress.IPv4Network),
        *(ipaddress.IPv6Interface, ipaddress.IPv6Address, ipaddress.IPv6Network),
        *(getattr(networks, n) for n in sorted(networks.__all__, key="AnyUrl".__eq__)),
    )
    if isinstance(kind, type)
}
_ARRAY_KINDS = "biufcUM"
"""numpy's letters for booleans, numbers, text and times."""

_Encoded = tuple[Any, Fields | None]


class Typed(NamedTuple):
    """An output on its way to a parameter."""

    plain: Any
    types: Fields


def with_types(inputs: Mapping[str, Any], types: Mapping[str, Fields | None]) -> dict[str, Any]:
    return {
        name: Typed(value, given) if (given := types.get(name)) else value
        for name, value in inputs.items()
    }


def own_output(outcome: CallResult) -> dict[str, Any]:
    """The input that a check or an undo has beyond its step's."""
    return with_types({"output": outcome.get("output")}, {"output": outcome.get("output_types")})


def encode_output(value: Any) -> CallResult:
    """Fields for an event. Raises `InputError` unless the value would come back equal."""
    try:
        outcome = encode_or_describe(value)
        if reason := loss_in(outcome):
            raise InputError(reason)
    except InputError as error:
        raise InputError(f"the output cannot be kept: {error}") from None
    return outcome


def encode_inputs(inputs: Mapping[str, Any]) -> tuple[Fields, Fields, list[str]]:
    """Their JSON, their types, and the names of the secrets among them."""
    if not isinstance(inputs, Mapping) or not all(isinstance(name, str) for name in inputs):
        raise InputError("inputs are a dict with names as its keys")
    plain, types, secret = {}, {}, []
    for name, value in inputs.items():
        try:
            outcome = encode_output({name: value})
        except InputError as error:
            raise InputError(str(error).replace("the output", f"the input {name!r}", 1)) from None
        plain[name] = outcome["output"][name]
        secret += outcome["secret"]
        if own := (outcome.get("output_types") or {}).get("each"):
            types[name] = own
    return plain, types, secret


def encode_or_describe(value: Any) -> CallResult:
    """What cannot come back equal is kept as its `repr`, and marked lost."""
    encoder = _Encoder()
    try:
        output, types = encoder.encode(value, "output", 0)
    except RecursionError:
        raise InputError("it holds itself, or is nested too deeply") from None
    try:
        size = len(json.dumps(output))
    except ValueError:
        raise InputError("it has an integer with more digits than Python writes") from None
    if size > _LARGEST_BYTES:
        raise InputError(_TOO_LARGE)
    if encoder.losses:
        types = {"kind": "lost", "reason": encoder.losses[0]}
    elif isinstance(output, dict) and output.keys() == {"exact"}:
        # Among a step's inputs, it would pass for a number.
        types = types or {"kind": "dict"}
    outcome: CallResult = {"output": output, "secret": encoder.secret}
    return outcome | {"output_types": types} if types else outcome


def loss_in(outcome: CallResult) -> str | None:
    reason: str | None = (outcome.get("output_types") or {}).get("reason")
    return reason


def restored(plain: Any, types: Fields | None) -> Any:
    """It shares nothing with `plain`. Raises `ValueError` if the output was lost."""
    if types is None:
        return json.loads(json.dumps(plain)) if isinstance(plain, dict | list) else plain
    kind, item_types = types["kind"], types.get("items") or repeat(types.get("each"))
    if kind == "lost":
        raise ValueError(f"the output of an earlier step was not kept: {types['reason']}")
    if kind == "dict":
        keys = restored(*types["keys"]) if "keys" in types else plain
        return dict(zip(keys, map(restored, plain.values(), item_types), strict=True))
    if kind in _COLLECTIONS:
        return _COLLECTIONS[kind](map(restored, plain, item_types))
    if kind in _BINARY:
        return _BINARY[kind](base64.urlsafe_b64decode(plain))
    if kind in ("array", "numpy"):
        import numpy as np

        array = np.array(plain, dtype=types["dtype"]).reshape(types["shape"])
        return array if kind == "array" else array[()]
    if kind in ("Decimal", "Fraction", "complex"):
        return _SCALARS[kind](plain)
    value = _adapter(kind).validate_python(plain)
    if "zone" in types:
        return value.replace(tzinfo=ZoneInfo(types["zone"]), fold=types["fold"])
    return value


def has_bytes(types: Fields | None) -> bool:
    if types is None:
        return False
    parts = types.get("items", [types.get("each")])
    return types["kind"] in _BINARY or any(map(has_bytes, parts))


class _Encoder:
    """Writes one output as JSON, and notes the types that JSON lacks."""

    def __init__(self) -> None:
        self.secret: list[str] = []
        """Later steps need a `SecretStr`'s value, so the log keeps it and notes its field."""
        self.losses: list[str] = []
        self._size = 0
        """No more than its JSON's so far. It ends a generator that would not end."""

    def encode(self, value: Any, field: str, depth: int) -> _Encoded:
        self._size += 1 + (len(value) if isinstance(value, str | bytes) else 0)
        if self._size > _LARGEST_BYTES:
            raise InputError(_TOO_LARGE)
        if depth > 200:
            raise RecursionError
        if value is None or type(value) in (bool, int, float, str):
            return value, None
        numpy = sys.modules.get("numpy")
        if numpy and isinstance(value, numpy.ndarray | numpy.generic):
            return self._numpy(value, field, depth)
        if isinstance(value, SecretStr | SecretBytes):
            self.secret.append(field)
            return self.encode(value.get_secret_value(), field, depth)
        if isinstance(value, Enum):
            return self.encode(value.value, field, depth)
        if isinstance(value, BaseModel):
            return self.encode(value.model_dump(by_alias=True), field, depth)
        if is_dataclass(value) and not isinstance(value, type):
            value = {member.name: getattr(value, member.name) for member in fields(value)}
        if isinstance(value, Mapping):
            return self._mapping(value, depth + 1)
        if isinstance(value, (*_COLLECTIONS.values(), Iterator)):
            return self._collection(value, field, depth + 1)
        return self._scalar(value)

    def _mapping(self, value: Mapping[Any, Any], depth: int) -> _Encoded:
        pairs = []
        for key, item in value.items():
            pairs.append(self.encode(item, str(key), depth))
        names, types = list(value), _of_items("dict", pairs)
        if not all(type(name) is str for name in names):
            keys = self.encode(names, "", depth)
            names = [_key_text(key) for key in keys[0]]
            if len(set(names)) < len(names) or not _are_distinct(*keys):
                return self._lose(value, "it has a dict whose keys cannot be told apart as text")
            types = (types or {"kind": "dict"}) | {"keys": keys}
        return {name: plain for name, (plain, _) in zip(names, pairs, strict=True)}, types

    def _collection(self, value: Any, field: str, depth: int) -> _Encoded:
        pairs = []
        for item in value:
            pairs.append(self.encode(item, field, depth))
        plain, types = [item for item, _ in pairs], _of_items("list", pairs)
        kind = next((n for n, base in _COLLECTIONS.items() if isinstance(value, base)), "list")
        # Records come back as dicts, which no set can hold.
        if kind == "list" or (kind.endswith("set") and not _are_distinct(plain, types)):
            return plain, types
        return plain, (types or {}) | {"kind": kind}

    def _scalar(self, value: Any) -> _Encoded:
        for base, convert in _PLAIN.items():
            if isinstance(value, base):
                return convert(value), None
        if isinstance(value, bytes | bytearray):
            kind = "bytes" if isinstance(value, bytes) else "bytearray"
            return base64.urlsafe_b64encode(value).decode(), {"kind": kind}
        kind = next((kind for kind, base in _SCALARS.items() if isinstance(value, base)), "")
        if not kind:
            is_a_table = hasattr(value, "to_dict")
            advice = "its `to_dict()`" if is_a_table else "plain data"
            return self._lose(value, f"{_a(value)} is not plain data; return {advice} instead")
        types: Fields = {"kind": kind}
        if isinstance(zone := getattr(value, "tzinfo", None), ZoneInfo) and zone.key:
            types |= {"zone": zone.key, "fold": value.fold}
        try:
            is_text = isinstance(value, Decimal | Fraction | complex)
            plain = str(value) if is_text else to_jsonable_python(value)
            if is_text or restored(plain, types) == value:
                return plain, types
        except (ValueError, TypeError, LookupError):
            pass
        return self._lose(value, f"{_a(value)} would not come back equal; return plain data")

    def _numpy(self, value: Any, field: str, depth: int) -> _Encoded:
        numpy, dtype = sys.modules["numpy"], value.dtype
        is_scalar, is_wide = isinstance(value, numpy.generic), dtype.char in "gG"
        if is_scalar and dtype.kind in "biufcUS" and not is_wide:
            return self.encode(value.item(), field, depth)
        if dtype.kind not in _ARRAY_KINDS or is_wide or hasattr(value, "mask"):
            return self._lose(value, f"{_a(value)} of {dtype} is not plain data; return a list")
        if value.size < _LARGEST_BYTES:
            plain = (value.astype(str) if dtype.kind in "cM" else value).tolist()
            if len(json.dumps(plain)) <= _LARGEST_BYTES:
                kind = "numpy" if is_scalar else "array"
                return plain, {"kind": kind, "dtype": dtype.str, "shape": list(value.shape)}
        return self._lose(value, _TOO_LARGE)

    def _lose(self, value: Any, reason: str) -> _Encoded:
        self.losses.append(reason)
        return repr(value), {"kind": "lost", "reason": reason}


def _of_items(kind: str, pairs: list[_Encoded]) -> Fields | None:
    items = [types for _, types in pairs]
    if not any(items):
        return None
    is_uniform = items.count(items[0]) == len(items)
    return {"kind": kind} | ({"each": items[0]} if is_uniform else {"items": items})


def _are_distinct(plain: list[Any], types: Fields | None) -> bool:
    try:
        return len(set(restored(plain, types))) == len(plain)
    except (TypeError, ValueError):
        return False


def _key_text(plain: Any) -> str:
    if isinstance(plain, list):
        return ",".join(map(_key_text, plain))
    return str(plain).lower() if isinstance(plain, bool) else str(plain)


def _a(value: Any) -> str:
    return f"a value of type {type(value).__name__}"


@cache
def _adapter(kind: str) -> TypeAdapter[Any]:
    return TypeAdapter(_SCALARS[kind])
