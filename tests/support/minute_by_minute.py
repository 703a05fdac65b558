"""The rules of a shop, stated for every single minute. It shares nothing with the checker."""

from collections import Counter
from datetime import datetime, timedelta
from itertools import pairwise
from math import ceil, floor
from typing import NamedTuple

from goap.scheduling.model.shop import Mode, OperationId

LAST_MINUTE = 120


class Row(NamedTuple):
    key: OperationId
    mode: Mode
    unit: int | None
    start: int
    changeover_start: int
    changeover_crew: tuple


class Invalid(Exception):  # noqa: N818
    pass


def require(condition):
    if not condition:
        raise Invalid


def is_valid(shop, rows):
    """There is one row for each operation."""
    try:
        _Definition(shop, {row.key: row for row in rows}).check()
    except Invalid:
        return False
    return True


def present(shop, name, minute):
    resource = shop.resources[name]
    if any(start <= minute < end for start, end in resource.downtime):
        return 0
    count = resource.capacity
    if resource.shifts is not None:
        wall, count = shop.clock.moment(minute).replace(tzinfo=None), 0
        for weekday, start, end, capacity, day in resource.shifts:
            since = (
                (wall.weekday() - weekday) * 1440 + wall.hour * 60 + wall.minute - start
            ) % 10080
            if day:
                since = (wall - datetime(day.year, day.month, day.day)) / timedelta(
                    minutes=1
                ) - start
            count += (capacity or resource.capacity) if 0 <= since < end - start else 0
    away = sum(amount for start, end, amount in resource.outages if start <= minute < end)
    return min(count, resource.capacity) - away


