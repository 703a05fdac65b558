"""Adds the bounds on the measures up to one on the first level."""

from __future__ import annotations

from operator import mul
from typing import TYPE_CHECKING

from goap.core.runtime.meter import Meter
from goap.scheduling.bounds.first_bounds import FirstBounds
from goap.scheduling.encoding.engine import Engine, Solution
from goap.scheduling.encoding.problem_data import ProblemData
from goap.scheduling.features.support import supports
from goap.scheduling.model.shop import MEASURES

if TYPE_CHECKING:
    from collections.abc import Callable

    from goap.scheduling.bounds.assignment import AssignmentRelaxation
    from goap.scheduling.bounds.lagrangian import LagrangianRelaxation

_MAKESPAN, _CHANGEOVER_TIME = MEASURES.index("makespan"), MEASURES.index("changeover_time")
_MOVES = len(MEASURES)
_NO_BOUNDS = [0] * (_MOVES + 1)


class LowerBound:
    """A `value` below which no schedule's first level is. It rises as its engines are run.

    It holds for schedules that reach past the horizon too. It is 0 for a task with a feature that
    the relaxations do not declare.
    """

    def __init__(self, data: ProblemData, new_meter: Callable[[], Meter]) -> None:
        """Every operation has a mode."""
        self._task, self._new_meter = data.task, new_meter
        self._first = FirstBounds(data) if supports(data.features, "relaxations") else None
        found = self._first.by_relaxation.values() if self._first else ()
        self._measures: list[int] = [max(each) for each in zip(_NO_BOUNDS, *found, strict=True)]
        self._assignment: AssignmentRelaxation | None = None
        self._lagrangian: LagrangianRelaxation | None = None
        self._has_begun = False

    @property
    def value(self) -> int:
        weights, measures = self._task.levels[0], self._measures.copy()
        if self._assignment:
            measures[_MAKESPAN] = max(measures[_MAKESPAN], self._assignment.lower_bound)
        costs: list[int] = list(map(mul, weights, measures))
        moves, of_shop = costs.pop(), costs[_MAKESPAN] + costs[_CHANGEOVER_TIME]
        of_jobs = max(sum(costs) - of_shop, self._first.jobs_alone if self._first else 0)
        with_moves = max(of_jobs + moves, self._lagrangian.lower_bound if self._lagrangian else 0)
        # What was promised comes off all but the moves, and not below zero.
        value: int = max(moves, of_shop + with_moves - self._task.promised)
        return value

    def engine(self, best: Solution) -> Engine | None:
        """The one to run next, if any can still raise the value. It finds no schedules."""
        if not best.is_feasible or best.levels[0] <= self.value:
            return None
        if self._first and not self._has_begun:
            self._has_begun = True
            self._begin(best, self._first)
        engines = self._assignment, self._lagrangian
        return next((engine for engine in engines if engine and not engine.is_finished), None)

    def _begin(self, best: Solution, first: FirstBounds) -> None:
        weights = self._task.levels[0]
        if weights[_MAKESPAN] and self._task.features & {"changeovers", "time lags"}:
            from goap.scheduling.bounds.assignment import AssignmentRelaxation

            self._assignment = AssignmentRelaxation(best, self._new_meter(), first)
        if sum(weights) > weights[_MAKESPAN] + weights[_CHANGEOVER_TIME]:
            from goap.scheduling.bounds.lagrangian import LagrangianRelaxation

            self._lagrangian = LagrangianRelaxation(best, self._new_meter(), first)
