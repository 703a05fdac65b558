# distutils: language = c++
"""Lookahead (Vidal, ICAPS 2004): take as much of the relaxed plan as can really be taken.

That often crosses a whole plateau for the price of one estimate. The states on the way are stored
so that the path can be read back, and are marked so that a search still takes them for new.
"""

import cython
from cython.cimports.goap.core.runtime.state_store import StateStore
from cython.cimports.goap.planning.heuristics.base import LARGE
from cython.cimports.goap.planning.heuristics.ff import FastForward
from cython.cimports.goap.planning.search.lookahead import UNEVALUATED
from cython.cimports.goap.planning.search.space import Cost
from cython.cimports.libcpp.vector import vector


class Lookahead:
    """Applies the operators of FF's relaxed plan to real states."""

    def __init__(self, ff: FastForward, store: StateStore) -> None:
        self._ff, self._space, self._store = ff, ff.space, store
        self._steps, self._successor = vector[cython.int](), ff.space.initial

    def follow_relaxed_plan(self, index: cython.int) -> cython.int:
        """Start from the state that FF last estimated, and return the state where it ends."""
        self._ff.ordered_plan(cython.address(self._steps))
        left: cython.size_t = self._steps.size() + 1
        # `_steps` holds the operators not yet applied. Each pass tries them all, until one applies
        # none.
        while self._steps.size() < left:
            left = self._steps.size()
            kept: cython.size_t = 0
            for operator in self._steps:
                reached = self._take(index, operator)
                index = index if reached < 0 else reached
                self._steps[kept] = operator
                kept += reached < 0
            self._steps.resize(kept)
        return index

    def _take(self, index: cython.int, operator: cython.int) -> cython.int:
        """The next state, or -1."""
        cost: Cost = Cost(ticks=0, parts=0)
        successor = self._successor.data()
        if not self._space.try_step(
            operator, self._store.state(index), successor, cython.address(cost)
        ):
            return -1
        cost = self._space.total(self._store.cost(index), cost)
        if cost.ticks > LARGE:
            return -1
        known = self._store.count
        reached = self._store.insert(successor)
        if reached == known:
            self._store.link(reached, index, operator, cost)
            self._store.record(reached).estimate = UNEVALUATED
        return reached
