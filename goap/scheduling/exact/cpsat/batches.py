"""The cycles of batch machines. The longest lot leads a cycle, and only it books the machine."""

from __future__ import annotations

from collections import defaultdict
from typing import Any, NamedTuple

from goap.scheduling.exact.cpsat.operations import Operations


class _Lot(NamedTuple):
    """An operation that may be in a cycle. Of two lots, the greater leads."""

    duration: int
    operation: int
    load: int
    room: int


def add_batches(operations: Operations) -> None:
    task = operations.task
    kinds: dict[int, dict[_Lot, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, (mode, rules) in enumerate(zip(task.modes, task.mode_rules, strict=True)):
        if rules.follows:
            lot = _Lot(mode.duration, mode.operation, rules.load, rules.room)
            kinds[rules.cycle][lot].append(number)
    for lots in kinds.values():
        _add_cycles(operations, lots)


def _add_cycles(operations: Operations, lots: dict[_Lot, list[int]]) -> None:
    """`lots` may all share a cycle. Each has the modes in which it follows."""
    model = operations.model
    joins: dict[_Lot, list[Any]] = defaultdict(list)
    for leader, modes in lots.items():
        operations.check_time()
        leads, loads = operations.is_in([number + 1 for number in modes]), []
        for lot in lots:
            if lot < leader and lot.operation != leader.operation:
                joins[lot].append(together := model.new_bool_var(""))
                model.add_implication(together, leads)
                for times in operations.starts, operations.ends:
                    is_same = times[lot.operation] == times[leader.operation]
                    model.add(is_same).only_enforce_if(together)
                loads.append(lot.load * together)
        if loads:
            model.add(sum(loads) <= max(0, leader.room - leader.load))
    for lot, modes in lots.items():
        model.add_exactly_one([~operations.is_in(modes), *joins[lot]])
