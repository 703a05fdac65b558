# distutils: language = c++
"""A schedule in the making, which is a state of the A* search.

Work is placed in order of its start, so nothing more may start before the `floor`. A changeover is
a decision of its own, since it competes for a crew at another time than its operation does.
"""

from __future__ import annotations

import cython
from cython.cimports.goap.scheduling.encoding.calendars import NONE
from cython.cimports.goap.scheduling.encoding.engine import Placed
from cython.cimports.goap.scheduling.encoding.problem_data import (
    CHANGEOVER_TIME,
    MOVES,
    ProblemData,
    no_measures,
)
from cython.cimports.goap.scheduling.exact.partial import Decision, Machine, Progress, Readiness
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libcpp.vector import vector


class PartialSchedule:
    def __init__(self, plant: ProblemData) -> None:
        self._plant, self.floor, self.left = plant, plant.now, plant.size
        count: cython.int = plant.resources.size()
        # After the operations comes each machine's latest changeover.
        self.placed = vector[Placed](plant.size + count, Placed(NONE, 0, 0, NONE, NONE))
        self.readiness, self.jobs = vector[Readiness](), vector[Progress]()
        self.machines = vector[Machine]()
        for job in plant.jobs:
            self.jobs.push_back(Progress(0, job.finished))
        for operation in range(plant.size):
            waiting = plant.earlier_start[operation + 1] - plant.earlier_start[operation]
            self.readiness.push_back(Readiness(plant.operations[operation].release, waiting))
            self.jobs[plant.operations[operation].job].left += 1
        for resource in plant.resources:
            self.machines.push_back(Machine(resource.width, False, plant.now))
        # The operations placed, and each machine's set-up. States compare only if these agree.
        set_ups: cython.int = (count + 1) // 2 if plant.changeovers.size() else 0
        self.key = vector[uint64_t](plant.size // 64 + 1 + set_ups, 0)
        # Of the changeovers and moves so far, and of the jobs that are placed in full.
        self.sunk = no_measures()
        for index in range(self.jobs.size()):
            if not self.jobs[index].left:
                plant.count_job(cython.address(self.sunk), index, self.jobs[index].finish)

    def copy_from(self, other: PartialSchedule) -> cython.int:
        self.floor, self.left, self.sunk = other.floor, other.left, other.sunk
        self.placed.assign(other.placed.begin(), other.placed.end())
        self.readiness.assign(other.readiness.begin(), other.readiness.end())
        self.machines.assign(other.machines.begin(), other.machines.end())
        self.jobs.assign(other.jobs.begin(), other.jobs.end())
        self.key.assign(other.key.begin(), other.key.end())
        return 0

    def take(self, decision: Decision) -> cython.void:
        option = cython.address(self._plant.options[decision.option])
        placed = Placed(decision.option, decision.start, decision.end, NONE, NONE)
        self.floor = decision.start
        if self._plant.changes_over(option.machine):
            changeover = cython.address(self.placed[self._plant.size + option.machine])
            if option.operation == NONE:
                changeover[0] = placed
                self.sunk.of[CHANGEOVER_TIME] += option.duration
            elif self.machines[option.machine].awaits_work:
                placed.changeover, placed.changeover_start = changeover.option, changeover.start
            machine = Machine(decision.product, option.operation == NONE, decision.end)
            self.machines[option.machine] = machine
            self._note_machine(option.machine)
        operation = option.operation
        if operation == NONE:
            return
        row = cython.address(self._plant.operations[operation])
        self.placed[operation] = placed
        self.left -= 1
        self.key[operation // 64] |= cython.cast(uint64_t, 1) << operation % 64
        self.sunk.of[MOVES] += row.is_planned if decision.option != row.stay else 0
        done = decision.end + option.wait
        for i in range(self._plant.later_start[operation], self._plant.later_start[operation + 1]):
            later = cython.address(self.readiness[self._plant.later[i].operation])
            later.time = max(later.time, done + self._plant.later[i].lag)
            later.waiting -= 1
        job = cython.address(self.jobs[row.job])
        job.left, job.finish = job.left - 1, max(job.finish, done)
        if not job.left:
            self._plant.count_job(cython.address(self.sunk), row.job, job.finish)

    def is_set_up(self, option: cython.int) -> cython.bint:
        """Whether the option could be the next thing on its machine."""
        way = cython.address(self._plant.options[option])
        if not self._plant.changes_over(way.machine):
            return True
        machine = cython.address(self.machines[way.machine])
        if machine.awaits_work:
            return machine.product == way.product
        return self._plant.changeover(way.machine, machine.product, way.product) == NONE

    def _note_machine(self, machine: cython.int) -> cython.void:
        halves = cython.cast(cython.p_int, self.key.data() + self._plant.size // 64 + 1)
        state = cython.address(self.machines[machine])
        halves[machine] = 2 * state.product + state.awaits_work + 1
