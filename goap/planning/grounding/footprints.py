"""Which bits of a packed state each expression reads, and each operator reads or writes.

A set of bits is one Python integer, in which word `w` has the bits from `64 * w` up.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from operator import or_

import numpy as np

from goap.core.ndarrays import Ints
from goap.core.runtime.meter import Meter
from goap.planning.grounding.task import ChangeKind, Kind, Task

_WORD = 2**64 - 1
_OPAQUE = Kind.DERIVED, Kind.TEST_CALLBACK, Kind.NUMBER_CALLBACK


class Footprints:
    """The bits of each fact's variable, those that each node reads, and those of each operator."""

    def __init__(self, task: Task, meter: Meter) -> None:
        self._words, nodes = len(task.initial), task.nodes
        places = zip(task.fact_word.tolist(), task.fact_mask.tolist(), strict=True)
        self.of_fact: list[int] = [(mask & _WORD) << 64 * word for word, mask in places]
        self.of_node: list[int] = []
        # A node's operands have lower numbers than it has.
        rows = nodes.kind.tolist(), nodes.subject.tolist(), nodes.operands.rows()
        for kind, subject, operands in zip(*rows, strict=True):
            meter.check()
            self.of_node.append(self._of_leaf(kind, subject) or self._of_nodes(operands))

        self.writes = [self.of_facts(facts) for facts in task.effects.rows()]
        self.tests = [self.of_facts(facts) for facts in task.preconditions.rows()]
        """What an operator's plain preconditions read."""
        formulas = zip(task.guard.tolist(), task.cost_node.clip(0).tolist(), strict=True)
        self.reads = [self._of_nodes(pair) for pair in formulas]
        """What its guard, its cost and its effects read."""
        changes = task.changes
        columns = (column.tolist() for column in (changes.operators(), *changes[1:]))
        for operator, kind, condition, target, value, width in zip(*columns, strict=True):
            meter.check()
            self.reads[operator] |= self.of_node[condition] | self.of_node[value]
            if width:
                self.writes[operator] |= _words(target, width)
            elif kind != ChangeKind.FAIL:
                self.writes[operator] |= self.of_fact[target]

    def of_facts(self, facts: Iterable[int]) -> int:
        return union(map(self.of_fact.__getitem__, facts))

    def as_words(self, sets: list[int]) -> Ints:
        """A row of masks for each set."""
        data = b"".join(bits.to_bytes(8 * self._words, "little") for bits in sets)
        return np.frombuffer(data, "<i8").reshape(len(sets), self._words)

    def _of_nodes(self, nodes: Iterable[int]) -> int:
        return union(map(self.of_node.__getitem__, nodes))

    def _of_leaf(self, kind: int, subject: int) -> int:
        if kind in (Kind.FACT, Kind.NOT_FACT):
            return self.of_fact[subject]
        if kind in (Kind.VARIABLE, Kind.RATIO_VARIABLE):
            return _words(subject, 2 if kind == Kind.RATIO_VARIABLE else 1)
        return _words(0, self._words) if kind in _OPAQUE else 0


def union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


def _words(first: int, count: int) -> int:
    return ((1 << 64 * count) - 1) << 64 * first
