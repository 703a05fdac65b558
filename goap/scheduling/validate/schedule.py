"""Checks a schedule against its shop, rule by rule, and works out what it costs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from goap.core.errors import unknown
from goap.core.numbers import Exact
from goap.core.schedule import format_crew
from goap.scheduling.model.shop import (
    Measure,
    Mode,
    Operation,
    OperationId,
    Shop,
    Slot,
    StartedOperation,
)
from goap.scheduling.validate.bookings import (
    Booking,
    BrokenRuleError,
    ResourceUse,
    crew_uses,
    first_overload,
    measure,
    weigh,
)
from goap.scheduling.validate.changeovers import Changeovers
from goap.scheduling.validate.hours import Hours


@dataclass(frozen=True, slots=True)
class Checked:
    """A schedule that keeps every rule."""

    shop: Shop
    hours: Hours
    bookings: dict[OperationId, Booking]
    finishes: dict[str, int]
    measures: dict[Measure, Exact]
    moved: list[OperationId]
    levels: list[Exact]
    """The value of each level of the objective. The first is the cost."""


def check_schedule(shop: Shop, slots: Sequence[Slot]) -> Checked:
    """Raises `BrokenRuleError` at the first rule that is broken."""
    return _Checker(shop).check(slots)


def is_moved(planned: Slot, slot: Slot) -> bool:
    return (planned.machine, planned.unit, planned.crew, planned.start) != (
        (slot.machine, slot.unit, slot.crew, slot.start)
    )


class _Checker:
    """Books each row of a schedule, and then checks the rules between rows."""

    def __init__(self, shop: Shop) -> None:
        self._shop, self._hours, self._text = shop, Hours(shop), shop.clock.text
        self._now = shop.rescheduling.now if shop.rescheduling else 0
        self._started = shop.rescheduling.started if shop.rescheduling else {}

    def check(self, slots: Sequence[Slot]) -> Checked:
        shop = self._shop
        bookings: dict[OperationId, Booking] = {}
        for number, slot in enumerate(slots, 1):
            operation = self._operation(number, slot)
            if slot.key in bookings:
                raise BrokenRuleError("step", number, f"{slot.key} is scheduled twice")
            started = self._started.get(slot.key)
            booking = (
                self._resume(number, slot, started)
                if started
                else self._book(number, slot, operation)
            )
            if slot.end not in (None, booking.end):
                raise BrokenRuleError(
                    "duration",
                    number,
                    f"{slot.key} is said to end at {self._text(slot.end or 0)}, but from "
                    f"{self._text(slot.start)} its work lasts until {self._text(booking.end)}",
                )
            bookings[slot.key] = booking
        for key in shop.operations:
            if key not in bookings:
                raise BrokenRuleError("goal", len(slots), f"{key} is not scheduled")
        for key, booking in bookings.items():
            if key not in self._started:
                self._check_order(booking, shop.operations[key], bookings)
        self._check_resources(list(bookings.values()))
        finishes = self._finishes(bookings)

        changeover_time = sum(booking.rule.minutes for booking in bookings.values() if booking.rule)
        measures = measure(shop, finishes, changeover_time)
        levels, moved = [weigh(level, measures) for level in shop.objective], self._moved(bookings)
        if shop.rescheduling:
            cost = shop.rescheduling.cost(levels[0], len(moved))
            # Moves are priced in units of the first level, so later levels pay only for free ones.
            levels = [cost, *(() if shop.rescheduling.move_cost else levels)]
        return Checked(shop, self._hours, bookings, finishes, measures, moved, levels)

    def _operation(self, number: int, slot: Slot) -> Operation:
        shop = self._shop
        if slot.key.job not in shop.jobs:
            raise BrokenRuleError("step", number, unknown("order", slot.key.job, shop.jobs))
        if slot.key not in shop.operations:
            steps = [key.step for key in shop.operations if key.job == slot.key.job]
            reason = unknown("step", slot.key.step, steps)
            raise BrokenRuleError("step", number, f"in {slot.key.job}, {reason}")
        return shop.operations[slot.key]

    def _mode(self, number: int, slot: Slot, operation: Operation) -> Mode:
        modes = [mode for mode in operation.modes if mode.machine == slot.machine]
        if not modes:
            allowed = ", ".join(dict.fromkeys(o.machine or "none" for o in operation.modes))
            message = f"{slot.key} is on machine {slot.machine or 'none'}; it may use {allowed}"
            raise BrokenRuleError("machine", number, message)
        if slot.crew is not None or len(modes) > 1:
            allowed = " or ".join(format_crew(mode.crew) or "none" for mode in modes)
            modes = [mode for mode in modes if mode.crew == (slot.crew or ())]
            if not modes:
                raise BrokenRuleError("crew", number, f"the crew of {slot.key} must be {allowed}")
        units = self._shop.units(slot.machine) if modes[0].minutes else [None]
        if slot.unit not in units:
            wanted = f"a unit from 1 to {len(units)}" if units[0] else "no unit"
            raise BrokenRuleError("machine", number, f"{slot.key} needs {wanted} on {slot.machine}")
        return modes[0]

    def _book(self, number: int, slot: Slot, operation: Operation) -> Booking:
        mode, pin, key = self._mode(number, slot, operation), operation.pin, slot.key
        slot = slot._replace(crew=mode.crew) if slot.crew is None else slot
        if pin.machine not in (None, slot.machine):
            raise BrokenRuleError("pin", number, f"{key} is pinned to {pin.machine}")
        if pin.start is not None and pin.start != slot.start:
            raise BrokenRuleError("pin", number, f"{key} is pinned to {self._text(pin.start)}")
        release = max(self._now, self._shop.jobs[key.job].release)
        if slot.start < release:
            message = f"{key} starts at {self._text(slot.start)}, before {self._text(release)}"
            raise BrokenRuleError("release", number, f"{message}, when it may start")
        if not mode.minutes:
            return Booking(number, slot, mode, slot.start, [])
        segments = self._hours.work(mode.resources, slot.start, mode.minutes)
        if not segments or segments[0][0] != slot.start:
            closed = (n for n in mode.resources if not self._is_open(n, slot.start))
            message = f"{key} starts at {self._text(slot.start)}, when {next(closed)} is closed"
            raise BrokenRuleError("calendar", number, message)
        if len(segments) > 1 and not mode.pausable:
            message = f"{key} may not pause, but working time ends at {self._text(segments[0][1])}"
            raise BrokenRuleError("calendar", number, message)
        return Booking(number, slot, mode, segments[-1][1], segments)

    def _is_open(self, name: str, time: int) -> bool:
        return self._hours.open_minutes([name], time, time + 1) == 1

    def _resume(self, number: int, slot: Slot, started: StartedOperation) -> Booking:
        fact, mode = started.slot, started.mode
        if (slot.machine, slot.unit, slot.start) != (fact.machine, fact.unit, fact.start):
            where = f"on {fact.machine} at {self._text(fact.start)}"
            raise BrokenRuleError("past", number, f"{slot.key} has already started, {where}")
        until = self._now if fact.end is None else fact.end
        segments = list(self._hours.windows(mode.resources, fact.start, until))
        if fact.end is not None:
            return Booking(number, fact, mode, fact.end, segments if mode.minutes else [])
        rest = self._hours.work(mode.resources, self._now, started.remaining)
        if not rest:
            raise BrokenRuleError("calendar", number, f"{slot.key} can never be finished")
        if segments and segments[-1][1] == rest[0][0]:
            rest[0] = segments.pop()[0], rest[0][1]
        return Booking(number, fact, mode, rest[-1][1], segments + rest)

    def _check_order(
        self, booking: Booking, operation: Operation, others: dict[OperationId, Booking]
    ) -> None:
        for key, lag in operation.after:
            if booking.start < others[key].done + lag:
                raise BrokenRuleError(
                    "precedence",
                    booking.number,
                    f"{booking.key} starts at {self._text(booking.start)}, but must wait for "
                    f"{key} until {self._text(others[key].done + lag)}",
                )

    def _check_resources(self, bookings: list[Booking]) -> None:
        """Only from now on: the past is as it was."""
        shop, now = self._shop, self._now
        crews: dict[str, list[ResourceUse]] = {name: [] for name in shop.resources}
        units: dict[tuple[str, int], list[ResourceUse]] = {}
        for booking in bookings:
            machine, unit = booking.mode.machine, booking.slot.unit
            if booking.end <= now or not booking.segments:
                continue
            if machine is not None:
                held = ResourceUse(max(booking.start, now), booking.end, 1, booking.number)
                (units.setdefault((machine, unit), []) if unit else crews[machine]).append(held)
            segments = [(max(start, now), end) for start, end in booking.segments if end > now]
            for name, use in crew_uses(booking.mode.crew, segments, booking.number):
                crews[name].append(use)
        for (machine, unit), uses in units.items():
            self._check_load(f"{machine} unit {unit}", 1, uses, bookings)
        for with_changeovers in (False, True) if shop.changeovers else (False,):
            if with_changeovers:
                Changeovers(shop, self._hours, now).place(bookings, crews)
            for name, uses in crews.items():
                self._check_load(name, shop.resources[name].capacity, uses, bookings)

    def _check_load(
        self, name: str, capacity: int, uses: list[ResourceUse], rows: list[Booking]
    ) -> None:
        if overload := first_overload(uses, capacity):
            time, at_work = overload
            users = [
                f"{'the changeover for ' * (use.end <= booking.start)}{booking.key}"
                for use, booking in ((use, rows[use.number - 1]) for use in at_work[:10])
            ]
            raise BrokenRuleError(
                "capacity",
                max(at_work).number,
                f"at {self._text(time)}, {name} has a capacity of {capacity} and "
                f"{sum(use.amount for use in at_work)} are needed, by {' and '.join(users)}",
            )

    def _finishes(self, bookings: dict[OperationId, Booking]) -> dict[str, int]:
        finishes = dict.fromkeys(self._shop.jobs, 0)
        for key, booking in bookings.items():
            finishes[key.job] = max(finishes[key.job], booking.done)
        for key, booking in bookings.items():
            deadline = self._shop.jobs[key.job].deadline
            is_over = key in self._started and not self._started[key].remaining
            if deadline is not None and finishes[key.job] > deadline and not is_over:
                raise BrokenRuleError(
                    "deadline",
                    booking.number,
                    f"{key.job} finishes at {self._text(finishes[key.job])}, after its deadline "
                    f"of {self._text(deadline)}",
                )
        return finishes

    def _moved(self, bookings: dict[OperationId, Booking]) -> list[OperationId]:
        rescheduling, moved = self._shop.rescheduling, []
        for key, booking in bookings.items() if rescheduling else ():
            assert rescheduling is not None
            planned = None if key in self._started else rescheduling.planned.get(key)
            if planned and is_moved(planned, booking.slot):
                moved.append(key)
                if key in rescheduling.frozen:
                    raise BrokenRuleError("frozen", booking.number, f"{key} is frozen, yet moved")
        return moved
