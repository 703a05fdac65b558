"""Short solves that share one time limit."""

from __future__ import annotations

import math
import time
from numbers import Real

from goap.model.errors import InputError
from goap.model.problem import Problem
from goap.model.result import HeuristicName, Mode, Result
from goap.model.shop import Shop
from goap.runtime.meter import LimitError, Meter
from goap.solving.domains import DomainSolver
from goap.solving.options import Options, UndefinedGoal, check_number
from goap.solving.solver import run

_QUESTION_SHARE = 0.25
"""Of the time left, so that a question with no answer leaves room for the others."""


class Prober:
    def __init__(self, seconds: float | None) -> None:
        check_number("the time limit", seconds, Real, 0)
        self.seconds = math.inf if seconds is None else float(seconds)
        self._deadline = time.monotonic() + self.seconds

    @property
    def left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def part(self, share: float) -> Prober:
        return Prober(self.left * share)

    def effort(self, each_second: int) -> int | None:
        """A limit that grows with the time limit, and is the same on every machine."""
        return None if self.seconds == math.inf else round(each_second * max(self.seconds, 1))

    def meter(self, share: float = 1) -> Meter:
        return Meter(self.left * share)

    def check(self) -> None:
        if time.monotonic() >= self._deadline:
            raise LimitError("time")

    def solve(
        self,
        problem: Problem | Shop,
        mode: Mode = "auto",
        share: float = 1,
        expansions: int | None = None,
        heuristic: HeuristicName = "auto",
        explains: bool = False,
        undefined_goal: UndefinedGoal = "error if no plan",
    ) -> Result:
        """A domain's plan comes without times."""
        limits = self.left * share, None, expansions
        options = Options(mode, *limits, None, heuristic, None, 0, "goap", explains, undefined_goal)
        if isinstance(problem, Shop):
            result = run(problem, options)
        else:
            result = DomainSolver(problem, options).run()
        if result.stats.stopped_by == "interrupt":
            raise KeyboardInterrupt
        return result

    def ask(self, problem: Problem, expansions: int | None = None) -> Result | None:
        """A plan or a proof that there is none; or else nothing.

        A changed problem may reach states that the real one gives no meaning to.
        """
        if not self.left:
            return None
        try:
            result = self.solve(
                problem, "fast", _QUESTION_SHARE, expansions, undefined_goal="false"
            )
        except InputError:
            return None
        return None if result.status == "unknown" else result
