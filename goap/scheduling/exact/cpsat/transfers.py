"""Transfer lots: each arrives no later than the minute in which work on it begins."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from goap.scheduling.encoding.task import NONE, TransferRow
from goap.scheduling.exact.cpsat.operations import Operations


class _Side(NamedTuple):
    """Modes that are alike for a transfer, with their minutes of work for each lot."""

    modes: tuple[int, ...]
    calendar: int
    wait: int
    minutes: tuple[int, ...]


def add_transfers(operations: Operations) -> None:
    for transfer in operations.task.transfers:
        _add_transfer(operations, transfer)


def _add_transfer(operations: Operations, transfer: TransferRow) -> None:
    model, task = operations.model, operations.task
    span_until = cache(operations.span_until)

    def begins(taker: _Side, lot: int) -> Any:
        """The start of the first minute of work that needs the lot."""
        return (
            operations.starts[transfer.target] + span_until(taker.modes, taker.minutes[lot] + 1) - 1
        )

    takers = list(_sides(operations, transfer.target, transfer.needed, transfer.lots))
    if transfer.source == NONE:
        for taker, lot in product(takers, range(transfer.lots)):
            operations.check_time()
            is_there = begins(taker, lot) >= task.lot_minutes[transfer.made + lot]
            model.add(is_there).only_enforce_if(operations.is_in(taker.modes))
        return
    makers = _sides(operations, transfer.source, transfer.made, transfer.lots)
    for maker, taker in product(makers, takers):
        both = [operations.is_in(maker.modes), operations.is_in(taker.modes)]
        for lot in _binding_lots(maker, taker):
            operations.check_time()
            made = operations.starts[transfer.source] + span_until(maker.modes, maker.minutes[lot])
            model.add(begins(taker, lot) >= made + maker.wait).only_enforce_if(both)


def _sides(operations: Operations, operation: int, first: int, lots: int) -> Iterator[_Side]:
    task = operations.task

    def key(number: int) -> tuple[tuple[int, ...], int, tuple[int, ...]]:
        row = first + (number - task.operations[operation].first_mode) * lots
        minutes = tuple(task.lot_minutes[row : row + lots])
        return operations.timing(number), task.modes[number].wait, minutes

    for (_, wait, minutes), modes in operations.grouped(operation, key).items():
        yield _Side(tuple(modes), task.modes[modes[0]].calendar, wait, minutes)


def _binding_lots(maker: _Side, taker: _Side) -> list[int]:
    """Where both count the same minutes, the lot that is furthest behind implies the others."""
    lots = range(len(maker.minutes))
    if maker.calendar == taker.calendar and not (maker.calendar and maker.wait):
        return [max(lots, key=lambda lot: maker.minutes[lot] - taker.minutes[lot])]
    return list(lots)
