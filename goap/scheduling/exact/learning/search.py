# distutils: language = c++
"""Branch and bound with lazy clause generation (Ohrimenko, Stuckey and Codish, 2009).

Each propagator gives a reason for what it infers. At a contradiction, the reasons are resolved into
a clause, which keeps the search from failing in that way again. Every schedule that is found makes
the objective demand a better one, until a contradiction rests on no decision.

The search splits the domains of all variables until they are fixed, so it is complete for any rule
that the model states, whether or not an early start is harmless.
"""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.encoding.calendars import NONE
from cython.cimports.goap.scheduling.encoding.engine import Engine, Solution, placed_at
from cython.cimports.goap.scheduling.encoding.problem_data import FIRST_LEVEL
from cython.cimports.goap.scheduling.exact.learning.analysis import ConflictAnalysis
from cython.cimports.goap.scheduling.exact.learning.branching import Branching
from cython.cimports.goap.scheduling.exact.learning.clauses import Clauses
from cython.cimports.goap.scheduling.exact.learning.objective import Objective
from cython.cimports.goap.scheduling.exact.learning.reservoir import Reservoirs
from cython.cimports.goap.scheduling.exact.learning.search import ChangeoverChoice
from cython.cimports.goap.scheduling.exact.learning.timetable import Timetables
from cython.cimports.goap.scheduling.exact.learning.trail import Literal, Trail, at_least
from cython.cimports.goap.scheduling.exact.learning.working_time import WorkingTime
from cython.cimports.libc.stdint import INT64_MAX, int64_t
from cython.cimports.libcpp.vector import vector

from goap.scheduling.encoding.horizon import least_cost_past_horizon, sufficient_horizon
from goap.scheduling.exact.learning.formulation import Formulation
from goap.scheduling.exact.learning.resources import Resources

RESTART_CONFLICTS = cython.declare(cython.int, 100)
"""The unit of Luby's sequence."""
FIRST_MOST_LEARNT = cython.declare(cython.int, 4000)
MORE_LEARNT = cython.declare(cython.int, 300)


