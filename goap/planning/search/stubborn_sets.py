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

from goap.planning.grounding.features import STRIPS

TRIAL = cython.declare(int64_t, 300)
LEAST_PERCENT = cython.declare(int64_t, 20)


class StubbornSets:
    """Partial-order reduction: keeps the applicable operators of a strong stubborn set."""

    supports = STRIPS

    def __init__(self, task: Any, evaluator: Evaluator, meter: Meter) -> None:
        self.is_on, self._evaluator, self._meter = True, evaluator, meter
        self._goal: Any = sorted(task.nodes.subject[task.goal_conjuncts()].tolist())
        self._precondition_start = ints(task.preconditions.start)
        self._preconditions = ints(task.preconditions.items)
        self._effect_start, self._effects = ints(task.effects.start), ints(task.effects.items)
        self._first_fact = self._pending = vector[cython.int]()
        self._round = self._offered = self._dropped = 0
        count: cython.int = evaluator.facts.size()
        self._achievers = invert(self._effect_start, self._effects, count)
        self._dependers = invert(self._precondition_start, self._preconditions, count)
        for fact in range(count):
            if not fact or evaluator.facts[fact].variable != evaluator.facts[fact - 1].variable:
                self._first_fact.push_back(fact)
        self._first_fact.push_back(count)
        # Each is stamped with the round in which it was last added, so none needs clearing.
        self._operator_in = vector[int64_t](self._precondition_start.size(), 0)
        self._achievers_in = self._dependers_in = self._siblings_in = vector[int64_t](count, 0)

    def prune(self, state: State, operators: cython.pointer[vector[cython.int]]) -> cython.int:
        self._round += 1
        self._pending.clear()
        fact = self._unmet(self._goal.data(), self._goal.size(), state)
        if fact < 0:
            return 0
        self._add_achievers(fact)
        # Invariant: each operator in the set is pending, or has brought in all that it requires.
        while not self._pending.empty():
            operator = self._pending.back()
            self._pending.pop_back()
            first, end = self._precondition_start[operator], self._precondition_start[operator + 1]
            fact = self._unmet(self._preconditions.data() + first, end - first, state)
            if fact < 0:
                self._add_interfering(operator)
            else:
                self._add_achievers(fact)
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
                if self._achievers_in[facts[i]] == self._round:
                    return facts[i]
                first = facts[i] if first < 0 else first
        return first

    def _add_interfering(self, operator: cython.int) -> cython.int:
        """What could disable it, what it could disable, and what sets its variables otherwise."""
        for i in range(self._precondition_start[operator], self._precondition_start[operator + 1]):
            fact = self._preconditions[i]
            variable = self._evaluator.facts[fact].variable
            for other in range(self._first_fact[variable], self._first_fact[variable + 1]):
                if other != fact:
                    self._add_achievers(other)
        for i in range(self._effect_start[operator], self._effect_start[operator + 1]):
            fact = self._effects[i]
            # This effect's siblings, the other values of its variable, are handled already.
            if self._siblings_in[fact] == self._round:
                continue
            self._siblings_in[fact] = self._round
            variable = self._evaluator.facts[fact].variable
            for other in range(self._first_fact[variable], self._first_fact[variable + 1]):
                if other != fact:
                    self._add_achievers(other)
                    if self._dependers_in[other] != self._round:
                        self._dependers_in[other] = self._round
                        first, end = self._dependers.start[other], self._dependers.start[other + 1]
                        self._add(self._dependers.items.data() + first, end - first)
        return 0

    def _add_achievers(self, fact: cython.int) -> cython.int:
        if self._achievers_in[fact] != self._round:
            self._achievers_in[fact] = self._round
            first, end = self._achievers.start[fact], self._achievers.start[fact + 1]
            self._add(self._achievers.items.data() + first, end - first)
        return 0

    def _add(self, operators: cython.p_int, count: cython.int) -> cython.int:
        for i in range(count):
            if self._operator_in[operators[i]] != self._round:
                self._operator_in[operators[i]] = self._round
                self._pending.push_back(operators[i])
        return self._meter.spend(4 + 6 * count)
