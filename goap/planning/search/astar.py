# distutils: language = c++
"""A* (Hart, Nilsson and Raphael, 1968), with reopening. Ties go to the lower estimate.

With landmarks, a new state is opened under the part of its parent's estimate that the step leaves
standing, and is evaluated only when it comes up. Most never do.
"""

import cython
from cython.cimports.goap.planning.heuristics.base import DEAD_END, Heuristic
from cython.cimports.goap.planning.heuristics.landmark_cache import LandmarkCache
from cython.cimports.goap.planning.search.best_first import BestFirst
from cython.cimports.goap.planning.search.space import Cost, cheaper
from cython.cimports.libc.stdint import int64_t


@cython.final
@cython.cclass
class AStar(BestFirst):
    landmarks: LandmarkCache

    def __init__(self, heuristic: Heuristic) -> None:
        BestFirst.__init__(self, heuristic, True)
        self.landmarks = heuristic.landmarks
        if self.landmarks is not None:
            self.landmarks.forget()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def reach(self, operator: cython.int, cost: Cost) -> cython.int:
        known = self.store.count
        index = self.store.insert(self.successor.data())
        # A large store misses the cache, which is most of the time that a cheap estimate takes.
        self.meter.spend(min(known >> 10, 250))
        record = self.store.record(index)
        if index < known:
            if record.estimate == DEAD_END:
                return 0
            if self.landmarks is not None and not self.landmarks.knows(index):
                record.estimate = max(record.estimate, self.inherited(operator, cost))
            if not cheaper(cost, self.store.cost(index)):
                return 0
        self.store.link(index, self.expanding, operator, cost)
        if index == known:
            record.estimate = DEAD_END
            if not self.keeps_constraints(index):
                return 0
            if self.landmarks is None:
                record.estimate = self.heuristic.estimate(self.successor.data())
            else:
                record.estimate = self.inherited(operator, cost) if operator >= 0 else 0
        if record.estimate == 0 and self.accept_if_goal(index):
            return 0
        return self.enqueue(index)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def inherited(self, operator: cython.int, cost: Cost) -> int64_t:
        """A bound for the state at `cost` that `operator` leads to from the one being expanded."""
        before = self.store.cost(self.expanding)
        step: int64_t = cost.ticks - before.ticks + (cost.parts != before.parts)
        standing = self.landmarks.total - self.landmarks.charged[operator]
        return max(standing, self.store.record(self.expanding).estimate - step)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def enqueue(self, index: cython.int) -> cython.int:
        cost, estimate = self.store.cost(index), self.store.record(index).estimate
        if estimate != DEAD_END and cheaper(Cost(cost.ticks + estimate, cost.parts), self.bound):
            self.open.push(cost.ticks + estimate, estimate, index, -1)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def consider(self, index: cython.int, f: int64_t) -> cython.int:
        cost, record = self.store.cost(index), self.store.record(index)
        self.load(index)
        if self.landmarks is not None and not self.landmarks.knows(index):
            if cost.ticks + record.estimate <= f:
                self.landmarks.visit(index, record.parent, record.operator)
                self.evaluator.look_at(self.current.data())
                record.estimate = max(record.estimate, self.heuristic.estimate(self.current.data()))
            if cost.ticks + record.estimate > f:
                return self.enqueue(index)
        elif self.heuristic.is_improving and cost.ticks + record.estimate == f:
            record.estimate = max(record.estimate, self.heuristic.revisit(self.current.data()))
            if cost.ticks + record.estimate > f:
                return self.enqueue(index)
        cost.ticks += record.estimate
        # An entry with another f was left behind when a cheaper way to its state was found.
        if cost.ticks == f and cheaper(cost, self.bound):
            if self.landmarks is not None:
                self.landmarks.recall(index)
            self.expand(index)
        return 0