class ClauseLearning(Engine):
    """The exact search. Once it `is_finished` and needs no longer horizon, nothing beats `best`."""

    def __init__(self, first: Solution, meter: Meter) -> None:
        Engine.__init__(self, Solution(first.data), meter, 0)
        data, task = self.data, self.data.task
        formulation = Formulation(task, min(task.horizon, sufficient_horizon(task)))
        resources, model = Resources(formulation), formulation.model
        meter.check()
        meter.hold(200 * len(model.bounds) + 100 * (len(model.arcs) + len(model.clauses)))
        self._cost_past_horizon = least_cost_past_horizon(task)
        self._trail = trail = Trail(model.bounds, meter)
        self._clauses, self._branching = Clauses(trail, model.arcs), Branching(trail, model.early)
        self._analysis = ConflictAnalysis(trail, self._clauses, self._branching)
        self._working_time = WorkingTime(data, trail, model)
        self._timetables = Timetables(data.calendars, trail, model)
        self._reservoirs, self._objective = Reservoirs(trail, model), Objective(data, trail, model)
        self._found, self._starts, self._ends = Solution(data), formulation.starts, formulation.ends
        self._chosen = vector[Literal]()
        for view, value in formulation.chosen.values():
            self._chosen.push_back(at_least(view, value))
        self._changeovers = vector[vector[ChangeoverChoice]](data.size)
        for operation, choices in enumerate(resources.changeovers):
            for (view, value), mode, start in choices:
                choice = ChangeoverChoice(when=at_least(view, value), mode=mode, start=start)
                self._changeovers[operation].push_back(choice)
        self._head = self._conflicts = self._root_bound = 0
        self._restarts, self._most_learnt = 1, FIRST_MOST_LEARNT
        self._subscribe(model)

        literals: vector[Literal] = vector[Literal]()
        for clause in model.clauses:
            literals.clear()
            for view, value in clause:
                literals.push_back(at_least(view, value))
            self.is_finished |= not self._clauses.add_given(cython.address(literals), 0)
        for number in range(trail.bounds.size()):
            self.is_finished |= not self._clauses.propagate(number)
        self._steer_to(first)
        self.adopt(first)

    def _subscribe(self, model: Any) -> None:
        """Each propagator wakes when a view changes that it reads, and all run once at first."""
        watched = [[work.when[0], *_both(work.start, work.end)] for work in model.works]
        self._first_feed = len(watched)
        watched += [[f.source_when[0], f.when[0], f.source_start, f.start ^ 1] for f in model.feeds]
        self._objective_id = len(watched)
        watched.append([*_both(*model.finishes), *[charge.when[0] for charge in model.charges]])
        for resource in model.cumulatives:
            watched.append([v for u in resource.uses for v in (u.when[0], *_both(u.start, u.end))])
        self._first_item = len(watched)
        for events in model.reservoirs:
            watched.append([view for e in events for view in (e.when[0], *_both(e.time))])
        self._watchers = vector[vector[cython.int]](self._trail.bounds.size())
        self._is_queued = vector[cython.char](cython.cast(cython.int, len(watched)), False)
        for propagator, views in enumerate(watched):
            self._wake(propagator)
            for view in dict.fromkeys(views):
                self._watchers[view].push_back(propagator)

    def adopt(self, solution: Solution) -> None:
        """From now on, look only for schedules that beat this one."""
        if solution.is_feasible and solution.beats(self.best):
            self._steer_to(solution)
            self._aim_past(solution)

    def _steer_to(self, solution: Solution) -> None:
        """Its times and modes become the phases, and each arc is on if those times allow."""
        phases = self._branching.phases.data()
        for operation in range(self.data.size):
            placed, row = solution.placed[operation], self.data.operations[operation]
            if placed.mode == NONE:
                return
            phases[self._starts[operation] >> 1] = placed.start
            phases[self._ends[operation] >> 1] = placed.end
            for mode in range(row.first_mode, row.end_mode):
                phases[self._chosen[mode].view >> 1] = mode == placed.mode
        is_time: vector[cython.char] = vector[cython.char](self._branching.phases.size(), False)
        is_mode: vector[cython.char] = is_time
        for operation in range(self.data.size):
            is_time[self._starts[operation] >> 1] = is_time[self._ends[operation] >> 1] = True
        for literal in self._chosen:
            is_mode[literal.view >> 1] = True
        for number in range(0, self._clauses.arcs.size(), 2):
            arc = self._clauses.arcs[number]
            is_known = is_time[arc.source >> 1] and is_time[arc.target >> 1]
            if is_known and not is_mode[arc.when.view >> 1] and not arc.when.view & 1:
                holds = phases[arc.target >> 1] >= phases[arc.source >> 1] + arc.lag
                phases[arc.when.view >> 1] = holds

    @property
    def needs_longer_horizon(self) -> bool:
        past = self._cost_past_horizon
        is_beyond_doubt = past is None or (self.best.is_feasible and self.best.levels[0] < past)
        return bool(self.is_finished and not is_beyond_doubt)

    @property
    def lower_bound(self) -> int:
        """On the first level."""
        best, past = self.best.score.level[FIRST_LEVEL], self._cost_past_horizon
        within: int = best if self.is_finished else min(best, self._root_bound)
        return within if past is None else min(within, past)

    def advance(self) -> cython.int:
        """Propagate, and then learn from a contradiction, restart, or make a decision."""
        decision = cython.declare(Literal)
        if not self._propagate():
            self._learn()
            return 0
        if self._trail.levels.empty():
            self._root_bound = self._objective.least.level[FIRST_LEVEL]
        if self._conflicts >= RESTART_CONFLICTS * _luby(self._restarts):
            self._conflicts, self._restarts = 0, self._restarts + 1
            self._backtrack(0)
            if self._clauses.learnt > self._most_learnt:
                self._most_learnt += MORE_LEARNT
                self.is_finished = not self._clauses.reduce()
            # Its `least` is to be that of the root again.
            self._wake(self._objective_id)
        elif self._branching.choose(cython.address(decision)):
            self._trail.decide(decision)
        else:
            self._accept()
        return 0

    def _propagate(self) -> cython.bint:
        """To a fixpoint. Clauses and arcs come first, since they are the quickest."""
        while True:
            while self._head < self._trail.entries.size():
                view = self._trail.entries[self._head].view
                self._head += 1
                # Only a view's last entry needs a look.
                if cython.cast(cython.size_t, self._trail.latest[view]) + 1 == self._head:
                    for propagator in self._watchers[view]:
                        self._wake(propagator)
                    if not self._clauses.propagate(view):
                        return False
                    self._trail.spend()
            self._trail.spend()
            if self._queue.empty():
                return True
            propagator = self._queue.front()
            self._queue.pop_front()
            self._is_queued[propagator] = False
            if not self._run(propagator):
                return False

    def _run(self, propagator: cython.int) -> cython.bint:
        if propagator < self._first_feed:
            return self._working_time.propagate_work(propagator)
        if propagator < self._objective_id:
            return self._working_time.propagate_feed(propagator - self._first_feed)
        if propagator == self._objective_id:
            return self._objective.propagate()
        if propagator < self._first_item:
            return self._timetables.propagate(propagator - self._objective_id - 1)
        return self._reservoirs.propagate(propagator - self._first_item)

    def _wake(self, propagator: cython.int) -> cython.void:
        if not self._is_queued[propagator]:
            self._is_queued[propagator] = True
            if propagator < self._objective_id:
                self._queue.push_front(propagator)
            else:
                self._queue.push_back(propagator)

    def _backtrack(self, level: cython.size_t) -> cython.void:
        """Each decision was made at a fixpoint, so nothing is left to propagate before one."""
        if self._trail.levels.size() <= level:
            return
        has_schedule: cython.bint = self._objective.bound.level[FIRST_LEVEL] < INT64_MAX
        while self._trail.levels.size() > level:
            variable: cython.int = self._trail.entries.back().view >> 1
            low = self._trail.low(2 * variable)
            # Until there is a schedule to steer to, a variable goes back to its last value.
            if not has_schedule and low == self._trail.high(2 * variable):
                self._branching.phases[variable] = low
            self._trail.pop()
            self._branching.reopen(variable)
        self._head = self._trail.entries.size()
        for propagator in self._queue:
            self._is_queued[propagator] = False
        self._queue.clear()

    def _learn(self) -> cython.void:
        if not self._analysis.analyse():
            self.is_finished = True
            return
        self._conflicts += 1
        self._branching.decay()
        self._backtrack(self._analysis.level)
        self._clauses.add_learnt(cython.address(self._analysis.learnt), self._analysis.glue)
        self._wake(self._objective_id)

    def _accept(self) -> cython.int:
        """Every variable is fixed, so they are a schedule, and it beats the best one."""
        for operation in range(self.data.size):
            mode = self.data.operations[operation].first_mode
            while not self._trail.is_true(self._chosen[mode]):
                mode += 1
            start, end = (
                self._trail.low(self._starts[operation]),
                self._trail.low(self._ends[operation]),
            )
            placed = placed_at(mode, start, end)
            for choice in self._changeovers[operation]:
                if self._trail.is_true(choice.when):
                    placed.changeover = choice.mode
                    placed.changeover_start = self._trail.low(choice.start)
            self._found.placed[operation] = placed
        for variable in range(self._branching.phases.size()):
            self._branching.phases[variable] = self._trail.low(2 * variable)
        self._found.evaluate(0)
        self._aim_past(self._found)
        return 0

    def _aim_past(self, solution: Solution) -> cython.int:
        self.best.copy_from(solution)
        self._objective.bound = solution.score
        self._backtrack(0)
        self._wake(self._objective_id)
        return 0


def _both(*views: int) -> list[int]:
    return [view ^ side for view in views for side in (0, 1)]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _luby(index: int64_t) -> int64_t:
    """1, 1, 2, 1, 1, 2, 4, 1, ... (Luby, Sinclair and Zuckerman, 1993)."""
    while True:
        power: int64_t = 1
        while 2 * power <= index:
            power *= 2
        if index == 2 * power - 1:
            return power
        index -= power - 1
