# distutils: language = c++
"""Draws all it can from the windows before the search begins, by assuming and refuting.

- Assume a cost below some value. If propagation fails, that value is a lower bound.
- Assume that an option runs at one end of its window. If that fails, the end is shaved off (Martin
  and Shmoys, 1996). What is left holds in every state of the search.
"""

import cython
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.goap.scheduling.encoding.problem_data import (
    FIRST_RANK,
    SCORE_SIZE,
    VIOLATION,
    ProblemData,
    Score,
    worst_score,
)
from cython.cimports.goap.scheduling.exact.partial import PartialSchedule
from cython.cimports.goap.scheduling.exact.time_windows import Span, TimeWindowPropagator
from cython.cimports.libc.stdint import INT64_MAX, int64_t
from cython.cimports.libcpp.vector import vector


class Shaver:
    def __init__(
        self, plant: ProblemData, windows: TimeWindowPropagator, root: PartialSchedule
    ) -> None:
        self._plant, self._windows, self._root = plant, windows, root
        self.spans = vector[Span](windows.spans)
        self.bound = worst_score()
        self.bound.rank[VIOLATION] = 0
        self.proven, self._unrefuted, self.is_refuted = 0, INT64_MAX, False
        # Each option has two sides. `_unshaved` counts those tried in a row to no avail.
        self._side = self._depth = self._unshaved = 0
        self._is_stale = True

    def tighten(self, bound: Score) -> cython.void:
        self.bound, self._is_stale, self._unshaved = bound, True, 0
        self._unrefuted = min(self._unrefuted, bound.rank[FIRST_RANK] + 1)

    def advance(self) -> cython.bint:
        """Propagate once or twice. False if there is nothing more to be had."""
        sides: cython.int = 2 * self.spans.size()
        if self._is_stale:
            self._is_stale = False
            self._windows.reset(cython.address(self.spans))
            for option in range(self.spans.size()):
                self._windows.spans[option].changed_in = 0
            self._settle()
        elif self.proven + 1 < self._unrefuted < INT64_MAX:
            self._bisect()
        elif self._unshaved >= sides:
            return False
        elif self._shave():
            self._depth, self._unshaved = min(2 * self._depth + 1, NEVER // 2), 0
        elif self._depth:
            self._depth //= 4
        else:
            self._side, self._unshaved = (self._side + 1) % sides, self._unshaved + 1
        return True

    def _settle(self) -> cython.int:
        self.is_refuted = not self._windows.propagate(self._root, cython.address(self.bound))
        if not self.is_refuted:
            self.spans.assign(self._windows.spans.begin(), self._windows.spans.end())
            self.proven = max(self.proven, self._windows.least.rank[FIRST_RANK])
        return 0

    def _bisect(self) -> cython.int:
        target = cython.declare(Score)
        for rank in range(SCORE_SIZE):
            target.rank[rank] = 0
        middle: int64_t = self.proven + (self._unrefuted - self.proven) // 2
        target.rank[FIRST_RANK] = middle
        self._windows.reset(cython.address(self.spans))
        if self._windows.propagate(self._root, cython.address(target)):
            self._unrefuted = middle
        else:
            self.proven = middle
        return 0

    def _shave(self) -> cython.bint:
        option: cython.int = self._side // 2
        way, span = cython.address(self._plant.options[option]), self.spans[option]
        if way.operation == NONE or span.start == NEVER or span.end > NEVER // 2:
            return False
        row = cython.address(self._plant.operations[way.operation])
        self._windows.reset(cython.address(self.spans))
        for other in range(row.first_option, row.end_option):
            if other != option:
                self._windows.narrow(other, NEVER, NEVER)
        # What is assumed, and what is left of the window if that fails.
        assumed, left = span, span
        if self._side % 2 == 0:
            assumed.end = min(self._plant.finish(option, span.start) + self._depth, span.end)
            left.start = 1 + self._plant.calendars.last_start(
                way.calendar, assumed.end, way.duration
            )
        elif way.fixed == NONE:
            latest = self._plant.calendars.last_start(way.calendar, span.end, way.duration)
            assumed.start = max(latest - self._depth, span.start)
            left.end = self._plant.finish(option, assumed.start) - 1
        else:
            return False
        self._windows.narrow(option, assumed.start, assumed.end)
        self._windows.spans[option].changed_in = 0
        if self._windows.propagate(self._root, cython.address(self.bound)):
            return False
        self._windows.reset(cython.address(self.spans))
        self._windows.narrow(option, left.start, left.end)
        self._settle()
        return True
