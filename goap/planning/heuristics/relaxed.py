# distutils: language = c++
"""The base of the heuristics that explore the relaxed task (see grounding/relaxation.py)."""

import cython
from cython.cimports.goap.core.runtime.arrays import ints, longs
from cython.cimports.goap.planning.heuristics.base import DEAD_END, LARGE, Heuristic
from cython.cimports.goap.planning.heuristics.bucket_queue import BucketQueue
from cython.cimports.goap.planning.heuristics.relaxed import ALWAYS, IntLists
from cython.cimports.goap.planning.search.evaluator import Fact, State, holds
from cython.cimports.goap.planning.search.exact import NO, Ratio, wide
from cython.cimports.goap.planning.search.space import StateSpace
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector

from goap.planning.grounding.features import RELAXABLE


class RelaxationHeuristic(Heuristic):
    """The delete relaxation as arrays, for a generalised Dijkstra search over its propositions.

    A *rule* is a relaxed operator, conditional effect or axiom, and its `owner` is the operator
    that pays for it. `cost` has each proposition's least cost so far, or DEAD_END. `shortfall` has
    how far each comparison is from true, and `gain` how far one application of a rule moves it.

    Lists lie end to end: the conditions of rule `r` are `conditions[condition_start[r] :
    condition_start[r + 1]]`. `condition_of` is their inverse.
    """

    supports = RELAXABLE

    def __init__(self, space: StateSpace) -> None:
        Heuristic.__init__(self, space)
        relaxation = space.task.relaxation
        self.condition_start = ints(relaxation.conditions.start)
        self.conditions = ints(relaxation.conditions.items)
        self.effect_start = ints(relaxation.effects.start)
        self.effects = ints(relaxation.effects.items)
        self.owner, self.gain = ints(relaxation.owner), longs(relaxation.gain)
        self.operator_cost = longs(relaxation.operator_cost)
        self.rule_count = self.owner.size()
        self.size = self.conditions.size() + self.effects.size()
        space.meter.hold(16 * self.size + 80 * self.owner.size())
        space.meter.check()

        count: cython.int = relaxation.proposition_count
        self.condition_of = invert(self.condition_start, self.conditions, count)
        self.numeric_rules = ints(relaxation.gain.nonzero()[0])
        self.cost = vector[int64_t](count, 0)
        self.shortfall = vector[int64_t](count, 0)
        self.queue = BucketQueue()
        self.given = vector[cython.int]()
        self._facts = vector[Fact]()
        for fact in ints(relaxation.facts):
            self._facts.push_back(space.evaluator.facts[fact])
        self._fact_propositions = ints(relaxation.fact_propositions)
        self._test_propositions = ints(relaxation.test_propositions)
        self._tests = ints(relaxation.tests)
        self.size += 8 * (self.numeric_rules.size() + self._tests.size())

    def start(self, state: State) -> cython.int:
        """Queue what is `given` in the state, and note how far each comparison falls short."""
        self.space.meter.spend(self.size + self.cost.size())
        self.queue.clear()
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
            self.queue.push(0, proposition)
        return 0


def invert(start: vector[cython.int], items: vector[cython.int], count: cython.int) -> IntLists:
    """For each item below `count`, the lists that it is in."""
    inverse: IntLists = IntLists(start=vector[cython.int](), items=vector[cython.int]())
    # A counting sort. Counts go two places up, so that `inverse.start[item + 1]` serves as the
    # cursor of `item`, and ends as the start of the next.
    inverse.start.assign(count + 2, 0)
    for item in items:
        inverse.start[item + 2] += 1
    for item in range(count):
        inverse.start[item + 2] += inverse.start[item + 1]
    inverse.items.resize(items.size())
    for owner in range(start.size() - 1):
        for i in range(start[owner], start[owner + 1]):
            inverse.items[inverse.start[items[i] + 1]] = owner
            inverse.start[items[i] + 1] += 1
    return inverse


def scaled_up(value: int64_t, numerator: int64_t, denominator: int64_t) -> int64_t:
    """`value * numerator / denominator`, rounded up, and at most LARGE."""
    result: wide = (cython.cast(wide, value) * numerator + denominator - 1) // denominator
    return LARGE if result > LARGE else cython.cast(int64_t, result)
