# distutils: language = c++
"""h-max: the goal costs as much as its costliest part (Bonet and Geffner, 2001). Admissible.

A comparison that falls short costs at least the shortfall at the best rate that any operator
offers, and all of that is paid after the first helpful operator has become applicable.
"""

import cython
from cython.cimports.goap.planning.heuristics.base import DEAD_END, LARGE
from cython.cimports.goap.planning.heuristics.relaxed import GOAL, RelaxationHeuristic, scaled_up
from cython.cimports.goap.planning.search.evaluator import State
from cython.cimports.goap.planning.search.exact import Ratio, less
from cython.cimports.goap.planning.search.space import StateSpace
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector


@cython.final
@cython.cclass
class HMax(RelaxationHeuristic):
    """The h-max heuristic. `missing` counts each rule's conditions that are not yet reached."""

    missing: vector[cython.int]
    best_rate: vector[Ratio]

    is_admissible = True

    def __init__(self, space: StateSpace) -> None:
        RelaxationHeuristic.__init__(self, space)
        self.missing.resize(self.rule_count)
        self.best_rate.assign(self.cost.size(), Ratio(LARGE, 1))
        for rule in range(self.rule_count):
            rate: Ratio = Ratio(0, 1)
            if self.gain[rule]:
                rate = Ratio(self.operator_cost[self.owner[rule]], self.gain[rule])
            # A rule that moves a comparison has no other effect.
            effect = self.effects[self.effect_start[rule]]
            if less(rate, self.best_rate[effect]):
                self.best_rate[effect] = rate

    def reached(self, proposition: cython.int) -> cython.bint:
        """After an estimate of DEAD_END, whether this much was within reach."""
        return self.cost[proposition] != DEAD_END

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def estimate(self, state: State) -> int64_t:
        self.start(state)
        for rule in range(self.rule_count):
            self.missing[rule] = self.condition_start[rule + 1] - self.condition_start[rule]
        start = self.condition_of.start.data()
        # Propositions leave the queue in order of cost, which is then final. So the condition that
        # completes a rule is its costliest.
        while True:
            proposition = self.queue.pop()
            if proposition < 0 or proposition == GOAL:
                return self.cost[GOAL]
            if self.queue.cost > self.cost[proposition]:
                continue
            for i in range(start[proposition], start[proposition + 1]):
                self.missing[self.condition_of.items[i]] -= 1
                if self.missing[self.condition_of.items[i]] == 0:
                    self.relax_effects(self.condition_of.items[i], self.cost[proposition])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def relax_effects(self, rule: cython.int, ready: int64_t) -> cython.int:
        """Offer the effects of a rule whose costliest condition costs `ready`."""
        weight: int64_t = self.operator_cost[self.owner[rule]] if self.owner[rule] >= 0 else 0
        if self.gain[rule]:
            effect = self.effects[self.effect_start[rule]]
            rate = self.best_rate[effect]
            weight = max(
                weight, scaled_up(self.shortfall[effect], rate.numerator, rate.denominator)
            )
        total: int64_t = min(ready + weight, LARGE)
        for i in range(self.effect_start[rule], self.effect_start[rule + 1]):
            if total < self.cost[self.effects[i]]:
                self.cost[self.effects[i]] = total
                self.queue.push(total, self.effects[i])
        return 0
