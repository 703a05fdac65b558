# distutils: language = c++
"""Uniform-cost search (Dijkstra, 1959)."""

import cython
from cython.cimports.goap.planning.search.astar import AStar
from cython.cimports.goap.planning.search.space import Cost, StateSpace, cheaper
from cython.cimports.libc.stdint import int64_t

from goap.planning.heuristics.blind import Blind


@cython.final
@cython.cclass
class UniformCost(AStar):
    """A* with `h = 0`. It stores no `h`, which saves eight bytes for each state."""

    def __init__(self, space: StateSpace) -> None:
        AStar.__init__(self, Blind(space), False)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def generate(self, operator: cython.int, g: Cost) -> cython.int:
        known = self.store.count
        index = self.store.insert(self.successor.data())
        self.meter.spend(min(known >> 10, 250))
        if index < known and not cheaper(g, self.store.cost(index)):
            return 0
        self.store.link(index, self.parent, operator, g)
        if index == known and not self.keeps_constraints(index):
            # No path to it is cheaper than this, so it is never looked at again.
            self.store.link(index, self.parent, operator, Cost(ticks=-1, parts=0))
        elif not self.accept_if_goal(index):
            self.open.push(g.ticks, 0, index, -1)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def visit(self, index: cython.int, f: int64_t) -> cython.int:
        g = self.store.cost(index)
        if g.ticks == f and cheaper(g, self.bound):
            self.load(index)
            self.expand(index)
        return 0
