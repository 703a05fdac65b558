"""The tree of a plain A* search on a small task, for showing how it works."""

from __future__ import annotations

from typing import Literal, NamedTuple

from goap.core.numbers import Exact
from goap.core.plan import Step
from goap.core.runtime.meter import LimitError, Meter
from goap.planning.grounding import ground
from goap.planning.model.problem import Problem
from goap.planning.search.astar import AStar
from goap.planning.search.base import UndefinedStepError
from goap.planning.search.space import StateSpace
from goap.planning.solving.optimal import plain_heuristic

VisitKind = Literal["plan", "expanded", "open", "dead"]

_SECONDS, _TURN = 1, 10_000
_DEAD_END = 2**61


class Visit(NamedTuple):
    """A node of A*'s tree: `cost` is its g, and `estimate` its h."""

    parent: int
    step: Step | None
    cost: Exact
    estimate: Exact | None
    kind: VisitKind


def explored_by_a_star(problem: Problem, heuristic: str, most: int) -> list[Visit]:
    """The first state comes first. Raises `LimitError` if there are too many."""
    if problem.soft_goals:
        return []
    meter = Meter(_SECONDS, None, most)
    grounded = ground(problem, meter, skips_undefined=problem.skips_undefined)
    search = AStar(plain_heuristic(heuristic)(StateSpace(grounded.task, meter)))
    plan: list[int] = []
    try:
        while not search.exhausted:
            plan = search.run(_TURN) or plan
    except UndefinedStepError:
        return []
    tree = search.tree()
    if len(tree) > most:
        raise LimitError("expansions")
    on_plan, child_by = [0], {node[:2]: number for number, node in enumerate(tree) if number}
    for operator in plan:
        on_plan.append(child_by[on_plan[-1], operator])
    parents, visits = {node[0] for node in tree[1:]}, []
    for number, (parent, operator, ticks, estimate) in enumerate(tree):
        kind: VisitKind = "expanded" if number in parents else "open"
        kind = "plan" if number in on_plan else "dead" if estimate >= _DEAD_END else kind
        left = None if kind == "dead" else grounded.units.join(estimate, 0)
        step = grounded.steps([operator])[0] if number else None
        visits.append(Visit(parent, step, grounded.units.join(ticks, 0), left, kind))
    return visits
