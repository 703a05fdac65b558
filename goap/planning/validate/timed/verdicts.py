"""Picks the replay that fits a timed problem, and gives its verdict."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from goap.core.plan import Step
from goap.core.result import Verdict
from goap.planning.model.problem import Problem
from goap.planning.validate.replay import undefined_verdict
from goap.planning.validate.state import UndefinedError
from goap.planning.validate.timed.base import TimedReplay
from goap.planning.validate.timed.durative import DurativeReplay
from goap.planning.validate.timed.native import NativeReplay


def replay_for(problem: Problem, watchdog: Callable[[], None] | None = None) -> TimedReplay:
    is_pddl = problem.timing is not None and problem.timing.is_pddl
    return (DurativeReplay if is_pddl else NativeReplay)(problem, watchdog)


def replayed(problem: Problem, plan: Sequence[Step]) -> TimedReplay:
    """Of a plan that is known to be valid."""
    replay = replay_for(problem)
    replay.run(plan)
    return replay


def verify_in_time(problem: Problem, plan: Sequence[Step]) -> Verdict:
    replay = replay_for(problem)
    try:
        failure = replay.run(plan)
    except UndefinedError as error:
        return undefined_verdict(error, len(replay.steps) - len(replay.waiting))
    return Verdict(exact_cost=None if failure else replay.levels[0], failure=failure)
