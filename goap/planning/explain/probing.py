"""Short solves that share one time limit."""

from __future__ import annotations

from goap.core.deadlines import Deadline
from goap.core.errors import InputError
from goap.core.options import Options, UndefinedGoal
from goap.core.result import HeuristicName, Result, SolveMode
from goap.planning.model.problem import Problem
from goap.planning.solving.solver import search_domain

_QUESTION_SHARE = 0.25
"""Of the time left, so that a question with no answer leaves room for the others."""


class Prober(Deadline):
    """A deadline within which domains are solved, to answer questions about them."""

    def solve(
        self,
        problem: Problem,
        mode: SolveMode = "auto",
        share: float = 1,
        expansions: int | None = None,
        heuristic: HeuristicName = "auto",
        explains: bool = False,
        undefined_goal: UndefinedGoal = "error if no plan",
    ) -> Result:
        """The plan comes without times."""
        limits = self.left * share, None, expansions
        options = Options(mode, *limits, None, heuristic, None, 0, "goap", explains, undefined_goal)
        result = search_domain(problem, options)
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
