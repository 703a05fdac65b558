"""Runs Hypothesis inside one call, within a time limit, and keeps the smallest failure."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from itertools import combinations
from typing import TypeVar

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis.errors import Flaky, Unsatisfiable
from hypothesis.strategies import SearchStrategy

from goap.core.runtime.meter import LimitError
from goap.planning.explain.probing import Prober

Example = TypeVar("Example")
Fault = TypeVar("Fault")


class _FailedError(Exception):
    """Tells Hypothesis that an example failed, so that it shrinks it."""


class _StopError(BaseException):
    """Not an `Exception`, which Hypothesis would take for a failure and shrink."""


def sample(
    strategy: SearchStrategy[Example],
    fault_in: Callable[[Example], Fault | None],
    count: int,
    prober: Prober,
    seed: int,
) -> Fault | None:
    """The last fault is the smallest, since Hypothesis ends by trying that example again."""
    faults: list[Fault] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count,
        database=None,
        deadline=None,
        derandomize=False,
        phases=(Phase.generate, Phase.shrink),
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
        print_blob=False,
    )
    @hypothesis.given(strategy)
    def attempt(example: Example) -> None:
        try:
            prober.check()
            fault = fault_in(example)
        except Exception as error:
            raise _StopError(error) from None
        if fault is not None:
            faults.append(fault)
            raise _FailedError

    try:
        with suppress(_FailedError, Flaky, Unsatisfiable):
            attempt()
    except _StopError as stop:
        if not isinstance(stop.args[0], LimitError):
            raise stop.args[0] from stop.args[0].__cause__
    return faults[-1] if faults else None


def shortened(
    items: tuple[Example, ...], still_fails: Callable[[tuple[Example, ...]], bool], prober: Prober
) -> tuple[Example, ...]:
    """Drops runs of items, and then pairs, such as a step and the one that undoes it."""
    while True:
        rests = (
            tuple(item for n, item in enumerate(items) if n not in cut) for cut in _cuts(len(items))
        )
        shorter = None
        with suppress(LimitError):
            shorter = next((rest for rest in rests if not prober.left or still_fails(rest)), None)
        if shorter is None or not prober.left:
            return items
        items = shorter


def _cuts(size: int) -> Iterator[Container[int]]:
    for length in (size >> shift for shift in range(size.bit_length())):
        yield from (range(at, at + length) for at in range(0, size, max(length // 2, 1)))
    yield from combinations(range(size), 2)
