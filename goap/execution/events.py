"""The events of a run's log, which are plain JSON. `docs/reference/run-log.md` lists their fields.

The log is a stored format: a later release may add types and fields, and change none.
"""

from __future__ import annotations

import gc
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from fractions import Fraction
from typing import Any, TypeAlias

from goap.core.numbers import Value, simplest
from goap.planning.validate.state import Entry

VERSION = 1

Event: TypeAlias = dict[str, Any]
"""`type` and its fields. The driver adds `at`, and `seconds` of work since the event before."""

FROM_PEOPLE = frozenset(
    ["answered", "budget_raised", "goal_changed", "action_disabled", "cancel_requested"]
)
"""Any process may append these at any time."""
OUTCOMES = frozenset(["step_returned", "step_raised", "undo_ended", "model_replied", "tool_ended"])
"""These tell of a side effect, so they are recorded whatever else has happened meanwhile."""


def stamped(event: Event, seconds: float = 0, now: datetime | None = None) -> Event:
    at = (now or datetime.now(UTC)).isoformat(timespec="milliseconds")
    return event | {"at": at, "seconds": round(seconds, 6)}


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


def encode_entries(values: Mapping[Entry, Value]) -> list[list[Any]]:
    return [[name, list(args), encode(value)] for (name, args), value in values.items()]


def decode_entries(rows: Iterable[list[Any]]) -> dict[Entry, Value]:
    return {(name, tuple(args)): decode(value) for name, args, value in rows}
