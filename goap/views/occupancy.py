"""What takes each resource when, and who is there: the facts behind the charts of a schedule."""

from __future__ import annotations

import heapq
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from goap.core.clock import MINUTE, Clock
from goap.core.frozen import FrozenDict
from goap.core.schedule import Schedule, Time
from goap.scheduling.model.shop import OperationId, Outage
from goap.scheduling.validate.bookings import Booking
from goap.scheduling.validate.hours import Hours
from goap.scheduling.validate.schedule import Checked


class Stay(NamedTuple):
    """One of a resource is taken: by a step, by the lots of a cycle, or by a hold and its steps."""

    start: int
    end: int
    unit: int | None
    bookings: list[Booking]
    """Those that run on it. A held fixture has none."""
    holder: Booking | None

    @property
    def lots(self) -> int:
        return 1 + sum(booking.shares_cycle for booking in self.bookings)


class Level(NamedTuple):
    """An amount that stays the same for an interval."""

    start: int
    end: int
    amount: float


class Load(NamedTuple):
    """The minutes for which a resource is taken in one period, and those that it has."""

    busy: float
    available: float


class Occupancy:
    """The use of every resource up to `end`. Steps with no machine are under `None`."""

    def __init__(self, checked: Checked, end: int) -> None:
        shop = checked.shop
        self._checked, self._resources, self.end = checked, shop.resources, end
        unbroken = {n: r._replace(downtime=(), outages=()) for n, r in shop.resources.items()}
        self._shifts = Hours(replace(shop, resources=FrozenDict(unbroken)))
        self._stays: dict[str | None, list[Stay]] = {name: [] for name in shop.resources}
        self._crew_work: dict[str, list[Level]] = defaultdict(list)
        together: dict[OperationId, list[Booking]] = defaultdict(list)
        for booking in checked.bookings.values():
            self._add_crews(booking)
            mode, first = booking.mode, booking
            while first.host:
                first = first.host
            if booking.segments or mode.takes_machine:
                together[first.key].append(booking)
            if mode.hold and mode.hold.resource != mode.machine:
                held = Stay(booking.start, booking.held_until or booking.end, None, [], booking)
                self._stays[mode.hold.resource].append(held)
        for key, bookings in together.items():
            first = checked.bookings[key]
            holds = first.mode.hold and first.mode.hold.resource == first.mode.machine
            frees = max(booking.frees_machine for booking in bookings)
            stay = Stay(first.start, frees, first.slot.unit, bookings, first if holds else None)
            self._stays.setdefault(first.mode.machine, []).append(stay)

    def lanes(self) -> dict[str | None, list[list[Stay]]]:
        """Stays that overlap go on separate lines."""
        return {name: _lanes(stays) for name, stays in self._stays.items()}

    def off_shift(self, name: str) -> list[Outage]:
        """Nights and thin shifts, each with how many are missing."""
        stretches: list[Outage] = []
        for start, end, amount in self._shifts.absences(name, 0, self.end):
            is_continued = stretches and stretches[-1][1:] == (start, amount)
            stretches.append(Outage(stretches.pop().start if is_continued else start, end, amount))
        return stretches

    def down(self, name: str) -> Iterator[Outage]:
        resource = self._resources[name]
        whole = (Level(*span, resource.capacity) for span in resource.downtime)
        for start, end, amount in _profile([*whole, *resource.outages]):
            if end > 0 and start < self.end:
                yield Outage(start, end, min(int(amount), resource.capacity))

    def crew_work(self, name: str) -> list[Level]:
        return _profile(self._crew_work.get(name, ()))

    def load(self, name: str, edges: Sequence[int]) -> list[Load]:
        """Between each two edges. A hold counts while the resource is there."""
        busy = [*self._crew_work.get(name, ())]
        for stay in self._stays[name]:
            spans = [span for booking in stay.bookings for span in booking.changeover]
            if stay.holder:
                spans += self._checked.hours.windows([(name, 1)], stay.start, stay.end)
            else:
                spans += stay.bookings[0].segments
            busy += (Level(*span, 1) for span in spans)
        absent = _sums(self._checked.hours.absences(name, 0, self.end), edges)
        capacity = self._resources[name].capacity
        periods = zip(_sums(busy, edges), absent, pairwise(edges), strict=True)
        return [Load(used, capacity * (end - start) - away) for used, away, (start, end) in periods]

    def _add_crews(self, booking: Booking) -> None:
        working = () if booking.shares_cycle else booking.mode.crew
        changing = booking.rule.crew if booking.rule else ()
        for crew, spans in (working, booking.segments), (changing, booking.changeover):
            for name, amount in crew:
                self._crew_work[name] += (Level(*span, amount) for span in spans)


def stock_levels(schedule: Schedule, clock: Clock, end: int) -> dict[str, list[Level]]:
    """What passes through within one minute is never in stock."""
    after: dict[str, dict[int, float]] = defaultdict(lambda: {0: 0})
    for row in schedule.rows("stock"):
        after[row["item"]][min(max(0, minute_of(clock, row["time"])), end)] = row["level"]
    return {
        item: [Level(a, b, levels[a]) for a, b in pairwise([*levels, end]) if a < b]
        for item, levels in after.items()
    }


def minute_of(clock: Clock, time: Time) -> int:
    return clock.elapsed(time) // MINUTE if isinstance(time, datetime) else int(time)


def _lanes(stays: Iterable[Stay]) -> list[list[Stay]]:
    lanes: list[list[Stay]] = [[]]
    free = [(0, 0)]
    for stay in sorted(stays, key=lambda stay: stay.start):
        if stay.unit:
            number = stay.unit - 1
        elif free[0][0] <= stay.start:
            number = heapq.heapreplace(free, (stay.end, free[0][1]))[1]
        else:
            number = len(lanes)
            heapq.heappush(free, (stay.end, number))
        lanes += [[] for _ in range(number + 1 - len(lanes))]
        lanes[number].append(stay)
    return lanes


def _profile(uses: Iterable[Level | Outage]) -> list[Level]:
    """Their total, wherever it is not zero."""
    changes: dict[int, float] = defaultdict(int)
    for start, end, amount in uses:
        changes[start] += amount
        changes[end] -= amount
    levels, total = list[Level](), 0.0
    for start, end in pairwise(sorted(time for time, change in changes.items() if change)):
        total += changes[start]
        levels += [Level(start, end, total)] if total else []
    return levels


def _sums(uses: Iterable[Level | Outage], edges: Sequence[int]) -> list[float]:
    """Amount times minutes, between each two edges."""
    sums = [0.0] * (len(edges) - 1)
    for start, end, amount in uses:
        for index in range(max(0, bisect_right(edges, start) - 1), len(sums)):
            if edges[index] >= end:
                break
            sums[index] += amount * (min(end, edges[index + 1]) - max(start, edges[index]))
    return sums
