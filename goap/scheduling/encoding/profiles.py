# distutils: language = c++
"""How much of each resource is in use over time, and the first place where more work fits.

A machine is held through pauses, and a crew only while work goes on. Machines that have changeovers
are left out, since there the order matters, and the caller keeps it.
"""

import cython
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.goap.scheduling.encoding.problem_data import ModeData, ProblemData
from cython.cimports.goap.scheduling.encoding.profiles import Level
from cython.cimports.libc.stdint import INT32_MAX
from cython.cimports.libcpp.vector import vector


class Profiles:
    def __init__(self, plant: ProblemData) -> None:
        self._plant, self._calendars = plant, plant.calendars
        self._levels = vector[vector[Level]](plant.resources.size())
        self.work = 0
        self.clear()

    def clear(self) -> cython.int:
        for resource in range(self._levels.size()):
            self._levels[resource].assign(1, Level(0, 0))
            self._levels[resource].push_back(Level(INT32_MAX, 0))
        return 0

    def earliest(self, option: cython.int, time: cython.int, latest: cython.int) -> cython.int:
        """The option's first start between `time` and `latest`, or NEVER."""
        way = cython.address(self._plant.options[option])
        if way.fixed != NONE:
            is_free: cython.bint = time <= way.fixed <= latest and not self._obstacle(
                way, way.fixed
            )
            return way.fixed if is_free else NEVER
        unbroken: cython.int = 1 if way.pausable else way.duration
        while True:
            start = self._calendars.first_start(way.calendar, time, unbroken)
            if start > latest:
                return NEVER
            time = self._obstacle(way, start)
            if not time:
                return start

    def book(
        self, option: cython.int, start: cython.int, end: cython.int, sign: cython.int
    ) -> cython.int:
        """A `sign` of -1 takes a booking back."""
        way = cython.address(self._plant.options[option])
        if way.machine != NONE and self._plant.resources[way.machine].table == NONE:
            self._add(way.machine, start, end, sign)
        for i in range(way.first_need, way.end_need):
            need = self._plant.needs[i]
            window = self._calendars.window(way.calendar, start)
            while True:
                first, last = max(start, window.opens), min(end, window.closes)
                self._add(need.resource, first, last, sign * need.amount)
                if last == end:
                    break
                window += 1
        return 0

    def _obstacle(self, option: cython.pointer[ModeData], start: cython.int) -> cython.int:
        """0 if the option can start then. Otherwise a time before which it cannot."""
        end = self._calendars.finish(option.calendar, start, option.duration)
        if option.machine != NONE and self._plant.resources[option.machine].table == NONE:
            until = self._blocked_until(option.machine, start, end, 1)
            if until:
                return until
        for i in range(option.first_need, option.end_need):
            need = self._plant.needs[i]
            window = self._calendars.window(option.calendar, start)
            while True:
                first, last = max(start, window.opens), min(end, window.closes)
                until = self._blocked_until(need.resource, first, last, need.amount)
                if until:
                    return until
                if last == end:
                    break
                window += 1
        return 0

    def _blocked_until(
        self, resource: cython.int, start: cython.int, end: cython.int, amount: cython.int
    ) -> cython.int:
        most: cython.int = self._plant.resources[resource].capacity - amount
        level = self._levels[resource].data() + self._find(resource, start)
        while level.time < end:
            if level.used > most:
                while level.used > most:
                    level += 1
                return level.time
            level += 1
        return 0

    def _add(
        self, resource: cython.int, start: cython.int, end: cython.int, amount: cython.int
    ) -> cython.int:
        levels = cython.address(self._levels[resource])
        first = self._find(resource, start)
        if levels[0][first].time < start:
            first += 1
            levels.insert(levels.begin() + first, Level(start, levels[0][first - 1].used))
        last = first
        while levels[0][last].time < end:
            levels[0][last].used += amount
            last += 1
        if levels[0][last].time > end:
            levels.insert(levels.begin() + last, Level(end, levels[0][last - 1].used - amount))
        elif levels[0][last].used == levels[0][last - 1].used:
            levels.erase(levels.begin() + last)
        if first and levels[0][first].used == levels[0][first - 1].used:
            levels.erase(levels.begin() + first)
        self.work += 10 + (levels.size() - first) // 16
        return 0

    def _find(self, resource: cython.int, time: cython.int) -> cython.int:
        """The level that holds at `time`."""
        self.work += 10
        levels = self._levels[resource].data()
        low: cython.int = 0
        count: cython.int = self._levels[resource].size()
        while count > 1:
            half = count // 2
            low += half if levels[low + half].time <= time else 0
            count -= half
        return low
