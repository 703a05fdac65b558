# distutils: language = c++
"""The sum, over the goal's open facts, of the cheapest step that can still achieve each.

A step that achieves several of them shares its cost equally among them. A step is out of reach
once a condition of it is false for good, as when a window has closed. A cost that can only rise
counts at its present value (see grounding/trends.py).
"""

from typing import Any

import cython
from cython.cimports.goap.planning.heuristics.base import DEAD_END, LARGE, Heuristic
from cython.cimports.goap.planning.search.evaluator import Fact, State, holds
from cython.cimports.goap.planning.search.exact import YES
from cython.cimports.goap.planning.search.space import Cost, StateSpace
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector

from goap.planning.grounding.features import RELAXABLE

Achiever = cython.struct(
    least=int64_t,
    operator=cython.int,
    shares=cython.int,
    is_rising=cython.bint,
    first_limit=cython.int,
    end_limit=cython.int,
)
Limit = cython.struct(most=int64_t, word=cython.int, sign=cython.int)


@cython.final
@cython.cclass
class GoalSum(Heuristic):
    """An admissible estimate that takes about as long as a step does for each open goal.

    The achievers of goal `i` are `achievers[start[i] : start[i + 1]]`, by their least share.
    """

    goals: vector[Fact]
    start: vector[cython.int]
    achievers: vector[Achiever]
    limits: vector[Limit]

    is_admissible = True
    supports = RELAXABLE

    def __init__(self, space: StateSpace, trends: Any) -> None:
        Heuristic.__init__(self, space)
        task = space.task
        self.start.push_back(0)
        for fact, achievers in _achievers(task, trends, space.meter).items():
            self.goals.push_back(space.evaluator.facts[fact])
            for least, operator, shares in sorted(achievers):
                space.meter.check()
                first = self.limits.size()
                for node in task.conjuncts([task.guard.item(operator)]):
                    for word, sign, most in trends.limits(node):
                        self.limits.push_back(Limit(most=most, word=word, sign=sign))
                cost = task.cost_node.item(operator)
                self.achievers.push_back(
                    Achiever(
                        least=least,
                        operator=operator,
                        shares=shares,
                        is_rising=cost >= 0 and trends.never_falls(cost),
                        first_limit=first,
                        end_limit=self.limits.size(),
                    )
                )
            self.start.push_back(self.achievers.size())

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def estimate(self, state: State) -> int64_t:
        total: int64_t = 0
        self.space.meter.spend(4 * self.goals.size())
        for goal in range(self.goals.size()):
            if holds(cython.address(self.goals[goal]), state):
                continue
            cheapest: int64_t = DEAD_END
            for i in range(self.start[goal], self.start[goal + 1]):
                if self.achievers[i].least >= cheapest:
                    break
                cheapest = min(cheapest, self.share(cython.address(self.achievers[i]), state))
            if cheapest == DEAD_END:
                return DEAD_END
            total = min(total + cheapest, LARGE)
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def share(self, achiever: cython.pointer[Achiever], state: State) -> int64_t:
        self.space.meter.spend(3)
        for i in range(achiever.first_limit, achiever.end_limit):
            limit = self.limits[i]
            if limit.sign * cython.cast(int64_t, state[limit.word]) > limit.most:
                return DEAD_END
        cost: Cost = Cost(ticks=0, parts=0)
        if achiever.is_rising:
            self.space.meter.spend(15)
            if self.space.step_cost(achiever.operator, cython.address(cost)) == YES:
                return max(achiever.least, cost.ticks // achiever.shares)
        return achiever.least


def _achievers(task: Any, trends: Any, meter: Any) -> dict[int, list[tuple[int, int, int]]]:
    """By fact of the goal: each operator's least share, the operator, and its count of shares."""
    ticks, made = task.cost_ticks.tolist(), task.facts_set()
    goals = task.goal_facts()
    found: dict[int, list[tuple[int, int, int]]] = {fact: [] for fact in goals}
    implying = _implying(task, made, set(goals))
    for operator, facts in enumerate(made):
        meter.check()
        own, cost = found.keys() & facts, task.cost_node.item(operator)
        for fact in own:
            least = (
                trends.least(cost, implying[fact]) * task.ticks_per_unit // 1 if cost >= 0 else 0
            )
            least = max(ticks[operator], min(least, LARGE))
            found[fact].append((least // len(own), operator, len(own)))
    return found


def _implying(task: Any, made: list[list[int]], goals: set[int]) -> dict[int, frozenset[int]]:
    """For each goal, facts that never hold without it: no one is at a place not yet visited."""
    is_given = task.holds_at_start().tolist()
    variable, sure = task.fact_variable.tolist(), task.effects.rows()
    is_undone = {variable[fact] for facts in made for fact in facts if fact not in goals}
    goal_variables = [variable[goal] for goal in goals]
    lasting = {
        it
        for it in goals
        if variable[it] not in is_undone and goal_variables.count(variable[it]) == 1
    }
    implied: dict[int, set[int]] = {}
    for facts, surely in zip(made, sure, strict=True):
        for fact in facts:
            implied[fact] = implied.get(fact, lasting).intersection(surely)
    implying: dict[int, set[int]] = {goal: set() for goal in goals}
    for fact, own in implied.items():
        for goal in own if not is_given[fact] else ():
            implying[goal].add(fact)
    return {goal: frozenset(facts) for goal, facts in implying.items()}
