# distutils: language = c++
"""Best-first search with deferred evaluation and preferred operators (Richter and Helmert, 2009).

A step is queued under its parent's estimate, and its own state is evaluated only when it comes up.
Preferred steps are also in a second queue, which gets a long run of turns after each new best
estimate. With a weight the order is g + weight * h and states are reopened, which finds cheaper
plans; without one it is h alone, and the search must be given no bound, since it would then drop
states that it had first reached by a dear path.
"""

import cython
from cython.cimports.goap.search.base import Search
from cython.cimports.goap.search.heuristic import DEAD_END, LARGE, Heuristic
from cython.cimports.goap.search.open_list import OpenList
from cython.cimports.goap.search.space import Cost, cheaper
from cython.cimports.libc.stdint import int64_t

BOOST = cython.declare(int64_t, 1000)


@cython.final
@cython.cclass
class Greedy(Search):
    everything: OpenList
    preferred: OpenList
    weight: int64_t
    preferred_turns: int64_t
    best_estimate: int64_t

    def __init__(self, heuristic: Heuristic, weight: int64_t = 0) -> None:
        Search.__init__(self, heuristic)
        self.everything, self.preferred = OpenList(self.meter), OpenList(self.meter)
        self.weight = weight
        self.best_estimate = DEAD_END

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def advance(self) -> cython.int:
        cost: Cost = Cost(0, 0)
        if self.store.count == 0:
            self.evaluator.look_at(self.successor.data())
            self.exhausted = not cheaper(cost, self.bound)
            return 0 if self.exhausted else self.visit(0, -1, cost)
        if self.everything.empty():
            self.exhausted = True
            return 0
        if self.preferred_turns > 0 and not self.preferred.empty():
            self.preferred_turns -= 1
            entry = self.preferred.pop()
        else:
            self.preferred_turns += 1
            entry = self.everything.pop()
        self.load(entry.state)
        if self.step(entry.state, entry.operator, cython.address(cost)):
            self.visit(entry.state, entry.operator, cost)
        return 0

    @cython.cfunc
    @cython.nogil
    def visit(self, parent: cython.int, operator: cython.int, cost: Cost) -> cython.int:
        known = self.store.count
        index = self.store.insert(self.successor.data())
        record = self.store.record(index)
        if index < known and (
            not self.weight
            or record.estimate == DEAD_END
            or not cheaper(cost, self.store.cost(index))
        ):
            return 0
        self.store.link(index, parent, operator, cost)
        record.estimate = DEAD_END
        if not self.keeps_constraints(index):
            return 0
        record.estimate = 0
        if self.accept_if_goal(index):
            return 0
        estimate = record.estimate = self.heuristic.estimate(self.successor.data())
        if estimate == DEAD_END:
            return 0
        if estimate < self.best_estimate:
            self.best_estimate = estimate
            self.preferred_turns += BOOST

        self.load(index)
        self.list_applicable(index)
        self.meter.spend(10 * self.applicable.size())
        for following in self.applicable:
            key = estimate
            if self.weight:
                ticks = cost.ticks + self.space.operators[following].cost.ticks
                key = ticks + min(estimate, LARGE // self.weight) * self.weight
            is_preferred = self.heuristic.prefers(following)
            self.everything.push(key, not is_preferred, index, following)
            if is_preferred:
                self.preferred.push(key, 0, index, following)
        return 0
