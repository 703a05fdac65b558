"""What the log of a timed run says about time."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import UTC, datetime
from math import floor

from goap.core.numbers import Exact, Value, simplest
from goap.execution.event_types import Entries
from goap.execution.events import decode
from goap.planning.model.problem import FINEST_TIME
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

    def reading(self, seconds_per_unit: float, idle_until: Exact | None) -> Exact:
        """The time now. A rehearsal that never waits jumps over the time that it would be idle."""
        if self.zero and seconds_per_unit:
            elapsed = (datetime.now(UTC) - self.zero).total_seconds() / seconds_per_unit
            return max(self.now, simplest(floor(elapsed / FINEST_TIME) * FINEST_TIME))
        return max(self.now, (self.zero and idle_until) or 0)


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
