# distutils: language = c++
"""How much of each resource is in use over time, and the first place where more work fits.

A machine is held through pauses, and a crew only while work goes on. Machines that have changeovers
are left out, since there the order matters, and the caller keeps it.
"""

import cython
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.goap.scheduling.encoding.problem_data import ModeData, ProblemData
from cython.cimports.goap.scheduling.encoding.profiles import Breakpoint
from cython.cimports.libc.stdint import INT32_MAX
from cython.cimports.libcpp.vector import vector


class Profiles:
    """The resource profiles of a partial schedule: each one's use as a step function of time."""

    def __init__(self, data: ProblemData) -> None:
        self._data, self._calendars = data, data.calendars
        self._points = vector[vector[Breakpoint]](data.resources.size())
        self.idle = vector[vector[Breakpoint]](data.resources.size())
        for resource in range(self.idle.size()):
            for time, absent in data.task.absences.get(resource, [(0, 0)]):
                self.idle[resource].push_back(Breakpoint(time=time, used=absent))
            self.idle[resource].push_back(Breakpoint(time=INT32_MAX, used=0))
        self.work = 0
        self.clear()

    def clear(self) -> cython.int:
        for resource in range(self._points.size()):
            self._points[resource].assign(self.idle[resource].begin(), self.idle[resource].end())
        return 0

    def save(self) -> cython.int:
        self._saved = self._points
        return 0

    def restore(self) -> cython.int:
        self._points = self._saved
        return 0

    def earliest(self, mode_id: cython.int, time: cython.int, latest: cython.int) -> cython.int:
        """The mode's first start between `time` and `latest`, or NEVER."""
        mode = cython.address(self._data.modes[mode_id])
        if mode.fixed != NONE:
            is_free: cython.bint = time <= mode.fixed <= latest and not self._obstacle(
                mode, mode.fixed
            )
            return mode.fixed if is_free else NEVER
        unbroken: cython.int = 1 if mode.pausable else mode.duration
        # No start before `time` fits. Each obstacle moves `time` past itself.
        while True:
            start = self._calendars.first_start(mode.calendar, time, unbroken)
            if start > latest:
                return NEVER
            time = self._obstacle(mode, start)
            if not time:
                return start

    def book(
        self, mode_id: cython.int, start: cython.int, end: cython.int, sign: cython.int
    ) -> cython.int:
        """A `sign` of -1 takes a booking back."""
        mode = cython.address(self._data.modes[mode_id])
        if mode.machine != NONE and self._data.resources[mode.machine].table == NONE:
            self.add(mode.machine, start, end, sign)
        for i in range(mode.first_need, mode.end_need):
            need = self._data.needs[i]
            window = self._calendars.window(mode.calendar, start)
            while True:
                first, last = max(start, window.opens), min(end, window.closes)
                self.add(need.resource, first, last, sign * need.amount)
                if last == end:
                    break
                window += 1
        return 0

    def _obstacle(self, mode: cython.pointer[ModeData], start: cython.int) -> cython.int:
        """0 if the mode can start then. Otherwise a time before which it cannot."""
        end = self._calendars.finish(mode.calendar, start, mode.duration)
        if mode.machine != NONE and self._data.resources[mode.machine].table == NONE:
            until = self.blocked_until(mode.machine, start, end, 1)
            if until:
                return until
        for i in range(mode.first_need, mode.end_need):
            need = self._data.needs[i]
            window = self._calendars.window(mode.calendar, start)
            while True:
                first, last = max(start, window.opens), min(end, window.closes)
                until = self.blocked_until(need.resource, first, last, need.amount)
                if until:
                    return until
                if last == end:
                    break
                window += 1
        return 0

    def blocked_until(
        self, resource: cython.int, start: cython.int, end: cython.int, amount: cython.int
    ) -> cython.int:
        """0 if the amount is free throughout. Otherwise the end of the first shortage."""
        most: cython.int = self._data.resources[resource].capacity - amount
        point = self._points[resource].data() + self._find(resource, start)
        while point.time < end:
            if point.used > most:
                while point.used > most:
                    point += 1
                return point.time
            point += 1
        return 0

    def add(
        self, resource: cython.int, start: cython.int, end: cython.int, amount: cython.int
    ) -> cython.int:
        points = cython.address(self._points[resource])
        first = self._find(resource, start)
        # Split at both ends, add in between, and merge equal neighbours to keep scans short.
        if points[0][first].time < start:
            first += 1
            points.insert(
                points.begin() + first, Breakpoint(time=start, used=points[0][first - 1].used)
            )
        last = first
        while points[0][last].time < end:
            points[0][last].used += amount
            last += 1
        if points[0][last].time > end:
            points.insert(
                points.begin() + last, Breakpoint(time=end, used=points[0][last - 1].used - amount)
            )
        elif points[0][last].used == points[0][last - 1].used:
            points.erase(points.begin() + last)
        if first and points[0][first].used == points[0][first - 1].used:
            points.erase(points.begin() + first)
        self.work += 10 + (points.size() - first) // 16
        return 0

    def _find(self, resource: cython.int, time: cython.int) -> cython.int:
        """The breakpoint that holds at `time`."""
        self.work += 10
        points = self._points[resource].data()
        low: cython.int = 0
        count: cython.int = self._points[resource].size()
        # The answer is among the `count` from `low` on. The body needs no branch.
        while count > 1:
            half = count // 2
            low += half if points[low + half].time <= time else 0
            count -= half
        return low
