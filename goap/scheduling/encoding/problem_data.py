# distutils: language = c++
"""A task's rows as C structs, and its objective."""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.arrays import ints
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE, Calendars
from cython.cimports.goap.scheduling.encoding.problem_data import (
    EARLINESS,
    FINISH,
    FIRST_LEVEL,
    FLOW_TIME,
    LATE_ORDERS,
    MAKESPAN,
    MEASURE_COUNT,
    MOVES,
    PER_MINUTE_BROKEN,
    SCORE_SIZE,
    START,
    TARDINESS,
    TIE_BREAK,
    JobData,
    LagData,
    Measures,
    ModeData,
    ModeRules,
    OperationData,
    PrecedenceData,
    ResourceData,
    ResourceNeed,
    Score,
    TransferData,
)
from cython.cimports.libc.stdint import INT64_MAX, int64_t
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.libcpp.vector import vector


class ProblemData:
    """A `ShopTask` as the compiled searches read it. It never changes, so threads share one."""

    def __init__(self, task: Any, network: Any) -> None:
        self.features, self.task = task.features, task
        self.size, self.now, self.horizon = len(task.operations), task.now, task.horizon
        self.operations = vector[OperationData](self.size)
        self.modes = vector[ModeData](cython.cast(cython.int, len(task.modes)))
        self.needs = vector[ResourceNeed](cython.cast(cython.int, len(task.needs)))
        self.jobs = vector[JobData](cython.cast(cython.int, len(task.jobs)))
        self.resources = vector[ResourceData](cython.cast(cython.int, len(task.resources)))
        _fill(self.operations.data(), cython.sizeof(OperationData), task.operations)
        _fill(self.modes.data(), cython.sizeof(ModeData), task.modes)
        _fill(self.needs.data(), cython.sizeof(ResourceNeed), task.needs)
        _fill(self.jobs.data(), cython.sizeof(JobData), task.jobs)
        _fill(self.resources.data(), cython.sizeof(ResourceData), task.resources)
        self.rules = vector[ModeRules](self.modes.size())
        self.lags = vector[LagData](cython.cast(cython.int, len(task.lags)))
        self.transfers = vector[TransferData](cython.cast(cython.int, len(task.transfers)))
        _fill(self.rules.data(), cython.sizeof(ModeRules), task.mode_rules)
        _fill(self.lags.data(), cython.sizeof(LagData), task.lags)
        _fill(self.transfers.data(), cython.sizeof(TransferData), task.transfers)
        self.last_of_job = vector[cython.int](self.jobs.size(), NONE)
        self.operations_of = vector[vector[cython.int]](self.jobs.size())
        for operation in range(self.size):
            self.last_of_job[self.operations[operation].job] = operation
            self.operations_of[self.operations[operation].job].push_back(operation)
        self.first_unit = vector[cython.int](1, 0)
        for resource in task.resources:
            self.first_unit.push_back(min(self.first_unit.back() + resource.capacity, NEVER))
        self.lot_minutes = task.lot_minutes
        self.groups = network.groups()
        self.weights, self.early_weights = task.weights, task.early_weights
        self.promised = task.promised
        self.changeovers = ints(task.changeovers)
        self.calendars = Calendars(task.windows)

        self.predecessors = vector[PrecedenceData](cython.cast(cython.int, len(task.precedences)))
        self.successors = vector[PrecedenceData](self.predecessors.size())
        backward = [(later, earlier, lag) for earlier, later, lag in task.precedences]
        self.predecessor_start = _index(self.predecessors.data(), backward, self.size)
        self.successor_start = _index(self.successors.data(), task.precedences, self.size)
        self.levels = vector[Measures]()
        for weights in task.levels:
            self.levels.push_back(no_measures())
            for measure in range(MEASURE_COUNT):
                self.levels.back().of[measure] = weights[measure]

    def changes_over(self, machine: cython.int) -> cython.bint:
        return machine >= 0 and self.resources[machine].table >= 0

    def changeover(self, machine: cython.int, before: cython.int, after: cython.int) -> cython.int:
        """The mode of the changeover between two products; or NONE, or IMPOSSIBLE."""
        resource = cython.address(self.resources[machine])
        return self.changeovers[resource.table + before * resource.width + after]

    def finish(self, mode_id: cython.int, start: cython.int) -> cython.int:
        mode = cython.address(self.modes[mode_id])
        return self.calendars.finish(mode.calendar, start, mode.duration)

    def least_start(self, mode_id: cython.int, point: cython.int, time: cython.int) -> cython.int:
        """No start before this brings the mode's point to `time` or later."""
        if point == START:
            return time
        mode = cython.address(self.modes[mode_id])
        end = time - mode.wait if point == FINISH else time
        if not mode.pausable:
            return end - mode.duration
        return self.calendars.last_start(mode.calendar, end - 1, mode.duration) + 1

    def fed_from(
        self,
        transfer: cython.pointer[TransferData],
        source_mode: cython.int,
        source_start: cython.int,
        mode_id: cython.int,
    ) -> cython.int:
        """The first start from which the target never needs a lot before it has arrived."""
        calendar = self.modes[mode_id].calendar
        made = self.lot_minutes.data() + transfer.made
        needed = self.lot_minutes.data() + transfer.needed
        needed += (mode_id - self.operations[transfer.target].first_mode) * transfer.lots
        if transfer.source != NONE:
            made += (source_mode - self.operations[transfer.source].first_mode) * transfer.lots
        # In the target's working time, its start is at least each arrival less the work before.
        worked: cython.int = 0
        for lot in range(transfer.lots):
            arrival = made[lot]
            if transfer.source != NONE:
                source = cython.address(self.modes[source_mode])
                end = self.calendars.finish(source.calendar, source_start, arrival)
                arrival = (end if arrival else source_start) + source.wait
            worked = max(worked, self.calendars.worked(calendar, arrival) - needed[lot])
        return self.calendars.time_after(calendar, worked)

    def count_job(
        self, measures: cython.pointer[Measures], job: cython.int, finish: cython.int
    ) -> cython.void:
        """Add a job's part to the measures. Only earliness falls as `finish` grows."""
        measures.of[MAKESPAN] = max(measures.of[MAKESPAN], finish)
        measures.of[FLOW_TIME] += max(0, finish - self.jobs[job].release)
        if finish > self.jobs[job].due:
            measures.of[TARDINESS] += self.weights[job] * (finish - self.jobs[job].due)
            measures.of[LATE_ORDERS] += 1
        else:
            measures.of[EARLINESS] += self.early_weights[job] * (self.jobs[job].due - finish)

    def job_cost(self, job: cython.int, finish: cython.int) -> int64_t:
        """What it adds to the first level, but for the makespan."""
        weights: cython.pointer[int64_t] = self.levels[0].of
        row = self.jobs.data() + job
        cost: int64_t = weights[FLOW_TIME] * max(0, finish - row.release)
        if finish <= row.due:
            return cost + weights[EARLINESS] * self.early_weights[job] * (row.due - finish)
        return (
            cost
            + weights[TARDINESS] * self.weights[job] * (finish - row.due)
            + weights[LATE_ORDERS]
        )

    def job_price(self, job: cython.int, finish: cython.int) -> cython.double:
        """The same, with a missed deadline counted as a very high cost."""
        missed: cython.double = max(0, finish - self.jobs[job].deadline)
        return self.job_cost(job, finish) + PER_MINUTE_BROKEN * missed

    def weigh(self, measures: cython.pointer[Measures], level: cython.int) -> int64_t:
        """A level's sum, without the moves."""
        total: int64_t = 0
        for measure in range(MOVES):
            total += self.levels[level].of[measure] * measures.of[measure]
        return total

    def score(self, measures: cython.pointer[Measures]) -> Score:
        score = cython.declare(Score)
        memset(cython.address(score), 0, cython.sizeof(Score))
        for level in range(self.levels.size()):
            score.level[FIRST_LEVEL + level] = self.weigh(measures, level)
        score.level[FIRST_LEVEL] = max(0, score.level[FIRST_LEVEL] - self.promised)
        score.level[FIRST_LEVEL] += self.levels[0].of[MOVES] * measures.of[MOVES]
        return score


def no_measures() -> Measures:
    measures = cython.declare(Measures)
    memset(cython.address(measures), 0, cython.sizeof(Measures))
    return measures


def worst_score() -> Score:
    score = cython.declare(Score)
    for level in range(SCORE_SIZE):
        score.level[level] = INT64_MAX
    return score


def is_better(score: cython.pointer[Score], other: cython.pointer[Score]) -> cython.bint:
    """The tie-break only guides local search, and does not count here."""
    for level in range(TIE_BREAK):
        if score.level[level] != other.level[level]:
            return score.level[level] < other.level[level]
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
    target: cython.pointer[PrecedenceData], arcs: list[Any], size: cython.int
) -> vector[cython.int]:
    """Lay the arcs out by their first operation, and return where each one's begin."""
    start: vector[cython.int] = vector[cython.int](size + 1, 0)
    for position, (owner, other, lag) in enumerate(sorted(arcs)):
        target[position] = PrecedenceData(operation=other, lag=lag)
        start[owner + 1] += 1
    for operation in range(size):
        start[operation + 1] += start[operation]
    return start
