"""What each operation of a checked schedule waited for, and so what held each order up."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from typing import NamedTuple

from goap.scheduling.model.shop import OperationId
from goap.scheduling.validate.bookings import Booking
from goap.scheduling.validate.schedule import Checked

CLOSED = "closed hours"


class Wait(NamedTuple):
    """What one step waited for before it started."""

    ready: int
    earlier: Booking | None
    """The step of its own job, or of one that it follows, that made it ready."""
    freed: int
    """When it was ready and all its resources had come free."""
    resource: str | None = None
    """The last of its resources to come free, if that was after it was ready."""
    holder: Booking | None = None


class Delay(NamedTuple):
    """What held an order up most, and for how long."""

    cause: str | None
    minutes: int
    behind: str | None
    """The order that it waited longest for there."""


class Delays:
    """Traces the waits in a checked schedule back to their causes."""

    def __init__(self, checked: Checked) -> None:
        self._checked, self._shop = checked, checked.shop
        self._last: dict[str, Booking] = {}
        freed: dict[str, list[tuple[int, int, Booking]]] = {n: [] for n in self._shop.resources}
        for key, booking in checked.bookings.items():
            if key.job not in self._last or booking.done >= self._last[key.job].done:
                self._last[key.job] = booking
            for name in booking.mode.resources if booking.segments else ():
                freed[name].append((booking.end, booking.number, booking))
            for name, _ in booking.rule.crew if booking.rule else ():
                freed[name].append((booking.changeover[-1][1], -booking.number, booking))
        self._freed = {name: sorted(ends) for name, ends in freed.items()}
        self._times = {name: [time for time, *_ in ends] for name, ends in self._freed.items()}

    def of_order(self, job: str) -> Delay:
        """The largest cause, along the chain of its own steps that set its finish."""
        causes: Counter[str] = Counter()
        holders: Counter[tuple[str, str]] = Counter()
        booking: Booking | None = self._last[job]
        while booking is not None and booking.key.job == job:
            wait = self._wait(booking)
            queued, closed = self._split(booking, wait)
            paused = booking.end - booking.start - sum(end - s for s, end in booking.segments)
            causes[CLOSED] += paused + closed
            if wait.resource and wait.holder:
                causes[wait.resource] += queued
                holders[wait.resource, wait.holder.key.job] += queued
            if wait.earlier and wait.earlier.key.job != job:
                causes["an earlier order"] += wait.ready - self._released(booking.key)
                holders["an earlier order", wait.earlier.key.job] += 1
            booking = wait.earlier
        cause, minutes = causes.most_common(1)[0]
        behind = (o for (name, o), _ in holders.most_common() if name == cause and o != job)
        return Delay(cause, minutes, next(behind, None)) if minutes else Delay(None, 0, None)

    def critical_path(self) -> set[OperationId]:
        """Back from the order that costs most: the latest by weight, or else the last to finish."""
        counts_lateness = self._shop.objective[0].keys() & {"tardiness", "late_orders"}

        def harm(name: str) -> tuple[object, ...]:
            job, finish = self._shop.jobs[name], self._checked.finishes[name]
            late = max(0, finish - job.due) if counts_lateness and job.due is not None else 0
            return job.weight * late, finish

        path: set[OperationId] = set()
        booking: Booking | None = self._last[max(self._last, key=harm)]
        while booking is not None and booking.key not in path:
            path.add(booking.key)
            wait = self._wait(booking)
            booking = wait.holder if wait.holder not in (None, booking) else wait.earlier
        return path

    def _split(self, booking: Booking, wait: Wait) -> tuple[int, int]:
        """The minutes before its start that it spent in a queue, and those that closed hours took.

        Idle time in which it could have started, as before a place that it keeps, is neither.
        """
        mode, hours = booking.mode, self._checked.hours
        if not booking.segments or booking.start <= wait.ready:
            return 0, 0
        first = next(hours.windows(mode.resources, wait.ready, booking.start), None)
        opens = first[0] if first else booking.start
        freed = max(opens, wait.freed)
        # It could next have started where a window holds all that may not pause.
        unbroken = 1 if mode.pausable else mode.minutes
        windows = hours.windows(mode.resources, freed, booking.start + unbroken)
        fits = next((start for start, end in windows if end - start >= unbroken), booking.start)
        if wait.freed > opens:
            # A night that passes in a queue is the queue's doing.
            return fits - opens, opens - wait.ready
        return 0, fits - wait.ready

    def _released(self, key: OperationId) -> int:
        """Nothing holds a step up before it is in the shop, or before the start of its pin."""
        shop = self._shop
        added = shop.rescheduling.added.get(key, 0) if shop.rescheduling else 0
        return max(0, shop.jobs[key.job].release, added, shop.operations[key].pin.start or 0)

    def _wait(self, booking: Booking) -> Wait:
        ready, earlier = self._released(booking.key), None
        for key, lag in self._shop.operations[booking.key].after:
            other = self._checked.bookings[key]
            if other.done + lag >= ready:
                ready, earlier = other.done + lag, other
        wait = Wait(ready, earlier, ready)
        for name in booking.mode.resources if booking.segments else ():
            index = bisect_right(self._times[name], booking.start)
            time, _, holder = self._freed[name][index - 1] if index else (0, 0, booking)
            if name == booking.mode.machine and booking.changeover:
                time = booking.changeover[-1][1]
            if time > wait.freed:
                wait = Wait(ready, earlier, time, name, holder)
        return wait
