"""`explain`: why there is no plan, or what a plan's steps are for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from goap.api.sides import side_of
from goap.api.solving import solve
from goap.api.verifying import as_plan, verify
from goap.core.deadlines import Deadline
from goap.core.errors import InputError
from goap.core.explanation import Explanation
from goap.core.result import Result, Status
from goap.planning.model.problem import Problem
from goap.scheduling.model.shop import Shop


def explain(
    problem: Problem | Shop,
    result: Result | Iterable[Any] | None = None,
    *,
    time_limit: float | None = 10,
) -> Explanation:
    """Say why a problem has no plan and what would give it one, or what each step is for.

    `result` is this problem's result, or any valid plan as `verify` takes it. Without one, the
    problem is solved first, in half the time.
    """
    side, deadline = side_of(problem), Deadline(time_limit)
    if isinstance(result, Result) and not result._is_of(problem):
        # Its status is no claim about this problem, but its plan can still be checked.
        result = result.plan
    if result is None:
        result = solve(problem, time_limit=deadline.left / 2)
        if result.stats.stopped_by == "interrupt":
            raise KeyboardInterrupt
    status: Status = result.status if isinstance(result, Result) else "feasible"
    summary = result.explanation if isinstance(result, Result) else "the plan is valid"
    answer = Explanation(status=status, summary=summary, _problem=problem)
    if status == "unknown":
        return replace(answer, is_complete=False)
    if status == "unsolvable":
        return side.explain_failure(problem, answer, deadline)
    plan = as_plan(result)
    # It is gone through twice, so an iterator would be empty the second time.
    plan = list(plan) if isinstance(plan, Iterator) else plan
    if not (verdict := verify(problem, plan)).valid:
        raise InputError(f"the plan is not valid: {verdict.explanation}")
    return side.explain_plan(problem, plan, answer, deadline)
