"""How a task's numbers bear on its plans: which way each can move, and which way is better.

A number is named by its word, and a set of numbers is a Python integer with a bit for each word.
Only those that have one word and a value at the start are looked at.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from math import floor
from typing import NamedTuple, TypeAlias

from goap.core.bit_sets import members
from goap.core.limits import MAX_MAGNITUDE
from goap.core.numbers import Exact
from goap.core.runtime.meter import Meter
from goap.planning.grounding.footprints import union
from goap.planning.grounding.task import UNSET, ChangeKind, Kind, Task

Line: TypeAlias = tuple[Exact, Exact]
"""A slope and a constant."""

_LINEAR = Kind.SUM, Kind.AT_LEAST_ZERO, Kind.ABOVE_ZERO
_OPAQUE = Kind.DERIVED, Kind.TEST_CALLBACK, Kind.NUMBER_CALLBACK
_NONE: frozenset[int] = frozenset()
_FACTS = 1
"""Word 0 holds no number, so its bit stands for all that is not looked at."""


class Slopes(NamedTuple):
    """The numbers whose rise may raise a node's value, and those whose rise may lower it."""

    up: int
    down: int

    @property
    def reads(self) -> int:
        return self.up | self.down


class Preferences(NamedTuple):
    """The numbers of which less is taken to be better, and the others of which more is."""

    less: int
    more: int


class Limit(NamedTuple):
    """`sign` times the number in this word only rises, and may be `most` at most."""

    word: int
    sign: int
    most: int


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
        self._weights = nodes.weight_rows()
        columns = (column.tolist() for column in task.changes[1:])
        self._changes = list(dict.fromkeys(map(_Change._make, zip(*columns, strict=True))))
        read = nodes.subject[nodes.kind == Kind.VARIABLE].tolist()
        self._numbers = union(1 << word for word in read if task.initial[word] != UNSET)
        self.slopes: list[Slopes] = []
        for node in range(len(self._kinds)):
            meter.check()
            self.slopes.append(self._slopes_of(node))
        self._floors: dict[tuple[int, int, int, frozenset[int]], Line | None] = {}

    @cached_property
    def never_fall(self) -> int:
        return self._one_way(1)

    @cached_property
    def never_rise(self) -> int:
        return self._one_way(-1)

    def limits(self, condition: int) -> Iterator[Limit]:
        """Once a number is past one of these, the condition is false for good."""
        if self._kinds[condition] not in (Kind.AT_LEAST_ZERO, Kind.ABOVE_ZERO):
            return
        read = self.slopes[condition].reads & ~_FACTS
        sign = 1 if read & self.never_fall else -1 if read & self.never_rise else 0
        word = read.bit_length() - 1
        if sign and (line := self._floor_of_sum(condition, -1, word, _NONE)) and sign * line[0] > 0:
            most = floor(Fraction(-line[1], sign * line[0]))
            if read == 1 << word and abs(most) < MAX_MAGNITUDE:
                yield Limit(word, sign, most)

    def least(self, node: int, without: frozenset[int]) -> Exact:
        """A lower bound on a cost, in states that have none of these facts."""
        line = self._floor(node, 1, 0, without)
        return line[1] if line else 0

    def never_falls(self, node: int) -> bool:
        """Along any plan."""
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

    def preferences(self) -> Preferences:
        """A state with the better numbers can take any plan of another, at no more cost."""
        tested = [self.slopes[node] for node in set(self._task.guard.tolist())]
        return self._preferences(~union(it.up for it in tested), ~union(it.down for it in tested))

    def likely_preferences(self) -> Preferences:
        """A guess: fuel is good to have though refuelling needs room for it. It proves nothing."""
        changes = self._task.changes
        writes = [0] * len(self._task.guard)
        numeric = changes.operators()[changes.width > 0], changes.target[changes.width > 0]
        for operator, word in zip(*(column.tolist() for column in numeric), strict=True):
            writes[operator] |= 1 << word
        less, more, votes = self._numbers, self._numbers, Counter[int]()
        uses = Counter(zip(map(self.slopes.__getitem__, self._task.guard), writes, strict=True))
        for ((up, down), written), count in uses.items():
            self._meter.check()
            less, more = less & ~(up & ~written), more & ~(down & ~written)
            votes.update(dict.fromkeys(members(up), count))
            votes.subtract(dict.fromkeys(members(down), count))
        wanted = union(1 << word for word, count in votes.items() if count > 0)
        unwanted = union(1 << word for word, count in votes.items() if count < 0)
        return self._preferences(less & ~wanted, more & ~unwanted)

    def _preferences(self, less: int, more: int) -> Preferences:
        """Of these numbers, those that the goal, constraints, costs and effects agree with."""
        task, slopes = self._task, self.slopes
        less, more = less & self._numbers, more & self._numbers
        for node in (*task.constraints, task.goal):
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
        return Preferences(less, more)

    def _one_way(self, sign: int) -> int:
        """The numbers that no effect moves against the sign."""
        numbers = self._numbers
        for kind, _, word, value, width in self._changes:
            self._meter.check()
            if width and numbers >> word & 1:
                slope = sign if kind == ChangeKind.ASSIGN else 0
                line = self._floor(value, sign, word, _NONE)
                if line is None or line[0] != slope or line[1] < 0:
                    numbers ^= 1 << word
        return numbers

    def _floor(self, node: int, sign: int, word: int, without: frozenset[int]) -> Line | None:
        """A line in one number that `sign` times the node's value is never below."""
        kind = self._kinds[node]
        if kind < Kind.VARIABLE:
            return 0, min(sign, 0)
        if kind == Kind.VARIABLE:
            return (sign, 0) if self._subjects[node] == word else None
        if (
            key := (node, sign, word, without if self._operands[node] else _NONE)
        ) not in self._floors:
            self._meter.check()
            of = self._floor_of_sum if kind == Kind.SUM else self._floor_of_selection
            self._floors[key] = of(*key)
        return self._floors[key]

    def _floor_of_sum(
        self, node: int, sign: int, word: int, without: frozenset[int]
    ) -> Line | None:
        nodes = self._task.nodes
        slope: Exact = 0
        constant: Exact = sign * nodes.constant.item(node)
        for operand, weight in zip(self._operands[node], self._weights[node], strict=True):
            if (line := self._floor(operand, sign if weight > 0 else -sign, word, without)) is None:
                return None
            slope, constant = slope + abs(weight) * line[0], constant + abs(weight) * line[1]
        if (divisor := nodes.divisor.item(node)) == 1:
            return slope, constant
        return Fraction(slope, divisor), Fraction(constant, divisor)

    def _floor_of_selection(
        self, node: int, sign: int, word: int, without: frozenset[int]
    ) -> Line | None:
        kind, operands = self._kinds[node], self._operands[node]
        if kind not in (Kind.CHOICE, Kind.MINIMUM, Kind.MAXIMUM):
            return None
        options = [
            (condition, self._floor(value, sign, word, without))
            for condition, value in zip(operands[::2], operands[1::2], strict=True)
            if self._kinds[condition] != Kind.FACT or self._subjects[condition] not in without
        ]
        sure = [line for condition, line in options if line and condition == Kind.TRUE]
        if sure and kind == (Kind.MAXIMUM if sign > 0 else Kind.MINIMUM):
            return max(sure, key=lambda line: (abs(line[0]), line[1]))
        lines = [line for _, line in options if line]
        is_parallel = len(lines) == len(options) and len({slope for slope, _ in lines}) == 1
        return min(lines) if is_parallel else None
