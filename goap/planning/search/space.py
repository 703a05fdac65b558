# distutils: language = c++
"""The state space: what an operator costs in a state, and the state that it leads to.

`step_cost` and `apply` read the evaluator's state, and return YES or what went wrong.
"""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.arrays import ints, longs
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.planning.search import exact
from cython.cimports.goap.planning.search.evaluator import Evaluator, Fact, State, holds
from cython.cimports.goap.planning.search.exact import OVERFLOW, UNDEFINED, YES, Ratio, wide
from cython.cimports.goap.planning.search.space import INVALID, Change, ChangeKind, Cost, Operator
from cython.cimports.goap.planning.search.successors import SuccessorGenerator
from cython.cimports.libc.stdint import INT64_MIN, int64_t, uint64_t
from cython.cimports.libc.string import memcpy
from cython.cimports.libcpp.vector import vector

from goap.core import limits

MAX_STEP_COST = cython.declare(int64_t, limits.MAX_STEP_COST)


class StateSpace:
    """A task's transition function on packed states. It has buffers, so one thread uses it."""

    def __init__(self, task: Any, meter: Meter) -> None:
        self.task, self.meter = task, meter
        self.evaluator = Evaluator(task, meter)
        self.generator = SuccessorGenerator(task, self.evaluator, meter)
        self.initial = vector[uint64_t]()
        for word in longs(task.initial):
            self.initial.push_back(word)
        self._own_start = self.initial
        self.goal = task.goal
        self.constraints = task.constraints
        self.skips_undefined = task.skips_undefined
        self.ticks_per_unit, self.parts_per_tick = task.ticks_per_unit, task.parts_per_tick

        ticks, parts, nodes = longs(task.cost_ticks), longs(task.cost_parts), ints(task.cost_node)
        guards = ints(task.guard)
        effects = ints(task.effects.start)
        changes = ints(task.changes.start)
        self.operators = vector[Operator]()
        for i in range(guards.size()):
            cost: Cost = Cost(ticks=ticks[i], parts=parts[i])
            self.operators.push_back(
                Operator(
                    cost=cost,
                    cost_node=nodes[i],
                    guard=guards[i],
                    first_effect=effects[i],
                    end_effect=effects[i + 1],
                    first_change=changes[i],
                    end_change=changes[i + 1],
                )
            )
        self._effects = ints(task.effects.items)
        self._precondition_start = ints(task.preconditions.start)
        self._preconditions = ints(task.preconditions.items)
        kinds, conditions = ints(task.changes.kind), ints(task.changes.condition)
        targets, values = ints(task.changes.target), ints(task.changes.value)
        widths = ints(task.changes.width)
        self._changes = vector[Change]()
        for i in range(kinds.size()):
            self._changes.push_back(
                Change(
                    kind=kinds[i],
                    condition=conditions[i],
                    target=targets[i],
                    value=values[i],
                    width=widths[i],
                )
            )

        self._adds = vector[cython.int]()
        # Stamped with `_step` when written, which is how conflicting effects are noticed.
        self._step = 0
        self._variable_written = vector[int64_t](self.evaluator.facts.size(), 0)
        self._word_written = vector[int64_t](self.initial.size(), 0)

    def start_from(self, facts: vector[cython.int], words: vector[int64_t]) -> None:
        """The task's own start, but for these facts, and these pairs of a word and its value."""
        self.initial = self._own_start
        for fact in facts:
            make_true(cython.address(self.evaluator.facts[fact]), self.initial.data())
        for i in range(0, words.size(), 2):
            self.initial[words[i]] = words[i + 1]

    def step_cost(self, operator: cython.int, cost: cython.pointer[Cost]) -> cython.int:
        cost[0] = self.operators[operator].cost
        if self.operators[operator].cost_node < 0:
            return YES
        value: Ratio = Ratio(0, 1)
        self.evaluator.number(self.operators[operator].cost_node, cython.address(value))
        if value.denominator == 0:
            return cython.cast(cython.int, value.numerator)
        if value.numerator < 0 or exact.less(Ratio(MAX_STEP_COST, 1), value):
            return INVALID
        ticks: wide = cython.cast(wide, value.numerator) * self.ticks_per_unit
        cost.ticks = ticks // value.denominator
        cost.parts = ticks % value.denominator * self.parts_per_tick // value.denominator
        return YES

    def total(self, left: Cost, right: Cost) -> Cost:
        """The sum of two costs. Parts stay below a tick, so that costs compare in order."""
        parts = left.parts + right.parts
        carry: int64_t = parts >= self.parts_per_tick
        return Cost(
            ticks=left.ticks + right.ticks + carry, parts=parts - carry * self.parts_per_tick
        )

    def apply(self, operator: cython.int, state: State, successor: State) -> cython.int:
        """Write the successor. Conditions and values are all read in `state`, before any effect."""
        entry = cython.address(self.operators[operator])
        facts = self.evaluator.facts.data()
        memcpy(successor, state, 8 * self.initial.size())
        # Two stamps for each step: `_step` marks an assignment, and `_step + 1` an increase.
        self._step += 2
        self._adds.clear()
        for i in range(entry.first_change, entry.end_change):
            outcome = self.evaluator.test(self._changes[i].condition)
            if outcome == YES:
                outcome = self._change(cython.address(self._changes[i]), successor)
            if outcome > YES:
                return outcome
        # Conditional deletes went first and conditional adds go last, so that true always wins.
        for i in range(entry.first_effect, entry.end_effect):
            make_true(facts + self._effects[i], successor)
        for fact in self._adds:
            make_true(facts + fact, successor)
        return YES

    def try_step(
        self, operator: cython.int, state: State, successor: State, cost: cython.pointer[Cost]
    ) -> cython.bint:
        """Whether it is applicable, has a meaning, and keeps the constraints."""
        self.meter.spend(8)
        for i in range(self._precondition_start[operator], self._precondition_start[operator + 1]):
            if not holds(cython.address(self.evaluator.facts[self._preconditions[i]]), state):
                return False
        self.meter.spend(20 + self.initial.size())
        self.evaluator.set_state(state)
        if self.evaluator.test(self.operators[operator].guard) != YES:
            return False
        if self.step_cost(operator, cost) != YES or self.apply(operator, state, successor) != YES:
            return False
        self.evaluator.set_state(successor)
        kept: cython.size_t = 0
        while kept < self.constraints.size() and self.evaluator.test(self.constraints[kept]) == YES:
            kept += 1
        return kept == self.constraints.size()

    def _change(self, change: cython.pointer[Change], successor: State) -> cython.int:
        if change.kind == ChangeKind.FAIL:
            return UNDEFINED
        if change.kind == ChangeKind.ASSIGN or change.kind == ChangeKind.INCREASE:
            return self._change_number(change, successor)
        if change.kind == ChangeKind.ADD:
            self._adds.push_back(change.target)
            return YES
        fact = cython.address(self.evaluator.facts[change.target])
        if change.kind == ChangeKind.SET_OBJECT:
            if self._variable_written[fact.variable] == self._step and not holds(fact, successor):
                return INVALID
            self._variable_written[fact.variable] = self._step
        make_true(fact, successor)
        return YES

    def _change_number(self, change: cython.pointer[Change], successor: State) -> cython.int:
        value: Ratio = Ratio(0, 1)
        self.evaluator.number(change.value, cython.address(value))
        stored = cython.cast(cython.pointer[int64_t], successor) + change.target
        current: Ratio = Ratio(stored[0], stored[1] if change.width == 2 else 1)
        if change.kind == ChangeKind.INCREASE:
            value = Ratio(UNDEFINED, 0) if stored[0] == INT64_MIN else exact.plus(current, value)
        if value.denominator == 0:
            return cython.cast(cython.int, value.numerator)
        if change.width == 1 and value.denominator != 1:
            return OVERFLOW

        # Within a step, increases of a number add up, and assignments must agree. A mix conflicts.
        stamp: int64_t = self._step + (change.kind == ChangeKind.INCREASE)
        if self._word_written[change.target] >= self._step:
            if self._word_written[change.target] != stamp:
                return INVALID
            if change.kind == ChangeKind.ASSIGN and (
                value.numerator != current.numerator or value.denominator != current.denominator
            ):
                return INVALID
        self._word_written[change.target] = stamp
        stored[0] = value.numerator
        if change.width == 2:
            stored[1] = value.denominator
        return YES


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def make_true(fact: cython.pointer[Fact], state: State) -> cython.void:
    state[fact.word] = state[fact.word] & ~fact.mask | fact.bits
