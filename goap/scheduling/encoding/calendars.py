# distutils: language = c++
"""Arithmetic on working time. Calendar 0 is always open, and every last window is endless."""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.arrays import ints
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, Window
from cython.cimports.libcpp.vector import vector

MOST_BUCKETS = cython.declare(cython.int, 2048)


class Calendars:
    """The windows in which each calendar is open, indexed by time."""

    def __init__(self, all_windows: list[Any]) -> None:
        self._windows, self._first = vector[Window](), vector[cython.int](1, 0)
        latest: cython.int = 0
        for windows in all_windows:
            bounds: vector[cython.int] = ints(windows)
            worked: cython.int = 0
            for i in range(0, bounds.size(), 2):
                self._windows.push_back(
                    Window(opens=bounds[i], closes=bounds[i + 1], worked=worked)
                )
                worked += bounds[i + 1] - bounds[i]
            self._first.push_back(self._windows.size())
            latest = max(latest, self._windows.back().opens)

        # For each stretch of time, the first window that may hold it: quicker than bisecting.
        self._shift = 0
        while latest >> self._shift >= MOST_BUCKETS:
            self._shift += 1
        self._buckets = (latest >> self._shift) + 1
        self._index = vector[cython.int]()
        for calendar in range(self._first.size() - 1):
            window = self._first[calendar]
            for bucket in range(self._buckets):
                while self._windows[window].closes <= bucket << self._shift:
                    window += 1
                self._index.push_back(window)

    def window(self, calendar: cython.int, time: cython.int) -> cython.pointer[Window]:
        """The first that closes after `time`."""
        bucket: cython.int = min(max(time, 0) >> self._shift, self._buckets - 1)
        window = self._windows.data() + self._index[calendar * self._buckets + bucket]
        # The endless last window ends this scan and those below, so none checks a bound.
        while window.closes <= time:
            window += 1
        return window

    def first_start(
        self, calendar: cython.int, time: cython.int, unbroken: cython.int
    ) -> cython.int:
        """The first time from `time` on that has this many open minutes in a row ahead."""
        if calendar == 0:
            return time
        window = self.window(calendar, time)
        while window.closes - max(time, window.opens) < unbroken:
            window += 1
        return max(time, window.opens)

    def finish(self, calendar: cython.int, start: cython.int, duration: cython.int) -> cython.int:
        """When work that pauses while the calendar is closed is done."""
        if calendar == 0:
            return start + duration
        window = self.window(calendar, start)
        start = max(start, window.opens)
        while window.closes - start < duration:
            duration -= window.closes - start
            window += 1
            start = window.opens
        return start + duration

    def first_fit(
        self,
        calendar: cython.int,
        time: cython.int,
        unbroken: cython.int,
        duration: cython.int,
        end: cython.p_int,
    ) -> cython.int:
        """`first_start`, and in `end` its `finish`, for the price of one search."""
        window = self.window(calendar, time)
        while window.closes - max(time, window.opens) < unbroken:
            window += 1
        start = time = max(time, window.opens)
        while window.closes - time < duration:
            duration -= window.closes - time
            window += 1
            time = window.opens
        end[0] = time + duration
        return start

    def worked(self, calendar: cython.int, time: cython.int) -> cython.int:
        """The open minutes before `time`."""
        if calendar == 0:
            return time
        window = self.window(calendar, time)
        return window.worked + max(0, time - window.opens)

    def time_after(self, calendar: cython.int, worked: cython.int) -> cython.int:
        """The first time that has this many open minutes before it."""
        if calendar == 0 or worked <= 0:
            return worked
        low, high = self._first[calendar], self._first[calendar + 1] - 1
        # Bisection: the last window with fewer open minutes before it is in [low, high].
        while low < high:
            middle = (low + high + 1) // 2
            if self._windows[middle].worked < worked:
                low = middle
            else:
                high = middle - 1
        return self._windows[low].opens + min(worked - self._windows[low].worked, NEVER)

    def last_start(self, calendar: cython.int, end: cython.int, duration: cython.int) -> cython.int:
        """The last start from which work that may pause is done by `end`. Negative if none."""
        if calendar == 0:
            return end - duration
        return self.time_after(calendar, self.worked(calendar, end) - duration + 1) - 1
