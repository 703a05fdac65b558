# distutils: language = c++
"""A* over scheduling decisions, which proves a schedule best or a shop impossible.

A decision starts an operation or a changeover at the first time, from the last decision's start on,
at which it fits. That is complete for every feature. Take any schedule in order of its starts, and
move each piece of work as early as it goes: from its old start on, it then holds a subset of the
minutes that it held, whatever the calendar, so all later work still fits, each machine keeps its
order, and no cost rises. Pinned work, and work that keeps its earlier place, is simply not moved.

Two more rules drop a decision, again because moving work earlier would do as well:

- it would have fitted before the last decision's start;
- some operation could be over before it starts. That operation must not use a machine with
  changeovers, whose order it would alter, nor give up its earlier place.

States are also dropped by `dominance`, and by `windows` if they cannot beat the best schedule.
"""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.block import Block
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.core.runtime.open_list import OpenList
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.goap.scheduling.encoding.engine import Engine, Solution
from cython.cimports.goap.scheduling.encoding.problem_data import FIRST_RANK, VIOLATION
from cython.cimports.goap.scheduling.encoding.profiles import Profiles
from cython.cimports.goap.scheduling.exact.branch_and_bound import Node
from cython.cimports.goap.scheduling.exact.dominance import Dominance
from cython.cimports.goap.scheduling.exact.partial import Decision, PartialSchedule
from cython.cimports.goap.scheduling.exact.shaving import Shaver
from cython.cimports.goap.scheduling.exact.time_windows import TimeWindowPropagator
from cython.cimports.libc.stdint import INT32_MAX, INT64_MAX, int64_t
from cython.cimports.libcpp.vector import vector


