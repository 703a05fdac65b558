"""Orders operations so that each comes after those that it waits for."""

from __future__ import annotations

from collections.abc import Mapping

from goap.core.frozen import FrozenDict
from goap.scheduling.model.shop import Operation, OperationId


class CycleError(Exception):
    """The precedences among these operations form a cycle."""

    def __init__(self, keys: list[OperationId]) -> None:
        shown = [*map(str, keys[:8]), *["..."] * (len(keys) > 8), str(keys[0])]
        super().__init__(f"steps wait for each other in a circle: {' after '.join(shown)}")
        self.keys = keys


def in_order(operations: Mapping[OperationId, Operation]) -> FrozenDict[OperationId, Operation]:
    """As near to the given order as may be, which keeps a job's operations together.

    `graphlib` goes level by level, so that it gives A1 B1 A2 B2 where this gives A1 A2 B1 B2.
    """
    ordered: dict[OperationId, Operation] = {}
    for first in operations:
        path = {first: iter(operations[first].after)}
        while path:
            key = next(reversed(path))
            earlier = next((link.key for link in path[key] if link.key not in ordered), None)
            if earlier is None:
                ordered[key] = operations[path.popitem()[0]]
            elif earlier in path:
                raise CycleError(list(path)[list(path).index(earlier) :])
            else:
                path[earlier] = iter(operations[earlier].after)
    return FrozenDict(ordered)
