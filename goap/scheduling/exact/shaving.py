# distutils: language = c++
"""Destructive lower bounds and shaving: assume something at the root, and refute it.

- Assume a cost below some value. If propagation fails, that value is a lower bound (Klein and
  Scholl, 1999).
- Assume that a mode runs at one end of its window. If that fails, the end is shaved off (Martin
  and Shmoys, 1996). What is left holds in every state of the search.
"""

import cython
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.goap.scheduling.encoding.problem_data import (
    FIRST_LEVEL,
    SCORE_SIZE,
    VIOLATION,
    ProblemData,
    Score,
    worst_score,
)
from cython.cimports.goap.scheduling.exact.partial import PartialSchedule
from cython.cimports.goap.scheduling.exact.time_windows import TimeWindow, TimeWindowPropagator
from cython.cimports.libc.stdint import INT64_MAX, int64_t
from cython.cimports.libcpp.vector import vector


class Shaver:
    """The root's time windows and lower bound, which it tightens a step at a time."""

    def __init__(
        self, data: ProblemData, propagator: TimeWindowPropagator, root: PartialSchedule
    ) -> None:
        self._data, self._propagator, self._root = data, propagator, root
        self.windows = vector[TimeWindow](propagator.windows)
        self.bound = worst_score()
        self.bound.level[VIOLATION] = 0
        self.proven, self._unrefuted, self.is_refuted = 0, INT64_MAX, False
        # Each mode has two sides. `_unshaved` counts those tried in a row to no avail.
        self._side = self._depth = self._unshaved = 0
        self._is_stale = True

    def tighten(self, bound: Score) -> cython.void:
        """Take a better incumbent's score, under which every window is worth another try."""
        self.bound, self._is_stale, self._unshaved = bound, True, 0
        self._unrefuted = min(self._unrefuted, bound.level[FIRST_LEVEL] + 1)

    def advance(self) -> cython.bint:
        """Propagate once or twice. False if there is nothing more to be had."""
        sides: cython.int = 2 * self.windows.size()
        if self._is_stale:
            self._is_stale = False
            self._propagator.reset(cython.address(self.windows))
            for mode_id in range(self.windows.size()):
                self._propagator.windows[mode_id].changed_in = 0
            self._settle()
        elif self.proven + 1 < self._unrefuted < INT64_MAX:
            self._bisect()
        elif self._unshaved >= sides:
            return False
        elif self._shave():
            # The slice to shave off doubles while that works, and shrinks when it does not.
            self._depth, self._unshaved = min(2 * self._depth + 1, NEVER // 2), 0
        elif self._depth:
            self._depth //= 4
        else:
            self._side, self._unshaved = (self._side + 1) % sides, self._unshaved + 1
        return True

    def _settle(self) -> cython.int:
        """Propagate what is known for certain, and keep the result."""
        self.is_refuted = not self._propagator.propagate(self._root, cython.address(self.bound))
        if not self.is_refuted:
            self.windows.assign(self._propagator.windows.begin(), self._propagator.windows.end())
            self.proven = max(self.proven, self._propagator.least.level[FIRST_LEVEL])
        return 0

    def _bisect(self) -> cython.int:
        """Try to refute a cost below the middle of `proven` and `_unrefuted`."""
        target = cython.declare(Score)
        for level in range(SCORE_SIZE):
            target.level[level] = 0
        middle: int64_t = self.proven + (self._unrefuted - self.proven) // 2
        target.level[FIRST_LEVEL] = middle
        self._propagator.reset(cython.address(self.windows))
        if self._propagator.propagate(self._root, cython.address(target)):
            self._unrefuted = middle
        else:
            self.proven = middle
        return 0

    def _shave(self) -> cython.bint:
        """Whether a slice of `_depth` minutes came off the present side of its window."""
        mode_id: cython.int = self._side // 2
        mode, window = cython.address(self._data.modes[mode_id]), self.windows[mode_id]
        if mode.operation == NONE or window.start == NEVER or window.end > NEVER // 2:
            return False
        row = cython.address(self._data.operations[mode.operation])
        self._propagator.reset(cython.address(self.windows))
        for other in range(row.first_mode, row.end_mode):
            if other != mode_id:
                self._propagator.narrow(other, NEVER, NEVER)
        # What is assumed, and what is left of the window if that fails.
        assumed, left = window, window
        if self._side % 2 == 0:
            assumed.end = min(self._data.finish(mode_id, window.start) + self._depth, window.end)
            left.start = 1 + self._data.calendars.last_start(
                mode.calendar, assumed.end, mode.duration
            )
        elif mode.fixed == NONE:
            latest = self._data.calendars.last_start(mode.calendar, window.end, mode.duration)
            assumed.start = max(latest - self._depth, window.start)
            left.end = self._data.finish(mode_id, assumed.start) - 1
        else:
            return False
        self._propagator.narrow(mode_id, assumed.start, assumed.end)
        self._propagator.windows[mode_id].changed_in = 0
        if self._propagator.propagate(self._root, cython.address(self.bound)):
            return False
        self._propagator.reset(cython.address(self.windows))
        self._propagator.narrow(mode_id, left.start, left.end)
        self._settle()
        return True
