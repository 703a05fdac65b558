# distutils: language = c++
"""Uniform-cost search (Dijkstra, 1959): A* with no estimate, and so with none to store.

Like A* here, it notices a goal when it is generated, and goes on until nothing open is cheaper.
"""

import cython
from cython.cimports.goap.search.base import Search
from cython.cimports.goap.search.heuristic import Heuristic
from cython.cimports.goap.search.open_list import OpenList
from cython.cimports.goap.search.space import Cost, Space, cheaper


@cython.final
@cython.cclass
class UniformCost(Search):
    open: OpenList
    expanding: cython.int
    cursor: cython.size_t

    def __init__(self, space: Space) -> None:
        Search.__init__(self, Heuristic(space), False)
        self.open = OpenList(self.meter)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def advance(self) -> cython.int:
        cost: Cost = Cost(0, 0)
        if self.cursor < self.applicable.size():
            operator = self.applicable[self.cursor]
            self.cursor += 1
            if self.step(self.expanding, operator, cython.address(cost)):
                self.reach(operator, cost)
        elif self.store.count == 0:
            self.evaluator.look_at(self.successor.data())
            if cheaper(cost, self.bound):
                self.reach(-1, cost)
            self.exhausted = self.open.empty()
        else:
            self.expand_next()
        return 0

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
    def expand_next(self) -> cython.int:
        self.meter.spend(20)
        if self.open.empty() or not cheaper(Cost(self.open.least(), 0), self.bound):
            self.exhausted = True
            return 0
        self.proven = self.open.least()
        index = self.open.pop().state
        cost = self.store.cost(index)
        if cost.ticks == self.proven and cheaper(cost, self.bound):
            self.expanding, self.cursor = index, 0
            self.load(index)
            self.list_applicable(index)
            self.prune_applicable()
        return 0
