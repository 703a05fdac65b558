"""Whether a step can have begun as planned, and what the plant's rules then make of its work."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from goap.core.numbers import Exact
from goap.scheduling.model.shop import Mode, OperationId, Shop, Slot, StartedOperation, Transfer
from goap.scheduling.validate.hours import Hours
from goap.scheduling.validate.order import minutes_to_make, minutes_to_reach, time_after


class Begun:
    """The steps that have started by now. Those that are assumed to are added in order of start."""

    def __init__(self, shop: Shop, hours: Hours, now: int) -> None:
        self._shop, self._hours, self._now = shop, hours, now
        self.started: dict[OperationId, StartedOperation] = {}
        self._takers: dict[tuple[str, int | None], list[OperationId]] = defaultdict(list)
        """By resource and unit, the steps that may still have it."""
        self._movements: dict[str, list[tuple[int, Exact]]] = defaultdict(list)
        for item, quantity, available in shop.stock:
            self._movements[item].append((available, quantity))
        self._unfinished: dict[str, set[OperationId]] = defaultdict(set)
        for key in shop.operations:
            self._unfinished[key.job].add(key)
        self._finishes: dict[str, int] = defaultdict(int)

    def add(self, key: OperationId, work: StartedOperation) -> None:
        self.started[key] = work
        for taken in _taken(work.slot, work.mode):
            self._takers[taken].append(key)
        end, job = work.slot.end, self._shop.jobs[key.job]
        for item, uses, yields in self._shop.operations[key].materials:
            self._movements[item] += [(work.slot.start, -uses)]
            self._movements[item] += [] if end is None else [(end, yields)]
        if end is not None and job.yields:
            self._unfinished[key.job].discard(key)
            self._finishes[key.job] = max(self._finishes[key.job], end + work.mode.wait)
            if not self._unfinished[key.job]:
                self._movements[job.product].append((self._finishes[key.job], job.yields))

    def could_start(self, slot: Slot, mode: Mode) -> bool:
        """What it waited for was over, and its machine and its materials were to be had."""
        operation = self._shop.operations[slot.key]
        for key, _, transfer in operation.after:
            if key not in self.started or not (transfer or self._is_over(key, slot.start)):
                return False
            if transfer and not transfer.in_hand and self._arrivals(key, transfer)[0] > slot.start:
                return False
        for lag in operation.lags:
            if lag.until == "start" and (lag.least or 0) > 0 and lag.key not in self.started:
                return False
        for item, uses, yields in operation.materials:
            # A step of no length yields in the very minute in which it uses.
            uses -= 0 if mode.minutes else yields
            if uses > sum(change for time, change in self._movements[item] if time <= slot.start):
                return False
        return all(self._has_room(slot, mode, *taken) for taken in _taken(slot, mode))

    def slowed(self, key: OperationId, work: StartedOperation) -> StartedOperation:
        """Work that was to go as planned, once it has had to wait for its transfer lots."""
        slot, mode, now = work.slot, work.mode, self._now
        end = slot.start
        for earlier, _, transfer in self._shop.operations[key].after:
            if transfer and earlier in self.started:
                reached = minutes_to_reach(mode, transfer)
                for arrival, minutes in zip(
                    self._arrivals(earlier, transfer), reached, strict=True
                ):
                    rest = self._hours.work(mode.needs, arrival, mode.minutes - minutes)
                    end = max(end, rest[-1][1] if rest else arrival)
        if end <= now:
            return (
                work
                if slot.end is None
                else work._replace(slot=slot._replace(end=max(slot.end, end)))
            )
        remaining = max(work.remaining, self._hours.open_minutes(mode.needs, now, end), 1)
        return StartedOperation(slot._replace(end=None), mode, remaining)

    def time_transfers(self, *, may_slow: bool) -> None:
        """Work out when transfer lots are done. Running work slows to the pace of its supply."""
        operations, started = self._shop.operations, self.started
        made = {
            link.key: link.transfer
            for op in operations.values()
            for link in op.after
            if link.transfer
        }
        for key in (key for key in operations if key in started and made):
            work = started[key]
            if work.remaining and may_slow:
                work = work._replace(remaining=max(work.remaining, *self._least_remaining(key), 0))
            if transfer := made.get(key):
                work = work._replace(
                    lots_done=tuple(
                        self._when_made(work, list(minutes_to_make(work.mode, transfer)))
                    )
                )
            started[key] = work

    def _arrivals(self, key: OperationId, transfer: Transfer) -> list[int]:
        maker = self.started[key]
        made = self._when_made(maker, list(minutes_to_make(maker.mode, transfer)))
        return [time + maker.mode.wait for time in made]

    def _is_over(self, key: OperationId, time: int) -> bool:
        end = self.started[key].slot.end if key in self.started else None
        return end is not None and end <= time

    def _has_room(self, slot: Slot, mode: Mode, name: str, unit: int | None) -> bool:
        def last_step(key: OperationId) -> OperationId:
            hold = self.started[key].mode.hold
            return OperationId(key.job, hold.until) if hold and hold.resource == name else key

        takers = self._takers[name, unit]
        takers[:] = [key for key in takers if not self._is_over(last_step(key), slot.start)]
        # The lots of a cycle count once, and so do the steps within a hold.
        rivals: set[object] = set()
        for key in takers:
            other = self.started[key]
            is_shared = (mode.batch and other.slot.start == slot.start) or (
                mode.held_by and key == (slot.key.job, mode.held_by)
            )
            if is_shared:
                return True
            if other.slot.end is None or other.slot.start <= slot.start:
                rivals.add(
                    other.slot.start if mode.batch else (key.job, other.mode.held_by or key.step)
                )
        return len(rivals) < (1 if unit else self._shop.resources[name].capacity)

    def _least_remaining(self, key: OperationId) -> Iterator[int]:
        mode = self.started[key].mode
        for earlier, _, transfer in self._shop.operations[key].after:
            maker = self.started.get(earlier)
            if transfer and maker:
                for done, minutes in zip(
                    maker.lots_done, minutes_to_reach(mode, transfer), strict=True
                ):
                    if (arrival := done + maker.mode.wait) > self._now:
                        idle = self._hours.open_minutes(mode.needs, self._now, arrival)
                        yield idle + mode.minutes - minutes

    def _when_made(self, work: StartedOperation, offsets: list[int]) -> Iterator[int]:
        """Lots that are still to come are counted back from the end of what remains."""
        slot, mode, remaining, _ = work
        until = self._now if slot.end is None else slot.end
        past = list(self._hours.windows(mode.needs, slot.start, until))
        rest = (self._hours.work(mode.needs, self._now, remaining) if remaining else None) or []
        for minutes in offsets:
            if (ahead := minutes - mode.minutes + remaining) > 0:
                yield time_after(rest, self._now, ahead)
            else:
                yield time_after(past, slot.start, minutes) if minutes < mode.minutes else until


def _taken(slot: Slot, mode: Mode) -> Iterator[tuple[str, int | None]]:
    if mode.machine is not None and mode.takes_machine:
        yield mode.machine, slot.unit
    if mode.hold and mode.hold.resource != mode.machine:
        yield mode.hold.resource, None
