# distutils: language = c++
"""What all searches share: stepping, constraints, the goal test, and running a slice at a time.

A search can be paused and resumed, and looks only for plans cheaper than its bound, so several can
take turns on one task and share the best plan so far.
"""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.state_store import StateStore
from cython.cimports.goap.planning.heuristics.base import LARGE, Heuristic
from cython.cimports.goap.planning.search.exact import NO, OVERFLOW, UNDEFINED, YES
from cython.cimports.goap.planning.search.space import Cost, cheaper
from cython.cimports.libc.stdint import INT64_MAX, int64_t, uint64_t
from cython.cimports.libc.string import memcpy
from cython.cimports.libcpp.vector import vector

NONE = cython.declare(cython.int, -1)
IDLE_WORK = cython.declare(int64_t, 1_000_000)


class UndefinedStepError(Exception):
    """The task has no meaning at the end of a path.

    The arguments are the path's operators, and whether a number outgrew 64 bits.
    """


class Search:
    """A search of one state space that can be paused. A subclass implements `advance`.

    `bound` is the cost of the best plan known, and `lower_bound` gives what has been proven.
    `exhausted` means that no state is left: with no bound, that proves that there is no plan. State
    0 of the store is the initial state.
    """

    reopens = True
    """Whether it follows a cheaper path to a state that it has seen. If not, a bound may make it
    lose plans, so it takes none, and running out of states after its own plan proves nothing."""

    def __init__(self, heuristic: Heuristic, has_estimates: cython.bint = True) -> None:
        self.heuristic = heuristic
        self.space = heuristic.space
        self.evaluator = self.space.evaluator
        self.meter = self.space.meter
        self.store = StateStore(
            self.evaluator.words, self.space.parts_per_tick > 1, has_estimates, self.meter
        )
        self.bound = Cost(ticks=INT64_MAX, parts=0)
        self.exhausted = False
        self.work = self.proven_f = 0
        # For each constraint, the states that it ruled out.
        self.blocked = vector[int64_t](self.space.constraints.size(), 0)
        self.current = vector[uint64_t](self.space.initial)
        self.successor = vector[uint64_t](self.space.initial)
        self.applicable = vector[cython.int]()
        self.skips_overflow = False
        self.symmetry: Any = None
        self.stubborn: Any = None
        self.dominance: Any = None
        self._found = self._undefined_goal = self._overflow_state = self._overflow_operator = NONE

    def run(self, work: int64_t) -> list[int] | None:
        """Go on for about this much work. Returns as soon as there is a better plan."""
        began = self.meter.work
        self._found = NONE
        with cython.nogil:
            while self._found == NONE and not self.exhausted and self.meter.work - began < work:
                self.advance()
        self.work += self.meter.work - began
        return None if self._found == NONE else self._path(self._found)

    def tighten(self, ticks: int64_t, parts: int64_t) -> None:
        """Take the cost of a plan that another search found as the bound."""
        if self.reopens and cheaper(Cost(ticks=ticks, parts=parts), self.bound):
            self.bound = Cost(ticks=ticks, parts=parts)

    def lower_bound(self) -> tuple[int, int]:
        """The ticks and parts that no plan can beat."""
        if self.exhausted and self.reopens and self.bound.ticks != INT64_MAX:
            return self.bound.ticks, self.bound.parts
        return min(self.proven_f, self.bound.ticks), 0

    def path_to_undefined_goal(self) -> list[int] | None:
        """Such a state is merely not a goal, unless it turns out that no state is."""
        return None if self._undefined_goal == NONE else self._path(self._undefined_goal)

    @property
    def state_count(self) -> int:
        count: int = self.store.count
        return count

    def tree(self) -> list[tuple[int, int, int, int]]:
        """For each state so far: its parent, the operator from there, its ticks and estimate."""
        nodes = []
        for index in range(self.store.count):
            record = self.store.record(index)
            nodes.append((record.parent, record.operator, record.ticks, record.estimate))
        return nodes

    def advance(self) -> cython.int:
        """Do one small piece of the search, with at most one estimate in it."""
        self.exhausted = True
        return 0

    def load(self, index: cython.int) -> cython.void:
        """Copy a state to `current`, where it is safe from the store's growing."""
        memcpy(self.current.data(), self.store.state(index), 8 * self.current.size())

    def list_applicable(self, index: cython.int) -> cython.int:
        """Fill `applicable` for the state in `current`."""
        self.meter.count_expansion()
        self.applicable.clear()
        tested = self.space.generator.collect(self.current.data(), cython.address(self.applicable))
        self.meter.spend(2 * tested + 20)
        self.evaluator.set_state(self.current.data())
        # The generator has tested the plain facts. Keep, in place, those whose guard holds too.
        kept: cython.size_t = 0
        for operator in self.applicable:
            guard = self.space.operators[operator].guard
            if guard == YES or self._check(self.evaluator.test(guard), index, operator):
                self.applicable[kept] = operator
                kept += 1
        self.applicable.resize(kept)
        return 0

    def prune_applicable(self) -> cython.int:
        """Drop operators from `applicable`. Some best plan begins with one that is left."""
        if self.stubborn is not None and self.stubborn.is_on:
            self.stubborn.prune(self.current.data(), cython.address(self.applicable))
        if self.symmetry is not None:
            self.symmetry.prune(self.current.data(), cython.address(self.applicable))
        return 0

    def step(
        self, index: cython.int, operator: cython.int, cost: cython.pointer[Cost]
    ) -> cython.bint:
        """Go from `current` to `successor`. False if the step is undefined or over the bound."""
        self.meter.spend(30 + self.current.size())
        self.meter.generated += 1
        self.evaluator.set_state(self.current.data())
        if not self._check(self.space.step_cost(operator, cost), index, operator):
            return False
        cost[0] = self.space.total(self.store.cost(index), cost[0])
        if not cheaper(cost[0], self.bound):
            return False
        if cost.ticks > LARGE:
            return self._check(OVERFLOW, index, operator)
        outcome = self.space.apply(operator, self.current.data(), self.successor.data())
        self.evaluator.set_state(self.successor.data())
        return self._check(outcome, index, operator)

    def keeps_constraints(self, index: cython.int) -> cython.bint:
        """Whether the evaluator's state, which is state `index`, meets every constraint."""
        # A false constraint rules the state out even if another is undefined there.
        worst: cython.int = YES
        for i in range(self.space.constraints.size()):
            outcome = self.evaluator.test(self.space.constraints[i])
            if outcome == NO:
                self.blocked[i] += 1
                return False
            worst = max(worst, outcome)
        return self._check(worst, index, NONE)

    def accept_if_goal(self, index: cython.int) -> cython.bint:
        """If the evaluator's state is a goal, it ends the best plan, and its g is the bound."""
        outcome = self.evaluator.test(self.space.goal)
        if outcome == YES:
            self._found = index
            self.bound = self.store.cost(index)
        elif outcome == OVERFLOW:
            self._check(outcome, index, NONE)
        elif outcome == UNDEFINED and self._undefined_goal == NONE:
            self._undefined_goal = index
        return outcome == YES

    def admit(self, index: cython.int) -> cython.bint:
        """False if the search has a `dominance`, and an earlier state dominates this one."""
        return self.dominance is None or self.dominance.admit(self.store, index)

    def is_outdone(self, index: cython.int) -> cython.bint:
        return self.dominance is not None and self.dominance.is_outdone(index)

    def run_out_of_states(self) -> cython.int:
        """No state is left. That proves nothing if one was dropped for overflow or dominance."""
        if self.dominance is None or not self.dominance.has_pruned:
            self.exhausted = self._overflow_state == NONE
            if not self.exhausted and self.bound.ticks == INT64_MAX:
                self._fail(OVERFLOW, self._overflow_state, self._overflow_operator)
        # A search that stays idle must still use up its turn.
        return self.meter.spend(IDLE_WORK)

    def _check(self, outcome: cython.int, index: cython.int, operator: cython.int) -> cython.int:
        """Whether the outcome is YES. One that has no meaning raises, unless it may be skipped."""
        if outcome == OVERFLOW and self.skips_overflow:
            if self._overflow_state == NONE:
                self._overflow_state, self._overflow_operator = index, operator
        elif outcome > YES and not (outcome == UNDEFINED and self.space.skips_undefined):
            self._fail(outcome, index, operator)
        return outcome == YES

    def _fail(self, outcome: cython.int, index: cython.int, operator: cython.int) -> cython.int:
        path = self._path(index) + ([] if operator == NONE else [operator])
        raise UndefinedStepError(path, outcome == OVERFLOW)

    def _path(self, index: cython.int) -> list[int]:
        operators = []
        while index != 0:
            operators.append(self.store.record(index).operator)
            index = self.store.record(index).parent
        return operators[::-1]
