# distutils: language = c++
"""FF: the cost of a relaxed plan (Hoffmann and Nebel, 2001). Informative, not admissible.

The plan is read off the cheapest achievers under the additive heuristic, and its operators are the
preferred ones. An operator that closes a numeric shortfall counts as often as it must be repeated.
"""

from typing import Any

import cython
from cython.cimports.goap.search.evaluator import State
from cython.cimports.goap.search.heuristic import DEAD_END, LARGE
from cython.cimports.goap.search.relaxed import GOAL, Relaxed, scaled_up
from cython.cimports.goap.search.space import Space
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector

# A rule is one 32-bit pair, since resetting and sweeping them is most of the heuristic's time.
Rule = cython.struct(missing=cython.int, total=cython.int)

SATURATED = cython.declare(int64_t, 2**30)
MAX_WEIGHT = cython.declare(int64_t, 2**20)


@cython.final
@cython.cclass
class FastForward(Relaxed):
    weight: vector[int64_t]
    fresh_rules: vector[Rule]
    rules: vector[Rule]
    achiever: vector[cython.int]
    pending: vector[cython.int]
    repeats: vector[int64_t]
    plan: vector[cython.int]

    def __init__(self, space: Space, relaxation: Any, count_steps: cython.bint) -> None:
        """With `count_steps` every operator weighs 1, which finds a first plan soonest."""
        Relaxed.__init__(self, space, relaxation)
        dearest: int64_t = 0
        for cost in self.operator_cost:
            dearest = max(dearest, cost)
        unit: int64_t = 1 + dearest // MAX_WEIGHT
        for cost in self.operator_cost:
            # One more than its cost, so that free steps still show progress.
            self.weight.push_back(1 if count_steps else 1 + cost // unit)
            if count_steps:
                self.operator_cost[self.weight.size() - 1] = 1
        for rule in range(self.rule_count):
            owner = self.owner[rule]
            missing = self.condition_start[rule + 1] - self.condition_start[rule]
            self.fresh_rules.push_back(Rule(missing, self.weight[owner] if owner >= 0 else 0))
        self.achiever.resize(self.cost.size())
        self.repeats.assign(self.weight.size(), 0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def estimate(self, state: State) -> int64_t:
        for operator in self.plan:
            self.repeats[operator] = 0
        self.plan.clear()
        self.start(state)
        self.rules = self.fresh_rules
        for rule in self.numeric_rules:
            self.rules[rule].total = min(
                scaled_up(self.rules[rule].total, self.repeats_of(rule), 1), SATURATED
            )
        self.explore()
        if self.cost[GOAL] == DEAD_END:
            return DEAD_END
        self.extract_plan()
        total: int64_t = 0
        for operator in self.plan:
            cost = max(self.operator_cost[operator], 1)
            total = min(total + scaled_up(cost, self.repeats[operator], 1), LARGE)
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def prefers(self, operator: cython.int) -> cython.bint:
        return self.repeats[operator] > 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def repeats_of(self, rule: cython.int) -> int64_t:
        shortfall = self.shortfall[self.effects[self.effect_start[rule]]]
        return scaled_up(shortfall, 1, self.gain[rule]) if 0 < self.gain[rule] < shortfall else 1

    @cython.cfunc
    @cython.nogil
    def explore(self) -> cython.int:
        rules, readers, costs = self.rules.data(), self.readers.data(), self.cost.data()
        effects, effect_start = self.effects.data(), self.effect_start.data()
        self.achiever.assign(self.achiever.size(), -1)
        while True:
            proposition = self.frontier.pop()
            if proposition < 0 or proposition == GOAL:
                return 0
            cost = costs[proposition]
            if self.frontier.cost > cost:
                continue
            for i in range(self.reader_start[proposition], self.reader_start[proposition + 1]):
                index = readers[i]
                total: int64_t = min(rules[index].total + cost, SATURATED)
                rules[index].total = total
                rules[index].missing -= 1
                if rules[index].missing:
                    continue
                for j in range(effect_start[index], effect_start[index + 1]):
                    if total < costs[effects[j]]:
                        costs[effects[j]] = total
                        self.achiever[effects[j]] = index
                        self.frontier.push(total, effects[j])

    @cython.cfunc
    @cython.nogil
    def extract_plan(self) -> cython.int:
        self.pending.assign(1, GOAL)
        while not self.pending.empty():
            proposition = self.pending.back()
            self.pending.pop_back()
            rule = self.achiever[proposition]
            if rule < 0:
                continue
            self.achiever[proposition] = -1
            for i in range(self.condition_start[rule], self.condition_start[rule + 1]):
                self.pending.push_back(self.conditions[i])
            owner = self.owner[rule]
            if owner >= 0:
                if self.repeats[owner] == 0:
                    self.plan.push_back(owner)
                self.repeats[owner] = max(self.repeats[owner], self.repeats_of(rule))
        return 0
