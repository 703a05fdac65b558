# distutils: language = c++
"""A* (Hart, Nilsson and Raphael, 1968), with reopening, as branch and bound.

A goal is noticed when it is generated, and becomes the bound. The search goes on until nothing
open could beat the bound; the least f that is open is a lower bound all along. Ties go to the
lower estimate.
"""

import cython
from cython.cimports.goap.search.base import Search
from cython.cimports.goap.search.heuristic import DEAD_END, Heuristic
from cython.cimports.goap.search.open_list import OpenList
from cython.cimports.goap.search.space import Cost, cheaper


@cython.final
@cython.cclass
class AStar(Search):
    open: OpenList
    expanding: cython.int
    cursor: cython.size_t

    def __init__(self, heuristic: Heuristic) -> None:
        Search.__init__(self, heuristic)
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
            if not self.exhausted:
                self.proven = self.open.least()
        else:
            self.expand_next()
        return 0

    @cython.cfunc
    @cython.nogil
    def reach(self, operator: cython.int, cost: Cost) -> cython.int:
        """Record the state in `successor`, and open it if this way to it is the best so far."""
        known = self.store.count
        index = self.store.insert(self.successor.data())
        record = self.store.record(index)
        if index < known and (
            record.estimate == DEAD_END or not cheaper(cost, self.store.cost(index))
        ):
            return 0
        self.store.link(index, self.expanding, operator, cost)
        if index == known:
            record.estimate = DEAD_END
            if not self.keeps_constraints(index):
                return 0
            record.estimate = self.heuristic.estimate(self.successor.data())
        if record.estimate == DEAD_END or (record.estimate == 0 and self.accept_if_goal(index)):
            return 0
        if cheaper(Cost(cost.ticks + record.estimate, cost.parts), self.bound):
            self.open.push(cost.ticks + record.estimate, record.estimate, index, operator)
        return 0

    @cython.cfunc
    @cython.nogil
    def expand_next(self) -> cython.int:
        self.meter.spend(20)
        if self.open.empty() or not cheaper(Cost(self.open.least(), 0), self.bound):
            self.exhausted = True
            return 0
        f = self.open.least()
        self.proven = max(self.proven, f)
        index = self.open.pop().state
        cost = self.store.cost(index)
        cost.ticks += self.store.record(index).estimate
        # An entry with another f was left behind when a cheaper way to its state was found.
        if cost.ticks == f and cheaper(cost, self.bound):
            self.expanding, self.cursor = index, 0
            self.load(index)
            self.list_applicable(index)
        return 0
