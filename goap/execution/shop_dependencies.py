"""The order in which a run takes a schedule's steps, and what each waits for.

A run does not go by the clock, so whatever the schedule keeps apart by its times must be kept apart
by waiting. Steps start in the order given here.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from graphlib import TopologicalSorter
from heapq import heappop, heappush
from typing import NamedTuple

from goap.core.numbers import Exact
from goap.scheduling.model.shop import OperationId
from goap.scheduling.validate.bookings import Booking
from goap.scheduling.validate.schedule import Checked
from goap.scheduling.validate.stock import movements


class Dependency(NamedTuple):
    """`later` starts once `earlier` is over, or else merely once it has started."""

    earlier: OperationId
    later: OperationId
    waits_for_end: bool = True


def run_order(
    checked: Checked, keys: Sequence[OperationId]
) -> dict[OperationId, list[OperationId]]:
    """The steps in the order to start them, each with those that must be over by then.

    `keys` is the schedule's order, which is kept as far as it can be. A dependency that goes
    against it, as a transfer's may, is dropped only if it would close a cycle.
    """
    position = {key: number for number, key in enumerate(keys)}
    bookings = [checked.bookings[key] for key in keys]
    found = [*_of_stock(checked), *_of_routings(checked), *_of_resources(checked, bookings)]
    found += _of_cycles(bookings, found)
    before: dict[OperationId, dict[OperationId, bool]] = {key: {} for key in keys}
    for earlier, later, waits in sorted(found, key=lambda d: position[d[0]] > position[d[1]]):
        if position[earlier] < position[later] or not _follows(before, earlier, later):
            before[later][earlier] = waits or before[later].get(earlier, False)
    sorter, ready, ordered = TopologicalSorter(before), list[int](), {}
    sorter.prepare()
    while sorter.is_active():
        for key in sorter.get_ready():
            heappush(ready, position[key])
        sorter.done(key := keys[heappop(ready)])
        ordered[key] = [earlier for earlier, waits in before[key].items() if waits]
    return ordered


def cycle_of(booking: Booking) -> OperationId:
    """The lot that stands for its cycle of a batch machine. Any other step stands for itself."""
    return booking.host.key if booking.host and booking.shares_cycle else booking.key


def _follows(
    before: dict[OperationId, dict[OperationId, bool]], key: OperationId, other: OperationId
) -> bool:
    seen, waiting = {key}, [key]
    while waiting and other not in seen:
        new = before[waiting.pop()].keys() - seen
        seen |= new
        waiting += new
    return other in seen


def _of_routings(checked: Checked) -> Iterator[Dependency]:
    """A handler does a whole step at once, so a transfer's next step waits for all its lots."""
    for key, operation in checked.shop.operations.items():
        yield from (Dependency(link.key, key) for link in operation.after)
        for other, since, until, least, most in operation.lags:
            if least is not None and least >= 0:
                yield Dependency(other, key, since != "start")
            elif most is not None and most <= 0 and since != "end":
                yield Dependency(key, other, until != "start")


def _of_stock(checked: Checked) -> Iterator[Dependency]:
    """First in, first out: a step waits for whatever yields the very pieces that it takes."""
    steps = defaultdict(list)
    for key in checked.bookings:
        steps[key.job].append(key)
    for changes in movements(checked.shop, checked.bookings.values(), checked.finishes).values():
        lots: deque[tuple[Exact, list[OperationId]]] = deque()
        for _, change, booking, job in changes:
            if change > 0:
                lots.append((change, [booking.key] if booking else steps[job] if job else []))
            while booking and change < 0 and lots:
                amount, makers = lots.popleft()
                yield from (Dependency(maker, booking.key) for maker in makers)
                if (change := change + amount) > 0:
                    lots.appendleft((change, makers))


def _of_resources(checked: Checked, bookings: list[Booking]) -> Iterator[Dependency]:
    """Counting the running steps does not tell whether a resource is held, or in a cycle.

    Such a resource is taken in the schedule's order, each time once all is over that was over by
    then in the schedule. So no steps have it together that did not there.
    """
    names = {b.mode.hold.resource for b in bookings if b.mode.hold}
    names.update(name for b in bookings if b.shares_cycle for name in b.mode.resources)
    last: dict[str, OperationId] = {}
    ends: dict[str, list[tuple[int, OperationId]]] = defaultdict(list)
    for booking in (b for b in bookings if b.segments or b.mode.hold):
        key, hold = booking.key, booking.mode.hold
        for name in (name for name in booking.mode.resources if name in names):
            if name in last:
                yield Dependency(last[name], key, waits_for_end=False)
            while ends[name] and ends[name][0][0] <= booking.start:
                yield Dependency(heappop(ends[name])[1], key)
            last[name] = key
            heappush(ends[name], (booking.end, key))
            if hold and hold.resource == name:
                until = checked.bookings[OperationId(key.job, hold.until)]
                heappush(ends[name], (until.end, until.key))


def _of_cycles(bookings: list[Booking], others: list[Dependency]) -> list[Dependency]:
    """A cycle starts with all its lots, so its first waits for all that any of them does."""
    leaders: dict[OperationId, OperationId] = {}
    first = {b.key: leaders.setdefault(cycle_of(b), b.key) for b in bookings}
    return [
        Dependency(earlier, first[later])
        for earlier, later, waits in others
        if waits and first[later] not in (later, first[earlier])
    ]
