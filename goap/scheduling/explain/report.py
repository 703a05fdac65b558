"""Turns a checked schedule into what users read: steps, orders, machines and changes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from goap.core.frozen import FrozenDict
from goap.core.numbers import Exact, to_plain
from goap.core.schedule import Row, Schedule, ScheduledStep, Span, Time, format_crew
from goap.scheduling.explain.delays import Delays
from goap.scheduling.model.shop import Interval, OperationId, Slot
from goap.scheduling.validate.bookings import Booking
from goap.scheduling.validate.schedule import Checked
from goap.scheduling.validate.stock import movements


def report(checked: Checked) -> Schedule:
    return _Reporter(checked).schedule()


class _Reporter:
    """Builds the steps and tables of one checked schedule."""

    def __init__(self, checked: Checked) -> None:
        self._checked, self._shop = checked, checked.shop
        self._delays = Delays(checked)
        self._last_product: dict[tuple[str, int | None], str] = {}
        operations = self._shop.operations.values()
        self._has_holds = any(mode.hold for operation in operations for mode in operation.modes)
        self._has_stock = any(operation.materials for operation in operations)
        self._chooses_crews = any(rule.other_crews for rule in self._shop.changeovers)

    def schedule(self) -> Schedule:
        checked, rescheduling = self._checked, self._shop.rescheduling
        critical = self._delays.critical_path()
        in_order = (checked.bookings[key] for key in self._shop.operations)
        bookings = sorted(in_order, key=lambda booking: booking.start)
        steps = [self._step(booking, booking.key in critical) for booking in bookings]
        measures: dict[str, int | float] = {k: to_plain(v) for k, v in checked.measures.items()}
        tables = {"orders": self._orders(), "machines": self._machines()}
        if not any("earliness" in level for level in self._shop.objective):
            del measures["earliness"]
        if self._has_stock:
            tables["stock"] = self._stock()
        if rescheduling:
            measures["moved"] = len(checked.moved)
            measures["changeover_time"] = sum(step.changeover_minutes for step in steps)
            tables["changes"] = self._changes(bookings)
        return Schedule(
            tuple(steps),
            measures=FrozenDict(measures),
            tables=FrozenDict({k: tuple(map(FrozenDict, rows)) for k, rows in tables.items()}),
        )

    def _step(self, booking: Booking, is_critical: bool) -> ScheduledStep:
        key, machine = booking.key, booking.mode.machine
        rescheduling, job = self._shop.rescheduling, self._shop.jobs[key.job]
        before, past = self._set_up_before(booking)
        changeover = past + booking.changeover
        started = rescheduling.started.get(key) if rescheduling else None
        return ScheduledStep(
            "process",
            (*key, machine) if machine else key,
            job=self._name(key.job),
            step=_number_or_text(key.step),
            machine=None if machine is None else self._name(machine),
            start=self._shop.clock.moment(booking.start),
            end=self._shop.clock.moment(booking.end),
            minutes=_length(booking.segments),
            product=None if self._shop.is_numbered else self._shop.jobs[key.job].product,
            unit=booking.slot.unit,
            crew=booking.mode.crew,
            segments=self._spans(booking.segments),
            changeover=self._spans(changeover),
            changeover_minutes=_length(changeover),
            changeover_from=before,
            critical=is_critical,
            pinned=self._shop.operations[key].pin.start is not None,
            status=None if started is None else "running" if started.remaining else "done",
            as_of=self._moment(rescheduling.now if rescheduling else None),
            added=self._moment(rescheduling.added.get(key) if rescheduling else None),
            quantity=to_plain(job.quantity - self._shop.operations[key].pieces_done),
            due=self._moment(job.deadline if job.due is None else job.due),
            changeover_crew=booking.rule.crew if booking.rule else (),
            details=FrozenDict(self._details(booking)),
        )

    def _details(self, booking: Booking) -> Row:
        row: Row = {}
        if self._chooses_crews:
            crew = booking.rule.crew if booking.rule else booking.slot.changeover_crew
            row["changeover_crew"] = format_crew(crew or ())
        if self._has_holds:
            row |= {"holds": booking.slot.holds, "held_until": self._moment(booking.held_until)}
        job, step = booking.key
        row |= self._shop.details.of_step(
            job, self._shop.jobs[job].product, step, booking.mode.machine
        )
        return row

    def _set_up_before(self, booking: Booking) -> tuple[str | None, list[Interval]]:
        """What its machine made before, and any part of its changeover that is in the past.

        Bookings come in order of their start.
        """
        shop, slot, machine = self._shop, booking.slot, booking.mode.machine
        if machine is None or machine not in shop.changeover_machines:
            return None, []
        if booking.host or not booking.mode.takes_machine:
            return None, []
        resource_unit = (machine, slot.unit)
        product = shop.set_up_class(booking.key, booking.mode)
        span = None
        before = self._last_product.get(resource_unit)
        if shop.rescheduling and booking.key in shop.rescheduling.started:
            if slot.changeover_start is not None:
                span = slot.changeover_start, min(slot.changeover_end or slot.start, slot.start)
        else:
            self._last_product[resource_unit] = product.product
            set_up = shop.set_up(*resource_unit)
            if before is None and set_up.started and set_up.current == product:
                before, span = set_up.started
            before = before or (set_up.current.product if set_up.current else None)
        return before, list(self._checked.hours.windows([(machine, 1)], *span)) if span else []

    def _orders(self) -> Iterator[Row]:
        starts: dict[str, int] = {}
        for key, booking in self._checked.bookings.items():
            starts[key.job] = min(booking.start, starts.get(key.job, booking.start))
        for name, job in self._shop.jobs.items():
            finish, delay = self._checked.finishes[name], self._delays.of_order(name)
            yield {
                "order": self._name(name),
                "product": None if self._shop.is_numbered else job.product,
                "start": self._moment(starts[name]),
                "finish": self._moment(finish),
                "due": self._moment(job.due),
                "deadline": self._moment(job.deadline),
                "minutes_late": None if job.due is None else max(0, finish - job.due),
                "held_up_by": delay.cause and self._name(delay.cause),
                "held_up_minutes": delay.minutes,
                "held_up_behind": delay.behind and self._name(delay.behind),
                **({"waits_for": delay.waits_for} if self._has_stock else {}),
                **self._shop.details.of_order(name),
            }

    def _machines(self) -> Iterator[Row]:
        work: Counter[str | None] = Counter()
        changing: Counter[str | None] = Counter()
        for booking in self._checked.bookings.values():
            machine = booking.mode.machine
            for name, amount in () if booking.shares_cycle else ((machine, 1), *booking.mode.crew):
                work[name] += amount * _length(booking.segments)
            for name, amount in ((machine, 1), *booking.rule.crew) if booking.rule else ():
                changing[name] += amount * _length(booking.changeover)
        end = max(self._checked.finishes.values())
        for name, resource in self._shop.resources.items():
            absences = self._checked.hours.absences(name, 0, end)
            available = resource.capacity * end - sum((b - a) * n for a, b, n in absences)
            busy = work[name] + changing[name]
            yield {
                "machine": self._name(name),
                "capacity": resource.capacity,
                "work_minutes": work[name],
                "changeover_minutes": changing[name],
                "available_minutes": available,
                "utilisation": round(busy / available, 4) if available else None,
            }

    def _stock(self) -> Iterator[Row]:
        checked = self._checked
        for item, changes in movements(
            self._shop, checked.bookings.values(), checked.finishes
        ).items():
            level: Exact = 0
            for time, change, booking, job in changes:
                level += change
                yield {
                    "item": item,
                    "time": self._moment(time),
                    "change": to_plain(change),
                    "level": to_plain(level),
                    "order": job and self._name(job),
                    "step": _number_or_text(booking.key.step) if booking else None,
                }

    def _changes(self, bookings: list[Booking]) -> Iterator[Row]:
        rescheduling, moved = self._shop.rescheduling, set(self._checked.moved)
        assert rescheduling is not None
        for booking in bookings:
            key, old = booking.key, rescheduling.planned.get(booking.key)
            new = booking.slot._replace(end=booking.end)
            if old is None:
                yield self._change(key, "new", None, new)
            elif key in moved:
                yield self._change(key, "moved", old, new)
            elif (old.start, old.end or new.end) != (new.start, new.end):
                yield self._change(key, "retimed", old, new)
        for key, old in rescheduling.planned.items():
            if key not in self._shop.operations and old.start >= rescheduling.now:
                yield self._change(key, "removed", old, None)

    def _change(self, key: OperationId, change: str, old: Slot | None, new: Slot | None) -> Row:
        row: Row = {
            "order": self._name(key.job),
            "step": _number_or_text(key.step),
            "change": change,
        }
        for prefix, slot in ("old_", old), ("", new):
            row[f"{prefix}machine"] = slot and slot.machine and self._name(slot.machine)
            row[f"{prefix}start"] = self._moment(slot.start if slot else None)
            row[f"{prefix}end"] = self._moment(slot.end if slot else None)
        return row

    def _name(self, name: str) -> str | int:
        return _number_or_text(name) if self._shop.is_numbered else name

    def _moment(self, minute: int | None) -> Time | None:
        return None if minute is None else self._shop.clock.moment(minute)

    def _spans(self, segments: list[Interval]) -> tuple[Span, ...]:
        moment = self._shop.clock.moment
        return tuple([(moment(start), moment(end)) for start, end in segments])


def _length(segments: list[Interval]) -> int:
    return sum([end - start for start, end in segments])


def _number_or_text(name: str) -> str | int:
    return int(name) if name.isascii() and name.isdigit() and len(name) < 16 else name
