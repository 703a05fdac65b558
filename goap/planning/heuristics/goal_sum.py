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
from cython.cimports.goap.planning.search.exact import NO, YES
from cython.cimports.goap.planning.search.space import Cost, StateSpace
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector

from goap.planning.grounding.features import RELAXABLE
from goap.planning.grounding.task import Kind
from goap.planning.grounding.trends import Trends

Achiever = cython.struct(
    least=int64_t,
    operator=cython.int,
    shares=cython.int,
    is_rising=cython.bint,
    first_condition=cython.int,
    end_condition=cython.int,
)


@cython.final
@cython.cclass
class GoalSum(Heuristic):
    """An admissible estimate that takes about as long as a step does for each open goal.

    The achievers of goal `i` are `achievers[start[i] : start[i + 1]]`, by their least share.
    """

    goals: vector[Fact]
    start: vector[cython.int]
    achievers: vector[Achiever]
    conditions: vector[cython.int]

    is_admissible = True
    supports = RELAXABLE

    def __init__(self, space: StateSpace, trends: Any = None) -> None:
        Heuristic.__init__(self, space)
        task, trends = space.task, trends or Trends(space.task, space.meter)
        nodes, ticks = task.nodes, task.cost_ticks.tolist()
        facts = (node for node in task.goal_conjuncts() if nodes.kind[node] == Kind.FACT)
        found: dict[int, list[tuple[int, int, int]]] = {nodes.subject.item(n): [] for n in facts}
        for operator, made in enumerate(task.facts_set()):
            own = found.keys() & made
            for fact in own:
                found[fact].append((ticks[operator] // len(own), operator, len(own)))
        self.start.push_back(0)
        for fact, achievers in found.items():
            self.goals.push_back(space.evaluator.facts[fact])
            for least, operator, shares in sorted(achievers):
                space.meter.check()
                first = self.conditions.size()
                for node in filter(trends.never_rises, task.conjuncts([task.guard.item(operator)])):
                    self.conditions.push_back(node)
                cost = task.cost_node.item(operator)
                self.achievers.push_back(
                    Achiever(
                        least=least,
                        operator=operator,
                        shares=shares,
                        is_rising=cost >= 0 and trends.never_falls(cost),
                        first_condition=first,
                        end_condition=self.conditions.size(),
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
                cheapest = min(cheapest, self.share(cython.address(self.achievers[i])))
            if cheapest == DEAD_END:
                return DEAD_END
            total = min(total + cheapest, LARGE)
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def share(self, achiever: cython.pointer[Achiever]) -> int64_t:
        for i in range(achiever.first_condition, achiever.end_condition):
            self.space.meter.spend(6)
            if self.space.evaluator.test(self.conditions[i]) == NO:
                return DEAD_END
        cost: Cost = Cost(ticks=0, parts=0)
        if achiever.is_rising:
            self.space.meter.spend(15)
            if self.space.step_cost(achiever.operator, cython.address(cost)) == YES:
                return max(achiever.least, cost.ticks // achiever.shares)
        return achiever.least
