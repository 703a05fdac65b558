"""Says what is in the way of a problem that has been proven unsolvable."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from goap.core.errors import shorten
from goap.core.rendering import render_entry
from goap.core.runtime.meter import Meter
from goap.planning.compilations.soft_goals import with_hard_goals_only
from goap.planning.compilations.variants import is_bookkeeping
from goap.planning.grounding import GoalPart, Grounded, ground
from goap.planning.grounding.task import Task
from goap.planning.heuristics.ff import FastForward
from goap.planning.heuristics.hmax import HMax
from goap.planning.model.problem import Problem
from goap.planning.model.rendering import render
from goap.planning.search.base import UndefinedStepError
from goap.planning.search.lazy_best_first import LazyBestFirstSearch
from goap.planning.search.space import StateSpace
from goap.planning.validate.replay import Replay
from goap.planning.validate.state import Entry, State, UndefinedError

_PROBE_WORK = 30_000_000
"""About a tenth of a second for each look at the problem without some constraint."""
_MOST_NAMED = 5


def explain_unsolvable(
    problem: Problem, grounded: Grounded, blocked: list[int], meter: Meter
) -> str:
    """`blocked` counts, for each constraint, the states that it ruled out during the proof."""
    if grounded.implying:
        # Its heuristics would blame a goal for what is a constraint's doing.
        blocked = [count + (number in grounded.implying) for number, count in enumerate(blocked)]
        grounded = ground(with_hard_goals_only(problem), meter, sees_constraints=False)
    if any(blocked):
        with suppress(UndefinedError):
            failure = Replay(problem, meter.check).run(())
            if failure and failure.kind == "constraint":
                return failure.message

    task = grounded.task
    reached = zip(grounded.goal_parts, goal_parts_reached(task, meter), strict=True)
    if unreachable := [part for part, is_reached in reached if not is_reached]:
        return f"no sequence of steps can achieve {_goals(_own(unreachable))}"

    start = State(problem, watchdog=meter.check)
    parts = _own(grounded.goal_parts)
    unmet = [part for part in parts if not start.surely(part.condition, part.bindings)]
    reason = f"no sequence of steps achieves {_goals(unmet)}"
    if len(unmet) < len(parts):
        reason += " with the rest of the goal"
    elif len(unmet) > 1:
        reason += " together"

    names = list(problem.constraints)
    suspects = sorted((i for i, count in enumerate(blocked) if count), key=lambda i: -blocked[i])
    if not suspects or _is_solvable_without(task, range(len(names)), meter) is False:
        return reason
    culprits = [i for i in suspects[:_MOST_NAMED] if _is_solvable_without(task, [i], meter)]
    if culprits:
        named = " or ".join(_constraint(problem, names[i]) for i in culprits)
        return f"{reason} without breaking {named}"
    named = _some([_constraint(problem, names[i]) for i in suspects])
    return f"{reason}; steps were ruled out by {named}"


def goal_parts_reached(task: Task, meter: Meter) -> list[bool]:
    """For each part of the goal, whether the delete relaxation reaches it."""
    heuristic = HMax(StateSpace(task, meter))
    reaches_all = heuristic.at_start() is not None
    return [reaches_all or all(map(heuristic.reached, part)) for part in task.relaxation.goal_parts]


def name_shortage(numbers: list[Entry]) -> str:
    """To follow the reason, where these were the only numbers that the proof looked at."""
    named = _some([f"`{render_entry(*entry)}`" for entry in numbers])
    subject = "the numbers in the way are" if len(numbers) > 1 else "the number in the way is"
    return f"; {subject} {named}" if numbers else ""


def _is_solvable_without(task: Task, dropped: Iterable[int], meter: Meter) -> bool | None:
    """`None` if a short search cannot tell."""
    gone = set(dropped)
    task = replace(task, constraints=[n for i, n in enumerate(task.constraints) if i not in gone])
    search = LazyBestFirstSearch(FastForward(StateSpace(task, meter)))
    try:
        if search.run(_PROBE_WORK) is not None:
            return True
    except UndefinedStepError:
        return None
    return False if search.exhausted else None


def _own(parts: list[GoalPart]) -> list[GoalPart]:
    """Without those that stand for soft goals."""
    return [part for part in parts if not is_bookkeeping(part.condition)]


def _goals(parts: list[GoalPart]) -> str:
    if not parts:
        return "the goal"
    shown = (render(part.condition, part.bindings) for part in parts[:_MOST_NAMED])
    texts = [f"`{shorten(text, 120)}`" for text in shown]
    return f"the goal{'s' if len(parts) > 1 else ''} {_some(texts, len(parts))}"


def _constraint(problem: Problem, name: str) -> str:
    rule = problem.constraints[name]
    wording = shorten(rule.wording, 120) or f"`{shorten(render(rule.condition), 120)}`"
    return f"constraint {name!r} ({wording})"


def _some(texts: list[str], total: int | None = None) -> str:
    more = (total or len(texts)) - _MOST_NAMED
    return ", ".join(texts[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def remark_on_outputs(problem: Problem) -> str:
    """Of an entry that a handler's output sets, and that plans take to stay as it is."""
    unknown = {*problem.unknown_tables, *(name for name, _ in problem.unknown)}
    for action in problem.actions.values():
        for read in action.sets.values():
            if read.name not in unknown and read.name not in problem.changing:
                return (
                    f"; plans assume that {action.name!r} leaves `{read.name}` as it is, "
                    "unless that is listed under `unknown`"
                )
    return ""
