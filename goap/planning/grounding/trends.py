"""How a task's numbers bear on its plans: which way each can move, and which way is better.

A number is named by its word, and a set of numbers is a Python integer with a bit for each word.
Only those that have one word and a value at the start are looked at.
"""

from __future__ import annotations

from fractions import Fraction
from functools import cache
from typing import NamedTuple, TypeAlias

from goap.core.numbers import Exact
from goap.core.runtime.meter import Meter
from goap.planning.grounding.footprints import union
from goap.planning.grounding.task import UNSET, ChangeKind, Kind, Task

Line: TypeAlias = tuple[Exact, Exact]
"""A slope and a constant."""

_LINEAR = Kind.SUM, Kind.AT_LEAST_ZERO, Kind.ABOVE_ZERO
_OPAQUE = Kind.DERIVED, Kind.TEST_CALLBACK, Kind.NUMBER_CALLBACK
_FACTS = 1
"""Word 0 holds no number, so its bit stands for all that is not looked at."""


class Slopes(NamedTuple):
    """The numbers whose rise may raise a node's value, and those whose rise may lower it."""

    up: int
    down: int

    @property
    def reads(self) -> int:
        return self.up | self.down


class _Change(NamedTuple):
    """One row of `Task.changes`."""

    kind: int
    condition: int
    target: int
    value: int
    width: int


class Trends:
    """A static analysis of monotony, for dominance between states and for lost goals."""

    def __init__(self, task: Task, meter: Meter) -> None:
        self._task, self._meter, nodes = task, meter, task.nodes
        self._kinds, self._subjects = nodes.kind.tolist(), nodes.subject.tolist()
        self._operands = nodes.operands.rows()
        self._weights = nodes.operands._replace(items=nodes.weights).rows()
        columns = (column.tolist() for column in task.changes[1:])
        self._changes = list(dict.fromkeys(map(_Change._make, zip(*columns, strict=True))))
        read = nodes.subject[nodes.kind == Kind.VARIABLE].tolist()
        self._numbers = union(1 << word for word in read if task.initial[word] != UNSET)
        self.slopes: list[Slopes] = []
        for node in range(len(self._kinds)):
            meter.check()
            self.slopes.append(self._slopes_of(node))
        self._floor = cache(self._floor_of)
        self.never_fall, self.never_rise = self._one_way(1), self._one_way(-1)
        self._floor.cache_clear()
        self.less_is_better, self.more_is_better = self._preferences()
        """With all else equal, a state with the better numbers can take any plan of the other, at
        no more cost."""

    def never_rises(self, node: int) -> bool:
        """Along any plan. A condition that never rises is false for good once it is false."""
        up, down = self.slopes[node]
        return not (up & ~self.never_rise or down & ~self.never_fall)

    def never_falls(self, node: int) -> bool:
        up, down = self.slopes[node]
        return not (up & ~self.never_fall or down & ~self.never_rise)

    def _slopes_of(self, node: int) -> Slopes:
        kind, parts = self._kinds[node], [self.slopes[it] for it in self._operands[node]]
        if kind == Kind.VARIABLE and self._numbers >> self._subjects[node] & 1:
            return Slopes(1 << self._subjects[node], 0)
        if not parts:
            reads = self._numbers | _FACTS if kind in _OPAQUE else _FACTS
            return Slopes(0, 0) if kind < Kind.FACT or kind in _LINEAR else Slopes(reads, reads)
        if kind in _LINEAR:
            pairs = zip(parts, self._weights[node], strict=True)
            parts = [part if weight > 0 else Slopes(part.down, part.up) for part, weight in pairs]
        elif kind in (Kind.CHOICE, Kind.MINIMUM, Kind.MAXIMUM):
            parts[::2] = (Slopes(part.reads, part.reads) for part in parts[::2])
        elif kind not in (Kind.AND, Kind.OR, Kind.FLOOR):
            parts = [Slopes(part.reads, part.reads) for part in parts]
        return Slopes(*map(union, zip(*parts, strict=True)))

    def _preferences(self) -> tuple[int, int]:
        """Disjoint sets under which a better state simulates a worse one."""
        task, slopes = self._task, self.slopes
        less = more = self._numbers
        for node in {*task.guard.tolist(), *task.constraints, task.goal}:
            less, more = less & ~slopes[node].up, more & ~slopes[node].down
        for node in set(task.cost_node.clip(0).tolist()):
            less, more = less & ~slopes[node].down, more & ~slopes[node].up
        more, before = more & ~less, None
        while before != (less, more):
            before = less, more
            for change in self._changes:
                self._meter.check()
                (up, down), tested = slopes[change.value], slopes[change.condition].reads
                less, more = less & ~tested, more & ~tested
                if change.width and not more >> change.target & 1:
                    less, more = less & ~down, more & ~up
                if change.width and not less >> change.target & 1:
                    less, more = less & ~up, more & ~down
        return less, more

    def _one_way(self, sign: int) -> int:
        """The numbers that no effect moves against the sign."""
        numbers = self._numbers
        for kind, _, word, value, width in self._changes:
            self._meter.check()
            if width and numbers >> word & 1:
                slope = sign if kind == ChangeKind.ASSIGN else 0
                line = self._floor(value, sign, word)
                if line is None or line[0] != slope or line[1] < 0:
                    numbers ^= 1 << word
        return numbers

    def _floor_of(self, node: int, sign: int, word: int) -> Line | None:
        """A line in one number that `sign` times the node's value is never below."""
        kind, operands, nodes = self._kinds[node], self._operands[node], self._task.nodes
        if kind < Kind.VARIABLE:
            return 0, min(sign, 0)
        if kind == Kind.VARIABLE:
            return (sign, 0) if self._subjects[node] == word else None
        if kind == Kind.SUM:
            slope: Exact = 0
            constant: Exact = sign * nodes.constant.item(node)
            for operand, weight in zip(operands, self._weights[node], strict=True):
                if (line := self._floor(operand, sign if weight > 0 else -sign, word)) is None:
                    return None
                slope, constant = slope + abs(weight) * line[0], constant + abs(weight) * line[1]
            if (divisor := nodes.divisor.item(node)) == 1:
                return slope, constant
            return Fraction(slope, divisor), Fraction(constant, divisor)
        if kind not in (Kind.CHOICE, Kind.MINIMUM, Kind.MAXIMUM):
            return None
        lines = [self._floor(value, sign, word) for value in operands[1::2]]
        if kind == (Kind.MAXIMUM if sign > 0 else Kind.MINIMUM):
            pairs = zip(operands[::2], lines, strict=True)
            if sure := [line for condition, line in pairs if line and condition == Kind.TRUE]:
                return max(sure, key=lambda line: (abs(line[0]), line[1]))
        known = [line for line in lines if line]
        is_parallel = len(known) == len(lines) and len({slope for slope, _ in known}) == 1
        return min(known) if is_parallel else None
