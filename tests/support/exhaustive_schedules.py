"""Tries every start minute of every operation and changeover, and lets the checker judge."""

from itertools import product

from hypothesis.errors import UnsatisfiedAssumption

from goap.scheduling.model.shop import Slot
from goap.scheduling.validate.bookings import BrokenRuleError, measure, weigh
from goap.scheduling.validate.changeovers import Changeovers
from goap.scheduling.validate.hours import Hours
from goap.scheduling.validate.schedule import Checker, is_moved

MOST_WORK = 10_000
"""The few shops that would take seconds are put back."""


def better_schedule(shop, levels, most_work=MOST_WORK):
    """One that beats these levels, or any at all if they are `None`."""
    return _Search(shop, levels, most_work).extend([], {})


def horizon_of(shop):
    """After the last date in the shop, nothing is gained by leaving everything idle."""
    state, operations = shop.rescheduling, shop.operations.values()
    dates = [0, *(job.release for job in shop.jobs.values())]
    dates += (down[1] for r in shop.resources.values() for down in (*r.downtime, *r.outages))
    dates += (operation.pin.start or 0 for operation in operations)
    dates += (receipt.available for receipt in shop.stock)
    dates += [state.now, *(slot.start for slot in state.planned.values())] if state else []
    if any("earliness" in level for level in shop.objective):
        dates += (job.due or 0 for job in shop.jobs.values())
    changeover = max((rule.minutes for rule in shop.changeovers), default=0)
    lags = [link.lag for operation in operations for link in operation.after]
    lags += (max(0, g.least or 0, -(g.most or 0)) for op in operations for g in op.lags)
    work = (changeover + max(mode.minutes + mode.wait for mode in op.modes) for op in operations)
    running = sum(work.remaining for work in state.started.values()) if state else 0
    return max(dates) + sum(work) + sum(lags) + running


