"""Checks that each machine can be changed over between its operations."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from goap.scheduling.model.shop import Changeover, Interval, Shop
from goap.scheduling.validate.bookings import (
    Booking,
    BrokenRuleError,
    ResourceUse,
    crew_uses,
    first_overload,
)
from goap.scheduling.validate.hours import Hours

_MOST_TRIES = 50


class _Needed(NamedTuple):
    """A changeover that must fit between `free` and its booking's start."""

    booking: Booking
    rule: Changeover
    free: int
    what: str


class Changeovers:
    """Finds the changeovers that a schedule needs, and checks or finds their times."""

    def __init__(self, shop: Shop, hours: Hours, now: int) -> None:
        self._shop, self._hours, self._now = shop, hours, now
        self._rules = {rule[:3]: rule for rule in shop.changeovers}

    def between(self, machine: str, before: str | None, after: str) -> Changeover | None:
        if before is None or before == after:
            return None
        patterns = product((machine, None), (before, None), (after, None))
        rules = [self._rules[pattern] for pattern in patterns if pattern in self._rules]
        best = max(rules, key=lambda rule: rule.precedence, default=None)
        return best if best and best.minutes else None

    def place(self, bookings: Iterable[Booking], uses: dict[str, list[ResourceUse]]) -> None:
        """Give each booking its changeover, and add the crews' part to `uses`."""
        untimed = []
        for needed in self._needed(bookings):
            booking, start = needed.booking, needed.booking.slot.changeover_start
            booking.rule = needed.rule
            if start is None or start < self._now <= needed.free:
                untimed.append(needed)
                continue
            segments = self._segments(needed, start)
            if start < needed.free or not segments:
                raise self._no_room(needed, f"from {self._shop.clock.text(start)}")
            booking.changeover = segments
            for name, use in crew_uses(needed.rule.crew, segments, booking.number):
                uses[name].append(use)

        # The most urgent goes first, and one that finds its crew taken goes first in the next try.
        untimed.sort(key=lambda needed: needed.booking.start)
        for _ in range(_MOST_TRIES):
            trial = {name: list(booked) for name, booked in uses.items()}
            stuck = next((n for n in untimed if not self._place_first_free(n, trial)), None)
            if stuck is None:
                uses.update(trial)
                return
            if stuck is untimed[0]:
                break
            untimed.remove(stuck)
            untimed.insert(0, stuck)
        stuck = untimed[0]
        raise self._no_room(stuck, "with its crew free" if stuck.rule.crew else "in working time")

    def _needed(self, bookings: Iterable[Booking]) -> Iterable[_Needed]:
        shop = self._shop
        started = self._shop.rescheduling.started if self._shop.rescheduling else {}
        last: dict[tuple[str, int | None], Booking] = {}
        for booking in sorted(bookings, key=lambda booking: booking.start):
            machine, unit = booking.mode.machine, booking.slot.unit
            if machine not in shop.changeover_machines or not booking.mode.minutes:
                continue
            assert machine is not None
            after, previous = shop.jobs[booking.key.job].product, last.get((machine, unit))
            last[machine, unit] = booking
            if booking.key in started:
                continue
            before, unfinished, _ = shop.set_up(machine, unit)
            if previous and previous.key not in started:
                before, unfinished = shop.jobs[previous.key.job].product, None
            rule = unfinished if before == after else self.between(machine, before, after)
            if rule is not None:
                what = f"the changeover of {machine} from {before} to {after}"
                yield _Needed(booking, rule, max(self._now, previous.end if previous else 0), what)

    def _segments(self, needed: _Needed, start: int) -> list[Interval] | None:
        """`None` unless it is over in time."""
        names = [str(needed.booking.mode.machine), *dict(needed.rule.crew)]
        segments = self._hours.work(names, start, needed.rule.minutes)
        return segments if segments and segments[-1][1] <= needed.booking.start else None

    def _place_first_free(self, needed: _Needed, uses: dict[str, list[ResourceUse]]) -> bool:
        booking, crew = needed.booking, needed.rule.crew
        near = {
            name: [u for u in uses[name] if u.end > needed.free and u.start < booking.start]
            for name, _ in crew
        }
        for start in sorted({needed.free, *(use.end for found in near.values() for use in found)}):
            segments = self._segments(needed, start)
            if segments is None:
                return False
            wanted = list(crew_uses(crew, segments, booking.number))
            if not any(
                first_overload(
                    [use, *_during(use, near[name])], self._shop.resources[name].capacity
                )
                for name, use in wanted
            ):
                booking.changeover = segments
                for name, use in wanted:
                    uses[name].append(use)
                return True
        return False

    def _no_room(self, needed: _Needed, how: str) -> BrokenRuleError:
        clock, booking = self._shop.clock, needed.booking
        message = (
            f"before {booking.key}, {needed.what} ({clock.length(needed.rule.minutes)}) does not "
            f"fit {how} between {clock.text(needed.free)} and {clock.text(booking.start)}"
        )
        if booking.slot.changeover_start is not None:
            message += "; with `changeover_start` empty, a time is looked for"
        return BrokenRuleError("changeover", booking.number, message)


def _during(use: ResourceUse, others: list[ResourceUse]) -> list[ResourceUse]:
    return [other for other in others if other.start < use.end and use.start < other.end]
