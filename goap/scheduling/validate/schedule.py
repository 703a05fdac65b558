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
from goap.scheduling.validate.bookings import Booking, BrokenRuleError, measure, weigh
from goap.scheduling.validate.changeovers import Changeovers
from goap.scheduling.validate.cycles import form_cycles
from goap.scheduling.validate.hours import Hours
from goap.scheduling.validate.loads import Loads
from goap.scheduling.validate.order import check_order
from goap.scheduling.validate.stock import check_stock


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
    return Checker(shop).check(slots)


def is_moved(planned: Slot, slot: Slot) -> bool:
    return (planned.machine, planned.unit, planned.crew, planned.holds, planned.start) != (
        (slot.machine, slot.unit, slot.crew, slot.holds, slot.start)
    )


class Checker:
    """Books each row of a schedule, and then checks the rules between rows."""

    def __init__(self, shop: Shop) -> None:
        self._shop, self._hours, self._text = shop, Hours(shop), shop.clock.text
        self._now = shop.rescheduling.now if shop.rescheduling else 0
        self._started = shop.rescheduling.started if shop.rescheduling else {}

    def check(self, slots: Sequence[Slot]) -> Checked:
        shop, bookings = self._shop, self.bookings(slots)
        rows = list(bookings.values())
        for booking in rows:
            check_order(shop, booking, bookings)
        loads = Loads(shop, self._hours, rows, self._now)
        loads.check()
        if shop.changeovers:
            Changeovers(shop, self._hours, self._now).place(rows, loads)
            loads.check()
        finishes = self._finishes(bookings)
        check_stock(shop, rows, finishes)

        changeover_time = sum(booking.rule.minutes for booking in bookings.values() if booking.rule)
        measures = measure(shop, finishes, changeover_time)
        levels, moved = [weigh(level, measures) for level in shop.objective], self._moved(bookings)
        if shop.rescheduling:
            cost = shop.rescheduling.cost(levels[0], len(moved))
            # Moves are priced in units of the first level, so later levels pay only for free ones.
            levels = [cost, *(() if shop.rescheduling.move_cost else levels)]
        return Checked(shop, self._hours, bookings, finishes, measures, moved, levels)

    def bookings(self, slots: Sequence[Slot]) -> dict[OperationId, Booking]:
        """In the order of the rows, each with its times and its host."""
        bookings: dict[OperationId, Booking] = {}
        for number, slot in enumerate(slots, 1):
            operation = self._operation(number, slot)
            if slot.key in bookings:
                raise BrokenRuleError("step", number, f"{slot.key} is scheduled twice")
            started = self._started.get(slot.key)
            bookings[slot.key] = (
                self._resume(number, slot, started)
                if started
                else self._book(number, slot, operation)
            )
        form_cycles(self._shop, (bookings[k] for k in self._shop.operations if k in bookings))
        for slot, booking in zip(slots, bookings.values(), strict=True):
            if slot.end not in (None, booking.end):
                raise BrokenRuleError(
                    "duration",
                    booking.number,
                    f"{slot.key} is said to end at {self._text(slot.end or 0)}, but from "
                    f"{self._text(slot.start)} its work lasts until {self._text(booking.end)}",
                )
        for key in self._shop.operations:
            if key not in bookings:
                raise BrokenRuleError("goal", len(slots), f"{key} is not scheduled")
        for key, booking in bookings.items():
            mode = booking.mode
            if mode.hold:
                booking.held_until = bookings[OperationId(key.job, mode.hold.until)].end
            holder = bookings.get(OperationId(key.job, mode.held_by)) if mode.held_by else None
            hold = holder.mode.hold if holder else None
            if holder and hold and hold.resource == mode.machine:
                unit = holder.slot.unit if holder.mode.machine == mode.machine else None
                booking.host = holder if unit == booking.slot.unit else None
        return bookings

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
        crews = dict.fromkeys(mode.crew for mode in modes)
        if slot.crew is not None or len(crews) > 1:
            allowed = " or ".join(format_crew(crew) or "none" for crew in crews)
            modes = [mode for mode in modes if mode.crew == (slot.crew or ())]
            if not modes:
                raise BrokenRuleError("crew", number, f"the crew of {slot.key} must be {allowed}")
        if slot.holds is not None or len(modes) > 1:
            allowed = " or ".join(mode.hold.resource if mode.hold else "nothing" for mode in modes)
            modes = [mode for mode in modes if (mode.hold and mode.hold.resource) == slot.holds]
            if not modes:
                raise BrokenRuleError("hold", number, f"{slot.key} must hold {allowed}")
        units = self._shop.units(slot.machine) if modes[0].takes_machine else [None]
        if slot.unit not in units:
            wanted = f"a unit from 1 to {len(units)}" if units[0] else "no unit"
            raise BrokenRuleError("machine", number, f"{slot.key} needs {wanted} on {slot.machine}")
        return modes[0]

    def _book(self, number: int, slot: Slot, operation: Operation) -> Booking:
        mode, pin, key = self._mode(number, slot, operation), operation.pin, slot.key
        if slot.crew is None or mode.hold:
            slot = slot._replace(crew=mode.crew, holds=mode.hold.resource if mode.hold else None)
        if pin.machine not in (None, slot.machine):
            raise BrokenRuleError("pin", number, f"{key} is pinned to {pin.machine}")
        if pin.start is not None and pin.start != slot.start:
            raise BrokenRuleError("pin", number, f"{key} is pinned to {self._text(pin.start)}")
        release = max(self._now, self._shop.jobs[key.job].release)
        if operation.is_running and slot.start != self._now:
            message = f"{key} is running, so it must go on from {self._text(self._now)}"
            raise BrokenRuleError("past", number, message)
        if slot.start < release and not operation.is_running:
            message = f"{key} starts at {self._text(slot.start)}, before {self._text(release)}"
            raise BrokenRuleError("release", number, f"{message}, when it may start")
        if not mode.minutes:
            return Booking(number, slot, mode, slot.start, [])
        segments = self._hours.work(mode.needs, slot.start, mode.minutes)
        if not segments or (segments[0][0] != slot.start and not operation.is_running):
            message = f"{key} starts at {self._text(slot.start)}, {self._lack(mode, slot.start)}"
            raise BrokenRuleError("calendar", number, message)
        if len(segments) > 1 and not mode.pausable:
            message = f"{key} may not pause, but working time ends at {self._text(segments[0][1])}"
            raise BrokenRuleError("calendar", number, message)
        return Booking(number, slot, mode, segments[-1][1], segments)

    def _lack(self, mode: Mode, time: int) -> str:
        for name, amount in mode.needs:
            if not self._hours.open_minutes([(name, 1)], time, time + 1):
                return f"when {name} is closed"
            if not self._hours.open_minutes([(name, amount)], time, time + 1):
                return f"when fewer than {amount} of {name} are there"
        return "and working time runs out before it is done"

    def _resume(self, number: int, slot: Slot, started: StartedOperation) -> Booking:
        fact, mode = started.slot, started.mode
        if (slot.machine, slot.unit, slot.start) != (fact.machine, fact.unit, fact.start):
            where = f"on {fact.machine} at {self._text(fact.start)}"
            raise BrokenRuleError("past", number, f"{slot.key} has already started, {where}")
        until = self._now if fact.end is None else fact.end
        segments = list(self._hours.windows(mode.needs, fact.start, until))
        if fact.end is not None:
            return Booking(number, fact, mode, fact.end, segments if mode.minutes else [])
        rest = self._hours.work(mode.needs, self._now, started.remaining)
        if not rest:
            raise BrokenRuleError("calendar", number, f"{slot.key} can never be finished")
        if segments and segments[-1][1] == rest[0][0]:
            rest[0] = segments.pop()[0], rest[0][1]
        return Booking(number, fact, mode, rest[-1][1], segments + rest)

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
