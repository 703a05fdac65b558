# distutils: language = c++
"""Strong stubborn sets, atom by atom (Wehrle and Helmert, 2014; Röger et al., SoCS 2020).

The set starts with all that achieves one unmet goal. An operator in it that is not applicable
brings all that achieves one unmet precondition; one that is brings all that interferes with it. Any
plan can be reordered to begin with an applicable member, so the other operators need not be tried.

That holds only where operators are plain facts at fixed costs, with no constraint on the states in
between. Where it prunes little it switches itself off.
"""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.arrays import ints
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.planning.heuristics.relaxed import invert
from cython.cimports.goap.planning.search.evaluator import Evaluator, State, holds
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector

TRIAL = cython.declare(int64_t, 300)
LEAST_PERCENT = cython.declare(int64_t, 20)


class StubbornSets:
    def __init__(self, task: Any, goal: Any, evaluator: Evaluator, meter: Meter) -> None:
        self.is_on, self._evaluator, self._meter, self._goal = True, evaluator, meter, goal
        self._need_start, self._needs = (
            ints(task.preconditions.start),
            ints(task.preconditions.items),
        )
        self._effect_start, self._effects = ints(task.effects.start), ints(task.effects.items)
        self._maker_start = self._makers = self._user_start = self._users = vector[cython.int]()
        self._first_fact = self._pending = vector[cython.int]()
        self._round = self._offered = self._dropped = 0
        count: cython.int = evaluator.facts.size()
        invert(
            self._effect_start,
            self._effects,
            count,
            cython.address(self._maker_start),
            cython.address(self._makers),
        )
        invert(
            self._need_start,
            self._needs,
            count,
            cython.address(self._user_start),
            cython.address(self._users),
        )
        for fact in range(count):
            if not fact or evaluator.facts[fact].variable != evaluator.facts[fact - 1].variable:
                self._first_fact.push_back(fact)
        self._first_fact.push_back(count)
        # Each is stamped with the round in which it was last added.
        self._operator_in = vector[int64_t](self._need_start.size(), 0)
        self._makers_in = self._users_in = self._rivals_in = vector[int64_t](count, 0)

    def prune(self, state: State, operators: cython.pointer[vector[cython.int]]) -> cython.int:
        self._round += 1
        self._pending.clear()
        fact = self._unmet(self._goal.data(), self._goal.size(), state)
        if fact < 0:
            return 0
        self._add_makers(fact)
        while not self._pending.empty():
            operator = self._pending.back()
            self._pending.pop_back()
            first = self._need_start[operator]
            fact = self._unmet(
                self._needs.data() + first, self._need_start[operator + 1] - first, state
            )
            if fact < 0:
                self._add_interfering(operator)
            else:
                self._add_makers(fact)
        kept: cython.size_t = 0
        for operator in operators[0]:
            operators[0][kept] = operator
            kept += self._operator_in[operator] == self._round
        self._offered += operators.size()
        self._dropped += operators.size() - kept
        operators.resize(kept)
        self.is_on = self._round < TRIAL or 100 * self._dropped >= LEAST_PERCENT * self._offered
        return 0

    def _unmet(self, facts: cython.p_int, count: cython.int, state: State) -> cython.int:
        """One whose achievers are in the set already, or else the first; -1 if all hold."""
        first: cython.int = -1
        for i in range(count):
            if not holds(self._evaluator.facts.data() + facts[i], state):
                if self._makers_in[facts[i]] == self._round:
                    return facts[i]
                first = facts[i] if first < 0 else first
        return first

    def _add_interfering(self, operator: cython.int) -> cython.int:
        """What could disable it, what it could disable, and what sets its variables otherwise."""
        for i in range(self._need_start[operator], self._need_start[operator + 1]):
            own = self._needs[i]
            variable = self._evaluator.facts[own].variable
            for other in range(self._first_fact[variable], self._first_fact[variable + 1]):
                if other != own:
                    self._add_makers(other)
        for i in range(self._effect_start[operator], self._effect_start[operator + 1]):
            own = self._effects[i]
            if self._rivals_in[own] == self._round:
                continue
            self._rivals_in[own] = self._round
            variable = self._evaluator.facts[own].variable
            for other in range(self._first_fact[variable], self._first_fact[variable + 1]):
                if other != own:
                    self._add_makers(other)
                    if self._users_in[other] != self._round:
                        self._users_in[other] = self._round
                        first = self._user_start[other]
                        self._add(self._users.data() + first, self._user_start[other + 1] - first)
        return 0

    def _add_makers(self, fact: cython.int) -> cython.int:
        if self._makers_in[fact] != self._round:
            self._makers_in[fact] = self._round
            first = self._maker_start[fact]
            self._add(self._makers.data() + first, self._maker_start[fact + 1] - first)
        return 0

    def _add(self, operators: cython.p_int, count: cython.int) -> cython.int:
        for i in range(count):
            if self._operator_in[operators[i]] != self._round:
                self._operator_in[operators[i]] = self._round
                self._pending.push_back(operators[i])
        return self._meter.spend(4 + 6 * count)
