"""Checks that each machine can be changed over between its operations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from typing import NamedTuple

from goap.core.schedule import Crew, format_crew
from goap.scheduling.model.shop import Changeover, Interval, SetUp, SetUpClass, Shop
from goap.scheduling.validate.bookings import Booking, BrokenRuleError
from goap.scheduling.validate.hours import Hours
from goap.scheduling.validate.loads import Loads, ResourceUse, Uses, first_overload

_MOST_TRIES = 50


class Needed(NamedTuple):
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

    def between(self, machine: str, before: SetUp, after: SetUpClass) -> Changeover | None:
        if before.current is None:
            return None
        if before.current != after:
            patterns = product((machine, None), (*before.current, None), (*after, None))
        elif before.is_used:
            patterns = product((machine, None), [after.product], [after.product])
        else:
            return before.unfinished
        rules = [self._rules[pattern] for pattern in patterns if pattern in self._rules]
        best = max(rules, key=self._shop.rank, default=None)
        return best if best and best.minutes else None

    def needed(self, bookings: Iterable[Booking]) -> Iterator[Needed]:
        shop = self._shop
        started = shop.rescheduling.started if shop.rescheduling else {}
        last: dict[tuple[str, int | None], tuple[SetUp, int]] = {}

        def turn(booking: Booking) -> tuple[int, bool, int]:
            return booking.start, not shop.operations[booking.key].is_running, booking.end

        on_machines = (b for b in bookings if b.mode.machine in shop.changeover_machines)
        for booking in sorted(on_machines, key=turn):
            key, machine, unit = booking.key, booking.mode.machine, booking.slot.unit
            if machine is None or not booking.mode.takes_machine or booking.host:
                continue
            before, free = last.get((machine, unit)) or (shop.set_up(machine, unit), self._now)
            if key in started:
                last[machine, unit] = before, max(free, booking.frees_machine)
                continue
            after = shop.set_up_class(key, booking.mode)
            last[machine, unit] = SetUp(after, is_used=True), booking.frees_machine
            rule = self.between(machine, before, after)
            if rule and before.current and not shop.operations[key].is_running:
                products = f"from {before.current.product} to {after.product}"
                yield Needed(booking, rule, free, f"the changeover of {machine} {products}")

    def place(self, bookings: Iterable[Booking], loads: Loads) -> None:
        """Give each booking its changeover, and add what that takes to the loads."""
        untimed = []
        for needed in self.needed(bookings):
            start, crews = needed.booking.slot.changeover_start, self._crews(needed)
            if start is None or start < self._now <= needed.free:
                untimed.append(needed)
            elif start < needed.free or not any(self._segments(needed, c, start) for c in crews):
                raise self._no_room(needed, f"from {self._shop.clock.text(start)}")
            elif len(crews) > 1:
                untimed.append(needed._replace(free=start))
            else:
                self._book(needed, crews[0], start, loads, loads.uses)

        # The most urgent goes first, and one that finds its crew taken goes first in the next try.
        untimed.sort(key=lambda needed: needed.booking.start)
        for _ in range(_MOST_TRIES):
            trial = defaultdict(list, {pool: list(uses) for pool, uses in loads.uses.items()})
            stuck = next((n for n in untimed if not self._place_first_free(n, loads, trial)), None)
            if stuck is None:
                loads.uses = trial
                return
            if stuck is untimed[0]:
                break
            untimed.remove(stuck)
            untimed.insert(0, stuck)
        stuck = untimed[0]
        raise self._no_room(stuck, "with its crew free" if stuck.rule.crew else "in working time")

    def _crews(self, needed: Needed) -> list[Crew]:
        crews = [needed.rule.crew, *needed.rule.other_crews]
        stated = needed.booking.slot.changeover_crew
        if stated is not None and stated not in crews:
            allowed = " or ".join(format_crew(crew) or "none" for crew in crews)
            message = f"before {needed.booking.key}, the crew of {needed.what} must be {allowed}"
            raise BrokenRuleError("crew", needed.booking.number, message)
        return crews if stated is None else [stated]

    def _segments(self, needed: Needed, crew: Crew, start: int) -> list[Interval]:
        """There are none unless it is over in time."""
        needs = [(str(needed.booking.mode.machine), 1), *crew]
        segments = self._hours.work(needs, start, needed.rule.minutes)
        return segments if segments and segments[-1][1] <= needed.booking.start else []

    def _book(self, needed: Needed, crew: Crew, start: int, loads: Loads, uses: Uses) -> None:
        booking = needed.booking
        booking.rule = needed.rule._replace(crew=crew)
        booking.changeover = segments = self._segments(needed, crew, start)
        for pool, use in loads.of_work(booking.mode.machine, crew, segments, booking.number):
            uses[pool].append(use)

    def _place_first_free(self, needed: Needed, loads: Loads, uses: Uses) -> bool:
        booking, machine = needed.booking, needed.booking.mode.machine
        for crew in self._crews(needed):
            gap = loads.of_work(machine, crew, [(needed.free, booking.start)], booking.number)
            near = {pool: _during(use, uses[pool]) for pool, use in gap}
            for start in sorted({needed.free, *(u.end for found in near.values() for u in found)}):
                segments = self._segments(needed, crew, start)
                if not segments:
                    break
                if not any(
                    first_overload([use, *_during(use, near[pool])], loads.capacity(pool))
                    for pool, use in loads.of_work(machine, crew, segments, booking.number)
                ):
                    self._book(needed, crew, start, loads, uses)
                    return True
        return False

    def _no_room(self, needed: Needed, how: str) -> BrokenRuleError:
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
