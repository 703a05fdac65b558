"""`solve_many`: many problems on an executor, where each can fail by itself."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from goap.api.loading import load
from goap.api.pools import Outcomes, run_in_processes, run_on
from goap.api.progress_bars import progress_bar
from goap.api.solving import check_options, solve
from goap.core.errors import GoapError, InputError
from goap.core.executors import sendable
from goap.core.options import check_number_of, cores, default_mebibytes
from goap.core.progress import of_problem
from goap.core.result import Result, SolveMode
from goap.io.text import PathLike, is_folder
from goap.planning.model.problem import Problem
from goap.scheduling.model.shop import Shop

Case: TypeAlias = (
    Problem | Shop | PathLike | tuple[PathLike, PathLike] | Callable[[], Problem | Shop]
)


@dataclass(frozen=True, slots=True, repr=False)
class Batch:
    """What became of each problem, by its key or else its position. True if none has an error."""

    _outcomes: dict[Hashable, Result | BaseException]

    @property
    def results(self) -> dict[Any, Result]:
        return {key: it for key, it in self._outcomes.items() if isinstance(it, Result)}

    @property
    def errors(self) -> dict[Any, BaseException]:
        """Of the problems that have no result."""
        return {key: it for key, it in self._outcomes.items() if not isinstance(it, Result)}

    def rows(self) -> list[dict[str, Any]]:
        """One for each problem, as `pandas.DataFrame` takes them. A failure's status is `error`."""
        return [{"key": key, **_row(outcome)} for key, outcome in self._outcomes.items()]

    def __bool__(self) -> bool:
        return not self.errors

    def __repr__(self) -> str:
        return f"<Batch: {len(self.results)} results, {len(self.errors)} errors>"


def solve_many(
    problems: Iterable[Case] | Mapping[Any, Case],
    mode: SolveMode = "auto",
    *,
    executor: Executor | None = None,
    workers: int | None = None,
    progress: Callable[[int, int], object] | bool = True,
    **options: Any,
) -> Batch:
    """Solve each problem. Ctrl-C returns what is done, with the rest among the errors.

    Args:
        problems: Each is a problem, a shop, a path, a pair of paths, or a function that builds
            one. Paths are read and functions called by the worker.
        executor: Where to solve them, such as Dask's `client.get_executor()`. It is left open.
        workers: Without an executor, how many local processes; by default one for each core.
        progress: Whether a terminal or notebook shows a bar; or a function of `done, total`.
        options: As for `solve`, and for each problem; but `threads` is 1 by default.
    """
    cases = _by_key(problems)
    options = {"threads": 1} | options
    check_options(mode, **options)
    check_number_of("workers", workers)
    if executor is not None and (workers is not None or not isinstance(executor, Executor)):
        raise InputError(
            "give either `workers` or a concurrent.futures executor, "
            "such as Dask's client.get_executor()"
        )
    count = min(workers or cores(), len(cases)) or 1
    if executor is None and options.get("memory_limit") is None:
        options["memory_limit"] = default_mebibytes() / count
    folder = _working_folder()
    jobs = [_Job(case, mode, options, folder) for case in cases.values()]
    with progress_bar(len(jobs), progress) as report:
        outcomes = Outcomes(len(jobs), report)
        if executor is None:
            run_in_processes(jobs, count, outcomes)
        else:
            run_on(executor, jobs, outcomes)
    by_key = dict(zip(cases, outcomes.in_order(), strict=True))
    for key, outcome in by_key.items():
        if isinstance(outcome, Result) and isinstance(cases[key], Problem | Shop):
            by_key[key] = of_problem(outcome, cases[key])
    return Batch(by_key)


def _by_key(problems: Iterable[Case] | Mapping[Any, Case]) -> dict[Any, Case]:
    if isinstance(problems, Mapping):
        return dict(problems)
    if isinstance(problems, str | bytes) or not isinstance(problems, Iterable):
        raise InputError(f"expected a list or a dict of problems, not {type(problems).__name__}")
    return dict(enumerate(problems))


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class _Job:
    """One problem to solve, as it is sent to a worker."""

    case: Case
    mode: SolveMode
    options: dict[str, Any]
    folder: Path | None
    """The caller's working folder. A worker's may be another."""
    id: bytes = field(default_factory=lambda: os.urandom(16))
    """Dask reuses the result of an equal call, though files and the clock have moved on."""

    def __call__(self) -> Result | BaseException:
        """An error is returned, since Dask would log a raised one with all of its problem."""
        try:
            return solve(self._problem(), self.mode, **self.options)
        except Exception as error:
            return sendable(error)
        except SystemExit as error:
            return GoapError(f"it called exit({error.code!r})")

    def _problem(self) -> Any:
        if isinstance(self.case, str | os.PathLike):
            return load(self._located(self.case))
        if isinstance(self.case, tuple) and len(self.case) == 2:
            return load(*map(self._located, self.case))
        return self.case() if callable(self.case) else self.case

    def _located(self, path: Any) -> Any:
        """A worker on a machine that lacks the caller's folder looks in its own."""
        is_elsewhere = self.folder != _working_folder()
        if self.folder and is_elsewhere and isinstance(path, str | os.PathLike):
            return self.folder / path if is_folder(self.folder) else path
        return path


def _working_folder() -> Path | None:
    try:
        return Path.cwd()
    except OSError:
        return None


def _row(outcome: Result | BaseException) -> dict[str, Any]:
    if not isinstance(outcome, Result):
        kind = "" if isinstance(outcome, GoapError) else f"{type(outcome).__name__}: "
        blanks = dict.fromkeys(("cost", "lower_bound", "steps", "seconds"))
        return {"status": "error", **blanks, "explanation": f"{kind}{outcome}"}
    return {
        "status": outcome.status,
        "cost": outcome.cost,
        "lower_bound": outcome.lower_bound,
        "steps": None if outcome.plan is None else len(outcome.plan),
        "seconds": outcome.stats.seconds,
        "explanation": outcome.explanation,
        **(outcome.measures or {}),
    }
