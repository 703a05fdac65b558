"""`verify`: reads anyone's plan or schedule, and hands it to its checker."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from goap.model.digest import digest
from goap.model.errors import InputError
from goap.model.plan import Plan
from goap.model.problem import Problem
from goap.model.result import Verdict
from goap.model.schedule import Schedule
from goap.model.shop import Shop
from goap.verification.replay import as_steps, verify_steps

if TYPE_CHECKING:
    from goap.verification.schedule import Checked


def verify(problem: Problem | Shop, plan: Iterable[Any]) -> Verdict:
    """Check anyone's plan or schedule.

    A plan is a `Plan`, or steps written as `"(drain web1)"` or as in the JSON. A schedule may also
    be rows, or a data frame, with an `order`, a `step`, a `machine` and a `start`.
    """
    if isinstance(problem, Shop):
        verdict = check_shop(problem, plan)[0]
    elif isinstance(problem, Problem):
        steps = as_steps(plan)
        if problem.has_durations:
            from goap.verification.overlaps import verify_timed

            verdict = verify_timed(problem, steps)
        else:
            verdict = verify_steps(problem, steps)
    else:
        raise InputError(f"expected a problem, not {type(problem).__name__}; see goap.load")
    saved_digest = plan.problem_digest if isinstance(plan, Plan) else None
    return replace(
        verdict, problem_changed=saved_digest not in (None, saved_digest and digest(problem))
    )


def check_shop(shop: Shop, schedule: Iterable[Any]) -> tuple[Verdict, Checked | None]:
    from goap.formats.shop.schedules import read_slots
    from goap.verification.bookings import BrokenRuleError
    from goap.verification.schedule import check_schedule

    if isinstance(schedule, Schedule) and schedule.situation:
        shop = replace(shop, situation=schedule.situation)
    rows = read_slots(shop, schedule)
    try:
        checked = check_schedule(shop, [row.slot for row in rows])
    except BrokenRuleError as error:
        failure = error.failure
        if failure.kind != "goal":
            failure = replace(failure, place=rows[failure.step - 1].record.place)
        return Verdict(exact_cost=None, failure=failure), None
    return Verdict(exact_cost=checked.ranks[0], failure=None), checked
