"""The options of `goap plan` that ask about its answer: why, why not, and what else."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

import typer

import goap
from goap.api.documents import UNASKED_SECONDS, with_answers
from goap.cli import display
from goap.core.errors import Place
from goap.core.result import Result

_PANEL = "Explaining"
Why = Annotated[
    bool, typer.Option("--why", help="Say what each step is for.", rich_help_panel=_PANEL)
]
WhyNot = Annotated[
    str | None,
    typer.Option(
        metavar="STEP", help="Show the best plan that takes this.", rich_help_panel=_PANEL
    ),
]
Plans = Annotated[
    int | None,
    typer.Option(metavar="K", min=1, help="Show the K cheapest plans.", rich_help_panel=_PANEL),
]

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


class Answers:
    """Each question gets the time limit anew. An unasked explanation takes from what is left."""

    def __init__(self, problem: Any, result: Result, left: float, limit: float | None) -> None:
        self._problem, self._result, self._left = problem, result, left
        self._limit = _ASKED_SECONDS if limit is None else limit

    def as_json(self, why: bool, why_not: str | None, plans: int | None) -> dict[str, Any]:
        answers = {name: self._answer(ask) for name, ask in self._asks(why, why_not, plans).items()}
        return with_answers(self._result.to_dict(), **answers)

    def show(self, why: bool, why_not: str | None, plans: int | None) -> None:
        for name, ask in self._asks(why, why_not, plans).items():
            if (answer := self._answer(ask)) is not None:
                display.print_comments(
                    "\n".join(answer._details()) if name == "why" else str(answer)
                )

    def _asks(
        self, why: bool, why_not: str | None, plans: int | None
    ) -> dict[str, Callable[[], Any]]:
        problem, result = self._problem, self._result
        asks: dict[str, Callable[[], Any]] = {}
        is_stuck = result.status == "unsolvable" and isinstance(problem, goap.Problem)
        if is_stuck or (why and result):
            seconds = self._limit if why else max(min(UNASKED_SECONDS, self._left), 0)
            asks["why"] = lambda: goap.explain(problem, result, time_limit=seconds)
        if why_not is not None:
            asks["why_not"] = lambda: goap.why_not(problem, why_not, result, time_limit=self._limit)
        if plans is not None:
            asks["alternatives"] = lambda: goap.alternatives(problem, plans, time_limit=self._limit)
        return asks

    def _answer(self, ask: Callable[[], Any]) -> Any:
        """Ctrl-C gives up the question and keeps the result."""
        with suppress(KeyboardInterrupt):
            return ask()
        return None
