"""The engine that the library calls, and its statuses."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import IO, Any

from goap.core.deadlines import Deadline
from goap.core.errors import InputError
from goap.core.options import Options
from goap.core.result import SolveMode
from goap.integrations.unified_planning import features
from goap.integrations.unified_planning.activities import SchedulingConversion
from goap.integrations.unified_planning.conversion import Conversion
from goap.integrations.unified_planning.library import engines, model, plans
from goap.integrations.unified_planning.library import environment as environments
from goap.integrations.unified_planning.search import Ending, MetricSearch, SearchOutcome
from goap.integrations.unified_planning.streaming import stream
from goap.integrations.unified_planning.temporal import TemporalConversion
from goap.integrations.unified_planning.validation import validate

_NAME = "goap"
_Status = engines.PlanGenerationResultStatus
_STATUSES: dict[Ending, Any] = {
    "optimal": _Status.SOLVED_OPTIMALLY,
    "feasible": _Status.SOLVED_SATISFICING,
    "unsolvable": _Status.UNSOLVABLE_PROVEN,
    "undecided": _Status.UNSOLVABLE_INCOMPLETELY,
    "unsupported": _Status.UNSUPPORTED_PROBLEM,
    "time": _Status.TIMEOUT,
    "memory": _Status.MEMOUT,
    "expansions": _Status.UNSOLVABLE_INCOMPLETELY,
}


def register(environment: environments.Environment | None = None) -> None:
    """Add the engine `goap` to an environment; by default the library's global one."""
    factory = environments.get_environment(environment).factory
    if _NAME not in factory.engines:
        factory.add_engine(_NAME, __package__, GoapEngine.__name__)


class GoapEngine(
    engines.Engine,  # type: ignore[misc]
    engines.mixins.OneshotPlannerMixin,  # type: ignore[misc]
    engines.mixins.AnytimePlannerMixin,  # type: ignore[misc]
    engines.mixins.PlanValidatorMixin,  # type: ignore[misc]
):
    """A one-shot planner, anytime planner and plan validator. Its options are `goap.solve`'s."""

    def __init__(
        self,
        *,
        mode: SolveMode = "auto",
        memory_limit: float | None = None,
        max_expansions: int | None = None,
        threads: int | None = None,
    ) -> None:
        engines.Engine.__init__(self)
        engines.mixins.OneshotPlannerMixin.__init__(self)
        engines.mixins.AnytimePlannerMixin.__init__(self)
        self._options = Options(mode, None, memory_limit, max_expansions, threads)

    @property
    def name(self) -> str:
        return _NAME

    @staticmethod
    def supported_kind() -> model.ProblemKind:
        return features.supported_kind()

    @staticmethod
    def supports(problem_kind: model.ProblemKind) -> bool:
        return bool(problem_kind <= features.supported_kind())

    @staticmethod
    def supports_plan(plan_kind: plans.PlanKind) -> bool:
        return bool(plan_kind == plans.PlanKind.SEQUENTIAL_PLAN)

    @staticmethod
    def satisfies(optimality_guarantee: engines.OptimalityGuarantee) -> bool:
        return True

    @staticmethod
    def ensures(anytime_guarantee: engines.AnytimeGuarantee) -> bool:
        return bool(anytime_guarantee == engines.AnytimeGuarantee.INCREASING_QUALITY)

    def _solve_with_params(
        self, problem: model.Problem, timeout: float | None = None, **ignored: object
    ) -> engines.PlanGenerationResult:
        options, deadline = self._options, _starting_now(timeout, ignored)
        must_prove = self.optimality_metric_required
        if must_prove and options.mode == "fast":
            options = replace(options, mode="auto")
        try:
            conversion = _convert(problem)
        except InputError as error:
            return _result(_Status.UNSUPPORTED_PROBLEM, None, str(error))
        outcome = MetricSearch(conversion, options, deadline).run()
        return _final_result(conversion, outcome, must_prove)

    def _get_solutions_with_params(
        self, problem: model.Problem, timeout: float | None = None, **ignored: object
    ) -> Iterator[engines.PlanGenerationResult]:
        deadline = _starting_now(timeout, ignored)
        try:
            conversion = _convert(problem)
        except InputError as error:
            yield _result(_Status.UNSUPPORTED_PROBLEM, None, str(error))
            return
        with closing(stream(MetricSearch(conversion, self._options, deadline))) as news:
            for item in news:
                if isinstance(item, SearchOutcome):
                    yield _final_result(conversion, item, must_prove=False)
                else:
                    yield _result(_Status.INTERMEDIATE, conversion.plan(item), "the best so far")

    def _validate(self, problem: model.Problem, plan: plans.Plan) -> engines.ValidationResult:
        return validate(problem, plan, _NAME)

    # The library has deprecated these two, but still requires them.
    def _solve(
        self,
        problem: model.Problem,
        heuristic: object = None,
        timeout: float | None = None,
        output_stream: IO[str] | None = None,
    ) -> engines.PlanGenerationResult:
        return self._solve_with_params(
            problem, timeout, heuristic=heuristic, output_stream=output_stream
        )

    def _get_solutions(
        self,
        problem: model.Problem,
        timeout: float | None = None,
        output_stream: IO[str] | None = None,
    ) -> Iterator[engines.PlanGenerationResult]:
        return self._get_solutions_with_params(problem, timeout, output_stream=output_stream)


def _convert(problem: model.Problem) -> Conversion:
    if problem.kind.has_scheduling():
        return SchedulingConversion(problem)
    return TemporalConversion(problem) if features.has_time(problem.kind) else Conversion(problem)


def _starting_now(timeout: float | None, ignored: dict[str, object]) -> Deadline:
    for name, value in ignored.items():
        if value is not None:
            warnings.warn(f"goap ignores {name}", stacklevel=4)
    # A meta-engine passes on what is left of its own time, which may be less than none.
    return Deadline(None if timeout is None else max(0, timeout))


def _final_result(
    conversion: Conversion, outcome: SearchOutcome, must_prove: bool
) -> engines.PlanGenerationResult:
    status = _STATUSES[outcome.ending]
    if outcome.plan is not None and outcome.ending != "optimal" and not must_prove:
        status = _Status.SOLVED_SATISFICING
    # The library allows no plan beside a negative status.
    if outcome.plan is None or status in engines.results.NEGATIVE_OUTCOMES:
        return _result(status, None, outcome.explanation)
    return _result(status, conversion.plan(outcome.plan), outcome.explanation)


def _result(
    status: engines.PlanGenerationResultStatus, plan: plans.Plan | None, message: str
) -> engines.PlanGenerationResult:
    logs = [engines.LogMessage(engines.LogLevel.INFO, message)]
    return engines.PlanGenerationResult(status, plan, _NAME, log_messages=logs)
