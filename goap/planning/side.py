"""What `goap.api` asks of a domain's problem. Each function imports its part when it is called."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from goap.core.errors import InputError, not_a_problem
from goap.core.plan import Plan
from goap.planning.model.digest import canonical as canonical
from goap.planning.model.digest import parts as parts
from goap.planning.model.problem import Problem

if TYPE_CHECKING:
    from goap.core.amendments import Amendment
    from goap.core.deadlines import Deadline
    from goap.core.explanation import Explanation
    from goap.core.options import Options
    from goap.core.result import Result, Verdict

DEFAULT_SECONDS = 60


def require_domain(problem: object, caller: str) -> None:
    if isinstance(problem, Problem):
        return
    from goap.scheduling.model.shop import Shop

    if isinstance(problem, Shop):
        raise InputError(f"{caller} is about actions, so it takes a domain and not a shop")
    raise not_a_problem(problem)


def require_untimed(problem: Problem, caller: str) -> None:
    require_domain(problem, caller)
    if problem.timing:
        raise InputError(f"{caller} works on sequences of steps, so it takes no timed domain")


def has_durations(problem: Problem) -> bool:
    return problem.has_durations


def solve(problem: Problem, options: Options) -> Result:
    from goap.planning.solving.solver import solve_domain

    return solve_domain(problem, options)


def improve(problem: Problem, previous: Iterable[Any], options: Options) -> Result:
    raise InputError("only a shop can be solved from a previous schedule, and this is a domain")


def verify(problem: Problem, plan: Iterable[Any], has_changed: bool) -> Verdict:
    from goap.planning.validate.plans import verify_plan

    return verify_plan(problem, plan, has_changed)


def amend(problem: Problem, amendment: Amendment) -> Problem:
    from goap.planning.formats.requests import read_wish, with_proposals, with_wishes

    wished = with_wishes(problem, [read_wish(problem, text) for text in amendment.statements])
    return replace(with_proposals(wished, amendment.proposals), amendment=amendment)


def explain_failure(problem: Problem, answer: Explanation, deadline: Deadline) -> Explanation:
    from goap.planning.compilations.knowledge import with_any_answer
    from goap.planning.explain.probing import Prober
    from goap.planning.explain.reasons import why_no_plan

    return why_no_plan(with_any_answer(problem), answer, Prober.until(deadline))


def explain_plan(
    problem: Problem, plan: Iterable[Any], answer: Explanation, deadline: Deadline
) -> Explanation:
    from goap.planning.explain.reasons import why_these_steps
    from goap.planning.validate.plans import as_assumed
    from goap.planning.validate.replay import as_steps

    steps = plan if isinstance(plan, Plan) else Plan(as_steps(plan))
    if problem.timing:
        from goap.planning.explain.timed import why_at_these_times
        from goap.planning.validate.timed.verdicts import replayed

        return why_at_these_times(replayed(problem, steps), answer)
    return why_these_steps(as_assumed(problem, steps), replace(answer, plan=steps), deadline)
