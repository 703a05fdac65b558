# distutils: language = c++
"""h-max over time: how soon the goal could hold if nothing were ever undone. Admissible.

It is for a task in which every action is split. The flag that a start raises becomes true, for the
end that needs it, only once the step's least duration has passed.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.goap.core.runtime.arrays import longs
from cython.cimports.goap.planning.heuristics.base import DEAD_END
from cython.cimports.goap.planning.heuristics.relaxed import GOAL, RelaxationHeuristic
from cython.cimports.goap.planning.search.evaluator import State
from cython.cimports.goap.planning.search.space import StateSpace
from cython.cimports.goap.planning.search.timed.operators import Role
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector


class EarliestGoal(RelaxationHeuristic):
    """The search sets `now`, and in `release` the time before which an operator cannot come."""

    def __init__(self, timed: Any, space: StateSpace) -> None:
        RelaxationHeuristic.__init__(self, space)
        relaxation, is_start = space.task.relaxation, timed.role == Role.START
        by_fact = np.zeros(len(space.task.fact_word), np.int64)
        by_fact[timed.flag[is_start]] = timed.duration[0][is_start]
        lag = np.zeros(relaxation.proposition_count, np.int64)
        lag[relaxation.fact_propositions] = by_fact[relaxation.facts]
        self._lag, self._missing = longs(lag), vector[cython.int](self.rule_count)
        self.release, self.now = longs(timed.duration[0] * (timed.role == Role.EVENT)), 0

    def estimate(self, state: State) -> int64_t:
        """A time, and not what is left until then."""
        self.start(state)
        for rule in range(self.rule_count):
            self._missing[rule] = self.condition_start[rule + 1] - self.condition_start[rule]
        start = self.condition_of.start.data()
        while True:
            proposition = self.queue.pop()
            if proposition < 0:
                return DEAD_END
            if proposition == GOAL:
                return self.now + self.cost[GOAL]
            if self.queue.cost > self.cost[proposition]:
                continue
            for i in range(start[proposition], start[proposition + 1]):
                rule = self.condition_of.items[i]
                self._missing[rule] -= 1
                if self._missing[rule]:
                    continue
                wait = self.cost[proposition]
                if self.owner[rule] >= 0:
                    wait = max(wait, self.release[self.owner[rule]] - self.now)
                for j in range(self.effect_start[rule], self.effect_start[rule + 1]):
                    effect = self.effects[j]
                    if wait + self._lag[effect] < self.cost[effect]:
                        self.cost[effect] = wait + self._lag[effect]
                        self.queue.push(self.cost[effect], effect)