class _Definition:
    def __init__(self, shop, rows):
        self.shop, self.rows = shop, rows
        self.taken, self.at_work = Counter(), Counter()
        self.minutes = {key: self.minutes_of(row) for key, row in rows.items()}
        self.end = {key: ([rows[key].start - 1, *m][-1] + 1) for key, m in self.minutes.items()}

    def working_minutes(self, needs, start, count):
        times = range(start, LAST_MINUTE + 80) if count else ()
        minutes = []
        for time in times:
            if len(minutes) < count and all(present(self.shop, r, time) >= n for r, n in needs):
                minutes.append(time)
        require(len(minutes) == count)
        return minutes

    def cycle_of(self, row):
        place = row.mode.machine, row.unit, row.start
        mates = [r for r in self.rows.values() if (r.mode.machine, r.unit, r.start) == place]
        return [mate for mate in mates if mate.mode.batch] if row.mode.batch else [row]

    def minutes_of(self, row):
        length = max(mate.mode.minutes for mate in self.cycle_of(row))
        minutes = self.working_minutes(row.mode.needs, row.start, length)
        if self.shop.operations[row.key].is_running:
            require(row.start == 0)
        else:
            require(minutes[:1] in ([], [row.start]))
        require(row.mode.pausable or minutes == list(range(row.start, row.start + length)))
        return minutes

    def at(self, key, point):
        end = self.end[key]
        return {
            "start": self.rows[key].start,
            "end": end,
            "finish": end + self.rows[key].mode.wait,
        }[point]

    def is_within_hold(self, row):
        holder = self.rows.get((row.key.job, row.mode.held_by))
        hold = holder and holder.mode.hold
        unit = holder.unit if hold and holder.mode.machine == hold.resource else None
        return bool(hold) and (hold.resource, unit) == (row.mode.machine, row.unit)

    def frees(self, row):
        hold = row.mode.hold
        is_own = hold and hold.resource == row.mode.machine
        return self.end[OperationId(row.key.job, hold.until) if is_own else row.key]

    def check(self):
        turns = {}
        for key in self.shop.operations:
            row = self.rows[key]
            self.check_times(row)
            mode, cycle = row.mode, self.cycle_of(row)
            if mode.hold and mode.hold.resource != mode.machine:
                until = self.end[key.job, mode.hold.until]
                self.taken.update((mode.hold.resource, None, t) for t in range(row.start, until))
            if mode.batch:
                kinds = {
                    (
                        m.mode.batch.family,
                        m.mode.crew,
                        m.mode.pausable,
                        self.shop.operations[m.key].is_running,
                    )
                    for m in cycle
                }
                require(len(kinds) == 1)
                require(
                    sum(m.mode.batch.load for m in cycle)
                    <= self.shop.resources[mode.machine].batch_size
                )
            if key != next(k for k in self.shop.operations if self.rows[k] in cycle):
                continue
            self.work(mode.machine, mode.crew, self.minutes[key])
            if mode.takes_machine and not self.is_within_hold(row):
                self.taken.update(
                    (mode.machine, row.unit, t) for t in range(row.start, self.frees(row))
                )
                turns.setdefault((mode.machine, row.unit), []).append(row)
        for (machine, _), rows in turns.items():
            rows.sort(
                key=lambda r: (r.start, not self.shop.operations[r.key].is_running, r.mode.minutes)
            )
            for before, row in pairwise([None, *rows]):
                self.check_changeover(machine, before, row)
        for (name, unit, _), count in self.taken.items():
            require(count <= (1 if unit else self.shop.resources[name].capacity))
        for (name, time), count in self.at_work.items():
            require(count <= present(self.shop, name, time))
        self.check_stock()

    def work(self, machine, crew, minutes):
        people = [name for name, amount in crew for _ in range(amount)]
        self.taken.update((name, None, t) for t in minutes for name in people)
        self.at_work.update((name, t) for t in minutes for name in [*people, machine] if name)

    def check_times(self, row):
        key, job, operation = row.key, self.shop.jobs[row.key.job], self.shop.operations[row.key]
        require(row.start >= job.release or operation.is_running)
        require(job.deadline is None or self.at(key, "finish") <= job.deadline)
        require(operation.pin.start in (None, row.start))
        require(operation.pin.machine in (None, row.mode.machine))
        for earlier, lag, transfer in operation.after:
            if transfer:
                self.check_pieces(self.rows[earlier], row, transfer)
            else:
                require(row.start >= self.at(earlier, "finish") + lag)
        for other, since, until, least, most in operation.lags:
            gap = self.at(key, until) - self.at(other, since)
            require((least is None or gap >= least) and (most is None or gap <= most))

    def check_pieces(self, maker, taker, transfer):
        """No minute in which a piece is worked comes before the piece's transfer lot does."""
        made, worked = self.minutes[maker.key], self.minutes[taker.key]
        for piece in range(transfer.pieces):
            with_it = min((piece // transfer.size + 1) * transfer.size, transfer.pieces)
            count = ceil(maker.mode.pace.lead + with_it * maker.mode.pace.per_piece)
            arrival = (made[count - 1] + 1 if count else maker.start) + maker.mode.wait
            lead, per_piece = taker.mode.pace
            earlier = transfer.in_hand + piece
            is_at_once = not (earlier and per_piece and worked)
            require(
                arrival
                <= (taker.start if is_at_once else worked[floor(lead + earlier * per_piece)])
            )

    def names(self, row):
        product, family = self.shop.jobs[row.key.job].product, row.mode.family
        return (family or product, None) if row.mode.batch else (product, family)

    def check_changeover(self, machine, previous, row):
        resource, after = self.shop.resources[machine], self.names(row)
        family = dict(resource.families).get(resource.set_up_for)
        before = (
            (family or resource.set_up_for, None)
            if resource.batch_size
            else (resource.set_up_for, family)
        )
        before = self.names(previous) if previous else before
        if before[0] is None or self.shop.operations[row.key].is_running:
            return
        rules = [rule for rule in self.shop.changeovers if rule.machine in (None, machine)]
        if before == after:
            rules = [rule for rule in rules if previous and rule.before == rule.after == after[0]]
        rules = [r for r in rules if r.before in (None, *before) and r.after in (None, *after)]
        rule = max(rules, key=self.shop.rank, default=None)
        if rule and rule.minutes:
            require(row.changeover_crew in (rule.crew, *rule.other_crews))
            needs = [(machine, 1), *row.changeover_crew]
            minutes = self.working_minutes(needs, row.changeover_start, rule.minutes)
            require(row.changeover_start >= (self.frees(previous) if previous else 0))
            require(minutes[-1] < row.start)
            self.work(machine, row.changeover_crew, minutes)

    def check_stock(self):
        changes = [(item, available, quantity) for item, quantity, available in self.shop.stock]
        for key, operation in self.shop.operations.items():
            for item, uses, yields in operation.materials:
                changes += (item, self.rows[key].start, -uses), (item, self.end[key], yields)
        for name, job in self.shop.jobs.items():
            finish = max(self.at(key, "finish") for key in self.rows if key.job == name)
            changes.append((job.product, finish, job.yields))
        for item, time, _ in changes:
            require(sum(n for other, then, n in changes if other == item and then <= time) >= 0)
