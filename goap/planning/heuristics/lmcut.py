# distutils: language = c++
"""LM-cut (Helmert and Domshlak, "Landmarks, critical paths and abstractions", 2009). Admissible.

Each round takes h-max and gives every rule its costliest condition as *supporter*. The *goal zone*
is what reaches the goal from supporter to effect at no cost. Every plan uses one of the rules that
enter the zone, so the cheapest one's weight is added to the estimate and taken off them all.

- The cut is every rule that enters the zone, without the original's forward pass to drop some.
  That is still a landmark, and saves a sweep of the whole task in each round. Small zones make
  small cuts, so a rule with any condition in the zone stays out of the cut, and a tie between
  supporters goes to one that would not widen the zone further (after Lauer and Fickert, 2020).
- The rounds start from the landmarks that the state inherits (see landmark_cache.py).
- Rules of one operator share its cost, which is taken off once. That keeps conditional effects
  admissible.
- A rule that must run m times to close a numeric shortfall weighs m times its operator's cost,
  and gives up only 1/m of the cut's value (Kuroiwa et al., "LM-cut and operator counting
  heuristics for optimal numeric planning with simple conditions", 2021).
"""

import cython
from cython.cimports.goap.core.runtime.arrays import ints
from cython.cimports.goap.planning.heuristics.base import DEAD_END, LARGE
from cython.cimports.goap.planning.heuristics.landmark_cache import LandmarkCache
from cython.cimports.goap.planning.heuristics.relaxed import (
    GOAL,
    IntLists,
    RelaxationHeuristic,
    invert,
    scaled_up,
)
from cython.cimports.goap.planning.search.evaluator import State
from cython.cimports.goap.planning.search.space import StateSpace
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector

# `supporter` is -1 until the rule is reached; `ready` is the supporter's cost.
Rule = cython.struct(missing=cython.int, supporter=cython.int, weight=int64_t, ready=int64_t)


