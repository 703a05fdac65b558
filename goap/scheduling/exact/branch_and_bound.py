# distutils: language = c++
"""Best-first branch and bound (A*), which proves a schedule best or a shop impossible.

A decision starts an operation or a changeover at the first time, from the last decision's start on,
at which it fits. That is complete for the features that it declares. Take any schedule in order of
its starts, and move each piece of work as early as it goes: from its old start on, it then holds a
subset of the minutes that it held, whatever the calendar, so all later work still fits, each
machine keeps its order, and no cost rises. Pinned work, and work in its baseline mode, is simply
not moved. The argument fails for any rule under which an earlier start can do harm.

Two left-shift rules drop a decision, again because moving work earlier would do as well:

- it would have fitted before the last decision's start;
- some operation could be over before it starts. That operation must not use a machine with
  changeovers, whose order it would alter, nor give up its baseline mode.

Nodes are also pruned by `dominance`, and by `time_windows` if they cannot beat the incumbent.
"""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.block import Block
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.core.runtime.open_list import OpenList
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.goap.scheduling.encoding.engine import Engine, Solution
from cython.cimports.goap.scheduling.encoding.problem_data import FIRST_LEVEL, VIOLATION
from cython.cimports.goap.scheduling.encoding.profiles import Profiles
from cython.cimports.goap.scheduling.exact.branch_and_bound import SearchNode
from cython.cimports.goap.scheduling.exact.dominance import Dominance
from cython.cimports.goap.scheduling.exact.partial import Decision, PartialSchedule
from cython.cimports.goap.scheduling.exact.shaving import Shaver
from cython.cimports.goap.scheduling.exact.time_windows import TimeWindowPropagator
from cython.cimports.libc.stdint import INT32_MAX, INT64_MAX, int64_t
from cython.cimports.libcpp.vector import vector

from goap.scheduling.features.support import supports


