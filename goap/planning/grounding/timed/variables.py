"""Which variables of a task each operator writes, and each node reads.

A variable of facts goes by its number, and a numeric one by its word, counted on from those.
"""

from __future__ import annotations

import numpy as np

from goap.core.ndarrays import Ints
from goap.planning.grounding.task import ChangeKind, Kind, Task

_OPAQUE = Kind.DERIVED, Kind.TEST_CALLBACK, Kind.NUMBER_CALLBACK


def owners_of(start: Ints) -> Ints:
    """For each item of lists that lie end to end, its list."""
    return np.repeat(np.arange(len(start) - 1), np.diff(start))


class TaskVariables:
    """Reads a task's operators and nodes in terms of its variables."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.first_number = int(task.fact_variable.max(initial=-1)) + 1
        self.count = self.first_number + len(task.initial)
        self._kinds, self._subjects = task.nodes.kind.tolist(), task.nodes.subject.tolist()

    def writes(self) -> tuple[Ints, Ints, Ints, Ints]:
        """Of each effect: its operator, variable, fact or word, and `ChangeKind`."""
        task, changes = self.task, self.task.changes
        operators = np.concatenate([owners_of(task.effects.start), owners_of(changes.start)])
        targets = np.concatenate([task.effects.items, changes.target])
        kinds = np.concatenate([np.full(len(task.effects.items), ChangeKind.ADD), changes.kind])
        operators, targets, kinds = (
            it[kinds != ChangeKind.FAIL] for it in (operators, targets, kinds)
        )
        variables, is_fact = self.first_number + targets, kinds < ChangeKind.ASSIGN
        variables[is_fact] = task.fact_variable[targets[is_fact]]
        return operators, variables, targets, kinds

    def kind(self, node: int) -> Kind:
        return Kind(self._kinds[node])

    def operands(self, node: int) -> list[int]:
        start, items = self.task.nodes.operands
        operands: list[int] = items[start[node] : start[node + 1]].tolist()
        return operands

    def conjuncts(self, node: int) -> list[int]:
        if self._kinds[node] != Kind.AND:
            return [node]
        return [part for operand in self.operands(node) for part in self.conjuncts(operand)]

    def variable(self, node: int) -> int | None:
        """Of a leaf."""
        if self._kinds[node] in (Kind.FACT, Kind.NOT_FACT):
            return int(self.task.fact_variable[self._subjects[node]])
        is_number = self._kinds[node] in (Kind.VARIABLE, Kind.RATIO_VARIABLE)
        return self.first_number + self._subjects[node] if is_number else None

    def may_read(self, node: int) -> set[int]:
        variables, seen, pending = set[int](), {node}, [node]
        while pending:
            if self._kinds[current := pending.pop()] in _OPAQUE:
                return set(range(self.count))
            variables.update(it for it in [self.variable(current)] if it is not None)
            pending += (new := set(self.operands(current)) - seen)
            seen |= new
        return variables

    def must_read(self, node: int) -> set[int]:
        """What any evaluation that finds it true, or gives its number, has read."""
        if self._kinds[node] in (Kind.AND, Kind.AT_LEAST_ZERO, Kind.ABOVE_ZERO, Kind.SUM):
            is_sum = self._kinds[node] != Kind.AND
            parts = (
                it for it in self.operands(node) if not is_sum or self.variable(it) is not None
            )
            return set[int]().union(*map(self.must_read, parts))
        return {it for it in [self.variable(node)] if it is not None}
