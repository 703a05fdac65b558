# distutils: language = c++
"""Optimal timing: how long the work of a fixed sequence should wait, where earliness costs.

Going back along a machine, the least cost of all that follows is a convex function of when it may
begin, and a heap of its breakpoints describes it (Garey, Tarjan and Wilfong, 1988). That is exact
on machines that are always open and do only the last steps of orders. Elsewhere it is an estimate:
no other step is pushed past its slack, and crews are left to the decoder.
"""

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.construct.timing import Breakpoint, Chain
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.goap.scheduling.encoding.engine import Solution
from cython.cimports.goap.scheduling.encoding.problem_data import (
    EARLINESS,
    FLOW_TIME,
    LATE_ORDERS,
    MAKESPAN,
    MOVES,
    TARDINESS,
    ProblemData,
    no_measures,
)
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.algorithm import pop_heap, push_heap
from cython.cimports.libcpp.vector import vector

WALL = cython.declare(int64_t, 2**61)
"""A slope that no gain can pay for."""


class Timing:
    """Finds `finishes` for the sequence of a schedule in which nothing waits yet."""

    def __init__(self, data: ProblemData, meter: Meter) -> None:
        self._data, self._meter = data, meter
        self._weights, self._ahead = no_measures(), no_measures()
        for level in data.levels:
            if level.of[EARLINESS]:
                self._weights = level
                break
            for measure in range(MOVES):
                self._ahead.of[measure] += level.of[measure] > 0
        # The last serves each operation that has no machine.
        self._chains = vector[Chain](data.first_unit.back() + 1)
        self.finishes = self._last_starts = vector[cython.int](data.size, 0)
        self._job_finishes = vector[cython.int](data.jobs.size())

    def aim(self, order: cython.p_int, solution: Solution) -> cython.int:
        placed, modes = solution.placed.data(), self._data.modes.data()
        arcs, arc_start = self._data.successors.data(), self._data.successor_start.data()
        for unit in range(self._chains.size()):
            self._chains[unit].breakpoints.clear()
            self._chains[unit].work, self._chains[unit].start = 0, NEVER
        self._job_finishes.assign(self._job_finishes.size(), 0)
        makespan: cython.int = 0
        for operation in range(self._data.size):
            job = self._data.operations[operation].job
            finish = placed[operation].end + modes[placed[operation].mode].wait
            self._job_finishes[job] = max(self._job_finishes[job], finish)
            makespan = max(makespan, finish)
        for position in range(self._data.size - 1, -1, -1):
            operation = order[position]
            job, own = self._data.operations[operation].job, placed + operation
            mode, chain = modes + own.mode, self._chain_for(modes[own.mode].machine, own.end)
            calendar = mode.calendar
            if mode.machine != NONE:
                calendar = self._data.resources[mode.machine].calendar
            heap = cython.address(chain.breakpoints)
            due = self._data.jobs[job].due
            is_last: cython.bint = self._data.last_of_job[job] == operation
            latest = self._latest_finish(job, makespan)
            if not is_last:
                latest = min(latest, max(due, self._job_finishes[job]))
            for i in range(arc_start[operation], arc_start[operation + 1]):
                latest = min(latest, self._last_starts[arcs[i].operation] - arcs[i].lag)
            if latest < NEVER:
                time = self._data.calendars.worked(calendar, latest - mode.wait)
                _bend(heap, time + chain.work, WALL)
            if self._weights.of[MAKESPAN] and not chain.work:
                time = self._data.calendars.worked(calendar, makespan - mode.wait)
                _bend(heap, time, self._weights.of[MAKESPAN])
            soonest: int64_t = self._data.calendars.worked(calendar, own.end) + chain.work
            best = soonest
            if is_last:
                gain: int64_t = self._weights.of[EARLINESS] * self._data.early_weights[job]
                rise: int64_t = gain + self._weights.of[TARDINESS] * self._data.weights[job]
                if rise and due < NEVER:
                    time = self._data.calendars.worked(calendar, due - mode.wait)
                    _bend(heap, time + chain.work, rise)
                gain -= self._weights.of[FLOW_TIME]
                if gain > 0:
                    best = max(soonest, _flatten(heap, gain))
                elif gain:
                    _bend(heap, soonest, -gain)
            _lift(heap, soonest)
            self.finishes[operation] = 0
            if best > soonest:
                end = self._data.calendars.time_after(calendar, best - chain.work)
                self.finishes[operation] = end + mode.wait
            self._last_starts[operation] = NEVER
            if not heap.empty():
                free: cython.int = min(-heap.front().first - chain.work, NEVER)
                start = self._data.calendars.time_after(calendar, free - mode.duration + 1) - 1
                self._last_starts[operation] = max(own.start, start)
            chain.work += mode.duration
            chain.work += modes[own.changeover].duration if own.changeover >= 0 else 0
            chain.start = own.start
        return self._meter.spend(25 * self._data.size + self._chains.size())

    def _chain_for(self, machine: cython.int, end: cython.int) -> cython.pointer[Chain]:
        """Of the machine's units, that whose later work follows most closely."""
        if machine == NONE:
            self._chains.back().breakpoints.clear()
            self._chains.back().work = 0
            return cython.address(self._chains.back())
        found = self._chains.data() + self._data.first_unit[machine]
        for unit in range(self._data.first_unit[machine] + 1, self._data.first_unit[machine + 1]):
            chain = self._chains.data() + unit
            if chain.start > found.start if found.start < end else end <= chain.start < found.start:
                found = chain
        return found

    def _latest_finish(self, job: cython.int, makespan: cython.int) -> cython.int:
        """That keeps its deadline, costs nothing at the levels ahead, and makes no order late."""
        row, finish = cython.address(self._data.jobs[job]), self._job_finishes[job]
        latest = finish if self._ahead.of[FLOW_TIME] else row.deadline
        if self._ahead.of[MAKESPAN]:
            latest = min(latest, makespan)
        counts_orders: cython.bint = self._ahead.of[LATE_ORDERS] or self._weights.of[LATE_ORDERS]
        if self._ahead.of[TARDINESS] or (counts_orders and finish <= row.due):
            latest = min(latest, row.due)
        return max(latest, finish)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _bend(heap: cython.pointer[vector[Breakpoint]], time: int64_t, rise: int64_t) -> cython.void:
    heap.push_back(Breakpoint(-time, rise))
    push_heap(heap.begin(), heap.end())


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _flatten(heap: cython.pointer[vector[Breakpoint]], gain: int64_t) -> int64_t:
    """Lower the slope by `gain`, and level what then falls. Returns the first minimum."""
    time: int64_t = 0
    while gain and not heap.empty():
        time, rise = -heap.front().first, heap.front().second
        pop_heap(heap.begin(), heap.end())
        heap.pop_back()
        if rise > gain:
            _bend(heap, time, rise - gain)
        gain -= min(rise, gain)
    return time


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _lift(heap: cython.pointer[vector[Breakpoint]], time: int64_t) -> cython.void:
    """Nothing can end before `time`, so the breakpoints before it move there."""
    rise: int64_t = 0
    while not heap.empty() and -heap.front().first < time:
        rise = min(rise + heap.front().second, WALL)
        pop_heap(heap.begin(), heap.end())
        heap.pop_back()
    if rise:
        _bend(heap, time, rise)
