"""Takes a run's decisions on a worker, up to the first that the workflow must store or act on."""

from __future__ import annotations

import time
from typing import Any

from goap.execution.answers import Request
from goap.execution.decisions import decide
from goap.execution.event_types import Event, Fields
from goap.execution.events import stamped
from goap.execution.executor import StepExecutor, is_a_call
from goap.execution.history import History
from goap.integrations.temporal.messages import page_of

_REPEATABLE = ("observe", "check", "quote", "vet", "screen", "amend")
"""The needs that a resumed local run also meets again."""


def decide_ahead(
    executor: StepExecutor, history: History, first: Event | None, may_plan: bool
) -> Fields:
    """Gives the new `events`, and what the run then has `need` of."""
    known, clock = len(history.events), time.monotonic()
    report: dict[str, Any] = {}
    if first:
        history.apply(stamped(first))
    while not report:
        decision = decide(history, executor.rules)
        if not isinstance(decision, Request):
            event = decision
        elif decision.need in _REPEATABLE or (decision.need == "plan" and may_plan):
            event = executor.supply(history, decision)
        else:
            report = _need_of(decision)
            break
        before, clock = clock, time.monotonic()
        history.apply(stamped(event, clock - before))
        if is_a_call(event):
            need = event["type"].removesuffix("_started")
            action = history.tasks[event["step"] - 1].step.action
            report = {"need": need, "step": event["step"], "label": f"{need} {action}"}
    events = history.events[known:]
    page = page_of(events)
    # What does not fit is decided again, once the first part is stored.
    return {"events": page, **(report if len(page) == len(events) else {})}


def _need_of(request: Request) -> Fields:
    if request.need == "pause":
        return {"need": "pause", "step": request.subject.number, "delay": request.subject.delay}
    if request.need in ("reply", "use"):
        return {"need": request.need, "step": request.subject[0].number, "label": request.need}
    return {"need": request.need}
