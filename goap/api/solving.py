"""`solve`: checks the options, and hands a problem or a shop to its solver."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any, Literal

from goap import scheduling
from goap.api.sides import side_of
from goap.api.verifying import as_plan
from goap.core.errors import InputError, unknown
from goap.core.options import Options, check_number_of
from goap.core.progress import watched
from goap.core.result import EngineName, HeuristicName, Progress, Result, SolveMode
from goap.io.text import PathLike
from goap.planning.model.problem import Problem


def solve(
    problem: Problem | scheduling.Shop,
    mode: SolveMode = "auto",
    *,
    time_limit: float | Literal["default"] | None = "default",
    memory_limit: float | None = None,
    max_expansions: int | None = None,
    threads: int | None = None,
    heuristic: HeuristicName = "auto",
    seed: int = 0,
    engine: EngineName = "goap",
    progress: Callable[[Progress], object] | None = None,
    previous: Iterable[Any] | Result | PathLike | None = None,
    executor: Executor | None = None,
    workers: int | None = None,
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
        previous: A shop's schedule to improve on, its rows, or its file. If it is valid, the
            result is never worse. Steps that are marked as `pinned` keep their places.
        executor: Where to search a shop, such as Dask's `client.get_executor()`. It is left open.
            `threads`, then 1 by default, and `memory_limit` are for each worker.
        workers: How many searches run on the executor at once, and share their best schedule.

    Raises:
        InputError: The problem is too large, or has no meaning in a state that the search
            reached (an unset value, a division by zero, conflicting effects).
    """
    side = side_of(problem)
    seconds = side.DEFAULT_SECONDS if time_limit == "default" else time_limit
    limits = seconds, memory_limit, max_expansions
    options = Options(mode, *limits, threads, heuristic, progress, seed, engine)
    _check_executor(executor, workers)
    if executor is not None and workers is not None:
        if isinstance(problem, Problem):
            raise InputError(
                "only a shop can be solved on an executor, and this is a domain; "
                "goap.solve_many runs many domains on one"
            )
        from goap.scheduling.side import solve_on

        rows = None if previous is None else as_plan(previous)
        return solve_on(executor, workers, problem, rows, replace(options, threads=threads or 1))
    if previous is not None:
        return side.improve(problem, as_plan(previous), options)
    return watched(side.solve, problem, options)


def check_options(mode: SolveMode, **options: Any) -> None:
    """Raises what `solve` would for these arguments, whatever the problem."""
    defaults = solve.__kwdefaults__ or {}
    for name in options.keys() - defaults.keys():
        raise InputError(unknown("option", name, defaults))
    given = defaults | options
    del given["previous"]
    _check_executor(given.pop("executor"), given.pop("workers"))
    if given["time_limit"] == "default":
        given["time_limit"] = None
    Options(mode, **given)


def _check_executor(executor: object, workers: object) -> None:
    check_number_of("workers", workers)
    if executor is None:
        if workers is not None:
            raise InputError("`workers` needs an `executor`; on one machine, set `threads`")
        return
    if not isinstance(executor, Executor):
        raise InputError(
            "expected a concurrent.futures executor, such as Dask's client.get_executor(), "
            f"not {type(executor).__name__}"
        )
    if workers is None:
        raise InputError("an `executor` needs `workers`: how many searches to run on it at once")
