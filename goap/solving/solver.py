"""`solve`: checks the options, and hands a problem or a shop to its solver."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

from goap.model.amendments import Amendment
from goap.model.display import Source
from goap.model.errors import InputError, unknown
from goap.model.problem import Problem
from goap.model.result import EngineName, HeuristicName, Mode, Progress, Result
from goap.model.shop import Shop
from goap.solving.options import Options
from goap.solving.watching import Watcher

DOMAIN_SECONDS, SHOP_SECONDS = 60, 10


def solve(
    problem: Problem | Shop,
    mode: Mode = "auto",
    *,
    time_limit: float | Literal["default"] | None = "default",
    memory_limit: float | None = None,
    max_expansions: int | None = None,
    threads: int | None = None,
    heuristic: HeuristicName = "auto",
    seed: int = 0,
    engine: EngineName = "goap",
    progress: Callable[[Progress], object] | None = None,
) -> Result:
    """Search for a plan or schedule. A limit or Ctrl-C returns the best so far, with a bound.

    Args:
        mode: `auto` finds a plan quickly, then better ones until the best is proven; `optimal`
            puts the proof first; `fast` stops at the first plan.
        time_limit: Seconds, or `None` for no limit. By default 60, and 10 for a shop.
        memory_limit: MiB for this solve's own data. The default is half the machine's memory.
        max_expansions: The most steps of search: a limit that is the same on every machine.
        threads: The most threads to use; by default all. They never change a domain's plan.
        heuristic: The estimate that A* uses on a domain.
        seed: For the local search of a shop.
        engine: `cpsat` hands a shop's best early schedule to OR-Tools.
        progress: Called about ten times a second, and with each better plan.

    Raises:
        InputError: The problem is too large, or has no meaning in a state that the search
            reached (an unset value, a division by zero, conflicting effects).
    """
    require_problem(problem)
    seconds = default_seconds(problem) if time_limit == "default" else time_limit
    limits = seconds, memory_limit, max_expansions
    options = Options(mode, *limits, threads, heuristic, progress, seed, engine)
    with Watcher(progress) as watcher:
        result = run(problem, replace(options, progress=watcher))
    return with_source(result, Source(problem, heuristic, watcher.trail_to(result)))


def check_options(mode: Mode, **options: Any) -> None:
    """Raises what `solve` would for these arguments, whatever the problem."""
    defaults = solve.__kwdefaults__ or {}
    for name in options.keys() - defaults.keys():
        raise InputError(unknown("option", name, defaults))
    given = defaults | options
    if given["time_limit"] == "default":
        given["time_limit"] = None
    Options(mode, **given)


def require_problem(problem: object) -> None:
    if not isinstance(problem, Problem | Shop):
        hint = "call its build()" if hasattr(problem, "build") else "see goap.load"
        kind = type(problem).__name__
        if type(problem).__module__.startswith("unified_planning"):
            kind, hint = "one of unified-planning", "solve that with its OneshotPlanner"
        raise InputError(f"expected a problem, not {kind}; {hint}")


def require_domain(problem: object, caller: str) -> None:
    require_problem(problem)
    if isinstance(problem, Shop):
        raise InputError(f"{caller} is about actions, so it takes a domain and not a shop")


def with_source(result: Result, source: Source) -> Result:
    plan = None if result.plan is None else replace(result.plan, _source=source)
    return replace(result, plan=plan, _source=source)


def of_problem(result: Result, problem: Problem | Shop) -> Result:
    """A result that comes from another process has left its problem behind."""
    return with_source(result, replace(result._source, problem=problem))


def run(problem: Problem | Shop, options: Options) -> Result:
    if isinstance(problem, Shop):
        from goap.solving.shops import ShopSolver

        return ShopSolver(problem, options).run()
    if options.engine != "goap":
        raise InputError(f"the engine `{options.engine}` solves only shops")
    from goap.solving.domains import DomainSolver

    return completed(problem, DomainSolver(problem, options).run())


def completed(problem: Problem, result: Result) -> Result:
    """With the assumptions that its plan rests on, and its steps' times."""
    if problem.amendment and problem.amendment.proposals:
        result = _on_assumptions(result, problem.amendment)
    if result.plan is None or not problem.has_durations:
        return result
    from goap.solving.loosening import in_parallel

    return replace(result, plan=in_parallel(problem, result.plan))


def _on_assumptions(result: Result, amendment: Amendment) -> Result:
    """What was proven holds only if the model's steps are real, and the only ones."""
    assumptions = amendment.assumptions(step.action for step in result.plan or ())
    if not assumptions:
        return result
    why = f"this plan rests on assumptions: {'; '.join(assumptions)}"
    return replace(
        result, status="feasible", lower_bound=0, explanation=why, assumptions=assumptions
    )


def default_seconds(problem: Problem | Shop) -> float:
    return SHOP_SECONDS if isinstance(problem, Shop) else DOMAIN_SECONDS