class BranchAndBound(Engine):
    """The exact search. Once it `is_finished` within the horizon, nothing beats `best`."""

    def __init__(self, first: Solution, meter: Meter, constraints: list[Any]) -> None:
        Engine.__init__(self, Solution(first.data), meter, 0)
        data = self.data
        meter.hold(300 * cython.cast(int64_t, data.modes.size()))
        self.needs_longer_horizon = False
        # Both rest on propagation. Without it, a node that has missed a deadline could dominate.
        self._uses_dominance = supports(data.features, "propagation", "dominance")
        self._uses_shaving = supports(data.features, "propagation", "shaving")
        self._uses_propagation = supports(data.features, "propagation")
        self._root = PartialSchedule(data)
        self._state = PartialSchedule(data)
        self._child = PartialSchedule(data)
        self._profiles = Profiles(data)
        self._propagator = TimeWindowPropagator(data, constraints, meter)
        self._shaver = Shaver(data, self._propagator, self._root)
        self._dominance = Dominance(data, self._root, meter)
        self._open, self._nodes, self._found = OpenList(meter), Block(meter), Solution(data)
        self._count = self._cutoff = self._least_open = 0
        self._path, self._decisions = vector[cython.int](), vector[Decision]()
        self._is_wanted = vector[cython.char]()
        self._modes_on = vector[vector[cython.int]](data.resources.size())
        for mode_id in range(data.modes.size()):
            mode = data.modes[mode_id]
            if mode.operation != NONE and data.changes_over(mode.machine):
                self._modes_on[mode.machine].push_back(mode_id)
        nothing = Decision(mode=NONE, product=0, start=0, end=0)
        self._add_node(SearchNode(decision=nothing, cutset=0, parent=NONE), 0, 0)
        self.adopt(first)

    def adopt(self, solution: Solution) -> None:
        """From now on, look only for schedules that beat this one."""
        if solution.is_feasible and solution.beats(self.best):
            self.best.copy_from(solution)
            self._shaver.tighten(solution.score)

    @property
    def lower_bound(self) -> int64_t:
        """On the first level."""
        best: int64_t = self.best.score.level[FIRST_LEVEL]
        if self.is_finished and not self.needs_longer_horizon:
            return best
        return min(max(self._least_open, self._shaver.proven), best)

    def advance(self) -> cython.int:
        """Shave the root while that yields anything; otherwise expand the node of least bound."""
        if self._uses_shaving and self._shaver.advance():
            self.is_finished = self._shaver.is_refuted
            return 0
        if self._open.empty() or self._open.least() > self._shaver.bound.level[FIRST_LEVEL]:
            self.is_finished = True
            return 0
        self._least_open = self._open.least()
        node = self._open.pop().state
        self._replay(node)
        cutset = cython.cast(cython.pointer[SearchNode], self._nodes.data)[node].cutset
        # A node that was generated after this one may dominate it.
        if cutset and self._dominance.is_dominated(self._state, cutset):
            return 0

        self._propagator.reset(cython.address(self._shaver.windows))
        self._decisions.clear()
        self._cutoff = NEVER
        for operation in range(self.data.size):
            is_open: cython.bint = self._state.placed[operation].mode == NONE
            if is_open and not self._state.readiness[operation].waiting:
                self._list_starts(operation)
        for machine in range(self._modes_on.size()):
            if not self._modes_on[machine].empty():
                self._list_changeovers(machine)
        self.meter.spend(self._profiles.work + 3 * self.data.modes.size())
        self._profiles.work = 0
        least = max(self._least_open, self._shaver.proven)
        if self._uses_propagation:
            if not self._propagator.propagate(self._state, cython.address(self._shaver.bound)):
                return 0
            least = max(least, self._propagator.least.level[FIRST_LEVEL])
        for decision in self._decisions:
            if decision.start < self._cutoff and self._is_promising(decision):
                self._branch(node, decision, least)
        return 0

    def _replay(self, node: cython.int) -> cython.int:
        """Rebuild the node's partial schedule and its profiles from the root."""
        nodes = cython.cast(cython.pointer[SearchNode], self._nodes.data)
        self._path.clear()
        while node:
            self._path.push_back(node)
            node = nodes[node].parent
        self._state.copy_from(self._root)
        self._profiles.clear()
        for i in range(cython.cast(cython.int, self._path.size()) - 1, -1, -1):
            decision = nodes[self._path[i]].decision
            self._state.take(decision)
            self._profiles.book(decision.mode, decision.start, decision.end, 1)
        return self.meter.spend(100 + 15 * self._path.size() + 2 * self.data.size)

    def _list_starts(self, operation: cython.int) -> cython.int:
        """Add a decision for each mode of an eligible operation that cannot be shifted left."""
        row = cython.address(self.data.operations[operation])
        decision_time = self._state.decision_time
        is_free_to_move: cython.bint = True
        for mode_id in range(row.first_mode, row.end_mode):
            is_free_to_move &= not self.data.changes_over(self.data.modes[mode_id].machine)
        for mode_id in range(row.first_mode, row.end_mode):
            mode = cython.address(self.data.modes[mode_id])
            changes_over = self.data.changes_over(mode.machine)
            ready = self._state.readiness[operation].time
            ready = max(ready, self._state.machines[mode.machine].free) if changes_over else ready
            soonest = start = self._profiles.earliest(mode_id, ready, NEVER)
            if soonest < decision_time:
                start = self._profiles.earliest(mode_id, decision_time, NEVER)
            self._propagator.narrow(mode_id, start, NEVER)
            if start == NEVER:
                continue
            end = self.data.finish(mode_id, start)
            if mode.duration and is_free_to_move and row.baseline in (NONE, mode_id):
                self._cutoff = min(self._cutoff, end + mode.wait)
            if soonest == start or not mode.duration:
                if self._state.is_set_up(mode_id):
                    self._decisions.push_back(
                        Decision(mode=mode_id, product=mode.product, start=start, end=end)
                    )
            elif not changes_over and self.data.finish(mode_id, soonest) <= decision_time:
                # Nothing to come can block that earlier place, so the first rule always applies.
                self._propagator.narrow(mode_id, NEVER, NEVER)
        return 0

    def _list_changeovers(self, machine: cython.int) -> cython.int:
        """Add a decision for each product that open work needs the machine changed over to."""
        state = self._state.machines[machine]
        self._is_wanted.assign(self.data.resources[machine].width, False)
        has_future: cython.bint = False
        for mode_id in self._modes_on[machine]:
            mode = cython.address(self.data.modes[mode_id])
            is_open: cython.bint = self._state.placed[mode.operation].mode == NONE
            if not is_open or self._propagator.windows[mode_id].start == NEVER:
                continue
            has_future |= self._state.is_set_up(mode_id)
            changeover = self.data.changeover(machine, state.product, mode.product)
            if changeover >= 0 and not state.awaits_work and not self._is_wanted[mode.product]:
                self._is_wanted[mode.product] = True
                start = self._profiles.earliest(changeover, state.free, NEVER)
                end = self.data.finish(changeover, start)
                if start >= self._state.decision_time:
                    self._decisions.push_back(
                        Decision(mode=changeover, product=mode.product, start=start, end=end)
                    )
                # One that was passed over comes up again only if its crew gets taken.
                rule = cython.address(self.data.modes[changeover])
                may_be_delayed: cython.bint = (
                    rule.first_need < rule.end_need and end > self._state.decision_time
                )
                has_future |= start >= self._state.decision_time or may_be_delayed
        for mode_id in self._modes_on[machine]:
            # A machine that is set up for no open work, and never will be, can do no more.
            self._propagator.narrow(mode_id, state.free if has_future else NEVER, NEVER)
        return 0

    def _is_promising(self, decision: Decision) -> cython.bint:
        """Whether the work, or for a changeover some work after it, fits its time window."""
        mode = cython.address(self.data.modes[decision.mode])
        if mode.operation != NONE:
            window = self._propagator.windows[decision.mode]
            return window.start <= decision.start and decision.end <= window.end
        for mode_id in self._modes_on[mode.machine]:
            mode, window = self.data.modes.data() + mode_id, self._propagator.windows[mode_id]
            is_open: cython.bint = (
                self._state.placed[mode.operation].mode == NONE and window.start < NEVER
            )
            is_in_time: cython.bint = decision.end + mode.duration <= window.end
            if is_open and is_in_time and mode.product == decision.product:
                return True
        return False

    def _branch(self, parent: cython.int, decision: Decision, least: int64_t) -> cython.int:
        if decision.end > self.data.horizon:
            self.is_finished = self.needs_longer_horizon = True
            return 0
        self._child.copy_from(self._state)
        self._child.take(decision)
        self.meter.spend(30 + self._child.placed.size())
        if not self._child.left:
            return self._accept_leaf()
        cutset: int64_t = self._dominance.add(self._child) if self._uses_dominance else 0
        if self._uses_dominance and not cutset:
            return 0
        # For a proof, level by level lets dominance see most. For a first schedule, dive.
        tie_break: int64_t = self._path.size()
        if self.best.score.level[VIOLATION]:
            operation = self.data.modes[decision.mode].operation
            urgency = self._propagator.hulls[operation].last_start if operation != NONE else 0
            tie_break = urgency - (tie_break << 31)
        child = SearchNode(decision=decision, cutset=cutset, parent=parent)
        return self._add_node(child, least, tie_break)

    def _accept_leaf(self) -> cython.int:
        """Take a complete schedule as the incumbent, if it is better."""
        # A changeover that nothing followed is left out, which only makes the schedule better.
        for operation in range(self.data.size):
            self._found.placed[operation] = self._child.placed[operation]
        self._found.evaluate(0)
        if self._found.score.level[VIOLATION] == 0 and self._found.beats(self.best):
            self.best.copy_from(self._found)
            self._shaver.tighten(self._found.score)
        return 0

    def _add_node(self, node: SearchNode, least: int64_t, tie_break: int64_t) -> cython.int:
        # Out of node numbers counts as out of memory.
        if self._count == INT32_MAX:
            self.meter.hold(INT64_MAX)
        self._nodes.reserve((self._count + 1) * cython.cast(int64_t, cython.sizeof(SearchNode)))
        cython.cast(cython.pointer[SearchNode], self._nodes.data)[self._count] = node
        self._count += 1
        return self._open.push(least, tie_break, self._count - 1, NONE)
