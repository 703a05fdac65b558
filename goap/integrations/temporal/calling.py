"""Makes on a worker the one call that a run's log says is due."""

from __future__ import annotations

import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import cast

from goap.core.errors import InputError
from goap.execution.answers import Request
from goap.execution.decisions import decide
from goap.execution.event_types import (
    CallWithdrawn,
    Event,
    ModelCalled,
    StepStarted,
    ToolStarted,
    UndoStarted,
)
from goap.execution.events import FROM_PEOPLE, stamped
from goap.execution.executor import StepExecutor, is_a_call
from goap.execution.history import History


def withdrawal(step: int, reason: str) -> CallWithdrawn:
    return {"type": "call_withdrawn", "step": step, "reason": reason}


def seconds_waited(history: History) -> float:
    return (datetime.now(UTC) - datetime.fromisoformat(history.events[-1]["at"])).total_seconds()


def prepare_call(
    executor: StepExecutor, history: History, later: list[Event], patience: timedelta
) -> Callable[[], Event]:
    """Nothing has happened if this raises. `later` is what the log has gained since `history`."""
    last = cast(StepStarted | UndoStarted | ModelCalled | ToolStarted, history.events[-1])
    # After `resumed`, the run has given this worker up, and may have the call made by another.
    if any(event["type"] in (*FROM_PEOPLE, "resumed") for event in later):
        reason = "the run was steered while it waited for a worker"
        return partial(stamped, withdrawal(last["step"], reason))
    if not is_a_call(last):
        request = decide(history, executor.rules)
        if not isinstance(request, Request) or request.need not in ("reply", "use"):
            raise InputError("this worker's open step is not the one that was begun")
        return partial(_timed, partial(executor.supply, history, request))
    if last["type"] == "step_started":
        action = history.tasks[last["step"] - 1].step.action
        if action not in executor.rules.given(history).policies:
            raise InputError(f"this worker's domain has no action {action!r}")
        is_late = seconds_waited(history) > patience.total_seconds()
        if is_late and _has_the_world_moved(executor, History(history.events[:-1])):
            reason = "the sensors' readings changed while it waited for a worker"
            return partial(stamped, withdrawal(last["step"], reason))
    return partial(_timed, partial(executor.call, history, last))


def _has_the_world_moved(executor: StepExecutor, before: History) -> bool:
    """A local call follows its checks at once. This one may have been in a queue for hours."""
    if before.observed is None:
        return False
    return bool(executor.supply(before, Request("observe", before.observed)).get("is_news", True))


def _timed(call: Callable[[], Event]) -> Event:
    began = time.monotonic()
    outcome = call()
    return stamped(outcome, time.monotonic() - began)
