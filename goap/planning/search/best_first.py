# distutils: language = c++
"""The loop of the searches that prove: best first, as branch and bound.

A goal is noticed when it is generated, and becomes the bound. The search goes on until nothing
open could beat the bound; the least f that is open is a lower bound all along.
"""

import cython
from cython.cimports.goap.core.runtime.open_list import OpenList
from cython.cimports.goap.planning.heuristics.base import Heuristic
from cython.cimports.goap.planning.search.base import Search
from cython.cimports.goap.planning.search.space import Cost, cheaper
from cython.cimports.libc.stdint import int64_t


class BestFirst(Search):
    def __init__(self, heuristic: Heuristic, has_estimates: cython.bint) -> None:
        Search.__init__(self, heuristic, has_estimates)
        self.open = OpenList(self.meter)
        self.expanding = self.cursor = 0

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
        elif self.open.empty() or not cheaper(Cost(self.open.least(), 0), self.bound):
            self.exhausted = True
        else:
            self.meter.spend(20)
            f = self.open.least()
            self.proven = max(self.proven, f)
            self.consider(self.open.pop().state, f)
        return 0

    def reach(self, operator: cython.int, cost: Cost) -> cython.int:
        """Record the state in `successor`, and open it if this way to it is the best so far."""
        return 0

    def consider(self, index: cython.int, f: int64_t) -> cython.int:
        """A state has come up under `f`, which may be out of date."""
        return 0

    def expand(self, index: cython.int) -> cython.int:
        """The state in `current`."""
        self.expanding, self.cursor = index, 0
        self.list_applicable(index)
        return self.prune_applicable()
