"""`verify`: reads anyone's plan or schedule, and hands it to its checker."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from goap.model.digest import digest
from goap.model.errors import InputError
from goap.model.plan import Plan, Step, Timestamp, timestamps_of
from goap.model.problem import Problem
from goap.model.result import Result, Verdict
from goap.model.shop import Shop
from goap.verification.replay import as_steps, resolve, verify_steps

if TYPE_CHECKING:
    from goap.verification.schedule import Checked


def verify(
    problem: Problem | Shop,
    plan: Iterable[Any] | Result | os.PathLike[str],
    *,
    as_asked: bool = False,
) -> Verdict:
    """Check anyone's plan or schedule.

    A plan is a `Plan`, or steps written as `"(drain web1)"` or as in the JSON. A schedule may also
    be rows, or a data frame, with an `order`, a `step`, a `machine` and a `start`. A result, or
    the path of a saved plan, will do too. With `as_asked`, it is checked against the request
    that was saved with it, in place of the problem's own goal.
    """
    given = as_plan(plan)
    saved = given.amendment if isinstance(given, Plan) else None
    if as_asked and isinstance(problem, Problem | Shop) and problem.amendment is None:
        from goap.formats.requests.amending import amend

        if saved is None:
            raise InputError("no request was saved with this plan")
        problem = amend(problem, saved)  # type: ignore[type-var]
    if not isinstance(problem, Problem | Shop):
        raise InputError(f"expected a problem, not {type(problem).__name__}; see goap.load")
    saved_digest = given.problem_digest if isinstance(given, Plan) else None
    has_changed = saved_digest is not None and saved_digest != digest(problem)
    if isinstance(problem, Shop):
        verdict = check_shop(problem, given)[0]
    else:
        steps = as_steps(given)
        verdict = _verify_domain_plan(problem, given, steps, has_changed)
        if problem.amendment and verdict.valid:
            taken = (resolve(problem, step)[0].name for step in steps)
            verdict = replace(verdict, assumptions=problem.amendment.assumptions(taken))
    return replace(verdict, problem_changed=has_changed)


def _verify_domain_plan(
    problem: Problem, given: object, steps: tuple[Step, ...], has_changed: bool
) -> Verdict:
    if problem.has_durations and any(map(_has_start, steps)):
        from goap.verification.overlaps import verify_timed

        return verify_timed(problem, steps)
    timestamps = timestamps_of(given if isinstance(given, Plan) and given.steps == steps else steps)
    if _is_sequence(timestamps) or _is_own_schedule(steps, has_changed):
        verdict = verify_steps(problem, steps)
    else:
        from goap.verification.happenings import verify_happenings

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


def check_shop(shop: Shop, schedule: Iterable[Any]) -> tuple[Verdict, Checked | None]:
    from goap.formats.shop.schedules import read_slots
    from goap.formats.shop.situation import situation_stated_in
    from goap.verification.bookings import BrokenRuleError, weigh
    from goap.verification.schedule import check_schedule

    rows = read_slots(shop, schedule)
    shop = replace(shop, situation=situation_stated_in(shop, rows))
    try:
        checked = check_schedule(shop, [row.slot for row in rows])
    except BrokenRuleError as error:
        failure = error.failure
        if failure.kind != "goal":
            failure = replace(failure, place=rows[failure.step - 1].record.place)
        return Verdict(exact_cost=None, failure=failure), None
    cost = weigh(shop.objective[0], checked.measures)
    since = shop.clock.text(shop.situation.now) if shop.situation else None
    return Verdict(exact_cost=cost, failure=None, checked_from=since), checked


def as_plan(plan: Any) -> Any:
    """A result stands for its plan, and a path for the plan in that file."""
    if isinstance(plan, Result):
        if plan.plan is None:
            raise InputError(f"this result has no plan: {plan.explanation}")
        return plan.plan
    if isinstance(plan, os.PathLike) or (isinstance(plan, str) and not plan.startswith("(")):
        from goap.formats.plans import load_plan

        return load_plan(plan)
    return plan
