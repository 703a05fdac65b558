"""`explain`: why there is no plan, or what a plan's steps are for."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from goap.checking import as_plan, check_shop, verify
from goap.diagnosis.needs import Need, trace
from goap.diagnosis.report import report
from goap.explaining.answers import Explanation, Link, Missing, chain_as_text
from goap.explaining.conflicts import demands_of, find_conflict
from goap.explaining.fixes import find_fixes
from goap.explaining.links import Linker
from goap.explaining.probing import Prober
from goap.model.errors import InputError
from goap.model.expressions import conjuncts
from goap.model.plan import Plan
from goap.model.problem import Problem
from goap.model.rendering import render
from goap.model.result import Result, Status
from goap.model.schedule import Schedule
from goap.model.shop import Shop
from goap.model.variants import seeking
from goap.runtime.meter import LimitError
from goap.solving.solver import require_problem, solve
from goap.verification.replay import as_steps

_LONGEST_CHAIN, _MOST_DELAYS = 12, 10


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
    require_problem(problem)
    prober = Prober(time_limit)
    if isinstance(result, Result) and not result._is_of(problem):
        # Its status is no claim about this problem, but its plan can still be checked.
        result = result.plan
    if result is None:
        result = solve(problem, time_limit=prober.left / 2)
        if result.stats.stopped_by == "interrupt":
            raise KeyboardInterrupt
    status: Status = result.status if isinstance(result, Result) else "feasible"
    summary = result.explanation if isinstance(result, Result) else "the plan is valid"
    answer = Explanation(status=status, summary=summary, _problem=problem)
    if status == "unknown" or (status == "unsolvable" and isinstance(problem, Shop)):
        return replace(answer, is_complete=status != "unknown")
    if isinstance(problem, Problem) and status == "unsolvable":
        return why_no_plan(problem, answer, prober)
    plan = as_plan(result)
    plan = plan if isinstance(plan, Plan) or isinstance(problem, Shop) else Plan(as_steps(plan))
    if not (verdict := verify(problem, plan)).valid:
        raise InputError(f"the plan is not valid: {verdict.explanation}")
    if isinstance(problem, Shop):
        return replace(answer, delays=_delays(problem, plan))
    return _why_these_steps(problem, replace(answer, plan=plan), prober)


def why_no_plan(
    problem: Problem, answer: Explanation, prober: Prober, with_fixes: bool = True
) -> Explanation:
    problem, needs = seeking(problem, problem.goal), list[Need]()
    with suppress(LimitError, InputError):
        lacking, needs = trace(problem, prober.meter(1 / 3), blames_data=True)
        answer = replace(answer, chain=_chain(lacking))
    with suppress(LimitError):
        demands = demands_of(problem, prober)
        conflict = find_conflict(problem, demands, prober.part(0.5 if with_fixes else 1))
        fixes = find_fixes(problem, demands, conflict, needs, prober) if with_fixes else ()
        answer = replace(answer, conflict=conflict, fixes=fixes)
    return replace(answer, is_complete=answer.conflict is not None and prober.left > 0)


def obstacle_to_step(variant: Problem, prober: Prober) -> str | None:
    """Why no plan raises the flag of `noting`: empty if nothing is to blame, `None` if untold."""
    answer = why_no_plan(variant, Explanation(status="unsolvable", summary=""), prober, False)
    if answer.chain[1:]:
        first, *rest = answer.chain
        flag, *_ = conjuncts(variant.goal)
        if first.condition == render(flag):
            return f"{first.step} needs {chain_as_text(tuple(rest), is_needed=True)}"
        return chain_as_text(answer.chain)
    if answer.conflict is None:
        return None
    return f"it conflicts with {answer.conflict}" if answer.conflict.members else ""


def _chain(lacking: list[Need]) -> tuple[Missing, ...]:
    """The shortest way down to something that no step provides; failing that, a circle."""
    paths: list[tuple[tuple[Missing, ...], Need]] = [((), need) for need in lacking[:1]]
    seen, circle = {id(need) for _, need in paths}, tuple[Missing, ...]()
    for path, need in paths:
        text = render(need.condition)
        if not need.ways:
            return (*path, Missing(text, None))
        for step, inner in ((step, its) for step, missing in need.ways for its in missing):
            longer = (*path, Missing(text, step))
            if id(inner) not in seen and len(longer) < _LONGEST_CHAIN:
                seen.add(id(inner))
                paths.append((longer, inner))
            elif not circle and render(inner.condition) in [its.condition for its in longer]:
                circle = (*longer, Missing(render(inner.condition), None))
    return circle


def _why_these_steps(problem: Problem, answer: Explanation, prober: Prober) -> Explanation:
    linker = Linker(problem, answer.plan or (), prober.check)
    links, swaps, is_complete = list[Link](), list[tuple[int, int]](), False
    with suppress(LimitError):
        links += linker.to_steps()
        links += linker.to_the_goal()
        swaps += linker.swaps()
        links += linker.to_constraints()
        is_complete = True
    links.sort(key=lambda link: (link.source, link.target is None, link.target))
    return replace(answer, links=tuple(links), swaps=tuple(swaps), is_complete=is_complete)


def _delays(shop: Shop, plan: Any) -> tuple[str, ...]:
    if not isinstance(plan, Schedule):
        checked = check_shop(shop, plan)[1]
        assert checked is not None
        plan = report(checked)
    orders, lines = plan.rows("orders"), []
    late = [row for row in orders if row["minutes_late"]]
    late.sort(key=lambda row: -row["minutes_late"] * shop.jobs[str(row["order"])].weight)
    for row in late[:_MOST_DELAYS] or [max(orders, key=lambda row: row["finish"])]:
        how = f"is {shop.clock.length(row['minutes_late'])} late" if late else "finishes last"
        line = f"order {row['order']} {how}"
        if row["held_up_minutes"]:
            line += (
                f": held up by {row['held_up_by']} for {shop.clock.length(row['held_up_minutes'])}"
            )
            line += f", most of all behind {row['held_up_behind']}" if row["held_up_behind"] else ""
        lines.append(line)
    more = len(late) - _MOST_DELAYS
    return (*lines, *([f"and {more} more"] if more > 0 else []))
