"""Why a problem has no plan, or what the steps of its plan are for."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from goap.core.deadlines import Deadline
from goap.core.errors import InputError
from goap.core.explanation import Explanation, Link, Missing, chain_as_text
from goap.core.runtime.meter import LimitError
from goap.planning.compilations.variants import seeking
from goap.planning.explain.conflicts import demands_of, find_conflict
from goap.planning.explain.fixes import find_fixes
from goap.planning.explain.links import Linker
from goap.planning.explain.needs import Need, trace
from goap.planning.explain.probing import Prober
from goap.planning.model.expressions import conjuncts
from goap.planning.model.problem import Problem
from goap.planning.model.rendering import render

_LONGEST_CHAIN = 12


def why_no_plan(
    problem: Problem, answer: Explanation, prober: Prober, with_fixes: bool = True
) -> Explanation:
    problem, needs = seeking(problem, problem.goal), list[Need]()
    with suppress(LimitError, InputError):
        if not problem.timing:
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
        for step, inner in ((step, lack) for step, missing in need.ways for lack in missing):
            longer = (*path, Missing(text, step))
            if id(inner) not in seen and len(longer) < _LONGEST_CHAIN:
                seen.add(id(inner))
                paths.append((longer, inner))
            elif not circle and render(inner.condition) in [link.condition for link in longer]:
                circle = (*longer, Missing(render(inner.condition), None))
    return circle


def why_these_steps(problem: Problem, answer: Explanation, deadline: Deadline) -> Explanation:
    linker = Linker(problem, answer.plan or (), deadline.check)
    links, swaps, is_complete = list[Link](), list[tuple[int, int]](), False
    with suppress(LimitError):
        links += linker.to_steps()
        links += linker.to_the_goal()
        swaps += linker.swaps()
        links += linker.to_constraints()
        is_complete = True
    links.sort(key=lambda link: (link.source, link.target is None, link.target))
    return replace(answer, links=tuple(links), swaps=tuple(swaps), is_complete=is_complete)
