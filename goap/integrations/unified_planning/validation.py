"""goap's verifier, answering as one of the library's validators."""

from __future__ import annotations

from typing import Any

from goap.core.errors import InputError
from goap.integrations.unified_planning.conversion import Conversion
from goap.integrations.unified_planning.features import has_time
from goap.integrations.unified_planning.library import engines, model, plans
from goap.planning.validate.replay import verify_steps

_Status, _Reason = engines.ValidationResultStatus, engines.FailedValidationReason


def validate(problem: model.Problem, plan: plans.Plan, engine: str) -> engines.ValidationResult:
    try:
        if not isinstance(plan, plans.SequentialPlan) or has_time(problem.kind):
            raise InputError("goap validates only sequential plans, of problems without time")
        status, message, details = _judge(Conversion(problem), plan.actions)
    except InputError as error:
        status, message, details = _Status.UNKNOWN, str(error), {}
    logs = [engines.LogMessage(engines.LogLevel.INFO, message)]
    return engines.ValidationResult(status, engine, logs, **details)


def _judge(
    conversion: Conversion, instances: list[plans.ActionInstance]
) -> tuple[engines.ValidationResultStatus, str, dict[str, Any]]:
    def inapplicable(index: int) -> dict[str, Any]:
        return {"reason": _Reason.INAPPLICABLE_ACTION, "inapplicable_action": instances[index]}

    steps, stranger = [], None
    try:
        for instance in instances:
            steps.append(conversion.step(instance))
    except InputError as error:
        stranger = str(error)
    verdict = verify_steps(conversion.problem, steps)
    failure = verdict.failure
    if failure and failure.kind == "undefined":
        raise InputError(failure.message)
    if failure and conversion.doubt:
        raise InputError(f"{failure.message}; but {conversion.doubt}")
    if failure and failure.kind != "goal":
        details = inapplicable(failure.step - 1) if failure.step else {}
        return _Status.INVALID, failure.message, details
    if stranger:
        return _Status.INVALID, stranger, inapplicable(len(steps))
    if failure:
        return _Status.INVALID, failure.message, {"reason": _Reason.UNSATISFIED_GOALS}
    if (objective := conversion.objective) is None:
        return _Status.VALID, verdict.explanation, {}
    value = objective.sign * objective.loss(conversion.problem, steps)
    values = {conversion.source.quality_metrics[0]: value}
    return _Status.VALID, verdict.explanation, {"metric_evaluations": values}
