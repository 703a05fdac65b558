# distutils: language = c++
"""A task's rows as C structs, and its objective. It never changes, so all threads share one."""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.arrays import ints
from cython.cimports.goap.scheduling.encoding.calendars import Calendars
from cython.cimports.goap.scheduling.encoding.problem_data import (
    FIRST_RANK,
    FLOW_TIME,
    LATE_ORDERS,
    MAKESPAN,
    MEASURE_COUNT,
    MOVES,
    SCORE_SIZE,
    TARDINESS,
    TIE_BREAK,
    JobData,
    Measures,
    ModeData,
    Need,
    OperationData,
    PrecedenceData,
    ResourceData,
    Score,
)
from cython.cimports.libc.stdint import INT64_MAX, int64_t
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.libcpp.vector import vector


class ProblemData:
    def __init__(self, task: Any) -> None:
        self.size, self.now, self.horizon = len(task.operations), task.now, task.horizon
        self.operations = vector[OperationData](self.size)
        self.options = vector[ModeData](cython.cast(cython.int, len(task.options)))
        self.needs = vector[Need](cython.cast(cython.int, len(task.needs)))
        self.jobs = vector[JobData](cython.cast(cython.int, len(task.jobs)))
        self.resources = vector[ResourceData](cython.cast(cython.int, len(task.resources)))
        _fill(self.operations.data(), cython.sizeof(OperationData), task.operations)
        _fill(self.options.data(), cython.sizeof(ModeData), task.options)
        _fill(self.needs.data(), cython.sizeof(Need), task.needs)
        _fill(self.jobs.data(), cython.sizeof(JobData), task.jobs)
        _fill(self.resources.data(), cython.sizeof(ResourceData), task.resources)
        self.weights, self.promised = task.weights, task.promised
        self.changeovers = ints(task.changeovers)
        self.calendars = Calendars(task.windows)

        self.earlier = vector[PrecedenceData](cython.cast(cython.int, len(task.links)))
        self.later = vector[PrecedenceData](self.earlier.size())
        backward = [(later, earlier, lag) for earlier, later, lag in task.links]
        self.earlier_start = _index(self.earlier.data(), backward, self.size)
        self.later_start = _index(self.later.data(), task.links, self.size)
        self.ranks = vector[Measures]()
        for weights in task.ranks:
            self.ranks.push_back(no_measures())
            for measure in range(MEASURE_COUNT):
                self.ranks.back().of[measure] = weights[measure]

    def changes_over(self, machine: cython.int) -> cython.bint:
        return machine >= 0 and self.resources[machine].table >= 0

    def changeover(self, machine: cython.int, before: cython.int, after: cython.int) -> cython.int:
        resource = cython.address(self.resources[machine])
        return self.changeovers[resource.table + before * resource.width + after]

    def finish(self, option: cython.int, start: cython.int) -> cython.int:
        way = cython.address(self.options[option])
        return self.calendars.finish(way.calendar, start, way.duration)

    def count_job(
        self, measures: cython.pointer[Measures], job: cython.int, finish: cython.int
    ) -> cython.void:
        measures.of[MAKESPAN] = max(measures.of[MAKESPAN], finish)
        measures.of[FLOW_TIME] += max(0, finish - self.jobs[job].release)
        if finish > self.jobs[job].due:
            measures.of[TARDINESS] += self.weights[job] * (finish - self.jobs[job].due)
            measures.of[LATE_ORDERS] += 1

    def weigh(self, measures: cython.pointer[Measures], rank: cython.int) -> int64_t:
        """A rank's sum, without the moves."""
        total: int64_t = 0
        for measure in range(MOVES):
            total += self.ranks[rank].of[measure] * measures.of[measure]
        return total

    def score(self, measures: cython.pointer[Measures]) -> Score:
        score = cython.declare(Score)
        memset(cython.address(score), 0, cython.sizeof(Score))
        for rank in range(self.ranks.size()):
            score.rank[FIRST_RANK + rank] = self.weigh(measures, rank)
        score.rank[FIRST_RANK] = max(0, score.rank[FIRST_RANK] - self.promised)
        score.rank[FIRST_RANK] += self.ranks[0].of[MOVES] * measures.of[MOVES]
        return score


def no_measures() -> Measures:
    measures = cython.declare(Measures)
    memset(cython.address(measures), 0, cython.sizeof(Measures))
    return measures


def worst_score() -> Score:
    score = cython.declare(Score)
    for rank in range(SCORE_SIZE):
        score.rank[rank] = INT64_MAX
    return score


def is_better(score: cython.pointer[Score], other: cython.pointer[Score]) -> cython.bint:
    """The tie-break only guides local search, and does not count here."""
    for rank in range(TIE_BREAK):
        if score.rank[rank] != other.rank[rank]:
            return score.rank[rank] < other.rank[rank]
    return False


@cython.cfunc
def _fill(target: cython.p_void, row_bytes: cython.size_t, rows: list[Any]) -> cython.int:
    cells: vector[cython.int] = [cell for row in rows for cell in row]
    assert 4 * cells.size() == row_bytes * len(rows)
    if rows:
        memcpy(target, cells.data(), 4 * cells.size())
    return 0


@cython.cfunc
def _index(
    target: cython.pointer[PrecedenceData], links: list[Any], size: cython.int
) -> vector[cython.int]:
    """Lay the links out by their first operation, and return where each one's start."""
    start: vector[cython.int] = vector[cython.int](size + 1, 0)
    for position, (owner, other, lag) in enumerate(sorted(links)):
        target[position] = PrecedenceData(other, lag)
        start[owner + 1] += 1
    for operation in range(size):
        start[operation + 1] += start[operation]
    return start
