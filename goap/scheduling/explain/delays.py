"""What each operation of a checked schedule waited for, and so what held each order up."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from itertools import accumulate
from typing import NamedTuple

from goap.core.numbers import format_number
from goap.scheduling.model.shop import Mode, OperationId, Transfer
from goap.scheduling.validate.bookings import Booking
from goap.scheduling.validate.order import arrivals, minutes_to_reach, time_after
from goap.scheduling.validate.schedule import Checked
from goap.scheduling.validate.stock import Movement, movements

CLOSED = "closed hours"
EARLIER_ORDER = "an earlier order"
MAXIMUM_LAG = "a maximum wait or lag"


class Shortage(NamedTuple):
    """A step's wait for an item, from when it was ready for all else."""

    item: str
    since: int
    supply: Movement
    """What ended it."""
    text: str


class Wait(NamedTuple):
    """What one step waited for before it started."""

    ready: int
    earlier: Booking | None
    """The step of its own job, or of one that it follows, that made it ready."""
    freed: int
    """When it was ready and all its resources had come free."""
    resource: str | None = None
    """The last of its resources to come free, if that was after it was ready."""
    holder: Booking | None = None
    shortage: Shortage | None = None
    """If it had one, `ready` is when that ended."""


class Delay(NamedTuple):
    """What held an order up most, and for how long."""

    cause: str | None
    minutes: int
    behind: str | None
    """The order that it waited longest for there."""
    waits_for: str | None = None
    """If the cause is an item: how much was missing, and when it came."""


