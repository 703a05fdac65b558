# distutils: language = c++
"""Constraint propagation on the time window of each mode, in any schedule that beats a bound.

Each round makes a forward pass over the precedences (the critical path), turns the cost that is
left to spend into a latest finish for each job, makes a backward pass, and runs edge finding on
each disjunctive resource. The other resources get an overload check at the end. A resource is
measured in its own working time, which makes the usual rules hold under calendars. Changeovers
still to come are ignored, which only widens the windows.
"""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.goap.scheduling.encoding.problem_data import (
    FIRST_LEVEL,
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
from cython.cimports.goap.scheduling.exact.edge_finding import Activity, ResourceFilter
from cython.cimports.goap.scheduling.exact.partial import PartialSchedule
from cython.cimports.goap.scheduling.exact.time_windows import Hull, Pairs, TimeWindow
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector

MOST_ROUNDS = cython.declare(cython.int, 40)
"""Windows can shrink by a minute a round for very long, and stopping early is always safe."""
PLENTY = cython.declare(int64_t, 2**62)


class TimeWindowPropagator:
    """The time windows of all modes. Shrinking them loses no schedule that beats the bound."""

    def __init__(self, data: ProblemData, constraints: list[Any], meter: Meter) -> None:
        self._data, self._calendars, self._meter = data, data.calendars, meter
        self.windows = vector[TimeWindow](
            data.modes.size(), TimeWindow(start=0, end=NEVER, changed_in=0)
        )
        self.hulls = vector[Hull](data.size)
        self.least = worst_score()
        self._state, self._resource = PartialSchedule(data), ResourceFilter()
        self._members = vector[Pairs]()
        for constraint in constraints:
            self._members.push_back(constraint.members)
        self._supplies = [constraint.supply for constraint in constraints]
        self._is_disjunctive = [constraint.is_disjunctive for constraint in constraints]
        self._finish = vector[cython.int](data.jobs.size())
        self._round, self._has_changed = 0, False

    def reset(self, windows: cython.pointer[vector[TimeWindow]]) -> cython.int:
        """Start from windows that have been propagated, so that only changes need a new look."""
        self.windows.assign(windows.begin(), windows.end())
        self._round = 0
        for mode_id in range(self.windows.size()):
            self.windows[mode_id].changed_in = -2
        return 0

    def narrow(self, mode_id: cython.int, start: cython.int, end: cython.int) -> cython.void:
        """Intersect a mode's window with these times. A start of NEVER rules the mode out."""
        window = cython.address(self.windows[mode_id])
        if window.start < NEVER and (start > window.start or end < window.end):
            window.start, window.end = min(max(window.start, start), NEVER), min(window.end, end)
            window.changed_in = self._round
            self._has_changed = True

    def propagate(self, state: PartialSchedule, bound: cython.pointer[Score]) -> cython.bint:
        """False if no way of finishing the state beats the bound. Sets `least` otherwise."""
        self._state.copy_from(state)
        for _ in range(MOST_ROUNDS):
            self._meter.spend(100 + 12 * self.windows.size())
            if not (self._forward_pass() and self._apply_bound(bound) and self._backward_pass()):
                return False
            self._has_changed = False
            for constraint in range(self._members.size()):
                is_stale: cython.bint = False
                for member in self._members[constraint]:
                    is_stale |= self.windows[member.first].changed_in >= self._round - 1
                is_due: cython.bint = is_stale and self._is_disjunctive[constraint]
                if is_due and not self._filter_disjunctive(constraint):
                    return False
            self._round += 1
            if not self._has_changed:
                break
        for constraint in range(self._members.size()):
            if not self._is_disjunctive[constraint] and not self._check_overload(constraint):
                return False
        return True

    def _forward_pass(self) -> cython.bint:
        """Earliest starts, in topological order. False if an operation has no mode left."""
        modes, hulls = self._data.modes.data(), self.hulls.data()
        arcs, arc_start = self._data.predecessors.data(), self._data.predecessor_start.data()
        for job in range(self._finish.size()):
            self._finish[job] = self._state.jobs[job].finish
        for operation in range(self._data.size):
            row, hull = self._data.operations.data() + operation, hulls + operation
            placed = cython.address(self._state.placed[operation])
            if placed.mode != NONE:
                hull[0] = Hull(
                    done=placed.end + modes[placed.mode].wait, last_start=placed.start, mode_count=1
                )
                continue
            ready = max(row.release, self._state.decision_time)
            for i in range(arc_start[operation], arc_start[operation + 1]):
                ready = max(ready, hulls[arcs[i].operation].done + arcs[i].lag)
            hull.done, hull.mode_count = NEVER, 0
            for mode_id in range(row.first_mode, row.end_mode):
                mode, window = modes + mode_id, self.windows.data() + mode_id
                start = max(ready, window.start)
                if mode.fixed != NONE:
                    start = mode.fixed if start <= mode.fixed else NEVER
                elif mode.calendar and start < NEVER:
                    unbroken: cython.int = 1 if mode.pausable else mode.duration
                    start = self._calendars.first_start(mode.calendar, start, unbroken)
                end = start + mode.duration
                if mode.calendar and start < NEVER:
                    end = self._calendars.finish(mode.calendar, start, mode.duration)
                if start >= NEVER or end > window.end:
                    self.narrow(mode_id, NEVER, NEVER)
                    continue
                self.narrow(mode_id, start, NEVER if mode.fixed == NONE else end)
                hull.done = min(hull.done, end + mode.wait)
                hull.mode_count += 1
            if not hull.mode_count:
                return False
            self._finish[row.job] = max(self._finish[row.job], hull.done)
        return True

    def _apply_bound(self, bound: cython.pointer[Score]) -> cython.bint:
        """Turn `_finish` from each job's earliest finish into its latest."""
        measures = self._state.sunk
        for job in range(self._finish.size()):
            if self._finish[job] > self._data.jobs[job].deadline:
                return False
            if self._state.jobs[job].left:
                self._data.count_job(cython.address(measures), job, self._finish[job])
        weights = self._data.levels[0]
        for operation in range(self._data.size if weights.of[MOVES] else 0):
            row = cython.address(self._data.operations[operation])
            if row.is_planned and self._state.placed[operation].mode == NONE:
                measures.of[MOVES] += (
                    row.baseline == NONE or self.windows[row.baseline].start == NEVER
                )
        self.least = self._data.score(cython.address(measures))
        if not is_better(cython.address(self.least), bound):
            return False

        # `slack` is what the first level may still rise by. It may equal the bound's only if a
        # later level could then win.
        tie = self.least
        tie.level[FIRST_LEVEL] = bound.level[FIRST_LEVEL]
        slack: int64_t = min(bound.level[FIRST_LEVEL] - self.least.level[FIRST_LEVEL], PLENTY)
        slack -= not is_better(cython.address(tie), bound)
        # Where one more move is too dear, all that can keep their baseline must.
        for operation in range(self._data.size if weights.of[MOVES] > slack else 0):
            row = cython.address(self._data.operations[operation])
            can_stay: cython.bint = (
                row.baseline != NONE and self.windows[row.baseline].start < NEVER
            )
            if can_stay and self._state.placed[operation].mode == NONE:
                for mode_id in range(row.baseline + 1, row.end_mode):
                    self.narrow(mode_id, NEVER, NEVER)
        # Each job may use all the slack on each measure, which errs on the safe side.
        slack += max(0, self._data.promised - self._data.weigh(cython.address(measures), 0))
        for job in range(self._finish.size()):
            earliest, due = self._finish[job], self._data.jobs[job].due
            latest: int64_t = self._data.jobs[job].deadline
            if weights.of[MAKESPAN]:
                latest = min(latest, measures.of[MAKESPAN] + slack // weights.of[MAKESPAN])
            if weights.of[FLOW_TIME]:
                unpaid = max(earliest, self._data.jobs[job].release)
                latest = min(latest, unpaid + slack // weights.of[FLOW_TIME])
            rate: int64_t = weights.of[TARDINESS] * self._data.weights[job]
            if rate:
                latest = min(latest, max(earliest, due) + slack // rate)
            if weights.of[LATE_ORDERS] > slack and earliest <= due:
                latest = min(latest, due)
            self._finish[job] = latest
        return True

    def _backward_pass(self) -> cython.bint:
        """Latest ends, in reverse topological order. False if an operation has no mode left."""
        modes, hulls = self._data.modes.data(), self.hulls.data()
        arcs, arc_start = self._data.successors.data(), self._data.successor_start.data()
        for operation in range(self._data.size - 1, -1, -1):
            if self._state.placed[operation].mode != NONE:
                continue
            row, hull = self._data.operations.data() + operation, hulls + operation
            done = self._finish[row.job]
            for i in range(arc_start[operation], arc_start[operation + 1]):
                done = min(done, hulls[arcs[i].operation].last_start - arcs[i].lag)
            hull.last_start, hull.mode_count = NONE, 0
            for mode_id in range(row.first_mode, row.end_mode):
                mode, window = modes + mode_id, self.windows.data() + mode_id
                self.narrow(mode_id, 0, done - mode.wait)
                start = window.end - mode.duration
                if mode.calendar and window.start < NEVER:
                    start = self._calendars.last_start(mode.calendar, window.end, mode.duration)
                if start < window.start or window.start == NEVER:
                    self.narrow(mode_id, NEVER, NEVER)
                    continue
                hull.last_start = max(hull.last_start, start if mode.fixed == NONE else mode.fixed)
                hull.mode_count += 1
            if not hull.mode_count:
                return False
        return True

    def _filter_disjunctive(self, constraint: cython.int) -> cython.bint:
        """Filter a resource that does one thing at a time. False if it cannot do all."""
        calendar = self._supplies[constraint][0].first
        activities = cython.address(self._resource.activities)
        activities.clear()
        for member in self._members[constraint]:
            mode, window = self._data.modes.data() + member.first, self.windows[member.first]
            placed = cython.address(self._state.placed[mode.operation])
            if placed.mode != NONE:
                is_running: cython.bint = (
                    placed.mode == member.first and placed.end > self._state.decision_time
                )
                window = TimeWindow(
                    start=placed.start if is_running else NEVER, end=placed.end, changed_in=0
                )
            if window.start < NEVER:
                if calendar:
                    window.start = self._calendars.worked(calendar, window.start)
                    window.end = self._calendars.worked(calendar, window.end)
                is_certain: cython.bint = self.hulls[mode.operation].mode_count == 1
                activities.push_back(
                    Activity(
                        release=window.start,
                        deadline=window.end,
                        size=mode.duration,
                        new_release=0,
                        suffix_finish=0,
                        mode=member.first,
                        is_certain=is_certain,
                    )
                )
        self._meter.spend(20 + activities.size() * (30 + 6 * activities.size()))
        # Once for the releases and once, mirrored, for the deadlines, and then mirrored back.
        for _ in range(2 if activities.size() > 1 else 0):
            self._resource.detectable_precedences()
            if not self._resource.edge_finding():
                return False
            self._resource.mirror()
        for activity in activities[0]:
            if self._state.placed[self._data.modes[activity.mode].operation].mode == NONE:
                start = self._calendars.time_after(calendar, min(activity.release, NEVER))
                end = self._calendars.time_after(calendar, max(activity.deadline, -1))
                self.narrow(activity.mode, start, end)
        return True

    def _check_overload(self, constraint: cython.int) -> cython.bint:
        """False if the operations that have no mode outside the constraint overload it."""
        activities = cython.address(self._resource.activities)
        activities.clear()
        activity = cython.declare(Activity)
        operation: cython.int = NONE
        count: cython.int = 0
        for member in self._members[constraint]:
            mode, window = self._data.modes.data() + member.first, self.windows[member.first]
            placed = cython.address(self._state.placed[mode.operation])
            minutes: int64_t = mode.duration
            if placed.mode != NONE:
                is_running: cython.bint = (
                    placed.mode == member.first and placed.end > self._state.decision_time
                )
                window = TimeWindow(
                    start=self._state.decision_time if is_running else NEVER,
                    end=placed.end,
                    changed_in=0,
                )
                minutes = self._calendars.worked(mode.calendar, placed.end)
                minutes -= self._calendars.worked(mode.calendar, self._state.decision_time)
            if window.start == NEVER:
                continue
            # An operation's modes are neighbours. It gets their widest window and least energy.
            if mode.operation != operation:
                operation, count = mode.operation, 0
                activity.release, activity.deadline, activity.size = NEVER, 0, PLENTY
            activity.release = min(activity.release, window.start)
            activity.deadline = max(activity.deadline, window.end)
            activity.size = min(activity.size, minutes * member.second)
            count += 1
            if count == self.hulls[operation].mode_count:
                activity.release = self._supply(constraint, activity.release)
                activity.deadline = self._supply(constraint, activity.deadline)
                activities.push_back(activity)
        self._meter.spend(5 * self._members[constraint].size() + 60 * activities.size())
        return not self._resource.is_overloaded()

    def _supply(self, constraint: cython.int, time: cython.int) -> int64_t:
        """All the work that the constraint's resources could have done by then."""
        total: int64_t = 0
        for part in self._supplies[constraint]:
            total += cython.cast(int64_t, self._calendars.worked(part.first, time)) * part.second
        return total