@cython.final
@cython.cclass
class LandmarkCut(RelaxationHeuristic):
    """The landmark-cut heuristic. `remaining` is each operator's cost less what cuts have taken.

    A proposition is in the goal zone if its `zone_round` equals `round`, so no round has to clear
    the zone.
    """

    fresh_rules: vector[Rule]
    rules: vector[Rule]
    achievers: IntLists
    owned: IntLists
    remaining: vector[int64_t]
    discount: vector[int64_t]
    zone_round: vector[int64_t]
    round: int64_t
    zone: vector[cython.int]
    cut: vector[cython.int]
    discounted: vector[cython.int]

    is_admissible = True

    def __init__(self, space: StateSpace) -> None:
        RelaxationHeuristic.__init__(self, space)
        self.landmarks = LandmarkCache(self.operator_cost.size(), space.meter)
        owner_start: vector[cython.int] = vector[cython.int](1, 0)
        relaxation = space.task.relaxation
        owners: vector[cython.int] = ints(relaxation.owner[relaxation.owner >= 0])
        for rule in range(self.rule_count):
            owner = self.owner[rule]
            missing = self.condition_start[rule + 1] - self.condition_start[rule]
            weight: int64_t = self.operator_cost[owner] if owner >= 0 else 0
            self.fresh_rules.push_back(Rule(missing=missing, supporter=-1, weight=weight, ready=0))
            owner_start.push_back(owner_start.back() + (owner >= 0))
        self.owned = invert(owner_start, owners, self.operator_cost.size())
        self.achievers = invert(self.effect_start, self.effects, self.cost.size())
        self.discount.assign(self.operator_cost.size(), 0)
        self.zone_round.assign(self.cost.size(), 0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def estimate(self, state: State) -> int64_t:
        self.start(state)
        # Cython's `=` would copy through a new temporary vector.
        self.rules.assign(self.fresh_rules.begin(), self.fresh_rules.end())
        self.remaining.assign(self.operator_cost.begin(), self.operator_cost.end())
        for operator in self.landmarks.charged_operators:
            self.remaining[operator] -= self.landmarks.charged[operator]
            for i in range(self.owned.start[operator], self.owned.start[operator + 1]):
                self.rules[self.owned.items[i]].weight = self.remaining[operator]
        for rule in self.numeric_rules:
            self.rules[rule].weight = self.weight_of(rule)
        self.explore()
        if self.cost[GOAL] == DEAD_END:
            return DEAD_END
        total: int64_t = self.landmarks.total
        # Invariant: `cost` is h-max under the remaining costs, and `total` plus the true cost under
        # those is at most the true cost. Each round makes another rule free.
        while self.cost[GOAL] > 0 and total < LARGE:
            value = self.find_cut()
            total += value
            self.charge(value)
            self.update()
        return min(total, LARGE)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def weight_of(self, rule: cython.int) -> int64_t:
        """What is left of the cost of applying a rule as often as its comparison needs."""
        cost = self.remaining[self.owner[rule]]
        shortfall = self.shortfall[self.effects[self.effect_start[rule]]]
        if 0 < self.gain[rule] < shortfall:
            return scaled_up(cost, shortfall, self.gain[rule])
        return cost

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def relax_effects(self, rule: cython.int, ready: int64_t) -> cython.int:
        """Lower the h-max cost of a rule's effects, given that its supporter costs `ready`."""
        self.rules[rule].ready = ready
        total: int64_t = min(ready + self.rules[rule].weight, LARGE)
        for i in range(self.effect_start[rule], self.effect_start[rule + 1]):
            effect = self.effects[i]
            if total < self.cost[effect]:
                self.cost[effect] = total
                self.queue.push(total, effect)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def explore(self) -> cython.int:
        """The first h-max pass. The last condition to leave the queue is a rule's supporter."""
        rules, condition_of = self.rules.data(), self.condition_of.items.data()
        start = self.condition_of.start.data()
        while True:
            proposition = self.queue.pop()
            if proposition < 0 or self.cost[GOAL] == 0:
                return 0
            cost = self.cost[proposition]
            if self.queue.cost > cost:
                continue
            for i in range(start[proposition], start[proposition + 1]):
                rule = rules + condition_of[i]
                rule.missing -= 1
                if rule.missing == 0:
                    rule.supporter = proposition
                    self.relax_effects(condition_of[i], cost)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def find_cut(self) -> int64_t:
        """Grow the goal zone back from the goal, fill `cut`, and return its least weight."""
        rules, zone_round = self.rules.data(), self.zone_round.data()
        self.round += 1
        self.cut.clear()
        self.zone.assign(1, GOAL)
        zone_round[GOAL] = self.round
        work: int64_t = 0
        while not self.zone.empty():
            proposition = self.zone.back()
            self.zone.pop_back()
            first, end = self.achievers.start[proposition], self.achievers.start[proposition + 1]
            work += end - first
            for i in range(first, end):
                rule = rules + self.achievers.items[i]
                if rule.supporter < 0 or zone_round[rule.supporter] == self.round:
                    continue
                if rule.weight > 0:
                    self.cut.push_back(self.achievers.items[i])
                elif not self.starts_in_zone(self.achievers.items[i]):
                    supporter = self.narrowest_supporter(self.achievers.items[i])
                    zone_round[supporter] = self.round
                    self.zone.push_back(supporter)
        self.space.meter.spend(4 * work)

        # The zone has grown since some of these rules were noted, so test them again.
        value: int64_t = LARGE
        kept: cython.size_t = 0
        for index in self.cut:
            if not self.starts_in_zone(index):
                value = min(value, rules[index].weight)
                self.cut[kept] = index
                kept += 1
        self.cut.resize(kept)
        return value

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def starts_in_zone(self, rule: cython.int) -> cython.bint:
        for i in range(self.condition_start[rule], self.condition_start[rule + 1]):
            if self.zone_round[self.conditions[i]] == self.round:
                return True
        return False

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def narrowest_supporter(self, rule: cython.int) -> cython.int:
        """One of the costliest conditions, with no free achiever if there is such a one."""
        for i in range(self.condition_start[rule], self.condition_start[rule + 1]):
            condition = self.conditions[i]
            if self.cost[condition] < self.rules[rule].ready:
                continue
            for j in range(self.achievers.start[condition], self.achievers.start[condition + 1]):
                achiever = self.rules.data() + self.achievers.items[j]
                if achiever.weight == 0 and achiever.supporter >= 0:
                    break
            else:
                return condition
        return self.rules[rule].supporter

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def charge(self, value: int64_t) -> cython.int:
        """Take the cut's value off its operators, and queue what has become cheaper."""
        self.discounted.clear()
        counts_repeats: cython.bint = False
        for rule in self.cut:
            owner, share = self.owner[rule], value
            if self.gain[rule]:
                shortfall = self.shortfall[self.effects[self.effect_start[rule]]]
                if self.gain[rule] < shortfall:
                    share = scaled_up(value, self.gain[rule], shortfall)
                    counts_repeats = True
            if self.discount[owner] == 0:
                self.discounted.push_back(owner)
            self.discount[owner] = max(self.discount[owner], share)
        # A cut that counts repetitions depends on this state's shortfall, so it is not passed on.
        if not counts_repeats:
            self.landmarks.add(value, cython.address(self.discounted))
        for owner in self.discounted:
            self.remaining[owner] -= min(self.discount[owner], self.remaining[owner])
            self.discount[owner] = 0
            for i in range(self.owned.start[owner], self.owned.start[owner + 1]):
                rule = self.owned.items[i]
                self.rules[rule].weight = self.weight_of(rule)
                if self.rules[rule].supporter >= 0:
                    self.relax_effects(rule, self.rules[rule].ready)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def update(self) -> cython.int:
        """Repair h-max after costs fell. Only a rule whose supporter fell can get cheaper."""
        rules, costs = self.rules.data(), self.cost.data()
        condition_of = self.condition_of.items.data()
        conditions = self.conditions.data()
        start = self.condition_of.start.data()
        while True:
            proposition = self.queue.pop()
            if proposition < 0:
                return 0
            if self.queue.cost > costs[proposition]:
                continue
            first, end = start[proposition], start[proposition + 1]
            self.space.meter.spend(8 + 2 * (end - first))
            for i in range(first, end):
                index = condition_of[i]
                if rules[index].supporter != proposition:
                    continue
                costliest = proposition
                for j in range(self.condition_start[index], self.condition_start[index + 1]):
                    if costs[conditions[j]] > costs[costliest]:
                        costliest = conditions[j]
                rules[index].supporter = costliest
                if costs[costliest] < rules[index].ready:
                    self.relax_effects(index, costs[costliest])
