# distutils: language = c++
"""The base of the heuristics that explore the relaxed task (see grounding/relaxation.py)."""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.arrays import ints, longs
from cython.cimports.goap.planning.heuristics.base import DEAD_END, LARGE, Heuristic
from cython.cimports.goap.planning.heuristics.bucket_queue import BucketQueue
from cython.cimports.goap.planning.heuristics.relaxed import ALWAYS
from cython.cimports.goap.planning.search.evaluator import Fact, State, holds
from cython.cimports.goap.planning.search.exact import NO, Ratio, wide
from cython.cimports.goap.planning.search.space import StateSpace
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector


class Relaxed(Heuristic):
    def __init__(self, space: StateSpace, relaxation: Any) -> None:
        Heuristic.__init__(self, space)
        self.condition_start = ints(relaxation.conditions.start)
        self.conditions = ints(relaxation.conditions.items)
        self.effect_start, self.effects = (
            ints(relaxation.effects.start),
            ints(relaxation.effects.items),
        )
        self.owner, self.gain = ints(relaxation.owner), longs(relaxation.gain)
        self.operator_cost = longs(relaxation.operator_cost)
        self.rule_count = self.owner.size()
        self.size = self.conditions.size() + self.effects.size()
        space.meter.hold(16 * self.size + 80 * self.owner.size())
        space.meter.check()

        count: cython.int = relaxation.proposition_count
        self.reader_start, self.readers = vector[cython.int](), vector[cython.int]()
        invert(
            self.condition_start,
            self.conditions,
            count,
            cython.address(self.reader_start),
            cython.address(self.readers),
        )
        self.numeric_rules = ints(relaxation.gain.nonzero()[0])
        self.cost = vector[int64_t](count, 0)
        self.shortfall = vector[int64_t](count, 0)
        self.frontier = BucketQueue()
        self.given = vector[cython.int]()
        self._facts = vector[Fact]()
        for fact in ints(relaxation.facts):
            self._facts.push_back(space.evaluator.facts[fact])
        self._fact_propositions = ints(relaxation.fact_propositions)
        self._test_propositions = ints(relaxation.test_propositions)
        self._tests = ints(relaxation.tests)

    def start(self, state: State) -> cython.int:
        """Queue what is `given` in the state, and note how far each comparison falls short."""
        self.space.meter.spend(self.size + self.cost.size())
        self.frontier.clear()
        self.cost.assign(self.cost.size(), DEAD_END)
        self.given.assign(1, ALWAYS)
        for i in range(self._facts.size()):
            if holds(cython.address(self._facts[i]), state):
                self.given.push_back(self._fact_propositions[i])
        value: Ratio = Ratio(0, 1)
        for i in range(self._tests.size()):
            proposition = self._test_propositions[i]
            self.shortfall[proposition] = 0
            if self.space.evaluator.test(self._tests[i]) == NO:
                self.space.evaluator.sum(self._tests[i], cython.address(value))
                self.shortfall[proposition] = -value.numerator
            else:
                self.given.push_back(proposition)
        for proposition in self.given:
            self.cost[proposition] = 0
            self.frontier.push(0, proposition)
        return 0


def invert(
    start: vector[cython.int],
    items: vector[cython.int],
    count: cython.int,
    new_start: cython.pointer[vector[cython.int]],
    owners: cython.pointer[vector[cython.int]],
) -> cython.int:
    """For each item below `count`, the lists that it is in."""
    new_start.assign(count + 2, 0)
    for item in items:
        new_start[0][item + 2] += 1
    for item in range(count):
        new_start[0][item + 2] += new_start[0][item + 1]
    owners.resize(items.size())
    for owner in range(start.size() - 1):
        for i in range(start[owner], start[owner + 1]):
            owners[0][new_start[0][items[i] + 1]] = owner
            new_start[0][items[i] + 1] += 1
    return 0


def scaled_up(value: int64_t, numerator: int64_t, denominator: int64_t) -> int64_t:
    """`value * numerator / denominator`, rounded up, and at most LARGE."""
    result: wide = (cython.cast(wide, value) * numerator + denominator - 1) // denominator
    return LARGE if result > LARGE else cython.cast(int64_t, result)
