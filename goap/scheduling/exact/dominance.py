# distutils: language = c++
"""Drops a partial schedule if another can be finished in every way that it can, at no more cost.

This is the cutset rule (Demeulemeester and Herroelen, 1992), widened. The other must have placed
the same operations, leave the same set-ups, have no later floor and no more sunk cost. Whatever of
its work still matters after our floor must use the same option as ours and end no later; it then
holds a subset of the minutes that ours holds, under any calendar.
"""

import cython
from cython.cimports.goap.core.runtime.block import Block
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.core.runtime.state_store import StateStore
from cython.cimports.goap.scheduling.encoding.calendars import NONE
from cython.cimports.goap.scheduling.encoding.problem_data import (
    MAKESPAN,
    MEASURE_COUNT,
    ProblemData,
)
from cython.cimports.goap.scheduling.exact.dominance import Running, Summary
from cython.cimports.goap.scheduling.exact.partial import PartialSchedule
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector


class Dominance:
    def __init__(self, plant: ProblemData, root: PartialSchedule, meter: Meter) -> None:
        self._plant, self._meter = plant, meter
        self._keys = StateStore(root.key.size(), False, True, meter)
        # Offset 0 ends a list.
        self._log, self._used = Block(meter), 8
        self._longest_lag = vector[cython.int](root.placed.size(), 0)
        for operation in range(plant.size):
            for i in range(plant.later_start[operation], plant.later_start[operation + 1]):
                self._longest_lag[operation] = max(self._longest_lag[operation], plant.later[i].lag)
        # The makespan so far is either behind the floor or set by running work.
        self._measures = vector[cython.int]()
        for measure in range(MAKESPAN + 1, MEASURE_COUNT):
            for rank in plant.ranks:
                if rank.of[measure]:
                    self._measures.push_back(measure)
                    break

    def add(self, state: PartialSchedule) -> int64_t:
        """Where the state's summary is kept; or 0 if it is dominated."""
        if self.is_outdone(state, 0):
            return 0
        offset = self._used
        most: int64_t = cython.sizeof(Summary) + state.placed.size() * cython.sizeof(Running)
        self._log.reserve(offset + most)
        summary = cython.cast(cython.pointer[Summary], self._log.data + offset)
        running = cython.cast(cython.pointer[Running], summary + 1)
        first = self._list_of(state)
        summary[0] = Summary(first[0], state.sunk, state.floor, 0)
        first[0] = offset
        for activity in range(state.placed.size()):
            placed = cython.address(state.placed[activity])
            if placed.option != NONE:
                until = placed.end + self._plant.options[placed.option].wait
                until += self._longest_lag[activity]
                if until > state.floor:
                    running[summary.running_count] = Running(
                        activity, placed.option, placed.end, until
                    )
                    summary.running_count += 1
        self._used += cython.sizeof(Summary) + summary.running_count * cython.sizeof(Running)
        return offset

    def is_outdone(self, state: PartialSchedule, own: int64_t) -> cython.bint:
        """By any summary but its own, which is then dropped."""
        link = self._list_of(state)
        own_link: cython.pointer[int64_t] = cython.NULL
        is_dominated: cython.bint = False
        work: int64_t = 40 + state.placed.size()
        while link[0] and not (is_dominated and (own_link or not own)):
            summary = cython.cast(cython.pointer[Summary], self._log.data + link[0])
            if link[0] == own:
                own_link = link
            elif not is_dominated:
                is_dominated = self._dominates(summary, state)
            link = cython.address(summary.next)
            work += 12
        if is_dominated and own_link:
            own_link[0] = cython.cast(cython.pointer[Summary], self._log.data + own).next
        self._meter.spend(work)
        return is_dominated

    def _list_of(self, state: PartialSchedule) -> cython.pointer[int64_t]:
        known = self._keys.count
        index = self._keys.insert(state.key.data())
        first = cython.address(self._keys.record(index).estimate)
        if index == known:
            first[0] = 0
        return first

    def _dominates(self, summary: cython.pointer[Summary], state: PartialSchedule) -> cython.bint:
        if summary.floor > state.floor:
            return False
        for measure in self._measures:
            if summary.sunk.of[measure] > state.sunk.of[measure]:
                return False
        running = cython.cast(cython.pointer[Running], summary + 1)
        for i in range(summary.running_count):
            ours = cython.address(state.placed[running[i].activity])
            is_worse: cython.bint = running[i].option != ours.option or running[i].end > ours.end
            if is_worse and running[i].matters_until > state.floor:
                return False
        return True
