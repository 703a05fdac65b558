"""Chooses how a domain's plan is checked: as a sequence, by its timestamps, or by its overlaps."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from goap.core.numbers import Value
from goap.core.plan import Plan, Step, Timestamp, timestamps_of
from goap.core.result import Verdict
from goap.planning.model.problem import Entry, Problem
from goap.planning.validate.replay import as_steps, finding_nothing, resolve, verify_steps


def verify_plan(problem: Problem, given: Iterable[Any], has_changed: bool) -> Verdict:
    """`has_changed` says that the plan was saved for another version of the problem."""
    steps = as_steps(given)
    verify = _verify_steps_and_times if _is_plain(problem) else _verify_on_assumptions
    verdict = verify(problem, given, steps, has_changed)
    if verdict.valid and any(action.adds for action in problem.actions.values()):
        assumptions = *verdict.assumptions, *finding_nothing(problem, steps)
        verdict = replace(verdict, assumptions=assumptions)
    if not (problem.amendment and verdict.valid):
        return verdict
    taken = (resolve(problem, step)[0].name for step in steps)
    proposed = problem.amendment.assumptions(taken)
    return replace(verdict, assumptions=(*verdict.assumptions, *proposed))


def verify_taken(problem: Problem, steps: tuple[Step, ...]) -> Verdict:
    """At their times in a timed domain, and otherwise one after another, on no assumption."""
    return verify_plan(problem, steps, False) if problem.timing else verify_steps(problem, steps)


def as_assumed(problem: Problem, plan: Iterable[Any]) -> Problem:
    """A problem of plain steps and constraints, in which a valid plan goes as it assumes."""
    if _is_plain(problem):
        return problem
    from goap.planning.compilations.knowledge import with_knowledge

    return with_knowledge(problem, _guess(problem, plan, as_steps(plan))[1])


def _is_plain(problem: Problem) -> bool:
    return not (problem.unknown or problem.trajectory)


def _guess(
    problem: Problem, given: object, steps: tuple[Step, ...]
) -> tuple[Verdict, dict[Entry, Value]]:
    from goap.planning.validate.guessing import verify_hopefully

    return verify_hopefully(problem, steps, given._guesses if isinstance(given, Plan) else {})


def _verify_on_assumptions(
    problem: Problem, given: Any, steps: tuple[Step, ...], has_changed: bool
) -> Verdict:
    verdict, guesses = _guess(problem, given, steps)
    has_times = any(map(_has_start, steps)) or (isinstance(given, Plan) and given._timestamps)
    if not (verdict.valid and has_times):
        return verdict
    from goap.planning.compilations.knowledge import with_knowledge

    timed = _verify_steps_and_times(with_knowledge(problem, guesses), given, steps, has_changed)
    return verdict if timed.valid else timed


def _verify_steps_and_times(
    problem: Problem, given: object, steps: tuple[Step, ...], has_changed: bool
) -> Verdict:
    if problem.timing:
        from goap.planning.validate.timed.verdicts import verify_in_time

        return verify_in_time(problem, given if isinstance(given, Plan) else steps)
    if problem.has_durations and any(map(_has_start, steps)):
        from goap.planning.validate.overlaps import verify_timed

        return verify_timed(problem, steps)
    timestamps = timestamps_of(given if isinstance(given, Plan) and given.steps == steps else steps)
    if _is_sequence(timestamps) or _is_own_schedule(steps, has_changed):
        verdict = verify_steps(problem, steps)
    else:
        from goap.planning.validate.happenings import verify_happenings

        verdict = verify_happenings(problem, steps, timestamps)
    last = given._reach_goal if isinstance(given, Plan) else None
    if last and not verdict.valid and last.action.lower() in problem.actions:
        return verify_steps(problem, (*steps, last))
    return verdict


def _has_start(step: Step) -> bool:
    return step.to_dict().get("start") is not None


def _is_sequence(timestamps: Sequence[Timestamp]) -> bool:
    """Whether the times add nothing to the order of the lines."""
    return all(a.time < b.time and a.place <= b.place for a, b in pairwise(timestamps))


def _is_own_schedule(steps: Sequence[Step], has_changed: bool) -> bool:
    """Whether goap timed the plan, for this problem with durations. Its order is then valid."""
    written = [step.to_dict() for step in steps]
    return all("after" in fields or (has_changed and "end" in fields) for fields in written)