class Delays:
    """Traces the waits in a checked schedule back to their causes."""

    def __init__(self, checked: Checked) -> None:
        self._checked, self._shop = checked, checked.shop
        self._last: dict[str, Booking] = {}
        freed: dict[str, list[tuple[int, int, Booking]]] = {n: [] for n in self._shop.resources}
        for key, booking in checked.bookings.items():
            if key.job not in self._last or booking.done >= self._last[key.job].done:
                self._last[key.job] = booking
            for name in booking.mode.resources if booking.segments or booking.mode.hold else ():
                is_held = booking.mode.hold and booking.mode.hold.resource == name
                end = max(booking.end, booking.held_until or 0) if is_held else booking.end
                freed[name].append((end, booking.number, booking))
            for name, _ in booking.rule.crew if booking.rule else ():
                freed[name].append((booking.changeover[-1][1], -booking.number, booking))
        self._freed = {name: sorted(ends) for name, ends in freed.items()}
        self._times = {name: [time for time, *_ in ends] for name, ends in self._freed.items()}
        self._movements = movements(self._shop, checked.bookings.values(), checked.finishes)
        self._levels = {
            item: list(accumulate(movement.change for movement in changes))
            for item, changes in self._movements.items()
        }
        self._leeway: dict[OperationId, list[tuple[int, Booking]]] = defaultdict(list)
        """For each maximum lag from a step: how much sooner it would allow, and the later step."""
        for key, operation in self._shop.operations.items():
            for earlier, since, until, _, most in operation.lags:
                if most is not None:
                    gap = checked.bookings[key].at(until) - checked.bookings[earlier].at(since)
                    self._leeway[earlier].append((most - gap, checked.bookings[key]))
        self._cycles: dict[OperationId, list[Booking]] = defaultdict(list)
        """By its host, the lots of each cycle that has several."""
        for booking in checked.bookings.values():
            if booking.host and booking.shares_cycle:
                self._cycles[booking.host.key] += [booking.host, booking]

    def of_order(self, job: str) -> Delay:
        """The largest cause, along the chain of its own steps that set its finish.

        An item that comes too late for the due date, however short the queues, is the cause.
        """
        causes: Counter[str] = Counter()
        holders: Counter[tuple[str, str]] = Counter()
        texts: dict[str, str] = {}
        seen: dict[OperationId, Booking] = {}
        due, unqueued = self._shop.jobs[job].due, self._checked.finishes[job]
        booking: Booking | None = self._last[job]
        while booking is not None and booking.key.job == job and booking.key not in seen:
            seen[booking.key] = booking
            wait = self._wait(booking)
            for cause, minutes, behind in self._losses(booking, wait):
                causes[cause] += minutes
                holders[cause, behind or job] += minutes
                unqueued -= minutes if behind else 0
            ready = wait.ready
            if shortage := wait.shortage:
                item, supplier = shortage.item, shortage.supply.job
                if due is not None and unqueued > due and self._finish(seen, ready) > due:
                    behind = supplier if supplier != job else None
                    return Delay(item, ready - shortage.since, behind, shortage.text)
                causes[item] += ready - shortage.since
                holders[item, supplier or job] += ready - shortage.since
                texts[item], ready = shortage.text, shortage.since
            if wait.earlier and wait.earlier.key.job != job:
                causes[EARLIER_ORDER] += ready - self._released(booking.key)
                holders[EARLIER_ORDER, wait.earlier.key.job] += 1
            booking = wait.earlier
        cause, minutes = causes.most_common(1)[0]
        others = (o for (name, o), _ in holders.most_common() if name == cause and o != job)
        if not minutes:
            return Delay(None, 0, None)
        return Delay(cause, minutes, next(others, None), texts.get(cause))

    def _finish(self, chain: dict[OperationId, Booking], time: int) -> int:
        """If these steps, which are listed last first, went on from then with no queue."""
        for booking in reversed(chain.values()):
            segments = self._checked.hours.work(booking.mode.needs, time, booking.mode.minutes)
            time = (segments[-1][1] if segments else time) + booking.mode.wait
        return time

    def _losses(self, booking: Booking, wait: Wait) -> Iterator[tuple[str, int, str | None]]:
        """From when it was ready to its end: each cause, its minutes, and any order ahead."""
        mode, worked = booking.mode, sum(end - start for start, end in booking.segments)
        queued, closed = self._split(booking, wait)
        lots = self._cycles.get((booking.host or booking).key)
        stopped = booking.end - booking.start - worked + closed
        if stopped and (pool := self._thin_pool(booking, wait.ready)):
            yield pool, stopped, None
        else:
            yield CLOSED, stopped, None
        if wait.resource:
            yield wait.resource, queued, wait.holder.key.job if wait.holder else None
        if idle := max(0, booking.start - wait.ready - queued - closed):
            tight = (later for leeway, later in self._leeway.get(booking.key, ()) if leeway < idle)
            if later := next(tight, None):
                ahead = later if later.key.job != booking.key.job else self._wait(later).holder
                yield MAXIMUM_LAG, idle, ahead.key.job if ahead else None
            elif lots:
                last = max(lots, key=lambda lot: self._wait(lot).ready)
                yield str(mode.machine), idle, last.key.job
        if lots and worked > mode.minutes:
            longest = max(lots, key=lambda lot: lot.mode.minutes)
            yield str(mode.machine), worked - mode.minutes, longest.key.job

    def _thin_pool(self, booking: Booking, ready: int) -> str | None:
        """A pool of which some were there, but too few for it, while all else was open."""
        needs, hours = booking.mode.needs, self._checked.hours
        for name, amount in needs:
            if amount > 1 and self._shop.resources[name].has_varying_capacity:
                fewer = [(other, 1 if other == name else n) for other, n in needs]
                with_one, with_all = (
                    hours.open_minutes(n, ready, booking.end) for n in (fewer, needs)
                )
                if with_one > with_all:
                    return name
        return None

    def critical_path(self) -> set[OperationId]:
        """Back from the order that costs most: the latest by weight, or else the last to finish."""
        counts_lateness = self._shop.objective[0].keys() & {"tardiness", "late_orders"}

        def harm(name: str) -> tuple[object, ...]:
            job, finish = self._shop.jobs[name], self._checked.finishes[name]
            late = max(0, finish - job.due) if counts_lateness and job.due is not None else 0
            return job.weight * late, finish

        path: set[OperationId] = set()
        booking: Booking | None = self._last[max(self._last, key=harm)]
        while booking is not None and booking.key not in path:
            path.add(booking.key)
            wait = self._wait(booking)
            if wait.holder is not None and wait.holder is not booking:
                booking = wait.holder
            elif wait.shortage:
                supply = wait.shortage.supply
                booking = supply.booking or (self._last[supply.job] if supply.job else None)
            else:
                booking = wait.earlier
        return path

    def _split(self, booking: Booking, wait: Wait) -> tuple[int, int]:
        """The minutes before its start that it spent in a queue, and those that closed hours took.

        Idle time in which it could have started, as before a place that it keeps, is neither.
        """
        mode, hours = booking.mode, self._checked.hours
        if not booking.segments or booking.start <= wait.ready:
            return wait.freed - wait.ready if wait.freed <= booking.start else 0, 0
        first = next(hours.windows(mode.needs, wait.ready, booking.start), None)
        opens = first[0] if first else booking.start
        freed = max(opens, wait.freed)
        # It could next have started where a window holds all that may not pause.
        unbroken = 1 if mode.pausable else mode.minutes
        windows = hours.windows(mode.needs, freed, booking.start + unbroken)
        fits = next((start for start, end in windows if end - start >= unbroken), booking.start)
        if wait.freed > opens:
            # A night that passes in a queue is the queue's doing.
            return fits - opens, opens - wait.ready
        return 0, fits - wait.ready

    def _released(self, key: OperationId) -> int:
        """Nothing holds a step up before it is in the shop, or before the start of its pin."""
        shop = self._shop
        added = shop.rescheduling.added.get(key, 0) if shop.rescheduling else 0
        return max(0, shop.jobs[key.job].release, added, shop.operations[key].pin.start or 0)

    def _wait(self, booking: Booking) -> Wait:
        ready, earlier = self._released(booking.key), None
        operation, bookings = self._shop.operations[booking.key], self._checked.bookings
        bounds = [
            (
                self._fed(bookings[key], booking, transfer)
                if transfer
                else bookings[key].done + lag,
                key,
            )
            for key, lag, transfer in operation.after
        ]
        for key, since, until, least, _ in operation.lags:
            if least is not None:
                bounds.append(
                    (bookings[key].at(since) + least - booking.at(until) + booking.start, key)
                )
        for time, key in bounds:
            if time >= ready:
                ready, earlier = time, bookings[key]
        shortage = self._shortage(booking, ready) if self._movements else None
        ready = shortage.supply.time if shortage else ready
        wait = Wait(ready, earlier, ready, shortage=shortage)
        mode, resources = booking.mode, self._shop.resources
        names = mode.resources if booking.segments else [mode.hold.resource] if mode.hold else []
        # Of those that come free together, the scarcest is the likeliest to have been full.
        for name in sorted(names, key=lambda name: resources[name].capacity):
            if booking.host and not booking.shares_cycle and name == booking.mode.machine:
                continue
            index = bisect_right(self._times[name], booking.start)
            time, _, holder = self._freed[name][index - 1] if index else (0, 0, booking)
            changeover = (booking.host or booking).changeover
            if name == booking.mode.machine and changeover:
                time = changeover[-1][1]
            if time > wait.freed:
                wait = Wait(ready, earlier, time, name, holder, shortage)
            if wait.freed < booking.start and self._grows(name, mode, booking.start):
                wait = Wait(ready, earlier, booking.start, name, None, shortage)
        return wait

    def _grows(self, name: str, mode: Mode, time: int) -> bool:
        """Whether more of a pool come in at that time, to join those who were at other work."""
        if not self._shop.resources[name].has_varying_capacity:
            return False
        hours = self._checked.hours
        before, after = (
            sum(absence.amount for absence in hours.absences(name, t, t + 1))
            for t in (time - 1, time)
        )
        return after < before and bool(hours.open_minutes(mode.needs, time - 1, time))

    def _fed(self, maker: Booking, taker: Booking, transfer: Transfer) -> int:
        """Its start, if it only just gets some transfer lot in time; else when the first comes."""
        times, needs = arrivals(self._shop, maker, transfer), taker.mode.needs
        for arrival, minutes in zip(times, minutes_to_reach(taker.mode, transfer), strict=True):
            needed = time_after(taker.segments, taker.start, minutes)
            if minutes and not self._checked.hours.open_minutes(needs, arrival, needed):
                return taker.start
        return min(times[0], taker.start)

    def _shortage(self, booking: Booking, ready: int) -> Shortage | None:
        """The last time after it was ready at which an item's level was too low for it."""
        found, materials = None, self._shop.operations[booking.key].materials
        for item, uses in [*(material[:2] for material in materials), *booking.mode.materials]:
            changes, levels = self._movements.get(item, []), self._levels.get(item, [])
            index = bisect_left(changes, booking.start, key=lambda movement: movement.time)
            # `index` is the first movement at a time, and `level` what there was until then.
            while uses and index < len(changes) and changes[index].time > ready:
                level, supply = levels[index - 1] if index else 0, changes[index]
                if level < uses:
                    if supply.change > 0 and (found is None or supply.time > found.supply.time):
                        missing = f"{format_number(uses - level)} of {item}"
                        found = Shortage(item, ready, supply, f"{missing}, {self._source(supply)}")
                    break
                index = bisect_left(changes, changes[index - 1].time, key=lambda m: m.time)
        return found

    def _source(self, supply: Movement) -> str:
        moment = self._shop.clock.moment(supply.time)
        day = f"on {moment:%A}" if isinstance(moment, datetime) else "at"
        how = f"made by order {supply.job}" if supply.job else "due in"
        return f"{how} {day} {self._shop.clock.text(supply.time)}"
