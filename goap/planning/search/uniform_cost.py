# distutils: language = c++
"""Uniform-cost search (Dijkstra, 1959): A* with no estimate, and so with none to store."""

import cython
from cython.cimports.goap.planning.heuristics.base import Heuristic
from cython.cimports.goap.planning.search.best_first import BestFirst
from cython.cimports.goap.planning.search.space import Cost, StateSpace, cheaper
from cython.cimports.libc.stdint import int64_t


@cython.final
@cython.cclass
class UniformCost(BestFirst):
    def __init__(self, space: StateSpace) -> None:
        BestFirst.__init__(self, Heuristic(space), False)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def reach(self, operator: cython.int, cost: Cost) -> cython.int:
        known = self.store.count
        index = self.store.insert(self.successor.data())
        self.meter.spend(min(known >> 10, 250))
        if index < known and not cheaper(cost, self.store.cost(index)):
            return 0
        self.store.link(index, self.expanding, operator, cost)
        if index == known and not self.keeps_constraints(index):
            # No way to it is cheaper than this, so it is never looked at again.
            self.store.link(index, self.expanding, operator, Cost(-1, 0))
        elif not self.accept_if_goal(index):
            self.open.push(cost.ticks, 0, index, -1)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def consider(self, index: cython.int, f: int64_t) -> cython.int:
        cost = self.store.cost(index)
        if cost.ticks == f and cheaper(cost, self.bound):
            self.load(index)
            self.expand(index)
        return 0
