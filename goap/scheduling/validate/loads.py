"""Checks that no resource is used beyond its capacity."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from goap.core.schedule import Crew
from goap.scheduling.model.shop import Interval, Shop
from goap.scheduling.validate.bookings import Booking, BrokenRuleError
from goap.scheduling.validate.hours import Hours

_ABSENT = 0
"""In place of a row's number, for the part of a pool that is not there."""
_MOST_NAMED = 10


class Pool(NamedTuple):
    """Something whose uses add up: a resource, one unit of it, or those of it that are at work.

    A paused step keeps its machine through the night, when none are there. So where the number
    that are there varies, it bounds only those that are at work.
    """

    name: str
    unit: int | None = None
    at_work: bool = False


class ResourceUse(NamedTuple):
    """An amount of a pool that is taken for an interval."""

    start: int
    end: int
    amount: int
    number: int
    """The row of the booking that it is for."""


Uses: TypeAlias = dict[Pool, list[ResourceUse]]


class Loads:
    """What a schedule takes of each pool, from now on. The past is as it was."""

    def __init__(self, shop: Shop, hours: Hours, bookings: Sequence[Booking], now: int) -> None:
        self._shop, self._bookings, self._now = shop, bookings, now
        self._varying = {name for name, r in shop.resources.items() if r.has_varying_capacity}
        self.uses: Uses = defaultdict(list)
        last = max((booking.end for booking in bookings), default=now)
        for name in sorted(self._varying):
            absent = (ResourceUse(*outage, _ABSENT) for outage in hours.absences(name, now, last))
            self.uses[Pool(name, at_work=True)] += absent
        for booking in bookings:
            for pool, use in self._uses_of(booking):
                self.uses[pool].append(use)

    def of_work(
        self, machine: str | None, crew: Crew, segments: Iterable[Interval], number: int
    ) -> Iterator[tuple[Pool, ResourceUse]]:
        """What is taken only while work goes on."""
        pools = [(Pool(name), amount) for name, amount in crew]
        working = crew if machine is None else ((machine, 1), *crew)
        pools += [(Pool(name, at_work=True), n) for name, n in working if name in self._varying]
        for start, end in segments if pools else ():
            for pool, amount in pools if end > self._now else ():
                yield pool, ResourceUse(max(start, self._now), end, amount, number)

    def capacity(self, pool: Pool) -> int:
        return 1 if pool.unit else self._shop.resources[pool.name].capacity

    def check(self) -> None:
        for pool, uses in self.uses.items():
            if overload := first_overload(uses, self.capacity(pool)):
                raise self._error(pool, *overload)

    def _uses_of(self, booking: Booking) -> Iterator[tuple[Pool, ResourceUse]]:
        mode, start = booking.mode, max(booking.start, self._now)
        taken = []
        if mode.machine is not None and mode.takes_machine and booking.host is None:
            taken.append((Pool(mode.machine, booking.slot.unit), booking.frees_machine))
        if mode.hold and mode.hold.resource != mode.machine:
            taken.append((Pool(mode.hold.resource), booking.held_until or 0))
        for pool, end in taken:
            if start < end:
                yield pool, ResourceUse(start, end, 1, booking.number)
        if not booking.shares_cycle:
            yield from self.of_work(mode.machine, mode.crew, booking.segments, booking.number)

    def _error(self, pool: Pool, time: int, uses: list[ResourceUse]) -> BrokenRuleError:
        capacity = self.capacity(pool) - sum(use.amount for use in uses if use.number == _ABSENT)
        uses = [use for use in uses if use.number != _ABSENT]
        users = []
        for use in uses[:_MOST_NAMED]:
            booking = self._bookings[use.number - 1]
            role = "the changeover for " if use.end <= booking.start else ""
            users.append(f"{'the hold of ' if time >= booking.end else role}{booking.key}")
        name = f"{pool.name} unit {pool.unit}" if pool.unit else pool.name
        return BrokenRuleError(
            "capacity",
            max(uses).number,
            f"at {self._shop.clock.text(time)}, {name} has a capacity of {capacity} and "
            f"{sum(use.amount for use in uses)} are needed, by {' and '.join(users)}",
        )


def first_overload(uses: list[ResourceUse], capacity: int) -> tuple[int, list[ResourceUse]] | None:
    """The first time at which the uses exceed the capacity, and those at work then."""
    changes = [(u.start, u.amount) for u in uses] + [(u.end, -u.amount) for u in uses]
    load = 0
    for time, change in sorted(changes):
        load += change
        if load > capacity:
            return time, [use for use in uses if use.start <= time < use.end]
    return None
