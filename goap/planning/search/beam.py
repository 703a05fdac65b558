# distutils: language = c++
"""Complete anytime beam search with dominance (Zhang, AAAI 1998; Kuroiwa and Beck, ICAPS 2023).

A pass goes a step at a time, and keeps of each layer only the `width` states with the least f.
Within a layer, a state is dropped if another costs no more and differs only in having better
numbers. The next pass is twice as wide. Every plan is matched by one through a state that was
expanded or cut, so the least f that was cut is a lower bound, and a pass that cuts none is a proof.
"""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.state_store import StateStore
from cython.cimports.goap.planning.heuristics.base import DEAD_END, Heuristic
from cython.cimports.goap.planning.search.base import Search
from cython.cimports.goap.planning.search.dominance import Dominance
from cython.cimports.goap.planning.search.space import Cost, cheaper
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.algorithm import sort
from cython.cimports.libcpp.utility import pair
from cython.cimports.libcpp.vector import vector

from goap.planning.grounding.features import RELAXABLE, require_support

MOST_BYTES = cython.declare(int64_t, 2**29)
DEPTH_FOR_WIDTH = cython.declare(int64_t, 2000)
"""A pass also cuts a whole layer this deep, times its width, since the states may be endless."""


@cython.final
@cython.cclass
class BeamSearch(Search):
    """Beam search of growing width, with an admissible heuristic."""

    layer: vector[cython.int]
    candidates: Dominance
    ranking: vector[pair[pair[int64_t, int64_t], cython.int]]
    words: int64_t
    width: int64_t
    depth: int64_t
    least_cut: int64_t
    is_spent = cython.declare(cython.bint, visibility="readonly")
    """A pass has outgrown its memory, so it has stopped for good."""

    supports = RELAXABLE

    def __init__(self, heuristic: Heuristic, trends: Any) -> None:
        require_support("beam search", self.supports, heuristic.space.task.features)
        Search.__init__(self, heuristic)
        # A narrow beam may repeat a step until a number overflows, where no good plan goes.
        self.proven_f, self.skips_overflow = 0, True
        self._overflow_state = -1
        self.candidates = Dominance(self.space, trends.preferences(), counts_cost=True)
        self.words = self.current.size()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def advance(self) -> cython.int:
        if self.is_spent:
            self.meter.spend(1000)
        elif max(self.store.count, self.width) * (40 + 8 * self.words) > MOST_BYTES:
            self.give_up()
        elif not self.layer.empty():
            self.expand(self.layer.back())
            self.layer.pop_back()
        elif not self.candidates.members.empty():
            self.select()
        elif self.width and not cheaper(Cost(ticks=self.least_cut, parts=0), self.cap()):
            self.exhausted = True
        else:
            self.begin_pass()
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def cap(self) -> Cost:
        return self.bound if self.bound.ticks < DEAD_END else Cost(ticks=DEAD_END, parts=0)

    @cython.cfunc
    @cython.with_gil
    @cython.exceptval(-1, check=False)
    def begin_pass(self) -> cython.int:
        self.proven_f = max(self.proven_f, self.least_cut)
        self.width, self.depth, self.least_cut = max(2 * self.width, 1), 0, DEAD_END
        self.forget_states()
        self.successor = self.space.initial
        self.evaluator.set_state(self.successor.data())
        if cheaper(Cost(ticks=0, parts=0), self.bound):
            self.generate(0, -1, Cost(ticks=0, parts=0))
        return self.cut_if_overflowed(0)

    @cython.cfunc
    @cython.with_gil
    @cython.exceptval(-1, check=False)
    def give_up(self) -> cython.int:
        self.is_spent = True
        return self.forget_states()

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def forget_states(self) -> cython.int:
        self.store = StateStore(
            self.evaluator.words, self.space.parts_per_tick > 1, True, self.meter
        )
        self._undefined_goal = -1
        return self.meter.spend(10_000)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def expand(self, index: cython.int) -> cython.int:
        g: Cost = Cost(ticks=0, parts=0)
        self.load(index)
        self.list_applicable(index)
        for operator in self.applicable:
            if self.step(index, operator, cython.address(g)):
                self.generate(index, operator, g)
        return self.cut_if_overflowed(self.store.record(index).ticks)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def cut_if_overflowed(self, ticks: int64_t) -> cython.int:
        if self._overflow_state >= 0:
            self.least_cut = min(self.least_cut, ticks)
        self._overflow_state = -1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def generate(self, parent: cython.int, operator: cython.int, g: Cost) -> cython.int:
        """Make the state in `successor` a candidate, unless it was as cheap earlier in the pass."""
        known = self.store.count
        index = self.store.insert(self.successor.data())
        self.meter.spend(20 + min(known >> 12, 100))
        node = self.store.record(index)
        if index < known and (node.estimate == DEAD_END or not cheaper(g, self.store.cost(index))):
            return 0
        self.store.link(index, parent, operator, g)
        if index == known:
            node.estimate = DEAD_END
            if self.keeps_constraints(index):
                node.estimate = self.heuristic.estimate(self.successor.data())
        if not self.may_improve(index) or (node.estimate == 0 and self.accept_if_goal(index)):
            return 0
        return self.candidates.admit(self.store, index)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def may_improve(self, index: cython.int) -> cython.bint:
        g, h = self.store.cost(index), self.store.record(index).estimate
        return h != DEAD_END and cheaper(Cost(ticks=g.ticks + h, parts=g.parts), self.bound)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def select(self) -> cython.int:
        """Make the best candidates the layer, with the very best last."""
        self.ranking.clear()
        for candidate in self.candidates.members:
            if not self.candidates.is_outdone(candidate.state) and self.may_improve(
                candidate.state
            ):
                node = self.store.record(candidate.state)
                scores = pair[int64_t, int64_t](node.ticks + node.estimate, node.estimate)
                self.ranking.push_back(
                    pair[pair[int64_t, int64_t], cython.int](scores, candidate.state)
                )
        self.meter.spend(40 * self.candidates.members.size())
        sort(self.ranking.begin(), self.ranking.end())
        self.depth += 1
        count: int64_t = self.ranking.size()
        kept: int64_t = min(count, self.width if self.depth < DEPTH_FOR_WIDTH * self.width else 0)
        if kept < count:
            self.least_cut = min(self.least_cut, self.ranking[kept].first.first)
        for i in range(kept - 1, -1, -1):
            self.layer.push_back(self.ranking[i].second)
        self.candidates.clear()
        return 0
