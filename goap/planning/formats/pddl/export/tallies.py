"""Conditions on a sum of terms that each take one of a few known values.

Trying every combination of terms is exponential. Instead, `a + b >= k` holds if, for some value
`v` of `a`, `a >= v` and `b >= k - v`. Each such bound on each partial sum becomes one derived
predicate, so the size grows only with the number of terms and of distinct partial sums.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from functools import cached_property

from goap.core.numbers import Exact, simplest
from goap.planning.formats.pddl.export.algebra import all_of, any_of, negate
from goap.planning.formats.pddl.export.workspace import Workspace
from goap.planning.model.expressions import FALSE, TRUE, Comparator, Expression, Or

# A chain of partial sums is smaller than a balanced tree but deeper, and nesting is limited.
_LONGEST_CHAIN = 12
# Adding two numbers is this many times cheaper than making an expression node.
_SUMS_PER_NODE = 20


class Tally(ABC):
    """A number with few possible values, whose comparisons can be written as conditions."""

    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._known: dict[int, Expression] = {0: TRUE}

    @property
    @abstractmethod
    def values(self) -> list[Exact]:
        """Every value that it may take, in rising order."""

    @abstractmethod
    def _reaches(self, value: Exact) -> Expression:
        """The condition for being at least one of `values`, other than the first."""

    def from_rank(self, rank: int) -> Expression:
        """The condition for being at least `values[rank]`."""
        if rank >= len(self.values):
            return FALSE
        if rank not in self._known:
            self._known[rank] = self._reaches(self.values[rank])
        return self._known[rank]

    def compare(self, comparator: Comparator, bound: Exact) -> Expression:
        reached, passed = bisect_left(self.values, bound), bisect_right(self.values, bound)
        if comparator in (">=", "<"):
            condition = self.from_rank(reached)
        elif comparator in (">", "<="):
            condition = self.from_rank(passed)
        elif reached == passed:
            condition = FALSE
        else:
            condition = all_of([self.from_rank(reached), negate(self.from_rank(passed))])
        return negate(condition) if comparator in ("<", "<=", "!=") else condition


class Term(Tally):
    """One term of the sum, with the condition under which it takes each value."""

    def __init__(self, space: Workspace, guards: Mapping[Exact, Expression]) -> None:
        super().__init__(space)
        self._guards = guards

    @cached_property
    def values(self) -> list[Exact]:
        return sorted(self._guards)

    def _reaches(self, value: Exact) -> Expression:
        body = any_of(guard for other, guard in self._guards.items() if other >= value)
        return self._space.define("at-least", body) if isinstance(body, Or) else body


class _Pair(Tally):
    """The sum of two tallies."""

    def __init__(self, space: Workspace, left: Tally, right: Tally) -> None:
        super().__init__(space)
        self._left = left
        self._right = right

    @cached_property
    def values(self) -> list[Exact]:
        lefts, rights = self._left.values, self._right.values
        self._space.spend(len(lefts) * len(rights) // _SUMS_PER_NODE)
        return sorted({simplest(left + right) for left in lefts for right in rights})

    def _reaches(self, value: Exact) -> Expression:
        ways = []
        easiest = len(self._right.values)
        self._space.spend(len(self._left.values) // _SUMS_PER_NODE)
        for rank, left in enumerate(self._left.values):
            # Asking more of the left is of use only if it asks less of the right.
            if (needed := bisect_left(self._right.values, value - left)) < easiest:
                ways.append(all_of([self._left.from_rank(rank), self._right.from_rank(needed)]))
                easiest = needed
        return self._space.define("at-least", any_of(ways))


def add_up(space: Workspace, terms: Sequence[Tally]) -> Tally:
    size = -(-len(terms) // _LONGEST_CHAIN)
    *blocks, tally = [_balanced(space, terms[i : i + size]) for i in range(0, len(terms), size)]
    for block in reversed(blocks):
        tally = _Pair(space, block, tally)
    return tally


def _balanced(space: Workspace, terms: Sequence[Tally]) -> Tally:
    if len(terms) == 1:
        return terms[0]
    middle = len(terms) // 2
    return _Pair(space, _balanced(space, terms[:middle]), _balanced(space, terms[middle:]))
