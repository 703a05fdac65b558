"""Tries every start minute of every operation and changeover, and lets the checker judge."""

from itertools import product

from hypothesis.errors import UnsatisfiedAssumption

from goap.scheduling.model.shop import Slot
from goap.scheduling.validate.bookings import BrokenRuleError, measure, weigh
from goap.scheduling.validate.changeovers import Changeovers
from goap.scheduling.validate.hours import Hours
from goap.scheduling.validate.schedule import check_schedule, is_moved

MOST_WORK = 10_000
"""The few shops that would take seconds are put back."""


def better_schedule(shop, levels):
    """One that beats these levels, or any at all if they are `None`."""
    return _Search(shop, levels).extend([], {})


class _Search:
    def __init__(self, shop, levels):
        self.shop, self.levels, self.hours = shop, levels, Hours(shop)
        self.rescheduling = shop.rescheduling
        self.now = shop.rescheduling.now if shop.rescheduling else 0
        self.between = Changeovers(shop, self.hours, self.now).between
        self.operations = list(shop.operations.values())
        # After the last date in the shop, nothing is gained by leaving everything idle.
        dates = [self.now, *(job.release for job in shop.jobs.values())]
        dates += (end for resource in shop.resources.values() for _, end in resource.downtime)
        dates += (operation.pin.start or 0 for operation in self.operations)
        dates += (
            slot.start for slot in (shop.rescheduling.planned.values() if shop.rescheduling else ())
        )
        changeover = max((rule.minutes for rule in shop.changeovers), default=0)
        self.horizon = max(dates) + sum(
            changeover + max(o.minutes + o.wait for o in op.modes) + sum(a.lag for a in op.after)
            for op in self.operations
        )
        self.ends, self.work = {}, 0

    def extend(self, placed, done):
        """`placed` holds slots with their modes, and `done` when each stops holding others up."""
        self.spend(1)
        if self.levels is not None and self.least_levels(placed, done) >= self.levels:
            return None
        if len(placed) == len(self.operations):
            return self.with_changeovers(placed)
        operation = self.operations[len(placed)]
        for slot, mode in self.slots(operation, done):
            rivals = [
                other
                for other, other_mode in placed
                if other_mode.minutes and (other.machine, other.unit) == (slot.machine, slot.unit)
                if max(other.start, slot.start, self.now) < min(other.end, slot.end)
            ]
            if rivals and slot.machine and (slot.unit or self.capacity(slot) == 1):
                continue
            now_done = done | {slot.key: slot.end + mode.wait}
            if found := self.extend([*placed, (slot, mode)], now_done):
                return found
        return None

    def spend(self, work):
        self.work += work
        if self.work >= MOST_WORK:
            raise UnsatisfiedAssumption

    def capacity(self, slot):
        return self.shop.resources[slot.machine].capacity

    def slots(self, operation, done):
        key, job = operation.key, self.shop.jobs[operation.key.job]
        if self.rescheduling and (started := self.rescheduling.started.get(key)):
            rest = started.remaining and self.end(
                started.mode._replace(minutes=started.remaining), self.now
            )
            yield started.slot._replace(end=rest[1] if rest else started.slot.end), started.mode
            return
        ready = max([self.now, job.release, *(done[k] + lag for k, lag in operation.after)])
        latest = self.horizon if job.deadline is None else job.deadline
        for mode, start in product(operation.modes, range(ready, latest + 1)):
            first, end = self.end(mode, start) or (None, None)
            if first != start or end + mode.wait > latest:
                continue
            if operation.pin not in product((None, mode.machine), (None, start)):
                continue
            if mode.pausable or end - start == mode.minutes:
                for unit in self.shop.units(mode.machine) if mode.minutes else [None]:
                    yield Slot(key, mode.machine, start, end, unit, mode.crew), mode

    def end(self, mode, start):
        if (mode, start) not in self.ends:
            segments = self.hours.work(mode.resources, start, mode.minutes)
            span = segments and (segments[0][0], segments[-1][1])
            self.ends[mode, start] = span if mode.minutes else (start, start)
        return self.ends[mode, start]

    def least_levels(self, placed, done, changeover_time=0):
        finishes = {}
        for key, time in done.items():
            finishes[key.job] = max(time, finishes.get(key.job, 0))
        measures = measure(self.shop, finishes, changeover_time)
        levels = [weigh(level, measures) for level in self.shop.objective]
        if self.rescheduling:
            planned, started = self.rescheduling.planned, self.rescheduling.started
            moves = sum(
                is_moved(planned[s.key], s) for s, _ in placed if s.key in planned.keys() - started
            )
            loss, price = levels[0] - self.rescheduling.promised, self.rescheduling.move_cost
            loss = loss if self.rescheduling.counts_gains else max(0, loss)
            levels = [loss + moves * price, *(() if price else levels)]
        return levels

    def with_changeovers(self, placed):
        choices, last, total = [], {}, 0
        for slot, mode in sorted(placed, key=lambda pair: pair[0].start):
            choices.append([slot])
            if slot.machine not in self.shop.changeover_machines or not mode.minutes:
                continue
            unit, after = (slot.machine, slot.unit), self.shop.jobs[slot.key.job].product
            (before, rest), free = last.get(unit, (self.shop.set_up(*unit)[:2], self.now))
            if self.rescheduling and slot.key in self.rescheduling.started:
                last[unit] = (before, rest), max(free, slot.end)
                continue
            last[unit] = (after, None), slot.end
            if rule := rest if before == after else self.between(slot.machine, before, after):
                total += rule.minutes
                starts = range(free, slot.start - rule.minutes + 1)
                choices[-1] = [
                    slot._replace(changeover_start=t) for t in starts[: 99 if rule.crew else 1]
                ]
        done = {slot.key: slot.end + mode.wait for slot, mode in placed}
        if self.levels is not None and self.least_levels(placed, done, total) >= self.levels:
            return None
        for slots in product(*choices):
            self.spend(5)
            try:
                checked = check_schedule(self.shop, slots)
            except BrokenRuleError:
                continue
            if self.levels is None or checked.levels < self.levels:
                return slots
        return None
