"""The starts at the edges of ranges: at their ends, and at and beside each threshold."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from heapq import heappop, heappush
from itertools import chain, count
from math import ceil, floor

from goap.core.numbers import Exact, fits, simplest
from goap.planning.compilations.variants import starting_from
from goap.planning.formats.domain.ranges import Range, Varied, differences, extreme_starts
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import INT, Problem
from goap.planning.validate.state import Entry
from goap.testing.thresholds import Threshold, thresholds_near

_STATES_FROM_ITS_OWN, _STATES_FROM_ANOTHER = 60, 12
_MOST_FURTHER = 200
"""Starts beyond those that the ends and the first state give, which are all tried."""
_MOST_DIGITS = 9


class Edges:
    """Generates the starts for boundary value testing."""

    def __init__(
        self,
        problem: Problem,
        ranges: Sequence[Range],
        claims: Sequence[Expression],
        check: Callable[[], None],
    ) -> None:
        self._problem, self._ranges, self._claims, self._check = problem, ranges, claims, check
        self._intervals = {
            within.entry: (Fraction(within.values[0]), Fraction(within.values[1]))
            for within in ranges
            if within.is_interval
        }
        self._seen: set[frozenset[object]] = {frozenset()}

    def starts(self) -> Iterator[Varied]:
        """Each start moves the other ranges' thresholds, so each leads to more, the early first."""
        nearby = self._thresholds({}, _STATES_FROM_ITS_OWN)
        ends = list(self._new(extreme_starts(self._problem, self._ranges)))
        yield from ends
        first = list(self._new(self._moves({}, next(nearby))))
        yield from first

        later = (start for groups in nearby for start in self._moves({}, groups))
        sources = [later, *map(self._onward, chain(first, ends))]
        ties = count()
        queue = [(rank // 2, next(ties), self._new(source)) for rank, source in enumerate(sources)]
        left = _MOST_FURTHER
        while queue and left:
            rank, _, source = heappop(queue)
            if (start := next(source, None)) is not None:
                yield start
                left -= 1
                heappush(queue, (rank + 1, next(ties), source))
                heappush(queue, (rank + len(first), next(ties), self._new(self._onward(start))))

    def _new(self, starts: Iterable[Varied]) -> Iterator[Varied]:
        for start in starts:
            self._check()
            start = differences(self._problem, start)
            if (key := frozenset(start.items())) not in self._seen:
                self._seen.add(key)
                yield start

    def _thresholds(self, base: Varied, most_states: int) -> Iterator[list[list[Threshold]]]:
        problem = starting_from(self._problem, base)
        return thresholds_near(problem, self._intervals, self._claims, most_states, self._check)

    def _onward(self, base: Varied) -> Iterator[Varied]:
        for groups in self._thresholds(base, _STATES_FROM_ANOTHER):
            yield from self._moves(base, groups)
        for within in self._ranges:
            yield from (base | {within.entry: value} for value in within.values)

    def _moves(self, base: Varied, groups: list[list[Threshold]]) -> Iterator[Varied]:
        """Starts where a whole condition only just holds or fails, then one entry at a time."""
        for group in groups:
            if len(group) > 1:
                yield self._meeting(base, group)
                yield self._meeting(base, [threshold.opposite() for threshold in group])
        for gap, slopes, _ in chain.from_iterable(groups):
            for entry, slope in slopes.items():
                root = self._value(base, entry) - Fraction(gap) / slope
                yield from (base | {entry: value} for value in self._around(entry, root))

    def _meeting(self, base: Varied, group: list[Threshold]) -> Varied:
        """Each threshold moves one entry that no earlier one has read."""
        start, taken = dict(base), set[Entry]()
        for gap, slopes, signs in sorted(group, key=lambda threshold: len(threshold.slopes)):
            gap += sum(
                s * (self._value(start, e) - self._value(base, e)) for e, s in slopes.items()
            )
            options = (
                (entry, value)
                for entry, slope in slopes.items()
                if entry not in taken
                for root in [self._value(start, entry) - Fraction(gap) / slope]
                for value in self._around(entry, root)
                if _sign((value - root) * slope) in signs
            )
            if option := next(options, None):
                start[option[0]] = option[1]
                taken.update(slopes)
        return start

    def _value(self, start: Varied, entry: Entry) -> Fraction:
        return Fraction(start.get(entry, self._problem.state[entry[0]].initial(entry[1]) or 0))

    def _around(self, entry: Entry, root: Fraction) -> list[Exact]:
        """The nearest first. A decimal's neighbours have one more digit, and two at least."""
        scale = 1
        if self._problem.state[entry[0]].type != INT:
            digits = (n for n in range(1, _MOST_DIGITS) if (root * 10**n).denominator == 1)
            scale = 10 ** (next(digits, 2) + 1)
        low, high = self._intervals[entry]
        units = range(ceil(root * scale) - 1, floor(root * scale) + 2)
        values = sorted((Fraction(n, scale) for n in units), key=lambda value: abs(value - root))
        return [simplest(value) for value in values if low <= value <= high and fits(value)]


def _sign(number: Exact) -> int:
    return (number > 0) - (number < 0)
