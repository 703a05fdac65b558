"""Works out how far an earlier schedule has got by now."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from statistics import median_low

from goap.core.errors import unknown
from goap.core.frozen import FrozenDict
from goap.core.numbers import Exact
from goap.io.notes import note
from goap.scheduling.formats.begun import Begun
from goap.scheduling.formats.cells import CellReader, Names, step_name
from goap.scheduling.formats.records import Record
from goap.scheduling.formats.schedules import WrittenSlot
from goap.scheduling.model.shop import (
    Mode,
    OperationId,
    ReschedulingState,
    SetUp,
    SetUpClass,
    Shop,
    Slot,
    StartedOperation,
)
from goap.scheduling.validate.bookings import measure, weigh
from goap.scheduling.validate.changeovers import Changeovers
from goap.scheduling.validate.hours import Hours

_STATUSES = Names("status", ["done", "running", "waiting"])
_OTHER_WORDS = {
    "finished": "done",
    "complete": "done",
    "started": "running",
    "not started": "waiting",
}
_UNUSED = {
    "done": ["remaining_minutes"],
    "running": ["end"],
    "waiting": ["machine", "unit", "start", "end", "remaining_minutes"],
}


def state_at(
    shop: Shop,
    earlier: Sequence[WrittenSlot],
    now: int,
    actuals: Sequence[Record],
    move_cost: Exact | None,
) -> ReschedulingState:
    """Where `actuals` are silent, work went as planned as far as it could."""
    return _ProgressReader(shop, earlier, now).rescheduling(actuals, move_cost)


def state_stated_in(shop: Shop, rows: Sequence[WrittenSlot]) -> ReschedulingState | None:
    """A repaired schedule says itself when it was made, and what had begun by then."""
    now = max((row.as_of for row in rows if row.as_of is not None), default=None)
    # A step that is listed twice is for the checker to object to.
    unique = list({row.slot.key: row for row in rows}.values())
    return None if now is None else _ProgressReader(shop, unique, now).stated()


class _ProgressReader:
    """Works out, from an earlier schedule and any actuals, what has started by now."""

    def __init__(self, shop: Shop, earlier: Sequence[WrittenSlot], now: int) -> None:
        self._shop, self._now, self._hours = shop, now, Hours(shop)
        self._rows: dict[OperationId, WrittenSlot] = {}
        # Of the lots of a cycle, the one with its changeover comes first.
        for row in sorted(earlier, key=lambda r: (r.slot.start, r.slot.changeover_start is None)):
            if row.slot.key in self._rows:
                raise row.record.error("step", "this step is scheduled twice")
            row = self._as_running(row)
            mode = self._mode(row.slot)
            self._rows[row.slot.key] = row._replace(slot=_in_mode(row.slot, mode)) if mode else row
        self._begun = Begun(shop, self._hours, now)
        self._started = self._begun.started

    def _as_running(self, row: WrittenSlot) -> WrittenSlot:
        """The shop's own progress is newer than a schedule that was made before its start."""
        operation = self._shop.operations.get(row.slot.key)
        if operation is None or not operation.is_running or row.slot.start == 0 or _status(row):
            return row
        machine = operation.modes[0].machine
        units = self._shop.units(machine) if operation.modes[0].takes_machine else [None]
        unit = row.slot.unit if row.slot.unit in units else units[0]
        slot = Slot(operation.key, machine, 0, None, unit, row.slot.crew, holds=row.slot.holds)
        return row._replace(slot=slot, minutes=None)

    def rescheduling(self, actuals: Sequence[Record], move_cost: Exact | None) -> ReschedulingState:
        stated = self._read_actuals(actuals)
        self._assume_the_rest(stated)
        for key, record in stated.items():
            for link in self._shop.operations[key].after if key in self._started else ():
                may_overlap = link.transfer and self._started[key].remaining
                other = self._started.get(link.key)
                if other is None or (other.remaining and not may_overlap):
                    raise record.error("status", f"it waits for {link.key}, which is not done")
        self._begun.time_transfers(may_slow=True)
        return ReschedulingState(
            now=self._now,
            started=FrozenDict(self._started),
            set_ups=FrozenDict(self._set_ups(stated)),
            planned=FrozenDict({key: row.slot for key, row in self._rows.items()}),
            promised=self._promised(),
            move_cost=self._usual_move_cost() if move_cost is None else move_cost,
            added=self._added(),
        )

    def stated(self) -> ReschedulingState:
        for key, row in self._rows.items():
            mode, slot = self._mode(row.slot), row.slot
            if mode is None or not _status(row):
                continue
            if (
                slot.end is None
                or slot.start > self._now
                or (slot.end <= self._now) != (_status(row) == "done")
            ):
                raise row.record.error("status", "this does not go with its start, end and `as_of`")
            left = self._hours.open_minutes(mode.needs, self._now, slot.end)
            self._started[key] = StartedOperation(
                slot._replace(end=None) if left else slot, mode, left
            )
        self._begun.time_transfers(may_slow=False)
        return ReschedulingState(
            now=self._now,
            started=FrozenDict(self._started),
            set_ups=FrozenDict(self._set_ups({})),
            planned=FrozenDict(),
            added=self._added(),
        )

    def _added(self) -> FrozenDict[OperationId, int]:
        earlier = {key: row.added for key, row in self._rows.items() if row.added is not None}
        new = {key: self._now for key in self._shop.operations if key not in self._rows}
        # What is reported to have begun was in the shop by then.
        new |= {key: self._started[key].slot.start for key in new.keys() & self._started}
        return FrozenDict(earlier | new)

    def _mode(self, slot: Slot) -> Mode | None:
        operation = self._shop.operations.get(slot.key)
        modes = [o for o in operation.modes if o.machine == slot.machine] if operation else []

        def differences(mode: Mode) -> tuple[bool, bool]:
            return mode.crew != (slot.crew or ()), _in_mode(slot, mode).holds != slot.holds

        return min(modes, key=differences, default=None)

    def _read_actuals(self, records: Sequence[Record]) -> dict[OperationId, Record]:
        shop, stated = self._shop, {}
        reader = CellReader(records, shop.clock)
        reader.date_order = reader.date_order or shop.date_order
        jobs, machines = Names("order", shop.jobs), Names("resource", shop.resources)
        for record in records:
            key = OperationId(jobs.require(record, "order"), step_name(record.text("step")))
            if key not in shop.operations:
                steps = [other.step for other in shop.operations if other.job == key.job]
                raise record.error("step", unknown("step", key.step, steps))
            if key in stated:
                raise record.error("step", "this step is listed twice")
            stated[key] = record
            word = _OTHER_WORDS.get(record.text("status").lower())
            status = _STATUSES.require(record, "status", word)
            for column in (column for column in _UNUSED[status] if column in record):
                note(f"the {column} of a step that is {status} is not used", record.place)
            if status != "waiting":
                self._begun.add(key, self._read_begun(key, record, status, reader, machines))
        return stated

    def _read_begun(
        self, key: OperationId, record: Record, status: str, reader: CellReader, machines: Names
    ) -> StartedOperation:
        shop, now = self._shop, self._now
        only = shop.operations[key].modes[0].machine
        slot = self._rows[key].slot if key in self._rows else Slot(key, only, now + 1)
        if "machine" in record:
            slot = slot._replace(machine=machines.require(record, "machine"))
        if "unit" in record or slot.unit not in shop.units(slot.machine):
            units = shop.units(slot.machine)
            slot = slot._replace(unit=units[reader.count(record, "unit", len(units)) - 1])
        mode = self._mode(slot)
        if mode is None:
            raise record.error("machine", f"this step cannot run on {slot.machine}")
        start, end = reader.time(record, "start", "by"), reader.time(record, "end", "by")
        start = slot.start if start is None else start
        if start > now or (end is not None and not start <= end <= now):
            reason = "work that has begun needs a start, and any end, that are in order and past"
            raise record.error("start" if start > now else "end", reason)
        slot = _in_mode(slot, mode)._replace(start=start)
        if status == "done":
            planned = slot.end if slot.end is not None and start <= slot.end <= now else now
            return StartedOperation(slot._replace(end=planned if end is None else end), mode, 0)
        left = mode.minutes - self._hours.open_minutes(mode.needs, start, now)
        remaining = reader.minutes(record, "remaining_minutes", max(left, 0))
        if not remaining:
            raise record.error("remaining_minutes", "it has overrun, so say how much work is left")
        return StartedOperation(
            slot._replace(end=None), mode._replace(minutes=mode.minutes or 1), remaining
        )

    def _assume_the_rest(self, stated: dict[OperationId, Record]) -> None:
        """A step started on time if what it waited for was over, and its resources were open."""
        shop, now, begun = self._shop, self._now, self._begun
        position = {key: number for number, key in enumerate(shop.operations)}
        # What is reported of one lot goes for all that were to share its cycle.
        cycles = {
            _cycle(self._rows[key].slot): work
            for key, work in self._started.items()
            if work.mode.batch and key in self._rows
            if _cycle(work.slot)[:2] == _cycle(self._rows[key].slot)[:2]
        }
        for key in sorted(
            self._rows.keys() & position, key=lambda k: (self._rows[k].slot.start, position[k])
        ):
            row, mode = self._rows[key], self._mode(self._rows[key].slot)
            start = row.slot.start
            if key in stated or mode is None or (start < 0 and shop.states_progress):
                continue
            if mode.batch and _status(row) != "done" and (lot := cycles.get(_cycle(row.slot))):
                slot = row.slot._replace(start=lot.slot.start, end=lot.slot.end)
                if _status(row) or begun.could_start(slot, mode):
                    begun.add(key, StartedOperation(slot, mode, lot.remaining))
                continue
            is_fact = (_status(row) and start <= now) or (
                shop.operations[key].is_running and start < now
            )
            if is_fact or (start < now and begun.could_start(row.slot, mode)):
                work = self._progress(row, mode)
                if work:
                    begun.add(key, work if _status(row) == "done" else begun.slowed(key, work))

    def _progress(self, row: WrittenSlot, mode: Mode) -> StartedOperation | None:
        slot, now, names = row.slot, self._now, mode.needs
        minutes = mode.minutes if row.minutes is None else row.minutes
        if not minutes:
            return StartedOperation(
                slot._replace(end=slot.start if slot.end is None else slot.end), mode, 0
            )
        if _status(row) == "done" and slot.end is not None and slot.end <= now:
            return StartedOperation(slot, mode, 0)
        segments = self._hours.work(names, slot.start, minutes)
        has_begun = _status(row) or self._shop.operations[slot.key].is_running
        if not segments or (segments[0][0] != slot.start and not has_begun):
            return None
        end = max(segments[-1][1], slot.end or 0) if row.minutes else segments[-1][1]
        if end <= now:
            return StartedOperation(slot._replace(end=end), mode, 0)
        # Unless its length was stated, it follows the order's quantity as that is now.
        minutes = minutes if _status(row) else mode.minutes
        remaining = minutes - self._hours.open_minutes(names, slot.start, now)
        return StartedOperation(slot._replace(end=None), mode, max(remaining, 1))

    def _set_ups(self, stated: dict[OperationId, Record]) -> dict[tuple[str, int | None], SetUp]:
        """By the last work on each machine, and any changeover since."""
        shop, now = self._shop, self._now
        between = Changeovers(shop, self._hours, now).between
        worked: list[tuple[Slot, SetUpClass | str, int | None]] = []
        for key, work in self._started.items():
            last, hold = key, work.mode.hold
            if hold and hold.resource == work.mode.machine:
                last = OperationId(key.job, hold.until)
            if work.mode.takes_machine and not self._is_within_hold(work.slot, work.mode):
                end = self._started[last].slot.end if last in self._started else None
                worked.append((work.slot, shop.set_up_class(key, work.mode), end))
        # Orders that are finished get taken off the list, but their machines stay set up.
        worked += (
            (row.slot, row.record.text("product"), row.slot.end)
            for key, row in self._rows.items()
            if key not in shop.operations and row.slot.start < now and "product" in row.record
            if not shop.states_progress or row.slot.start >= 0 or (row.slot.end or 0) <= 0
        )
        set_ups, free = {}, {}
        for slot, made, end in sorted(worked, key=lambda row: row[0].start):
            if slot.machine is not None and slot.machine in shop.changeover_machines:
                made = shop.set_up_class_of(slot.machine, made) if isinstance(made, str) else made
                set_ups[slot.machine, slot.unit] = SetUp(made, is_used=True)
                free[slot.machine, slot.unit] = now + 1 if end is None else end
        surprised = {
            (self._started[k].slot.machine, self._started[k].slot.unit)
            for k in stated.keys() & self._started
        }
        is_decided = set()
        for key, (slot, record, *_) in self._rows.items():
            machine, start = slot.machine, slot.changeover_start
            mode = self._mode(slot)
            if key in self._started or not (mode and mode.minutes) or machine is None:
                continue
            if self._is_within_hold(slot, mode):
                continue
            lane = machine, slot.unit
            if lane in is_decided or machine not in shop.changeover_machines:
                continue
            is_decided.add(lane)
            # An earlier repair may have left the machine set up for work that then went elsewhere.
            before = set_ups.get(lane, shop.set_up(*lane))
            if "as_of" in record and "changeover_from" in record and lane not in surprised:
                name = record.text("changeover_from")
                if before.current is None or before.current.product != name:
                    before = set_ups[lane] = SetUp(shop.set_up_class_of(machine, name))
            product = shop.set_up_class(key, mode)
            rule = between(machine, before, product)
            if rule and before.current and start is not None and free.get(lane, 0) <= start < now:
                crew = slot.changeover_crew if slot.changeover_crew in rule.other_crews else None
                rule = rule._replace(crew=crew or rule.crew, other_crews=())
                names, end = [(machine, 1), *rule.crew], slot.changeover_end or 0
                done = self._hours.open_minutes(names, start, now)
                left = max(
                    rule.minutes - done,
                    min(self._hours.open_minutes(names, now, end), rule.minutes - 1),
                )
                rest = rule._replace(minutes=left) if left > 0 else None
                until = end if not rest and start < end < now else now
                begun = before.current.product, (start, until)
                set_ups |= {lane: SetUp(product, rest, begun)} if done else {}
        return set_ups

    def _is_within_hold(self, slot: Slot, mode: Mode) -> bool:
        holder = OperationId(slot.key.job, mode.held_by or "")
        other = self._started.get(holder) or self._rows.get(holder)
        return other is not None and (other.slot.holds, other.slot.unit) == (
            slot.machine,
            slot.unit,
        )

    def _promised(self) -> Exact:
        finishes: dict[str, int] = {}
        changeover_time = 0
        for key, (slot, _, minutes, changeover, *_) in self._rows.items():
            mode = self._mode(slot)
            if mode is None:
                continue
            end = slot.end
            if end is None:
                segments = self._hours.work(mode.needs, slot.start, minutes or mode.minutes)
                end = segments[-1][1] if segments else slot.start
            finishes[key.job] = max(finishes.get(key.job, 0), end + mode.wait)
            if slot.changeover_start is not None and slot.machine is not None:
                needs = [(slot.machine, 1)]
                done = self._hours.open_minutes(needs, slot.changeover_start, self._now)
                changeover_time += max(0, changeover - done)
        return weigh(self._shop.objective[0], measure(self._shop, finishes, changeover_time))

    def _usual_move_cost(self) -> Exact:
        """A move must save half a typical step's length, or a tenth of a late order."""
        lengths = [op.modes[0].minutes for op in self._shop.operations.values()]
        minutes = Fraction(median_low([length for length in lengths if length] or [1]), 2)
        weight = median_low([job.weight for job in self._shop.jobs.values() if job.weight] or [1])
        early = median_low(
            [j.early_weight for j in self._shop.jobs.values() if j.early_weight] or [1]
        )
        prices = {"late_orders": Fraction(1, 10), "tardiness": minutes * weight}
        prices["earliness"] = minutes * early
        return sum(w * prices.get(name, minutes) for name, w in self._shop.objective[0].items())


def _cycle(slot: Slot) -> tuple[str | None, int | None, int]:
    return slot.machine, slot.unit, slot.start


def _in_mode(slot: Slot, mode: Mode) -> Slot:
    return slot._replace(crew=mode.crew, holds=mode.hold.resource if mode.hold else None)


def _status(row: WrittenSlot) -> str | None:
    if row.as_of is None or "status" not in row.record:
        return None
    status = _STATUSES.require(row.record, "status")
    return None if status == "waiting" else status
