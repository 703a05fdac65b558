# distutils: language = c++
"""What every shop search shares: a scored solution, seeded chance, and running in slices."""

from __future__ import annotations

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.encoding.calendars import NONE
from cython.cimports.goap.scheduling.encoding.engine import Placed
from cython.cimports.goap.scheduling.encoding.problem_data import (
    CHANGEOVER_TIME,
    FIRST_RANK,
    FLOW_TIME,
    MOVES,
    TIE_BREAK,
    VIOLATION,
    ProblemData,
    is_better,
    no_measures,
    worst_score,
)
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libcpp.vector import vector

GOLDEN_RATIO = cython.declare(uint64_t, 0x9E3779B97F4A7C15)
MIXER = cython.declare(uint64_t, 0xBF58476D1CE4E5B9)


class Solution:
    def __init__(self, plant: ProblemData) -> None:
        self.plant = plant
        self.placed = vector[Placed](plant.size, Placed(NONE, 0, 0, NONE, NONE))
        self.score = worst_score()
        self.overruns = False
        self._finish = vector[cython.int](plant.jobs.size())

    @property
    def is_feasible(self) -> cython.bint:
        return self.score.rank[VIOLATION] == 0

    @property
    def ranks(self) -> list[int]:
        return [self.score.rank[FIRST_RANK + rank] for rank in range(self.plant.ranks.size())]

    def jobs_past_deadline(self) -> list[int]:
        return [
            job
            for job in range(self._finish.size())
            if self._finish[job] > self.plant.jobs[job].deadline
        ]

    def columns(self) -> tuple[list[int], list[int], list[int]]:
        """Each operation's option, start, and changeover's start."""
        return (
            [placed.option for placed in self.placed],
            [placed.start for placed in self.placed],
            [placed.changeover_start if placed.changeover >= 0 else NONE for placed in self.placed],
        )

    def evaluate(self, violation: int64_t) -> cython.void:
        measures = no_measures()
        for job in range(self._finish.size()):
            self._finish[job] = self.plant.jobs[job].finished
        latest: cython.int = 0
        for index in range(self.plant.size):
            placed = cython.address(self.placed[index])
            operation = cython.address(self.plant.operations[index])
            option = cython.address(self.plant.options[placed.option])
            self._finish[operation.job] = max(self._finish[operation.job], placed.end + option.wait)
            latest = max(latest, placed.end)
            if placed.changeover >= 0:
                measures.of[CHANGEOVER_TIME] += self.plant.options[placed.changeover].duration
            if option.stay == NONE or placed.start != self.plant.options[option.stay].fixed:
                measures.of[MOVES] += operation.is_planned
        for job in range(self._finish.size()):
            self.plant.count_job(cython.address(measures), job, self._finish[job])
            violation += max(0, self._finish[job] - self.plant.jobs[job].deadline)
        self.overruns = latest > self.plant.horizon
        self.score = self.plant.score(cython.address(measures))
        self.score.rank[VIOLATION] = violation + max(0, latest - self.plant.horizon)
        self.score.rank[TIE_BREAK] = measures.of[FLOW_TIME]

    def beats(self, other: Solution) -> cython.bint:
        return is_better(cython.address(self.score), cython.address(other.score))

    def copy_from(self, other: Solution) -> cython.int:
        self.placed.assign(other.placed.begin(), other.placed.end())
        self._finish.assign(other._finish.begin(), other._finish.end())
        self.score, self.overruns = other.score, other.overruns
        return 0


class Engine:
    def __init__(self, first: Solution, meter: Meter, seed: uint64_t) -> None:
        self.plant, self.meter = first.plant, meter
        self.best = Solution(first.plant)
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
        self.is_finished = True
        return 0

    def below(self, limit: cython.int) -> cython.int:
        """A random number from 0 up to `limit`, by one round of SplitMix64."""
        self._random += GOLDEN_RATIO
        mixed: uint64_t = (self._random ^ self._random >> 30) * MIXER
        mixed = (mixed ^ mixed >> 27) * GOLDEN_RATIO
        return (mixed >> 32) * limit >> 32
