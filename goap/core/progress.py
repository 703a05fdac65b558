"""Follows a solve: keeps its cost and bound over time, and shows progress in a notebook."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

from goap.core.display import Moment, Source
from goap.core.options import Options
from goap.core.result import Progress, Result, describe_bound

_QUIET_SECONDS = 0.5
_SECONDS_BETWEEN_UPDATES = 0.25


class NotebookLine:
    """Text that is rewritten in place, a few times a second, and is gone at the end."""

    def __init__(self) -> None:
        self._next_update = time.monotonic() + _QUIET_SECONDS
        self._line: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._line is not None:
            self._line.update({"text/plain": ""}, raw=True)

    def show(self, text: str) -> None:
        if (now := time.monotonic()) < self._next_update:
            return
        self._next_update = now + _SECONDS_BETWEEN_UPDATES
        if self._line is None:
            display = sys.modules["IPython.display"].display
            self._line = display({"text/plain": text}, raw=True, display_id=True)
        else:
            self._line.update({"text/plain": text}, raw=True)


def describe(progress: Progress) -> str:
    text = f"{progress.phase}, {progress.seconds:.1f} s"
    if progress.phase == "searching":
        best = "no plan yet" if progress.cost is None else f"best {progress.cost}"
        bound = describe_bound(progress.cost, progress.lower_bound)
        text += f", {progress.expanded:,} expanded, {best}, {bound}"
    return text


def is_in_a_notebook() -> bool:
    if "IPython.display" not in sys.modules:
        return False
    is_main = threading.current_thread() is threading.main_thread()
    return is_main and hasattr(sys.modules["IPython"].get_ipython(), "kernel")


def with_source(result: Result, source: Source) -> Result:
    plan = None if result.plan is None else replace(result.plan, _source=source)
    return replace(result, plan=plan, _source=source)


def of_problem(result: Result, problem: object) -> Result:
    """A result that comes from another process has left its problem behind."""
    return with_source(result, replace(result._source, problem=problem))


def watched(run: Callable[[Any, Options], Result], problem: Any, options: Options) -> Result:
    """The result, with its problem and the course of its cost and bound."""
    trail: list[Moment] = []

    def listen(progress: Progress) -> None:
        moment = Moment(progress.seconds, progress.cost, progress.lower_bound)
        if not trail or trail[-1][1:] != moment[1:]:
            trail.append(moment)
        if options.progress is not None:
            options.progress(progress)
        elif is_in_a_notebook():
            line.show(f"{describe(progress)} (interrupt to stop with the best so far)")

    with NotebookLine() as line:
        result = run(problem, replace(options, progress=listen))
    trail.append(Moment(result.stats.seconds, result.cost, result.lower_bound or 0))
    return with_source(result, Source(problem, options.heuristic, tuple(trail)))
