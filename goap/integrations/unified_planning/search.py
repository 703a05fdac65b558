"""The solves that answer one of the library's problems, and what they prove together."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

from goap.api.solving import solve
from goap.core.deadlines import Deadline
from goap.core.errors import InputError
from goap.core.numbers import Exact
from goap.core.options import Options
from goap.core.plan import Plan
from goap.core.result import Limit, Progress, Result, SolveMode
from goap.integrations.unified_planning.conversion import Conversion
from goap.integrations.unified_planning.costs import doubtful, priced, taking_a_negative_step
from goap.integrations.unified_planning.objectives import FinalValue, Gains
from goap.planning.model.problem import Problem

Ending: TypeAlias = Literal["optimal", "feasible", "unsolvable", "undecided", "unsupported"] | Limit


class SearchOutcome(NamedTuple):
    """How a search ended, with its best plan."""

    ending: Ending
    plan: Plan | None
    explanation: str


Listener: TypeAlias = Callable[[Plan | None], None]
"""Hears the best plan so far, many times a second. It may raise `KeyboardInterrupt`."""


class _StoppedError(Exception):
    """A limit stopped the search. The arguments are the limit and its explanation."""


class MetricSearch:
    """Solves one problem for its metric, with as many solves as that takes."""

    def __init__(self, conversion: Conversion, options: Options, deadline: Deadline) -> None:
        """All the solves share the limits of `options`, and the deadline."""
        self._problem, self._objective = conversion.problem, conversion.objective
        self._options, self._deadline = options, deadline
        self._doubt, self._has_metric = conversion.doubt, bool(conversion.source.quality_metrics)
        self._listener: Listener = lambda _: None
        self._expansions_left = options.max_expansions
        self._last_offered: Plan | None = None
        self._best: Plan | None = None
        self._loss: Exact = 0

    def run(self, listener: Listener | None = None) -> SearchOutcome:
        self._listener = listener or self._listener
        try:
            ending, explanation = self._settle()
        except _StoppedError as error:
            ending, explanation = error.args
        except InputError as error:
            ending, explanation = "unsupported", str(error)
        if self._doubt and ending in ("optimal", "unsolvable"):
            ending = "feasible" if ending == "optimal" else "undecided"
            explanation += f"; but that is no proof, since {self._doubt}"
        return SearchOutcome(ending, self._best, explanation)

    def _settle(self) -> tuple[Ending, str]:
        problem, objective, mode = self._problem, self._objective, self._options.mode
        if problem.timing:
            result = self._solve(problem, mode if self._has_metric else "fast")
            if result.status == "unknown":
                return "undecided", result.explanation
            return result.status, result.explanation
        costs = None if objective is None else objective.costs(problem)
        if costs is None:
            in_doubt, result = None, self._solve(problem, "fast")
        else:
            in_doubt = doubtful(problem, costs)
            guided = priced(problem, costs, in_doubt)
            if isinstance(objective, Gains):
                guided = replace(guided, soft_goals=objective.soft_goals())
            result = self._solve(guided, mode)
        if result.status == "unsolvable":
            return "unsolvable", result.explanation
        if objective is None:
            return "feasible", "the problem has no metric, so any plan will do"
        if in_doubt is not None and not in_doubt:
            return "optimal" if result.status == "optimal" else "feasible", result.explanation
        if mode == "fast":
            return "feasible", "this is the first plan found; there may be better"
        if in_doubt and not self._solve(taking_a_negative_step(problem, in_doubt), "fast", False):
            return "optimal" if result.status == "optimal" else "feasible", result.explanation
        if not isinstance(objective, FinalValue):
            return "unsupported", "a step can have a negative cost, so no plan is proven best"
        while self._solve(objective.below(problem, self._loss), "fast"):
            pass
        return "optimal", "no plan ends with a better value"

    def _solve(self, problem: Problem, mode: SolveMode, yields_plans: bool = True) -> Result:
        """A result without a plan is a proof, since a limit raises."""

        def hear(progress: Progress) -> None:
            self._offer(progress._plan if yields_plans else None)

        result = solve(
            problem,
            mode,
            time_limit=self._deadline.left,
            memory_limit=self._options.memory_limit,
            max_expansions=self._expansions_left,
            threads=self._options.threads,
            progress=hear,
        )
        if (limit := result.stats.stopped_by) == "interrupt":
            raise KeyboardInterrupt
        self._offer(result.plan if yields_plans else None)
        if limit is not None:
            raise _StoppedError(limit, f"stopped by the {limit} limit")
        if self._expansions_left is not None:
            self._expansions_left = max(0, self._expansions_left - result.stats.expanded)
        return result

    def _offer(self, plan: Plan | None) -> None:
        """Judged by the metric itself, which goap's costs may only approach."""
        if plan is not None and plan != self._last_offered:
            loss = 0 if self._objective is None else self._objective.loss(self._problem, plan)
            # Each plan of a timed problem's one solve is better than the last.
            if self._best is None or loss < self._loss or self._problem.timing:
                self._best, self._loss = plan, loss
            self._last_offered = plan
        self._listener(self._best)
