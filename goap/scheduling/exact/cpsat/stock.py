"""Stock, as a cumulative for each item (Simonis and Cornelissens, 1995).

The capacity is all that ever comes in. An amount takes up room until it comes in, and again from
when it is used. CP-SAT's reservoir says the same, but with a Boolean for each pair of events.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from goap.scheduling.encoding.task import NONE
from goap.scheduling.exact.cpsat.operations import Operations


class _Event(NamedTuple):
    """A change in the level of an item."""

    item: int
    time: Any
    amount: int
    when: Any


def add_stock(operations: Operations, job_finishes: list[Any]) -> None:
    model, receipts = operations.model, operations.task.stock.receipts
    last = 1 + max([operations.last_finish, *(time for rows in receipts for time, _ in rows)])
    by_item: list[list[_Event]] = [[] for _ in receipts]
    for event in _events(operations, job_finishes):
        by_item[event.item] += [event] if event.amount else []
    for events in filter(None, by_item):
        intervals = []
        for _, time, amount, when in events:
            operations.check_time()
            start, span, end = (0, time, time) if amount > 0 else (time, last - time, last)
            intervals.append(model.new_optional_interval_var(start, span, end, when, ""))
        supply = sum(event.amount for event in events if event.amount > 0)
        model.add_cumulative(intervals, [abs(event.amount) for event in events], supply)
        # This is implied, but it rules a choice of modes out before any time is known.
        model.add(sum(event.amount * event.when for event in events) >= 0)


def _events(operations: Operations, job_finishes: list[Any]) -> Iterator[_Event]:
    stock, always = operations.task.stock, operations.always
    for item, receipts in enumerate(stock.receipts):
        yield from (_Event(item, time, amount, always) for time, amount in receipts)
    for operation, materials in enumerate(stock.materials):
        for item, uses, yields in materials:
            yield _Event(item, operations.starts[operation], -uses, always)
            yield _Event(item, operations.ends[operation], yields, always)
    for number, amounts in stock.by_mode.items():
        start = operations.starts[operations.task.modes[number].operation]
        yield from (_Event(item, start, -uses, operations.chosen[number]) for item, uses in amounts)
    for finish, (item, amount) in zip(job_finishes, stock.products, strict=False):
        if item != NONE:
            yield _Event(item, finish, amount, always)
