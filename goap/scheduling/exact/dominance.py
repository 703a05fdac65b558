# distutils: language = c++
"""Drops a partial schedule if another can be finished in every way that it can, at no more cost.

This is the cutset rule (Demeulemeester and Herroelen, 1992), widened. The other must have placed
the same operations, leave the same set-ups, and have no later decision time and no more sunk cost.
Whatever of its work still matters after our decision time must use the same mode as ours and end no
later; it then holds a subset of the minutes that ours holds, under any calendar.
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
from cython.cimports.goap.scheduling.exact.dominance import Cutset, Running
from cython.cimports.goap.scheduling.exact.partial import PartialSchedule
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector


class Dominance:
    """The cutsets of the partial schedules seen so far, by what they have placed."""

    def __init__(self, data: ProblemData, root: PartialSchedule, meter: Meter) -> None:
        self._data, self._meter = data, meter
        self._keys = StateStore(root.key.size(), False, True, meter)
        # Offset 0 ends a list.
        self._log, self._used = Block(meter), 8
        self._longest_lag = vector[cython.int](root.placed.size(), 0)
        for operation in range(data.size):
            for i in range(data.successor_start[operation], data.successor_start[operation + 1]):
                self._longest_lag[operation] = max(
                    self._longest_lag[operation], data.successors[i].lag
                )
        # The makespan so far is either before the decision time or set by running work.
        self._measures = vector[cython.int]()
        for measure in range(MAKESPAN + 1, MEASURE_COUNT):
            for level in data.levels:
                if level.of[measure]:
                    self._measures.push_back(measure)
                    break

    def add(self, state: PartialSchedule) -> int64_t:
        """Store the state's cutset, and return its offset; or 0 if it is dominated."""
        if self.is_dominated(state, 0):
            return 0
        offset = self._used
        most: int64_t = cython.sizeof(Cutset) + state.placed.size() * cython.sizeof(Running)
        self._log.reserve(offset + most)
        cutset = cython.cast(cython.pointer[Cutset], self._log.data + offset)
        running = cython.cast(cython.pointer[Running], cutset + 1)
        first = self._list_of(state)
        cutset[0] = Cutset(
            next=first[0], sunk=state.sunk, decision_time=state.decision_time, running_count=0
        )
        first[0] = offset
        for activity in range(state.placed.size()):
            placed = cython.address(state.placed[activity])
            if placed.mode != NONE:
                until = placed.end + self._data.modes[placed.mode].wait
                until += self._longest_lag[activity]
                if until > state.decision_time:
                    running[cutset.running_count] = Running(
                        activity=activity, mode=placed.mode, end=placed.end, matters_until=until
                    )
                    cutset.running_count += 1
        self._used += cython.sizeof(Cutset) + cutset.running_count * cython.sizeof(Running)
        return offset

    def is_dominated(self, state: PartialSchedule, own: int64_t) -> cython.bint:
        """Whether a cutset other than its `own` dominates it. If so, its own is unlinked."""
        entry = self._list_of(state)
        own_entry: cython.pointer[int64_t] = cython.NULL
        is_dominated: cython.bint = False
        work: int64_t = 40 + state.placed.size()
        # `entry` points at the offset of the next cutset, so that one can be unlinked in place.
        while entry[0] and not (is_dominated and (own_entry or not own)):
            cutset = cython.cast(cython.pointer[Cutset], self._log.data + entry[0])
            if entry[0] == own:
                own_entry = entry
            elif not is_dominated:
                is_dominated = self._dominates(cutset, state)
            entry = cython.address(cutset.next)
            work += 12
        if is_dominated and own_entry:
            own_entry[0] = cython.cast(cython.pointer[Cutset], self._log.data + own).next
        self._meter.spend(work)
        return is_dominated

    def _list_of(self, state: PartialSchedule) -> cython.pointer[int64_t]:
        """The head of the list for the state's key, kept in a spare field of the store."""
        known = self._keys.count
        index = self._keys.insert(state.key.data())
        first = cython.address(self._keys.record(index).estimate)
        if index == known:
            first[0] = 0
        return first

    def _dominates(self, cutset: cython.pointer[Cutset], state: PartialSchedule) -> cython.bint:
        if cutset.decision_time > state.decision_time:
            return False
        for measure in self._measures:
            if cutset.sunk.of[measure] > state.sunk.of[measure]:
                return False
        running = cython.cast(cython.pointer[Running], cutset + 1)
        for i in range(cutset.running_count):
            ours = cython.address(state.placed[running[i].activity])
            is_worse: cython.bint = running[i].mode != ours.mode or running[i].end > ours.end
            if is_worse and running[i].matters_until > state.decision_time:
                return False
        return True
