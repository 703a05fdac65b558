# distutils: language = c++
"""Action elimination for any sequence: it keeps the parts of the goal that are achieved."""

import cython
from cython.cimports.goap.planning.search.exact import YES
from cython.cimports.goap.planning.search.space import Cost, StateSpace
from cython.cimports.libcpp.vector import vector


class Trimmer:
    """Drops the steps that cannot be taken, and those that serve no goal. Times play no part."""

    def __init__(self, space: StateSpace) -> None:
        self._space, self._successor = space, space.initial
        self.goals = space.task.goal_conjuncts()
        self._rest, self._wanted = vector[cython.int](), vector[cython.int]()

    def trim(self, plan: cython.pointer[vector[cython.int]]) -> cython.int:
        self._start = self._space.initial
        self._wanted.clear()
        self._follow(plan, 0)
        plan[0] = self._rest
        for goal in self.goals:
            if self._space.evaluator.test(goal) == YES:
                self._wanted.push_back(goal)
        at: cython.size_t = 0
        # Invariant: `plan[:at]` leads to `_start`.
        while at < plan.size():
            if self._follow(plan, at + 1):
                plan.resize(at)
                plan.insert(plan.end(), self._rest.begin(), self._rest.end())
            else:
                self._state = self._start
                self._take(plan[0][at])
                self._start, at = self._state, at + 1
        return 0

    def _follow(self, plan: cython.pointer[vector[cython.int]], first: cython.int) -> cython.int:
        """Take what can be taken from `first` on, into `_rest`. Whether the goals then hold."""
        self._state = self._start
        self._rest.clear()
        for i in range(first, plan.size()):
            if self._take(plan[0][i]):
                self._rest.push_back(plan[0][i])
        self._space.evaluator.set_state(self._state.data())
        met: cython.size_t = 0
        while met < self._wanted.size() and self._space.evaluator.test(self._wanted[met]) == YES:
            met += 1
        return met == self._wanted.size()

    def _take(self, operator: cython.int) -> cython.int:
        cost: Cost = Cost(ticks=0, parts=0)
        if not self._space.try_step(
            operator, self._state.data(), self._successor.data(), cython.address(cost)
        ):
            return False
        self._state.swap(self._successor)
        return True
