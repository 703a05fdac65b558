"""Solves a problem whose unknown entries or trajectory constraints must be compiled away.

It is solved on the user's assumptions, or else on hopeful ones. The plan is then verified against
the problem as it was written.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from goap.core.errors import InternalError
from goap.core.frozen import FrozenDict
from goap.core.options import Options
from goap.core.plan import Plan, Step
from goap.core.result import Result
from goap.planning.compilations.knowledge import (
    covers_every_answer,
    known_flag,
    with_any_answer,
    with_knowledge,
)
from goap.planning.model.problem import Problem
from goap.planning.validate.course import Course
from goap.planning.validate.replay import Replay, finding_nothing, verdict_of


def solve_on_assumptions(
    problem: Problem, options: Options, solve: Callable[[Problem, Options], Result]
) -> Result:
    """`solve` is for problems with no unknowns and no trajectory constraints."""
    is_complete = covers_every_answer(problem)
    stated, free = with_knowledge(problem), with_any_answer(problem)
    for compiled in [stated, free] if stated != free else [free]:
        share = 1 if compiled is free else 0.75
        limits = replace(options, time_limit=options.time_limit and options.time_limit * share)
        # A number that is only a guess may make a cost negative, or be divided by.
        lenient = replace(compiled, skips_undefined=compiled.skips_undefined or not is_complete)
        result = solve(lenient, replace(limits, explains=options.explains and compiled is free))
        if result.plan is not None:
            result = _in_own_terms(problem, compiled, result, result.plan)
            if result.status == "optimal" and not (compiled is free and is_complete):
                why = "no plan is cheaper, unless what is unknown turns out to have other values"
                return replace(result, status="feasible", lower_bound=0, explanation=why)
            return result if compiled is free and is_complete else replace(result, lower_bound=0)
        if result.stats.stopped_by == "interrupt":
            return result
        if options.time_limit is not None:
            options = replace(options, time_limit=max(options.time_limit - result.stats.seconds, 0))
    if result.status == "unsolvable" and not is_complete:
        why = "with the values that were tried for what is unknown (state others under `init`), "
        return replace(
            result, status="unknown", lower_bound=0, explanation=why + result.explanation
        )
    return result


def _in_own_terms(problem: Problem, compiled: Problem, result: Result, plan: Plan) -> Result:
    steps = [Step(compiled.actions[s.action].answers or s.action, s.args) for s in plan]
    guesses, course = {}, Course(compiled, plan)
    names = {known_flag(name): name for name, _ in problem.unknown}
    for state, changes in zip(course.states[1:], course.changes, strict=True):
        for flag, args in (change.entry for change in changes if change.entry[0] in names):
            if (value := state.stored(names[flag], args)) is not None:
                guesses[names[flag], args] = value
    replay = Replay(problem, guesses=guesses)
    verdict = verdict_of(replay, steps)
    if verdict.exact_cost != result.exact_cost:
        raise InternalError(f"the verifier rejected a plan: {verdict.explanation}; a bug in goap")
    own = Plan(tuple(steps), _guesses=FrozenDict(replay.assumed))
    return resting_on(replace(result, plan=own), verdict.assumptions)


def with_no_new_objects(problem: Problem, result: Result) -> Result:
    """The search knew only the objects that there are, so it has proven nothing about others."""
    if result.plan is not None:
        return resting_on(result, finding_nothing(problem, result.plan))
    if result.status != "unsolvable":
        return result
    why = f"unless a step adds objects, {result.explanation}"
    return replace(result, status="unknown", lower_bound=0, explanation=why)


def resting_on(result: Result, assumptions: tuple[str, ...]) -> Result:
    """What was proven holds only if they do."""
    if not assumptions:
        return result
    assumptions = (*result.assumptions, *assumptions)
    why = f"this plan rests on assumptions: {'; '.join(assumptions)}"
    return replace(
        result, status="feasible", lower_bound=0, explanation=why, assumptions=assumptions
    )
