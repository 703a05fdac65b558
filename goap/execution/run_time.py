"""What the log of a timed run says about time."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime

from goap.core.numbers import Exact, Value
from goap.execution.event_types import Entries
from goap.execution.events import decode
from goap.planning.validate.state import Entry


@dataclass(slots=True)
class RunTime:
    """The clock of a run of a timed domain."""

    zero: datetime | None = None
    """When the domain's time is 0. Unless it has a date, that is when the first step is due."""
    now: Exact = -1
    """As last read. The timeline's events up to then are in the state."""
    is_fresh: bool = False
    """Nothing has happened since. Even a sensor may be slow, so the clock is read last."""
    breaches: tuple[str, ...] = ()
    """The conditions that were false while a step overran."""
    planned_at: Exact = -1
    planned_from: dict[Entry, Value] = field(default_factory=dict)
    """The time and the state that the current plan begins with."""


def take_back(state: dict[Entry, Value], at_start: Entries) -> None:
    """Each row ends with the new and the old value, and whether others may have added to it."""
    for name, args, new, old, is_increase in at_start:
        entry = name, tuple(args)
        if is_increase:
            state[entry] += decode(old) - decode(new)
        elif old is None:
            del state[entry]
        else:
            state[entry] = decode(old)
