# distutils: language = c++
"""Best-first search with deferred evaluation and preferred operators (Richter and Helmert, 2009).

A step is queued under its parent's scores, and its own state is evaluated only when it comes up.
Two orders take turns, so that each can lead the other out of a plateau:

- the FF estimate h, or g + weight * h when looking for cheaper plans;
- novel states first, then the fewest unmet goals, then h. A weighted search does without it.

Each order has a queue of all steps and one of preferred steps. The preferred ones get a long run
of turns after each new best score.

Only a weighted search reopens states, so only that may be given a bound: the other would drop
states that it had first reached by a dear path.
"""

import cython
from cython.cimports.goap.search.base import Search
from cython.cimports.goap.search.ff import FastForward
from cython.cimports.goap.search.heuristic import DEAD_END, LARGE
from cython.cimports.goap.search.novelty import Novelty
from cython.cimports.goap.search.open_list import Entry, OpenList
from cython.cimports.goap.search.space import Cost, cheaper
from cython.cimports.libc.stdint import int64_t

BOOST = cython.declare(int64_t, 1000)
NOT_NOVEL = cython.declare(int64_t, 2**32)


@cython.final
@cython.cclass
class Order:
    everything: OpenList
    preferred: OpenList
    preferred_turns: int64_t

    def __init__(self, search: Search) -> None:
        self.everything, self.preferred = OpenList(search.meter), OpenList(search.meter)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def push(
        self, key: int64_t, tie_break: int64_t, entry: Entry, is_preferred: cython.bint
    ) -> cython.int:
        if is_preferred:
            self.preferred.push(key, tie_break, entry.state, entry.operator)
        return self.everything.push(key, tie_break, entry.state, entry.operator)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def pop(self) -> Entry:
        if self.preferred_turns > 0 and not self.preferred.empty():
            self.preferred_turns -= 1
            return self.preferred.pop()
        self.preferred_turns += 1
        return self.everything.pop()


@cython.final
@cython.cclass
class Greedy(Search):
    guide: FastForward
    novelty: Novelty
    by_estimate: Order
    by_novelty: Order
    weight: int64_t
    is_novelty_turn: cython.bint
    best_estimate: int64_t
    fewest_goals: int64_t

    def __init__(self, guide: FastForward, weight: int64_t = 0) -> None:
        Search.__init__(self, guide)
        self.guide = guide
        # It may chase a number far beyond any that a sensible plan has.
        self.skips_overflow = True
        self.novelty = Novelty(guide.cost.size(), self.meter)
        self.by_estimate, self.by_novelty = Order(self), Order(self)
        self.weight = weight
        self.best_estimate = self.fewest_goals = DEAD_END

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def advance(self) -> cython.int:
        cost: Cost = Cost(0, 0)
        if self.store.count == 0:
            self.evaluator.look_at(self.successor.data())
            self.exhausted = not cheaper(cost, self.bound)
            return 0 if self.exhausted else self.visit(0, -1, cost)
        # Each order holds every step, so when one is empty all have been tried.
        self.is_novelty_turn = not self.weight and not self.is_novelty_turn
        if self.by_estimate.everything.empty() or (
            self.is_novelty_turn and self.by_novelty.everything.empty()
        ):
            return self.run_dry()
        entry = self.by_novelty.pop() if self.is_novelty_turn else self.by_estimate.pop()
        self.load(entry.state)
        if self.step(entry.state, entry.operator, cython.address(cost)):
            self.visit(entry.state, entry.operator, cost)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def visit(self, parent: cython.int, operator: cython.int, cost: Cost) -> cython.int:
        known = self.store.count
        index = self.store.insert(self.successor.data())
        record = self.store.record(index)
        if index < known:
            is_cheaper = cheaper(cost, self.store.cost(index))
            if not self.weight or not is_cheaper or record.estimate == DEAD_END:
                return 0
        self.store.link(index, parent, operator, cost)
        record.estimate = DEAD_END
        if not self.keeps_constraints(index):
            return 0
        record.estimate = 0
        if self.accept_if_goal(index):
            return 0
        record.estimate = self.guide.estimate(self.successor.data())
        if record.estimate != DEAD_END:
            self.expand(index, record.estimate, cost)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def expand(self, index: cython.int, estimate: int64_t, cost: Cost) -> cython.int:
        goals: int64_t = self.guide.unmet_goals
        if estimate < self.best_estimate or goals < self.fewest_goals:
            self.best_estimate = min(self.best_estimate, estimate)
            self.fewest_goals = min(self.fewest_goals, goals)
            self.by_estimate.preferred_turns += BOOST
            self.by_novelty.preferred_turns += BOOST
        rank = goals
        if not self.weight and not self.novelty.visit(
            goals, estimate, cython.address(self.guide.given)
        ):
            rank += NOT_NOVEL

        self.load(index)
        self.list_applicable(index)
        self.meter.spend(20 * self.applicable.size())
        for operator in self.applicable:
            entry: Entry = Entry(index, operator, 0)
            is_preferred = self.guide.prefers(operator)
            if self.weight:
                key = cost.ticks + self.space.operators[operator].cost.ticks
                key += min(estimate, LARGE // self.weight) * self.weight
                self.by_estimate.push(key, estimate, entry, is_preferred)
            else:
                self.by_estimate.push(estimate, 0, entry, is_preferred)
                self.by_novelty.push(rank, estimate, entry, is_preferred)
        return 0
