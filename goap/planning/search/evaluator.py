# distutils: language = c++
"""Evaluates ground expressions on one packed state at a time.

Nodes are shared between expressions, so each remembers its value until the state changes.
Recursive derived facts are solved a stratum at a time, when one of them is first read.
"""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.arrays import ints, longs
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.planning.search import exact
from cython.cimports.goap.planning.search.evaluator import (
    Fact,
    Kind,
    Node,
    State,
    holds,
    lowest_bit,
)
from cython.cimports.goap.planning.search.exact import NO, OVERFLOW, UNDEFINED, YES, Ratio, wide
from cython.cimports.libc.stdint import INT64_MIN, int64_t
from cython.cimports.libcpp.vector import vector

CALLBACK_WORK = cython.declare(int64_t, 2000)


class Evaluator:
    """Computes the conditions and numbers of a task in one state, with memoisation.

    A node's `value` is valid while its `computed_at` equals `_epoch`. So raising `_epoch`, for a
    new state or when a derived fact changes, forgets all values in constant time.
    """

    def __init__(self, task: Any, meter: Meter) -> None:
        self.words = len(task.initial)
        self._meter = meter
        self._call = task.call
        self._state = cython.NULL
        self._epoch = self._state_epoch = 0

        masks, bits = longs(task.fact_mask), longs(task.fact_bits)
        words, variables = ints(task.fact_word), ints(task.fact_variable)
        self.facts = vector[Fact]()
        for i in range(masks.size()):
            self.facts.push_back(
                Fact(mask=masks[i], bits=bits[i], word=words[i], variable=variables[i])
            )

        nodes = task.nodes
        kinds, subjects, start = ints(nodes.kind), ints(nodes.subject), ints(nodes.operands.start)
        constants, divisors = longs(nodes.constant), longs(nodes.divisor)
        self._nodes = vector[Node]()
        nothing: Ratio = Ratio(0, 0)
        for i in range(kinds.size()):
            first, end = start[i], start[i + 1]
            self._nodes.push_back(
                Node(
                    kind=kinds[i],
                    subject=subjects[i],
                    first=first,
                    end=end,
                    constant=constants[i],
                    divisor=divisors[i],
                    computed_at=-1,
                    value=nothing,
                )
            )
        self._operands, self._weights = ints(nodes.operands.items), longs(nodes.weights)

        self._derived_body = ints(nodes.derived_body)
        self._derived_stratum = ints(nodes.derived_stratum)
        self._reader_start = ints(nodes.derived_readers.start)
        self._readers = ints(nodes.derived_readers.items)
        self._member_start, self._members = ints(nodes.strata.start), ints(nodes.strata.items)
        self._derived_value = vector[cython.int](self._derived_body.size(), 0)
        self._is_pending = vector[cython.int](self._derived_body.size(), 0)
        self._pending = vector[cython.int]()
        self._solved_at = vector[int64_t](self._member_start.size(), -1)

    def set_state(self, state: State) -> cython.void:
        """The state must stay where it is, unchanged, until the next call."""
        self._state = state
        self._epoch += 1
        self._state_epoch = self._epoch

    def test(self, node: cython.int) -> cython.int:
        """An `Outcome`."""
        entry = cython.address(self._nodes[node])
        if entry.kind == Kind.FACT:
            return holds(cython.address(self.facts[entry.subject]), self._state)
        if entry.kind < Kind.FACT:
            return entry.kind
        if entry.computed_at != self._epoch:
            entry.value.numerator = self._compute_test(node)
            entry.computed_at = self._epoch
        return cython.cast(cython.int, entry.value.numerator)

    def number(self, node: cython.int, result: cython.pointer[Ratio]) -> cython.int:
        """Write the value of a node to `result`. A condition counts as 0 or 1."""
        entry = cython.address(self._nodes[node])
        if entry.kind < Kind.VARIABLE:
            outcome = self.test(node)
            result[0] = Ratio(outcome, outcome <= YES)
        elif entry.kind <= Kind.RATIO_VARIABLE:
            stored = cython.cast(cython.pointer[int64_t], self._state) + entry.subject
            result[0] = Ratio(stored[0], 1 if entry.kind == Kind.VARIABLE else stored[1])
            if stored[0] == INT64_MIN:
                result[0] = Ratio(UNDEFINED, 0)
        else:
            if entry.computed_at != self._epoch:
                self._compute_number(node, cython.address(entry.value))
                entry.computed_at = self._epoch
            result[0] = entry.value
        return 0

    def sum(self, node: cython.int, result: cython.pointer[Ratio]) -> cython.int:
        """The value of a sum, or the left side of a comparison with zero."""
        entry = cython.address(self._nodes[node])
        self._meter.spend(4 * (entry.end - entry.first))
        # Whole terms, the usual case, add up in 128 bits with no gcd. Only fractions go to `rest`.
        whole: wide = entry.constant
        rest: Ratio = Ratio(0, 1)
        term: Ratio = rest
        for i in range(entry.first, entry.end):
            self.number(self._operands[i], cython.address(term))
            weight: wide = self._weights[i]
            if term.denominator != 1:
                rest = exact.plus(rest, exact.times(term, exact.reduced(weight, 1)))
            elif exact.add_overflows(whole, weight * term.numerator, cython.address(whole)):
                rest = Ratio(OVERFLOW, 0)
        result[0] = exact.reduced(whole, entry.divisor)
        if rest.numerator != 0:
            result[0] = exact.plus(exact.over(rest, Ratio(entry.divisor, 1)), result[0])
        return 0

    def _compute_test(self, index: cython.int) -> cython.int:
        node = cython.address(self._nodes[index])
        value: Ratio = Ratio(0, 1)
        outcome: cython.int
        if node.kind == Kind.AND or node.kind == Kind.OR:
            self._meter.spend(node.end - node.first)
            # One false operand decides an `and`, and one true an `or`, even if others are
            # undefined.
            decisive: cython.int = node.kind == Kind.OR
            result: cython.int = not decisive
            for i in range(node.first, node.end):
                outcome = self.test(self._operands[i])
                if outcome == decisive:
                    return decisive
                if outcome > YES and outcome > result:
                    result = outcome
            return result
        if node.kind == Kind.NOT_FACT:
            return not holds(cython.address(self.facts[node.subject]), self._state)
        if node.kind == Kind.NOT:
            outcome = self.test(self._operands[node.first])
            return outcome if outcome > YES else outcome ^ 1
        if node.kind == Kind.DERIVED:
            if self._solved_at[self._derived_stratum[node.subject]] != self._state_epoch:
                self._solve(self._derived_stratum[node.subject])
            return self._derived_value[node.subject]
        if node.kind == Kind.TEST_CALLBACK:
            self._call_back(node.subject, cython.address(value))
        else:
            self.sum(index, cython.address(value))
        if value.denominator == 0:
            return cython.cast(cython.int, value.numerator)
        return value.numerator >= (0 if node.kind == Kind.AT_LEAST_ZERO else 1)

    def _compute_number(self, index: cython.int, result: cython.pointer[Ratio]) -> cython.int:
        node = cython.address(self._nodes[index])
        if node.kind == Kind.SUM:
            return self.sum(index, result)
        if node.kind == Kind.NUMBER_CALLBACK:
            return self._call_back(node.subject, result)
        if node.kind == Kind.CHOICE and node.subject:
            fact = cython.address(self.facts[self._nodes[self._operands[node.first]].subject])
            value: cython.int = (self._state[fact.word] & fact.mask) >> lowest_bit(fact.mask)
            return self.number(self._operands[node.first + 2 * value + 1], result)
        if node.kind >= Kind.CHOICE:
            return self._select(node, result)
        left: Ratio = Ratio(0, 1)
        right: Ratio = left
        self.number(self._operands[node.first], cython.address(left))
        if node.kind == Kind.FLOOR:
            result[0] = exact.floor_of(left)
            return 0
        self.number(self._operands[node.first + 1], cython.address(right))
        result[0] = (
            exact.times(left, right) if node.kind == Kind.PRODUCT else exact.over(left, right)
        )
        return 0

    def _select(self, node: cython.pointer[Node], result: cython.pointer[Ratio]) -> cython.int:
        """A choice, minimum or maximum, over the values whose conditions hold."""
        self._meter.spend(node.end - node.first)
        result[0] = Ratio(UNDEFINED, 0)
        value: Ratio = result[0]
        for i in range(node.first, node.end, 2):
            outcome = self.test(self._operands[i])
            if outcome == NO:
                continue
            value = Ratio(outcome, 0)
            if outcome == YES:
                self.number(self._operands[i + 1], cython.address(value))
            if value.denominator == 0 or node.kind == Kind.CHOICE:
                result[0] = value
                break
            if result.denominator == 0 or exact.less(value, result[0]) == (
                node.kind == Kind.MINIMUM
            ):
                result[0] = value
        return 0

    def _solve(self, stratum: cython.int) -> cython.int:
        """Start from all false, and look at a fact again whenever one that it mentions rises."""
        self._solved_at[stratum] = self._state_epoch
        # A lower stratum may be solved in the middle of this one, further up the same stack.
        bottom = self._pending.size()
        for i in range(self._member_start[stratum], self._member_start[stratum + 1]):
            self._derived_value[self._members[i]] = NO
            self._is_pending[self._members[i]] = True
            self._pending.push_back(self._members[i])
        # Invariant: a fact of this stratum whose body may differ from its value is pending.
        # Recursion is never through a negation, so values only rise and the loop ends.
        while self._pending.size() > bottom:
            derived = self._pending.back()
            self._pending.pop_back()
            self._is_pending[derived] = False
            self._meter.spend(4)
            outcome = self.test(self._derived_body[derived])
            if outcome == self._derived_value[derived]:
                continue
            if outcome > YES and self._derived_value[derived] > YES:
                continue
            self._derived_value[derived] = outcome
            self._epoch += 1
            for i in range(self._reader_start[derived], self._reader_start[derived + 1]):
                reader = self._readers[i]
                if not self._is_pending[reader] and self._derived_value[reader] != YES:
                    self._is_pending[reader] = True
                    self._pending.push_back(reader)
        return 0

    def _call_back(self, callback: cython.int, result: cython.pointer[Ratio]) -> cython.int:
        # A callable may be slow, so the clock is read at each one.
        self._meter.check()
        self._meter.spend(CALLBACK_WORK)
        answer = self._call(callback, cython.cast(cython.p_char, self._state)[: 8 * self.words])
        if answer is None:
            result[0] = Ratio(UNDEFINED, 0)
        else:
            result[0] = Ratio(answer.numerator, answer.denominator)
        return 0
