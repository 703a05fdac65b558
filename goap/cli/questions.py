"""The options of `goap plan` that ask about its answer: why, why not, and what else."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import goap
from goap.api.documents import UNASKED_SECONDS
from goap.core.errors import Place
from goap.core.result import Result

_ASKED_SECONDS = 10


def check(problem: Any, why_not: str | None, plans: int | None) -> None:
    """Before a long search, not after it."""
    if why_not is None and plans is None:
        return
    from goap.planning.formats.domain.patterns import read_pattern
    from goap.planning.side import require_domain

    require_domain(problem, "--plans" if why_not is None else "--why-not")
    if why_not is not None:
        read_pattern(problem, why_not, Place(path="--why-not"))


def answers(
    problem: Any,
    result: Result,
    why: bool,
    why_not: str | None,
    plans: int | None,
    left: float,
    limit: float | None,
) -> Iterator[tuple[str, Any]]:
    """Each question gets the time limit anew. An unasked explanation takes from what is left.

    Ctrl-C gives up a question and keeps the result.
    """
    limit = _ASKED_SECONDS if limit is None else limit
    is_stuck = result.status == "unsolvable" and isinstance(problem, goap.Problem)
    if is_stuck or (why and result):
        seconds = limit if why else max(min(UNASKED_SECONDS, left), 0)
        with suppress(KeyboardInterrupt):
            yield "why", goap.explain(problem, result, time_limit=seconds)
    if why_not is not None:
        with suppress(KeyboardInterrupt):
            yield "why_not", goap.why_not(problem, why_not, result, time_limit=limit)
    if plans is not None:
        with suppress(KeyboardInterrupt):
            yield "alternatives", goap.alternatives(problem, plans, time_limit=limit)
