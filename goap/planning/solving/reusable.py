"""One grounding that serves any start.

Hidden actions can give the free tables any value, so grounding assumes nothing about them. They
need a flag that is up in the problem's initial state, and down in every start that is searched
from.
"""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from goap.core.bookkeeping import hidden
from goap.core.frozen import FrozenDict
from goap.core.numbers import Value, simplest, to_plain
from goap.core.plan import Plan, Step
from goap.core.result import Result, Stats
from goap.core.runtime.meter import LimitError, Meter
from goap.planning.compilations.soft_goals import with_hard_goals_only
from goap.planning.compilations.variants import with_state
from goap.planning.grounding import ground
from goap.planning.grounding.graph import UNDEFINED
from goap.planning.heuristics.lmcut import LandmarkCut
from goap.planning.model import expressions as ex
from goap.planning.model.problem import (
    BOOL,
    ActionSchema,
    Effect,
    Problem,
    StateTable,
    is_object_type,
)
from goap.planning.search.astar import AStar
from goap.planning.search.base import UndefinedStepError
from goap.planning.search.space import StateSpace
from goap.planning.validate.replay import Replay
from goap.planning.validate.state import Entry, State, UndefinedError

_MOST_WORK = 10_000_000
_OPEN = ex.Read(hidden("open"))


class ReusableGrounding:
    """A task grounded for any values of its free tables, and solved by A* with LM-cut."""

    FINEST = 10**6
    """Past this denominator, numbers are stored as ratios, and any will fit."""

    def __init__(self, problem: Problem, free: Mapping[str, int], seconds: float) -> None:
        self._problem, self._meter = problem, Meter(seconds)
        self._grounded = ground(_opened(with_hard_goals_only(problem), free), self._meter)
        self._space = StateSpace(self._grounded.task, self._meter)
        self._heuristic = LandmarkCut(self._space)
        self._steps: dict[int, tuple[Step, ...]] = {}

    def solve(self, values: dict[Entry, Value], began: float, seconds: float) -> Result | None:
        """A proof either way. Whatever else there is to say, such as an error, `solve` will."""
        self._meter.restart(seconds - (time.monotonic() - began))
        packed = self._grounded.layout.pack({**values, (_OPEN.name, ()): False})
        if packed is None:
            return None
        self._space.start_from(*packed)

        def watchdog() -> None:
            if time.monotonic() - began > seconds:
                raise LimitError("time")

        try:
            search, operators = AStar(self._heuristic), None
            while not search.exhausted and search.work < _MOST_WORK:
                found = search.run(_MOST_WORK)
                operators = operators if found is None else found
            if not search.exhausted:
                return None
            if operators is None:
                is_proven = search.path_to_undefined_goal() is None and self._has_meaning
                return self._result(None, None, began) if is_proven else None
            steps, replay = self._named(operators), Replay(self._problem)
            replay.state = State(self._problem, values, watchdog)
            if replay.run(steps) or replay.cost > self._grounded.units.join(*search.lower_bound()):
                return None
        except (LimitError, UndefinedStepError, UndefinedError):
            return None
        return self._result(Plan(steps), replay, began)

    @property
    def _has_meaning(self) -> bool:
        return all(part.node != UNDEFINED for part in self._grounded.goal_parts)

    def _named(self, operators: list[int]) -> tuple[Step, ...]:
        for operator in operators:
            if operator not in self._steps:
                self._steps[operator] = self._grounded.steps([operator])
        return tuple([step for operator in operators for step in self._steps[operator]])

    def _result(self, plan: Plan | None, replay: Replay | None, began: float) -> Result:
        cost = None if replay is None else replay.cost
        why = "no sequence of steps reaches the goal" if cost is None else "no plan is cheaper"
        return Result(
            status="unsolvable" if cost is None else "optimal",
            plan=plan,
            exact_cost=cost,
            lower_bound=None if cost is None else to_plain(cost),
            explanation=why,
            missed=() if replay is None else tuple([goal.name for goal in replay.missed]),
            stats=Stats(
                seconds=time.monotonic() - began,
                grounding_seconds=0.0,
                ground_actions=len(self._grounded.original),
                expanded=self._meter.expanded,
                generated=self._meter.generated,
                stopped_by=None,
            ),
        )


def _opened(problem: Problem, free: Mapping[str, int]) -> Problem:
    problem = with_state(problem, _OPEN.name, True)
    setters: list[tuple[tuple[ex.Parameter, ...], Effect]] = [((), Effect(_OPEN, "=", ex.FALSE))]
    for name, denominator in free.items():
        setters += _setters(problem.state[name], denominator)
    actions = dict(problem.actions)
    for number, (parameters, effect) in enumerate(setters):
        name = hidden(f"set {number}")
        actions[name] = ActionSchema(name, parameters, _OPEN, (effect,))
    return replace(problem, actions=FrozenDict(actions))


def _setters(table: StateTable, denominator: int) -> list[tuple[tuple[ex.Parameter, ...], Effect]]:
    parameters = tuple(ex.Parameter(f"x{n}", kind) for n, kind in enumerate(table.subscripts))
    entry = ex.Read(table.name, tuple(ex.Variable(p.name) for p in parameters))
    if table.type == BOOL:
        return [(parameters, Effect(entry, "=", value)) for value in (ex.TRUE, ex.FALSE)]
    if is_object_type(table.type):
        value = ex.Parameter("value", table.type)
        return [((*parameters, value), Effect(entry, "=", ex.Variable(value.name)))]
    unit = simplest(Fraction(1, min(denominator, ReusableGrounding.FINEST + 1)))
    steps = [Effect(entry, "+=", ex.Number(unit * sign)) for sign in (1, -1)]
    return [(parameters, effect) for effect in (Effect(entry, "=", ex.Number(0)), *steps)]
