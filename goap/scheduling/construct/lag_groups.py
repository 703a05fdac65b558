# distutils: language = c++
"""Time lags for a decoder that fills no gaps. They are checked a group at a time.

Once all the operations that lags join are placed, the targets of those that are broken are
postponed, and the decoder goes back to the first of them.
"""

import cython
from cython.cimports.goap.scheduling.construct.lag_groups import LagGroup
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.goap.scheduling.encoding.engine import Solution
from cython.cimports.goap.scheduling.encoding.problem_data import LagData, ProblemData
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector


class LagGroups:
    """The groups that have lags, and what one decoding has learnt of them."""

    def __init__(self, data: ProblemData, solution: Solution) -> None:
        self._data, self._solution = data, solution
        self.groups, self._postponed = vector[LagGroup](), vector[cython.int]()
        self.group_of = vector[cython.int](data.size, NONE)
        self.not_before = vector[cython.int](data.size, 0)
        self.lags_into = vector[vector[LagData]](data.size)
        numbers: vector[cython.int] = vector[cython.int](data.size, NONE)
        # From the last, so that one pass carries a delay back along a chain of maximum waits.
        for _, index in sorted([(-row.source, n) for n, row in enumerate(data.task.lags)]):
            lag = data.lags[index]
            group: cython.int = data.groups[max(lag.source, lag.target, 0)]
            if numbers[group] == NONE:
                numbers[group] = self.groups.size()
                self.groups.resize(self.groups.size() + 1)
            self.groups[numbers[group]].lags.push_back(lag)
            if lag.target != NONE:
                self.lags_into[lag.target].push_back(lag)
        for operation in range(data.groups.size()):
            self.group_of[operation] = numbers[data.groups[operation]]
            if self.group_of[operation] != NONE:
                self.groups[self.group_of[operation]].members.push_back(operation)

    def postpone(self, number: cython.int) -> int64_t:
        """By how much the group's lags are broken. It leaves the solution as it is."""
        group: cython.pointer[LagGroup] = self.groups.data() + number
        short: int64_t = 0
        for lag in group.lags:
            least = self._solution.time(lag.source, lag.source_point) + lag.lag
            missing = least - self._solution.time(lag.target, lag.target_point)
            short += max(0, missing)
            if lag.target == NONE:
                continue
            if lag.source != NONE:
                # An estimate of how far the source is about to move.
                least += max(
                    0, self.not_before[lag.source] - self._solution.placed[lag.source].start
                )
            if least > self._solution.time(lag.target, lag.target_point):
                mode_id = self._solution.placed[lag.target].mode
                start = self._data.least_start(mode_id, lag.target_point, min(least, NEVER // 2))
                self.not_before[lag.target] = max(self.not_before[lag.target], start)
        if short:
            if not group.postponements:
                self._postponed.push_back(number)
            group.postponements += 1
        return short

    def forget(self) -> cython.void:
        for number in self._postponed:
            self.groups[number].postponements = 0
            for operation in self.groups[number].members:
                self.not_before[operation] = 0
        self._postponed.clear()
