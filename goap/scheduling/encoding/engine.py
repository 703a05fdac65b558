# distutils: language = c++
"""What every shop search shares: a scored solution, random numbers, and running in slices."""

from __future__ import annotations

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.encoding.calendars import NONE
from cython.cimports.goap.scheduling.encoding.engine import Placed, draw, placed_at
from cython.cimports.goap.scheduling.encoding.problem_data import (
    CHANGEOVER_TIME,
    FINISH,
    FIRST_LEVEL,
    FLOW_TIME,
    MOVES,
    START,
    TIE_BREAK,
    VIOLATION,
    ProblemData,
    is_better,
    no_measures,
    worst_score,
)
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libcpp.vector import vector

MIXER = cython.declare(uint64_t, 0xBF58476D1CE4E5B9)


class Solution:
    """A mode and times for every operation, with their score. It may break hard rules."""

    def __init__(self, data: ProblemData) -> None:
        self.data = data
        self.placed = vector[Placed](data.size, placed_at(NONE, 0, 0))
        self.score = worst_score()
        self.overruns = False
        self.finishes = vector[cython.int](data.jobs.size())
        # With nothing to place, it is complete already.
        if not data.size:
            self.evaluate(0)

    @property
    def is_feasible(self) -> cython.bint:
        return self.score.level[VIOLATION] == 0

    @property
    def levels(self) -> list[int]:
        """The cost at each level of the objective, the most important first."""
        return [self.score.level[FIRST_LEVEL + level] for level in range(self.data.levels.size())]

    @property
    def ranking(self) -> list[int]:
        """Of two solutions, the one that beats the other has the lesser."""
        return [self.score.level[VIOLATION], *self.levels]

    def job_finishes(self) -> list[int]:
        return list(self.finishes)

    def jobs_past_deadline(self) -> list[int]:
        return [
            job
            for job in range(self.finishes.size())
            if self.finishes[job] > self.data.jobs[job].deadline
        ]

    def columns(self) -> tuple[list[int], list[int], list[tuple[int, int] | None]]:
        """Each operation's mode and start, and those of any changeover before it."""
        return (
            [placed.mode for placed in self.placed],
            [placed.start for placed in self.placed],
            [
                (placed.changeover, placed.changeover_start) if placed.changeover >= 0 else None
                for placed in self.placed
            ],
        )

    def time(self, operation: cython.int, point: cython.int) -> cython.int:
        """Of one end of a lag."""
        if operation == NONE:
            return 0
        placed = cython.address(self.placed[operation])
        if point == START:
            return placed.start
        return placed.end + self.data.modes[placed.mode].wait if point == FINISH else placed.end

    def evaluate(self, violation: int64_t) -> cython.void:
        """Set the score. Missed deadlines and time past the horizon add to `violation`."""
        measures = no_measures()
        for job in range(self.finishes.size()):
            self.finishes[job] = self.data.jobs[job].finished
        latest: cython.int = 0
        for index in range(self.data.size):
            placed = cython.address(self.placed[index])
            operation = cython.address(self.data.operations[index])
            mode = cython.address(self.data.modes[placed.mode])
            self.finishes[operation.job] = max(self.finishes[operation.job], placed.end + mode.wait)
            latest = max(latest, placed.end)
            if placed.changeover >= 0:
                measures.of[CHANGEOVER_TIME] += self.data.modes[placed.changeover].duration
            if mode.baseline == NONE or placed.start != self.data.modes[mode.baseline].fixed:
                measures.of[MOVES] += operation.is_planned
        for job in range(self.finishes.size()):
            self.data.count_job(cython.address(measures), job, self.finishes[job])
            violation += max(0, self.finishes[job] - self.data.jobs[job].deadline)
        self.overruns = latest > self.data.horizon
        self.score = self.data.score(cython.address(measures))
        self.score.level[VIOLATION] = violation + max(0, latest - self.data.horizon)
        self.score.level[TIE_BREAK] = measures.of[FLOW_TIME]

    def beats(self, other: Solution) -> cython.bint:
        return is_better(cython.address(self.score), cython.address(other.score))

    def copy_from(self, other: Solution) -> cython.int:
        self.placed.assign(other.placed.begin(), other.placed.end())
        self.finishes.assign(other.finishes.begin(), other.finishes.end())
        self.score, self.overruns = other.score, other.overruns
        return 0


class Engine:
    """A search that advances in small steps, and keeps the best solution that it has seen."""

    def __init__(self, first: Solution, meter: Meter, seed: uint64_t) -> None:
        self.data, self.meter = first.data, meter
        self.best = Solution(first.data)
        self.best.copy_from(first)
        self.is_finished = False
        self._random = seed * MIXER

    def run(self, work: int64_t, steps: int64_t) -> None:
        """Go on for about this much work, and at most this many steps."""
        work += self.meter.work
        steps += self.meter.expanded
        with cython.nogil:
            while not self.is_finished and self.meter.work < work and self.meter.expanded < steps:
                self.meter.count_expansion()
                self.advance()

    def advance(self) -> cython.int:
        """One step, which each kind of search defines."""
        self.is_finished = True
        return 0

    def random_below(self, limit: cython.int) -> cython.int:
        return draw(cython.address(self._random), limit)
