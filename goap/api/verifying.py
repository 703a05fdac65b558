"""`verify`: reads anyone's plan or schedule, and hands it to its checker."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import Any

from goap import scheduling
from goap.api.sides import digest, side_of
from goap.core.errors import InputError, Place
from goap.core.plan import Plan
from goap.core.result import Result, Verdict
from goap.planning.model.problem import Problem


def verify(
    problem: Problem | scheduling.Shop,
    plan: Iterable[Any] | Result | os.PathLike[str],
    *,
    as_asked: bool = False,
) -> Verdict:
    """Check anyone's plan or schedule.

    A plan is a `Plan`, or steps written as `"(drain web1)"`, `"20: (drain web1)"` or as in the
    JSON. A schedule may also be rows, or a data frame, with an `order`, a `step`, a `machine` and a
    `start`. A result, or the path of a saved plan, will do too. With `as_asked`, it is checked
    against the request that was saved with it, in place of the problem's own goal.
    """
    given, side = as_plan(plan), side_of(problem)
    saved = given if isinstance(given, Plan) else Plan(())
    if as_asked and problem.amendment is None:
        if saved.amendment is None:
            raise InputError("no request was saved with this plan")
        problem = side.amend(problem, saved.amendment)
    has_changed = saved.problem_digest is not None and saved.problem_digest != digest(problem)
    return replace(side.verify(problem, given, has_changed), problem_changed=has_changed)


def as_plan(plan: Any) -> Any:
    """A result stands for its plan, a path for the plan in that file, and lines for their text."""
    if isinstance(plan, Result):
        if plan.plan is None:
            raise InputError(f"this result has no plan: {plan.explanation}")
        return plan.plan
    if isinstance(plan, os.PathLike) or (isinstance(plan, str) and not plan.startswith("(")):
        from goap.api.plans import load_plan

        return load_plan(plan)
    if isinstance(plan, list | tuple) and plan and all(map(_is_a_timed_line, plan)):
        from goap.planning.formats.plan_text import in_order, read_line

        lines = (read_line(line, Place(path=f"step {n}")) for n, line in enumerate(plan, 1))
        return in_order(chain.from_iterable(lines))
    return plan


def _is_a_timed_line(item: object) -> bool:
    return isinstance(item, str) and re.match(r"\s*[\d.]+\s*:\s*\(", item) is not None
