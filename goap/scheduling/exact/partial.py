# distutils: language = c++
"""A partial schedule, which is a node of the branch and bound.

Work is placed in order of its start, so nothing more may start before `decision_time`. A
changeover is a decision of its own, since it competes for a crew at another time than its
operation does.
"""

from __future__ import annotations

import cython
from cython.cimports.goap.scheduling.encoding.calendars import NONE
from cython.cimports.goap.scheduling.encoding.engine import Placed, placed_at
from cython.cimports.goap.scheduling.encoding.problem_data import (
    CHANGEOVER_TIME,
    MOVES,
    ProblemData,
    no_measures,
)
from cython.cimports.goap.scheduling.exact.partial import (
    Decision,
    JobProgress,
    MachineState,
    Readiness,
)
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libcpp.vector import vector


class PartialSchedule:
    """The decisions so far, with what follows from them for operations, machines and cost."""

    def __init__(self, data: ProblemData) -> None:
        self._data, self.decision_time, self.left = data, data.now, data.size
        count: cython.int = data.resources.size()
        # After the operations comes each machine's latest changeover.
        self.placed = vector[Placed](data.size + count, placed_at(NONE, 0, 0))
        self.readiness, self.jobs = vector[Readiness](), vector[JobProgress]()
        self.machines = vector[MachineState]()
        for job in data.jobs:
            self.jobs.push_back(JobProgress(left=0, finish=job.finished))
        for operation in range(data.size):
            waiting = data.predecessor_start[operation + 1] - data.predecessor_start[operation]
            self.readiness.push_back(
                Readiness(time=data.operations[operation].release, waiting=waiting)
            )
            self.jobs[data.operations[operation].job].left += 1
        for resource in data.resources:
            self.machines.push_back(
                MachineState(product=resource.width, awaits_work=False, free=data.now)
            )
        # The operations placed, and each machine's set-up. States compare only if these agree.
        set_ups: cython.int = (count + 1) // 2 if data.changeovers.size() else 0
        self.key = vector[uint64_t](data.size // 64 + 1 + set_ups, 0)
        # Of the changeovers and moves so far, and of the jobs that are placed in full.
        self.sunk = no_measures()
        for index in range(self.jobs.size()):
            if not self.jobs[index].left:
                data.count_job(cython.address(self.sunk), index, self.jobs[index].finish)

    def copy_from(self, other: PartialSchedule) -> cython.int:
        self.decision_time, self.left, self.sunk = other.decision_time, other.left, other.sunk
        self.placed.assign(other.placed.begin(), other.placed.end())
        self.readiness.assign(other.readiness.begin(), other.readiness.end())
        self.machines.assign(other.machines.begin(), other.machines.end())
        self.jobs.assign(other.jobs.begin(), other.jobs.end())
        self.key.assign(other.key.begin(), other.key.end())
        return 0

    def take(self, decision: Decision) -> cython.void:
        """Apply a decision, which starts no sooner than the one before it."""
        mode = cython.address(self._data.modes[decision.mode])
        placed = placed_at(decision.mode, decision.start, decision.end)
        self.decision_time = decision.start
        if self._data.changes_over(mode.machine):
            changeover = cython.address(self.placed[self._data.size + mode.machine])
            if mode.operation == NONE:
                changeover[0] = placed
                self.sunk.of[CHANGEOVER_TIME] += mode.duration
            elif self.machines[mode.machine].awaits_work:
                placed.changeover, placed.changeover_start = changeover.mode, changeover.start
            machine = MachineState(
                product=decision.product, awaits_work=mode.operation == NONE, free=decision.end
            )
            self.machines[mode.machine] = machine
            self._note_machine(mode.machine)
        operation = mode.operation
        if operation == NONE:
            return
        row = cython.address(self._data.operations[operation])
        self.placed[operation] = placed
        self.left -= 1
        self.key[operation // 64] |= cython.cast(uint64_t, 1) << operation % 64
        self.sunk.of[MOVES] += row.is_planned if decision.mode != row.baseline else 0
        done = decision.end + mode.wait
        arc_start = self._data.successor_start.data()
        for i in range(arc_start[operation], arc_start[operation + 1]):
            later = cython.address(self.readiness[self._data.successors[i].operation])
            later.time = max(later.time, done + self._data.successors[i].lag)
            later.waiting -= 1
        job = cython.address(self.jobs[row.job])
        job.left, job.finish = job.left - 1, max(job.finish, done)
        if not job.left:
            self._data.count_job(cython.address(self.sunk), row.job, job.finish)

    def is_set_up(self, mode_id: cython.int) -> cython.bint:
        """Whether the mode could be the next thing on its machine."""
        mode = cython.address(self._data.modes[mode_id])
        if not self._data.changes_over(mode.machine):
            return True
        machine = cython.address(self.machines[mode.machine])
        if machine.awaits_work:
            return machine.product == mode.product
        return self._data.changeover(mode.machine, machine.product, mode.product) == NONE

    def _note_machine(self, machine: cython.int) -> cython.void:
        """Write its set-up into the key, in half a word. 0 stands for one that is untouched."""
        halves = cython.cast(cython.p_int, self.key.data() + self._data.size // 64 + 1)
        state = cython.address(self.machines[machine])
        halves[machine] = 2 * state.product + state.awaits_work + 1
