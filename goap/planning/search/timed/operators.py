# distutils: language = c++
"""What each operator of a timed task stands for, and how long its step lasts."""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.arrays import ints, longs
from cython.cimports.goap.planning.search.evaluator import Evaluator, State
from cython.cimports.goap.planning.search.exact import Ratio, wide
from cython.cimports.goap.planning.search.timed.operators import Duration, Timed
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector

from goap.core import limits

MAX_TIME = cython.declare(int64_t, limits.MAX_TIME)


class TimedOperators:
    """The columns of a `TimedTask`. An event's `least` is its time."""

    def __init__(self, timed: Any, evaluator: Evaluator) -> None:
        self._evaluator, self.event_times = evaluator, timed.event_times
        self.deadline, self.ticks_per_unit = timed.deadline, timed.ticks_per_unit
        self.is_pddl = timed.timing.is_pddl
        roles, pending, flags = ints(timed.role), ints(timed.is_pending), ints(timed.flag)
        least, most = longs(timed.duration[0]), longs(timed.duration[1])
        least_nodes, most_nodes = ints(timed.duration_node[0]), ints(timed.duration_node[1])
        self.of = vector[Timed]()
        for i in range(roles.size()):
            self.of.push_back(
                Timed(
                    role=roles[i],
                    is_pending=pending[i],
                    flag=flags[i],
                    least_node=least_nodes[i],
                    most_node=most_nodes[i],
                    least=least[i],
                    most=most[i],
                )
            )

    def duration(
        self, operator: cython.int, state: State, result: cython.pointer[Duration]
    ) -> cython.int:
        """Whether the step has one in this state."""
        own = cython.address(self.of[operator])
        result[0] = Duration(least=own.least, most=own.most)
        if own.least_node >= 0 or own.most_node >= 0:
            self._evaluator.set_state(state)
            result.least = self._evaluate(own.least_node) if own.least_node >= 0 else own.least
            result.most = self._evaluate(own.most_node) if own.most_node >= 0 else own.most
        return 0 <= result.least <= result.most

    def _evaluate(self, node: cython.int) -> int64_t:
        """In ticks; or -1 if it is undefined, negative, too long or finer than a thousandth."""
        value: Ratio = Ratio(0, 1)
        self._evaluator.number(node, cython.address(value))
        if value.denominator == 0 or value.numerator < 0 or 1000 % value.denominator:
            return -1
        ticks: wide = cython.cast(wide, value.numerator) * self.ticks_per_unit // value.denominator
        return -1 if ticks > MAX_TIME * self.ticks_per_unit else cython.cast(int64_t, ticks)
