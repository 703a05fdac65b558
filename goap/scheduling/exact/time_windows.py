# distutils: language = c++
"""Narrows the time in which each option can run, in any schedule that beats a bound.

Each round pushes starts along the jobs (the critical path), turns the cost that is left to spend
into a latest finish for each job, pulls ends back, and looks at each resource alone. A resource is
measured in its own working time, which makes the usual rules hold under calendars. Changeovers
still to come are ignored, which only widens the windows.
"""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.goap.scheduling.encoding.problem_data import (
    FIRST_RANK,
    FLOW_TIME,
    LATE_ORDERS,
    MAKESPAN,
    MOVES,
    TARDINESS,
    ProblemData,
    Score,
    is_better,
    worst_score,
)
from cython.cimports.goap.scheduling.exact.one_resource import Load, OneResource
from cython.cimports.goap.scheduling.exact.partial import PartialSchedule
from cython.cimports.goap.scheduling.exact.time_windows import Hull, Pairs, Span
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector

MOST_ROUNDS = cython.declare(cython.int, 40)
"""Windows can shrink by a minute a round for very long, and stopping early is always safe."""
PLENTY = cython.declare(int64_t, 2**62)


class TimeWindowPropagator:
    def __init__(self, plant: ProblemData, groups: list[Any], meter: Meter) -> None:
        self._plant, self._calendars, self._meter = plant, plant.calendars, meter
        self.spans = vector[Span](plant.options.size(), Span(0, NEVER, 0))
        self.hulls = vector[Hull](plant.size)
        self.least = worst_score()
        self._state, self._resource = PartialSchedule(plant), OneResource()
        self._members = vector[Pairs]()
        for group in groups:
            self._members.push_back(group.members)
        self._supplies = [group.supply for group in groups]
        self._is_sequenced = [group.is_sequenced for group in groups]
        self._finish = vector[cython.int](plant.jobs.size())
        self._round, self._has_changed = 0, False

    def reset(self, spans: cython.pointer[vector[Span]]) -> cython.int:
        """Start from windows that have been propagated, so that only changes need a new look."""
        self.spans.assign(spans.begin(), spans.end())
        self._round = 0
        for option in range(self.spans.size()):
            self.spans[option].changed_in = -2
        return 0

    def narrow(self, option: cython.int, start: cython.int, end: cython.int) -> cython.void:
        span = cython.address(self.spans[option])
        if span.start < NEVER and (start > span.start or end < span.end):
            span.start, span.end = min(max(span.start, start), NEVER), min(span.end, end)
            span.changed_in = self._round
            self._has_changed = True

    def propagate(self, state: PartialSchedule, bound: cython.pointer[Score]) -> cython.bint:
        """False if no way of finishing the state beats the bound. Sets `least` otherwise."""
        self._state.copy_from(state)
        for _ in range(MOST_ROUNDS):
            self._meter.spend(100 + 12 * self.spans.size())
            if not (self._push_later() and self._apply_bound(bound) and self._pull_earlier()):
                return False
            self._has_changed = False
            for group in range(self._members.size()):
                is_stale: cython.bint = False
                for member in self._members[group]:
                    is_stale |= self.spans[member.first].changed_in >= self._round - 1
                if is_stale and self._is_sequenced[group] and not self._sequence(group):
                    return False
            self._round += 1
            if not self._has_changed:
                break
        for group in range(self._members.size()):
            if not self._is_sequenced[group] and not self._check_load(group):
                return False
        return True

    def _push_later(self) -> cython.bint:
        options, hulls = self._plant.options.data(), self.hulls.data()
        links, link_start = self._plant.earlier.data(), self._plant.earlier_start.data()
        for job in range(self._finish.size()):
            self._finish[job] = self._state.jobs[job].finish
        for operation in range(self._plant.size):
            row, hull = self._plant.operations.data() + operation, hulls + operation
            placed = cython.address(self._state.placed[operation])
            if placed.option != NONE:
                hull[0] = Hull(placed.end + options[placed.option].wait, placed.start, 1)
                continue
            ready = max(row.release, self._state.floor)
            for i in range(link_start[operation], link_start[operation + 1]):
                ready = max(ready, hulls[links[i].operation].done + links[i].lag)
            hull.done, hull.option_count = NEVER, 0
            for option in range(row.first_option, row.end_option):
                way, span = options + option, self.spans.data() + option
                start = max(ready, span.start)
                if way.fixed != NONE:
                    start = way.fixed if start <= way.fixed else NEVER
                elif way.calendar and start < NEVER:
                    unbroken: cython.int = 1 if way.pausable else way.duration
                    start = self._calendars.first_start(way.calendar, start, unbroken)
                end = start + way.duration
                if way.calendar and start < NEVER:
                    end = self._calendars.finish(way.calendar, start, way.duration)
                if start >= NEVER or end > span.end:
                    self.narrow(option, NEVER, NEVER)
                    continue
                self.narrow(option, start, NEVER if way.fixed == NONE else end)
                hull.done = min(hull.done, end + way.wait)
                hull.option_count += 1
            if not hull.option_count:
                return False
            self._finish[row.job] = max(self._finish[row.job], hull.done)
        return True

    def _apply_bound(self, bound: cython.pointer[Score]) -> cython.bint:
        """Turn `_finish` from each job's earliest finish into its latest."""
        measures = self._state.sunk
        for job in range(self._finish.size()):
            if self._finish[job] > self._plant.jobs[job].deadline:
                return False
            if self._state.jobs[job].left:
                self._plant.count_job(cython.address(measures), job, self._finish[job])
        weights = self._plant.ranks[0]
        for operation in range(self._plant.size if weights.of[MOVES] else 0):
            row = cython.address(self._plant.operations[operation])
            if row.is_planned and self._state.placed[operation].option == NONE:
                measures.of[MOVES] += row.stay == NONE or self.spans[row.stay].start == NEVER
        self.least = self._plant.score(cython.address(measures))
        if not is_better(cython.address(self.least), bound):
            return False

        tie = self.least
        tie.rank[FIRST_RANK] = bound.rank[FIRST_RANK]
        slack: int64_t = min(bound.rank[FIRST_RANK] - self.least.rank[FIRST_RANK], PLENTY)
        slack -= not is_better(cython.address(tie), bound)
        for operation in range(self._plant.size if weights.of[MOVES] > slack else 0):
            row = cython.address(self._plant.operations[operation])
            can_stay: cython.bint = row.stay != NONE and self.spans[row.stay].start < NEVER
            if can_stay and self._state.placed[operation].option == NONE:
                for option in range(row.stay + 1, row.end_option):
                    self.narrow(option, NEVER, NEVER)
        slack += max(0, self._plant.promised - self._plant.weigh(cython.address(measures), 0))
        for job in range(self._finish.size()):
            earliest, due = self._finish[job], self._plant.jobs[job].due
            latest: int64_t = self._plant.jobs[job].deadline
            if weights.of[MAKESPAN]:
                latest = min(latest, measures.of[MAKESPAN] + slack // weights.of[MAKESPAN])
            if weights.of[FLOW_TIME]:
                unpaid = max(earliest, self._plant.jobs[job].release)
                latest = min(latest, unpaid + slack // weights.of[FLOW_TIME])
            rate: int64_t = weights.of[TARDINESS] * self._plant.weights[job]
            if rate:
                latest = min(latest, max(earliest, due) + slack // rate)
            if weights.of[LATE_ORDERS] > slack and earliest <= due:
                latest = min(latest, due)
            self._finish[job] = latest
        return True

    def _pull_earlier(self) -> cython.bint:
        options, hulls = self._plant.options.data(), self.hulls.data()
        links, link_start = self._plant.later.data(), self._plant.later_start.data()
        for operation in range(self._plant.size - 1, -1, -1):
            if self._state.placed[operation].option != NONE:
                continue
            row, hull = self._plant.operations.data() + operation, hulls + operation
            done = self._finish[row.job]
            for i in range(link_start[operation], link_start[operation + 1]):
                done = min(done, hulls[links[i].operation].last_start - links[i].lag)
            hull.last_start, hull.option_count = NONE, 0
            for option in range(row.first_option, row.end_option):
                way, span = options + option, self.spans.data() + option
                self.narrow(option, 0, done - way.wait)
                start = span.end - way.duration
                if way.calendar and span.start < NEVER:
                    start = self._calendars.last_start(way.calendar, span.end, way.duration)
                if start < span.start or span.start == NEVER:
                    self.narrow(option, NEVER, NEVER)
                    continue
                hull.last_start = max(hull.last_start, start if way.fixed == NONE else way.fixed)
                hull.option_count += 1
            if not hull.option_count:
                return False
        return True

    def _sequence(self, group: cython.int) -> cython.bint:
        calendar = self._supplies[group][0].first
        loads = cython.address(self._resource.loads)
        loads.clear()
        for member in self._members[group]:
            way, span = self._plant.options.data() + member.first, self.spans[member.first]
            placed = cython.address(self._state.placed[way.operation])
            if placed.option != NONE:
                is_running: cython.bint = (
                    placed.option == member.first and placed.end > self._state.floor
                )
                span = Span(placed.start if is_running else NEVER, placed.end, 0)
            if span.start < NEVER:
                if calendar:
                    span.start = self._calendars.worked(calendar, span.start)
                    span.end = self._calendars.worked(calendar, span.end)
                is_certain: cython.bint = self.hulls[way.operation].option_count == 1
                loads.push_back(
                    Load(span.start, span.end, way.duration, 0, 0, member.first, is_certain)
                )
        self._meter.spend(20 + loads.size() * (30 + 6 * loads.size()))
        for _ in range(2 if loads.size() > 1 else 0):
            if not self._resource.raise_releases():
                return False
            self._resource.mirror()
        for load in loads[0]:
            if self._state.placed[self._plant.options[load.option].operation].option == NONE:
                start = self._calendars.time_after(calendar, min(load.release, NEVER))
                end = self._calendars.time_after(calendar, max(load.deadline, -1))
                self.narrow(load.option, start, end)
        return True

    def _check_load(self, group: cython.int) -> cython.bint:
        """Of the operations whose every remaining option is in the group."""
        loads = cython.address(self._resource.loads)
        loads.clear()
        load = Load(0, 0, 0, 0, 0, NONE, True)
        operation: cython.int = NONE
        count: cython.int = 0
        for member in self._members[group]:
            way, span = self._plant.options.data() + member.first, self.spans[member.first]
            placed = cython.address(self._state.placed[way.operation])
            minutes: int64_t = way.duration
            if placed.option != NONE:
                is_running: cython.bint = (
                    placed.option == member.first and placed.end > self._state.floor
                )
                span = Span(self._state.floor if is_running else NEVER, placed.end, 0)
                minutes = self._calendars.worked(way.calendar, placed.end)
                minutes -= self._calendars.worked(way.calendar, self._state.floor)
            if span.start == NEVER:
                continue
            if way.operation != operation:
                operation, count = way.operation, 0
                load.release, load.deadline, load.size = NEVER, 0, PLENTY
            load.release, load.deadline = (
                min(load.release, span.start),
                max(load.deadline, span.end),
            )
            load.size = min(load.size, minutes * member.second)
            count += 1
            if count == self.hulls[operation].option_count:
                load.release = self._supply(group, load.release)
                load.deadline = self._supply(group, load.deadline)
                loads.push_back(load)
        self._meter.spend(5 * self._members[group].size() + 60 * loads.size())
        return not self._resource.is_overloaded()

    def _supply(self, group: cython.int, time: cython.int) -> int64_t:
        """All the work that the group could have done by then."""
        total: int64_t = 0
        for part in self._supplies[group]:
            total += cython.cast(int64_t, self._calendars.worked(part.first, time)) * part.second
        return total
