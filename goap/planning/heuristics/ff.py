# distutils: language = c++
"""FF: the cost of a relaxed plan (Hoffmann and Nebel, 2001). Informative, not admissible.

The plan is read off the cheapest achievers under the additive heuristic, and its operators are the
preferred ones. An operator that closes a numeric shortfall counts as often as it must be repeated.

Where comparisons pull on the same numbers, a step may only pass a shortfall from one to the next.
`squared_shortfall` grows with the square of each, so it falls as they spread to where
there is slack.
"""

import cython
from cython.cimports.goap.planning.heuristics.base import DEAD_END, LARGE
from cython.cimports.goap.planning.heuristics.ff import Rule
from cython.cimports.goap.planning.heuristics.relaxed import GOAL, RelaxationHeuristic, scaled_up
from cython.cimports.goap.planning.search.evaluator import State
from cython.cimports.goap.planning.search.space import StateSpace
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.algorithm import sort
from cython.cimports.libcpp.vector import vector

SATURATED = cython.declare(int64_t, 2**30)
LOW_HALF = cython.declare(int64_t, 0xFFFFFFFF)
MOST_REPEATS = cython.declare(int64_t, 1000)
MAX_WEIGHT = cython.declare(int64_t, 2**20)


class FastForward(RelaxationHeuristic):
    """The FF heuristic, with the relaxed plan and preferred operators of its last estimate.

    `_repeats` is above 0 exactly for the operators in `_plan`.
    """

    def __init__(
        self, space: StateSpace, count_steps: cython.bint = True, is_additive: cython.bint = False
    ) -> None:
        """With `count_steps` every operator costs 1, which finds a first plan soonest.

        With `is_additive` the estimate is the additive heuristic's, which counts shared steps
        again and so has fewer plateaus.
        """
        RelaxationHeuristic.__init__(self, space)
        costliest: int64_t = 0
        for operator in range(self.operator_cost.size()):
            # Even a free step must count, or the estimate would show no progress along it.
            cost: int64_t = 1 if count_steps else max(self.operator_cost[operator], 1)
            self.operator_cost[operator] = cost
            costliest = max(costliest, cost)
        # Weights are scaled down so that a rule's total fits in 32 bits.
        unit: int64_t = 1 + costliest // MAX_WEIGHT
        self._fresh_rules, self._rules = vector[Rule](), vector[Rule]()
        for rule in range(self.rule_count):
            owner = self.owner[rule]
            weight: int64_t = scaled_up(self.operator_cost[owner], 1, unit) if owner >= 0 else 0
            missing = self.condition_start[rule + 1] - self.condition_start[rule]
            self._fresh_rules.push_back(Rule(missing=missing, total=weight))
        self._best_supporter = vector[cython.int](self.cost.size())
        self._pending, self._plan = vector[cython.int](), vector[cython.int]()
        self._repeats = vector[int64_t](self.operator_cost.size(), 0)
        self._order = vector[int64_t]()
        self.unmet_goals = self.squared_shortfall = 0
        self._is_additive = is_additive
        # The work of a fresh start. `_explore` adds what it goes through, which may be little.
        self.size = (
            100 + self.rule_count // 2 + 12 * (self.numeric_rules.size() + self._tests.size())
        )

    def estimate(self, state: State) -> int64_t:
        for operator in self._plan:
            self._repeats[operator] = 0
        self._plan.clear()
        self._order.clear()
        self.start(state)
        self._rules.assign(self._fresh_rules.begin(), self._fresh_rules.end())
        for rule in self.numeric_rules:
            weight = scaled_up(self._rules[rule].total, self._repeats_of(rule), 1)
            self._rules[rule].total = min(weight, SATURATED)
        self._explore()
        if self.cost[GOAL] == DEAD_END:
            return DEAD_END
        goal_rule = self._best_supporter[GOAL]
        self.unmet_goals = 0
        for i in range(self.condition_start[goal_rule], self.condition_start[goal_rule + 1]):
            self.unmet_goals += self.cost[self.conditions[i]] > 0
        self._extract_plan()
        if self._is_additive:
            return self.cost[GOAL]
        total: int64_t = 0
        for operator in self._plan:
            total += scaled_up(self.operator_cost[operator], self._repeats[operator], 1)
            total = min(total, LARGE)
        return total

    def prefers(self, operator: cython.int) -> cython.bint:
        """Whether the operator is in the last estimate's relaxed plan."""
        return self._repeats[operator] > 0

    def ordered_plan(self, operators: cython.pointer[vector[cython.int]]) -> cython.int:
        """The last estimate's relaxed plan, with what is cheapest to reach first."""
        sort(self._order.begin(), self._order.end())
        operators.clear()
        for key in self._order:
            operator: cython.int = key & LOW_HALF
            operators.insert(operators.end(), min(self._repeats[operator], MOST_REPEATS), operator)
        return 0

    def _repeats_of(self, rule: cython.int) -> int64_t:
        """How often the rule must be applied to close its comparison's shortfall."""
        shortfall = self.shortfall[self.effects[self.effect_start[rule]]]
        return scaled_up(shortfall, 1, self.gain[rule]) if 0 < self.gain[rule] < shortfall else 1

    def _explore(self) -> cython.int:
        """Compute h-add and each proposition's best supporter, until the goal's cost is final.

        A rule's `total` is its weight plus the costs of the conditions reached so far, and
        `missing` counts the others.
        """
        rules, costs = self._rules.data(), self.cost.data()
        condition_of = self.condition_of.items.data()
        effects, effect_start = self.effects.data(), self.effect_start.data()
        self._best_supporter.assign(self._best_supporter.size(), -1)
        start = self.condition_of.start.data()
        visits: int64_t = 0
        while True:
            proposition = self.queue.pop()
            if proposition < 0 or proposition == GOAL:
                return self.space.meter.spend(3 * visits // 2)
            cost = costs[proposition]
            if self.queue.cost > cost:
                continue
            visits += 6 + start[proposition + 1] - start[proposition]
            for i in range(start[proposition], start[proposition + 1]):
                index = condition_of[i]
                total: int64_t = min(rules[index].total + cost, SATURATED)
                rules[index].total = total
                rules[index].missing -= 1
                if rules[index].missing:
                    continue
                for j in range(effect_start[index], effect_start[index + 1]):
                    if total < costs[effects[j]]:
                        costs[effects[j]] = total
                        self._best_supporter[effects[j]] = index
                        self.queue.push(total, effects[j])

    def _extract_plan(self) -> cython.int:
        """Collect the best supporters, back from the goal."""
        self._pending.assign(1, GOAL)
        self.squared_shortfall = 0
        while not self._pending.empty():
            proposition = self._pending.back()
            self._pending.pop_back()
            rule = self._best_supporter[proposition]
            if rule < 0:
                continue
            # Clearing the supporter marks the proposition as done.
            self._best_supporter[proposition] = -1
            for i in range(self.condition_start[rule], self.condition_start[rule + 1]):
                self._pending.push_back(self.conditions[i])
            owner = self.owner[rule]
            if owner >= 0:
                if self._repeats[owner] == 0:
                    self._plan.push_back(owner)
                    # The cost in the high half and the operator in the low, so that a plain sort
                    # orders by cost.
                    self._order.push_back(
                        cython.cast(int64_t, self._rules[rule].total) << 32 | owner
                    )
                repeats = self._repeats_of(rule)
                self._repeats[owner] = max(self._repeats[owner], repeats)
                repeats = min(repeats, SATURATED)
                self.squared_shortfall = min(
                    self.squared_shortfall + repeats * (repeats - 1), LARGE
                )
        return 0
