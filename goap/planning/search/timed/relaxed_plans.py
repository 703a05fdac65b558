# distutils: language = c++
"""A relaxed plan that knows when things are free.

It is FF's, but each proposition has a time as well as an additive effort, and its supporter is the
best by a mix of the two. An operator starts no sooner than the network would let it, so the plan
turns to whoever is idle, and it leaves out what would end after the horizon. So a dead end is no
proof.
"""

import cython
from cython.cimports.goap.planning.heuristics.base import DEAD_END
from cython.cimports.goap.planning.heuristics.relaxed import GOAL, RelaxationHeuristic, scaled_up
from cython.cimports.goap.planning.search.evaluator import State, holds
from cython.cimports.goap.planning.search.space import StateSpace
from cython.cimports.goap.planning.search.timed.network import TemporalNetwork
from cython.cimports.goap.planning.search.timed.operators import Role
from cython.cimports.goap.planning.search.timed.relaxed_plans import Label
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector

SATURATED = cython.declare(int64_t, 2**29)
MOST_REPEATS = cython.declare(int64_t, 1000)
LATE = cython.declare(cython.int, 200)
"""The effort of an operator that would miss its window, where a step's is about ten."""


class TimedRelaxedPlan(RelaxationHeuristic):
    """Its estimate is the number of steps in `plan`. The search sets `weight` and `time_weight`."""

    def __init__(self, space: StateSpace, network: TemporalNetwork) -> None:
        RelaxationHeuristic.__init__(self, space)
        self._network, self.time_weight = network, 0
        self.weight = vector[cython.int](self.operator_cost.size(), 1)
        self._repeats = vector[cython.int](self.operator_cost.size(), 0)
        self._supporter = vector[cython.int](self.cost.size())
        self._reached, self._fresh = vector[Label](self.cost.size()), vector[Label]()
        for rule in range(self.rule_count):
            missing = self.condition_start[rule + 1] - self.condition_start[rule]
            self._fresh.push_back(Label(time=0, effort=0, missing=missing))

    def estimate(self, state: State) -> int64_t:
        for operator in self.plan:
            self._repeats[operator] = 0
        self.plan.clear()
        self.space.evaluator.set_state(state)
        self.start(state)
        self.space.meter.spend(self.size)
        self._rules.assign(self._fresh.begin(), self._fresh.end())
        for proposition in self.given:
            self._reached[proposition] = Label(time=0, effort=0, missing=0)
            self._supporter[proposition] = -1
        rules, start = self._rules.data(), self.condition_of.start.data()
        readers = self.condition_of.items.data()
        while True:
            proposition = self.queue.pop()
            if proposition < 0:
                return DEAD_END
            if proposition == GOAL:
                self.finish = self._reached[GOAL].time
                return self._extract()
            if self.queue.cost > self.cost[proposition]:
                continue
            reached = self._reached[proposition]
            for i in range(start[proposition], start[proposition + 1]):
                rule = rules + readers[i]
                rule.time = max(rule.time, reached.time)
                rule.effort = min(rule.effort + reached.effort, SATURATED)
                rule.missing -= 1
                if rule.missing == 0:
                    self._fire(readers[i], state)

    def has(self, operator: cython.int) -> cython.bint:
        return self._repeats[operator] > 0

    def _fire(self, rule: cython.int, state: State) -> cython.int:
        label, operator = self._rules[rule], self.owner[rule]
        first, end = self.effect_start[rule], self.effect_start[rule + 1]
        if operator >= 0:
            repeats, own = (
                self._repeats_of(rule),
                cython.address(self._network.operators.of[operator]),
            )
            label.effort = min(label.effort + self.weight[operator] * repeats, SATURATED)
            length = own.least if own.role == Role.WHOLE else 0
            # Most rules achieve nothing new, even at their soonest, and the network is slow to ask.
            least = label.effort + cython.cast(int64_t, (label.time + length) * self.time_weight)
            while first < end and self.cost[self.effects[first]] <= least:
                first += 1
            if first == end:
                return 0
            if own.role == Role.EVENT:
                label.time = max(label.time, own.least)
            elif own.role == Role.END and holds(
                cython.address(self.space.evaluator.facts[own.flag]), state
            ):
                label.time = max(
                    label.time, self._network.points[self._network.open_end(own.flag)].time
                )
            label.time = self._network.earliest(operator, label.time) + length
            if label.time > self._network.horizon or (
                self._network.late_by and self._network.is_strict
            ):
                return 0
            label.effort += LATE if self._network.late_by else 0
        key = label.effort + cython.cast(int64_t, label.time * self.time_weight)
        for i in range(first, end):
            effect = self.effects[i]
            if key < self.cost[effect]:
                self.cost[effect], self._reached[effect], self._supporter[effect] = key, label, rule
                self.queue.push(key, effect)
        return 0

    def _repeats_of(self, rule: cython.int) -> int64_t:
        """How often the rule must be applied to close its comparison's shortfall."""
        if not self.gain[rule]:
            return 1
        shortfall = self.shortfall[self.effects[self.effect_start[rule]]]
        return max(min(scaled_up(shortfall, 1, self.gain[rule]), MOST_REPEATS), 1)

    def _extract(self) -> int64_t:
        """An end counts for nothing, or the search would end each envelope as soon as it could."""
        steps: int64_t = 0
        self._pending.assign(1, GOAL)
        while not self._pending.empty():
            proposition = self._pending.back()
            self._pending.pop_back()
            rule, self._supporter[proposition] = self._supporter[proposition], -1
            if rule < 0:
                continue
            for i in range(self.condition_start[rule], self.condition_start[rule + 1]):
                self._pending.push_back(self.conditions[i])
            operator = self.owner[rule]
            if operator >= 0:
                more = max(self._repeats_of(rule) - self._repeats[operator], 0)
                self.plan.insert(self.plan.end(), more, operator)
                self._repeats[operator] += more
                steps += more if self._network.operators.of[operator].role != Role.END else 0
        return steps