class BranchAndBound(Engine):
    def __init__(self, first: Solution, meter: Meter, groups: list[Any]) -> None:
        Engine.__init__(self, Solution(first.plant), meter, 0)
        plant = self.plant
        meter.hold(300 * cython.cast(int64_t, plant.options.size()))
        self.needs_longer_horizon = False
        self._root, self._state, self._child = (
            PartialSchedule(plant),
            PartialSchedule(plant),
            PartialSchedule(plant),
        )
        self._profiles, self._windows = Profiles(plant), TimeWindowPropagator(plant, groups, meter)
        self._shaver = Shaver(plant, self._windows, self._root)
        self._dominance = Dominance(plant, self._root, meter)
        self._open, self._nodes, self._found = OpenList(meter), Block(meter), Solution(plant)
        self._count = self._cutoff = self._least_open = 0
        self._path, self._decisions = vector[cython.int](), vector[Decision]()
        self._is_wanted = vector[cython.char]()
        self._options_on = vector[vector[cython.int]](plant.resources.size())
        for option in range(plant.options.size()):
            way = plant.options[option]
            if way.operation != NONE and plant.changes_over(way.machine):
                self._options_on[way.machine].push_back(option)
        self._add_node(Node(Decision(NONE, 0, 0, 0), 0, NONE), 0, 0)
        self.adopt(first)

    def adopt(self, solution: Solution) -> None:
        """From now on, look only for schedules that beat this one."""
        if solution.is_feasible and solution.beats(self.best):
            self.best.copy_from(solution)
            self._shaver.tighten(solution.score)

    @property
    def lower_bound(self) -> int64_t:
        """On the first rank."""
        best: int64_t = self.best.score.rank[FIRST_RANK]
        if self.is_finished and not self.needs_longer_horizon:
            return best
        return min(max(self._least_open, self._shaver.proven), best)

    def advance(self) -> cython.int:
        if self._shaver.advance():
            self.is_finished = self._shaver.is_refuted
            return 0
        if self._open.empty() or self._open.least() > self._shaver.bound.rank[FIRST_RANK]:
            self.is_finished = True
            return 0
        self._least_open = self._open.least()
        node = self._open.pop().state
        self._replay(node)
        summary = cython.cast(cython.pointer[Node], self._nodes.data)[node].summary
        if summary and self._dominance.is_outdone(self._state, summary):
            return 0

        self._windows.reset(cython.address(self._shaver.spans))
        self._decisions.clear()
        self._cutoff = NEVER
        for operation in range(self.plant.size):
            is_open: cython.bint = self._state.placed[operation].option == NONE
            if is_open and not self._state.readiness[operation].waiting:
                self._list_starts(operation)
        for machine in range(self._options_on.size()):
            if not self._options_on[machine].empty():
                self._list_changeovers(machine)
        self.meter.spend(self._profiles.work + 3 * self.plant.options.size())
        self._profiles.work = 0
        if self._windows.propagate(self._state, cython.address(self._shaver.bound)):
            least = max(self._least_open, self._windows.least.rank[FIRST_RANK], self._shaver.proven)
            for decision in self._decisions:
                if decision.start < self._cutoff and self._is_promising(decision):
                    self._branch(node, decision, least)
        return 0

    def _replay(self, node: cython.int) -> cython.int:
        nodes = cython.cast(cython.pointer[Node], self._nodes.data)
        self._path.clear()
        while node:
            self._path.push_back(node)
            node = nodes[node].parent
        self._state.copy_from(self._root)
        self._profiles.clear()
        for i in range(cython.cast(cython.int, self._path.size()) - 1, -1, -1):
            decision = nodes[self._path[i]].decision
            self._state.take(decision)
            self._profiles.book(decision.option, decision.start, decision.end, 1)
        return self.meter.spend(100 + 15 * self._path.size() + 2 * self.plant.size)

    def _list_starts(self, operation: cython.int) -> cython.int:
        row, floor = cython.address(self.plant.operations[operation]), self._state.floor
        is_free_to_move: cython.bint = True
        for option in range(row.first_option, row.end_option):
            is_free_to_move &= not self.plant.changes_over(self.plant.options[option].machine)
        for option in range(row.first_option, row.end_option):
            way = cython.address(self.plant.options[option])
            changes_over = self.plant.changes_over(way.machine)
            ready = self._state.readiness[operation].time
            ready = max(ready, self._state.machines[way.machine].free) if changes_over else ready
            soonest = start = self._profiles.earliest(option, ready, NEVER)
            if soonest < floor:
                start = self._profiles.earliest(option, floor, NEVER)
            self._windows.narrow(option, start, NEVER)
            if start == NEVER:
                continue
            end = self.plant.finish(option, start)
            if way.duration and is_free_to_move and (row.stay == NONE or row.stay == option):
                self._cutoff = min(self._cutoff, end + way.wait)
            if soonest == start or not way.duration:
                if self._state.is_set_up(option):
                    self._decisions.push_back(Decision(option, way.product, start, end))
            elif not changes_over and self.plant.finish(option, soonest) <= floor:
                # Nothing to come can block that earlier place, so the first rule always applies.
                self._windows.narrow(option, NEVER, NEVER)
        return 0

    def _list_changeovers(self, machine: cython.int) -> cython.int:
        state = self._state.machines[machine]
        self._is_wanted.assign(self.plant.resources[machine].width, False)
        has_future: cython.bint = False
        for option in self._options_on[machine]:
            way = cython.address(self.plant.options[option])
            is_open: cython.bint = self._state.placed[way.operation].option == NONE
            if not is_open or self._windows.spans[option].start == NEVER:
                continue
            has_future |= self._state.is_set_up(option)
            changeover = self.plant.changeover(machine, state.product, way.product)
            if changeover >= 0 and not state.awaits_work and not self._is_wanted[way.product]:
                self._is_wanted[way.product] = True
                start = self._profiles.earliest(changeover, state.free, NEVER)
                end = self.plant.finish(changeover, start)
                if start >= self._state.floor:
                    self._decisions.push_back(Decision(changeover, way.product, start, end))
                # One that was passed over comes up again only if its crew gets taken.
                rule = cython.address(self.plant.options[changeover])
                may_be_delayed: cython.bint = (
                    rule.first_need < rule.end_need and end > self._state.floor
                )
                has_future |= start >= self._state.floor or may_be_delayed
        for option in self._options_on[machine]:
            self._windows.narrow(option, state.free if has_future else NEVER, NEVER)
        return 0

    def _is_promising(self, decision: Decision) -> cython.bint:
        way = cython.address(self.plant.options[decision.option])
        if way.operation != NONE:
            span = self._windows.spans[decision.option]
            return span.start <= decision.start and decision.end <= span.end
        for option in self._options_on[way.machine]:
            way, span = self.plant.options.data() + option, self._windows.spans[option]
            is_open: cython.bint = (
                self._state.placed[way.operation].option == NONE and span.start < NEVER
            )
            is_in_time: cython.bint = decision.end + way.duration <= span.end
            if is_open and is_in_time and way.product == decision.product:
                return True
        return False

    def _branch(self, parent: cython.int, decision: Decision, least: int64_t) -> cython.int:
        if decision.end > self.plant.horizon:
            self.is_finished = self.needs_longer_horizon = True
            return 0
        self._child.copy_from(self._state)
        self._child.take(decision)
        self.meter.spend(30 + self._child.placed.size())
        if not self._child.left:
            return self._record()
        summary = self._dominance.add(self._child)
        if not summary:
            return 0
        # For a proof, level by level lets dominance see most. For a first schedule, dive.
        tie_break: int64_t = self._path.size()
        if self.best.score.rank[VIOLATION]:
            operation = self.plant.options[decision.option].operation
            urgency = self._windows.hulls[operation].last_start if operation != NONE else 0
            tie_break = urgency - (tie_break << 31)
        return self._add_node(Node(decision, summary, parent), least, tie_break)

    def _record(self) -> cython.int:
        # A changeover that nothing followed is left out, which only makes the schedule better.
        for operation in range(self.plant.size):
            self._found.placed[operation] = self._child.placed[operation]
        self._found.evaluate(0)
        if self._found.score.rank[VIOLATION] == 0 and self._found.beats(self.best):
            self.best.copy_from(self._found)
            self._shaver.tighten(self._found.score)
        return 0

    def _add_node(self, node: Node, least: int64_t, tie_break: int64_t) -> cython.int:
        if self._count == INT32_MAX:
            self.meter.hold(INT64_MAX)
        self._nodes.reserve((self._count + 1) * cython.cast(int64_t, cython.sizeof(Node)))
        cython.cast(cython.pointer[Node], self._nodes.data)[self._count] = node
        self._count += 1
        return self._open.push(least, tie_break, self._count - 1, NONE)
