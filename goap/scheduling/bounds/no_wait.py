# distutils: language = c++
"""Operations that must follow each other without a wait, and so can only move together."""

import cython
from cython.cimports.goap.scheduling.encoding.calendars import NONE
from cython.cimports.goap.scheduling.encoding.problem_data import FINISH, START, ProblemData
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector


class NoWaitChains:
    """Chains in which a maximum lag leaves a precedence no slack. Most have just one operation."""

    def __init__(self, data: ProblemData) -> None:
        self._data, self.work, self.exist, self._marked = data, 0, False, NONE
        self._first = vector[cython.int](data.size, NONE)
        self._offsets = vector[int64_t](data.size, 0)
        self._members = vector[vector[cython.int]](data.size)
        self._on = vector[cython.int](data.resources.size(), NONE)
        # Until the next loop, `_first` and `_offsets` are relative to the operation just before.
        for lag in data.lags:
            later, earlier = lag.source, lag.target
            if not (self._is_plain(earlier) and self._is_plain(later)):
                continue
            most: int64_t = self._since_start(earlier, lag.target_point) - lag.lag
            most -= self._since_start(later, lag.source_point)
            for position in range(data.predecessor_start[later], data.predecessor_start[later + 1]):
                arc = data.predecessors[position]
                is_tight = self._since_start(earlier, FINISH) + arc.lag == most
                if arc.operation == earlier and arc.lag >= 0 and is_tight:
                    self._first[later], self._offsets[later], self.exist = earlier, most, True
        for operation in range(data.size):
            earlier = self._first[operation]
            self._first[operation] = operation if earlier == NONE else self._first[earlier]
            self._offsets[operation] += 0 if earlier == NONE else self._offsets[earlier]
            mode = data.modes[data.operations[operation].first_mode]
            is_busy = self._is_plain(operation) and mode.duration > 0 and mode.machine != NONE
            if is_busy and data.resources[mode.machine].capacity == 1:
                self._members[self._first[operation]].push_back(operation)

    def _is_plain(self, operation: cython.int) -> cython.bint:
        """It has one mode, which never pauses. So its machine and its length are known."""
        if operation == NONE:
            return False
        row = self._data.operations[operation]
        return row.end_mode - row.first_mode == 1 and not self._data.modes[row.first_mode].calendar

    def _since_start(self, operation: cython.int, point: cython.int) -> int64_t:
        mode = self._data.modes[self._data.operations[operation].first_mode]
        return 0 if point == START else mode.duration + mode.wait * (point == FINISH)

    def _mark(self, first: cython.int, is_on: cython.bint) -> cython.void:
        for member in self._members[first]:
            machine = self._data.modes[self._data.operations[member].first_mode].machine
            self._on[machine] = member if is_on else NONE

    def delay(self, earlier: cython.int, later: cython.int, least: int64_t) -> int64_t:
        """The least time between their starts, from `least` up, at which no machine has both."""
        first, other_first = self._first[earlier], self._first[later]
        if first == other_first:
            return least
        if first != self._marked:
            if self._marked != NONE:
                self._mark(self._marked, False)
            self._mark(first, True)
            self._marked = first
        has_moved: cython.bint = True
        while has_moved:
            has_moved = False
            self.work += 2 * self._members[other_first].size()
            for member in self._members[other_first]:
                mode = cython.address(self._data.modes[self._data.operations[member].first_mode])
                rival = self._on[mode.machine]
                if rival != NONE:
                    # The member starts so long after its rival.
                    apart = least + self._offsets[member] - self._offsets[later]
                    apart -= self._offsets[rival] - self._offsets[earlier]
                    minutes = self._data.modes[self._data.operations[rival].first_mode].duration
                    if -mode.duration < apart < minutes:
                        least, has_moved = least + minutes - apart, True
        return least