class _Search:
    def __init__(self, shop, levels, most_work):
        self.shop, self.levels, self.hours = shop, levels, Hours(shop)
        self.rescheduling, self.checker = shop.rescheduling, Checker(shop)
        self.now = shop.rescheduling.now if shop.rescheduling else 0
        self.started = shop.rescheduling.started if shop.rescheduling else {}
        self.changeovers = Changeovers(shop, self.hours, self.now)
        self.operations, self.horizon = list(shop.operations.values()), horizon_of(shop)
        self.has_batches = any(mode.batch for op in self.operations for mode in op.modes)
        self.ends, self.work_left = {}, most_work

    def extend(self, placed, done):
        """`placed` holds slots with their modes, and `done` the soonest that each is finished."""
        self.spend(1)
        if self.levels is not None and self.least_levels(placed, done) >= self.levels:
            return None
        if len(placed) == len(self.operations):
            return self.with_changeovers(placed, done)
        operation = self.operations[len(placed)]
        for slot, mode in self.slots(operation, done):
            if not self.collides(slot, mode, placed) and self.keeps_lags([*placed, (slot, mode)]):
                now_done = done | {slot.key: slot.end + mode.wait}
                if found := self.extend([*placed, (slot, mode)], now_done):
                    return found
        return None

    def spend(self, work):
        self.work_left -= work
        if self.work_left <= 0:
            raise UnsatisfiedAssumption

    def collides(self, slot, mode, placed):
        if not slot.machine or not (slot.unit or self.shop.resources[slot.machine].capacity == 1):
            return False
        return any(
            other_mode.minutes
            and (other.machine, other.unit) == (slot.machine, slot.unit)
            and max(other.start, slot.start, self.now) < min(other.end, slot.end)
            and not (mode.batch and other.start == slot.start)
            for other, other_mode in placed
        )

    def keeps_lags(self, placed):
        """Of those that the last one has a part in. A lot's end is known only with its cycle."""
        times = {
            slot.key: {"start": slot.start}
            | ({} if mode.batch else {"end": slot.end, "finish": slot.end + mode.wait})
            for slot, mode in placed
        }
        for key in times:
            for other, since, until, least, most in self.shop.operations[key].lags:
                is_known = since in times.get(other, ()) and until in times[key]
                if is_known and not {key, other} <= self.started.keys():
                    gap = times[key][until] - times[other][since]
                    if (least is not None and gap < least) or (most is not None and gap > most):
                        return False
        return True

    def slots(self, operation, done):
        key, job = operation.key, self.shop.jobs[operation.key.job]
        if started := self.started.get(key):
            rest = started.remaining and self.end(
                started.mode._replace(minutes=started.remaining), self.now
            )
            yield started.slot._replace(end=rest[1] if rest else started.slot.end), started.mode
            return
        waits = (done[link.key] + link.lag for link in operation.after if not link.transfer)
        latest = self.horizon if job.deadline is None else job.deadline
        starts = range(max([self.now, job.release, *waits]), latest + 1)
        for mode, start in product(operation.modes, [self.now] if operation.is_running else starts):
            first, end = self.end(mode, start) or (None, None)
            if end is None or (first != start and not operation.is_running):
                continue
            if end + mode.wait > latest or not (mode.pausable or end - start == mode.minutes):
                continue
            if operation.pin in product((None, mode.machine), (None, start)):
                holds = mode.hold and mode.hold.resource
                for unit in self.shop.units(mode.machine) if mode.takes_machine else [None]:
                    yield Slot(key, mode.machine, start, end, unit, mode.crew, holds=holds), mode

    def end(self, mode, start):
        if (mode, start) not in self.ends:
            segments = self.hours.work(mode.needs, start, mode.minutes)
            span = segments and (segments[0][0], segments[-1][1])
            self.ends[mode, start] = span if mode.minutes else (start, start)
        return self.ends[mode, start]

    def least_levels(self, placed, done, changeover_time=0):
        finishes = {}
        for key, time in done.items():
            finishes[key.job] = max(time, finishes.get(key.job, 0))
        measures = measure(self.shop, finishes, changeover_time)
        # Earliness falls as an order's finish grows, so only a finish that is final counts.
        open_jobs = {operation.key.job for operation in self.operations[len(placed) :]}
        final = (
            {} if self.has_batches else {j: t for j, t in finishes.items() if j not in open_jobs}
        )
        measures["earliness"] = measure(self.shop, final, 0)["earliness"]
        levels = [weigh(level, measures) for level in self.shop.objective]
        if self.rescheduling:
            planned = self.rescheduling.planned
            movable = planned.keys() - self.started
            moves = sum(is_moved(planned[s.key], s) for s, _ in placed if s.key in movable)
            loss, price = levels[0] - self.rescheduling.promised, self.rescheduling.move_cost
            loss = loss if self.rescheduling.counts_gains else max(0, loss)
            levels = [loss + moves * price, *(() if price else levels)]
        return levels

    def with_changeovers(self, placed, done):
        choices = {slot.key: [slot._replace(end=None)] for slot, _ in placed}
        total = 0
        if self.shop.changeovers:
            self.spend(2)
            try:
                bookings = self.checker.bookings([slots[0] for slots in choices.values()])
            except BrokenRuleError:
                return None
            for booking, rule, free, _ in self.changeovers.needed(bookings.values()):
                total += rule.minutes
                starts = range(free, booking.start - rule.minutes + 1)
                is_free = not (
                    rule.crew or self.shop.resources[booking.mode.machine].has_varying_capacity
                )
                choices[booking.key] = [
                    choices[booking.key][0]._replace(changeover_start=start, changeover_crew=crew)
                    for start in starts[: 1 if is_free else None]
                    for crew in (rule.crew, *rule.other_crews)
                ]
        if self.levels is not None and self.least_levels(placed, done, total) >= self.levels:
            return None
        for slots in product(*choices.values()):
            self.spend(5)
            try:
                checked = self.checker.check(slots)
            except BrokenRuleError:
                continue
            if self.levels is None or checked.levels < self.levels:
                return slots
        return None
