"""Goes through a recorded run with today's domain and policies, calling none of the user's code."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from goap.execution.answers import Request
from goap.execution.decisions import decide
from goap.execution.event_types import Event, Fields
from goap.execution.events import FROM_PEOPLE, OUTCOMES
from goap.execution.history import History
from goap.execution.redaction import Redactor
from goap.execution.rules import Rules

_ANSWERS = {
    "observe": ("observed", "asked"),
    "check": ("checked", "asked"),
    "pause": ("paused",),
    "clock": ("time_passed",),
    "quote": ("model_called", "asked"),
    "vet": ("output_checked", "asked"),
    "amend": ("inputs_edited", "asked"),
}
_INCIDENTAL = ("at", "seconds", "fingerprint", "number")


@dataclass(frozen=True, slots=True, kw_only=True)
class Divergence:
    """The first event that would be different now."""

    number: int
    recorded: Fields
    now: Fields

    def __str__(self) -> str:
        keys = [k for k in {**self.recorded, **self.now} if self.recorded.get(k) != self.now.get(k)]
        keys = ["type", "step", "text", "reason"] if "type" in keys else keys
        then, now = (
            json.dumps({k: event[k] for k in keys if k in event})
            for event in (self.recorded, self.now)
        )
        return f"at event {self.number} ({self.recorded['type']}), the log has {then}; now: {now}"


def first_divergence(
    events: list[Event], rules: Rules, plan: Callable[[History], Event]
) -> Divergence | None:
    history, rules.has_hook = History(), False
    for number, event in enumerate(events, 1):
        is_from_outside = event.get("about") in ("domain", "hook")
        # An open step's output is decided like anything else, from the recorded replies.
        is_outside = "surprise" not in event and event["type"] in {
            *FROM_PEOPLE,
            *OUTCOMES,
            "started",
            "resumed",
            "screened",
        }
        if not is_outside and not is_from_outside:
            history.digest = rules.digest
            decision: Mapping[str, Any] | Request = decide(history, rules)
            if isinstance(decision, Request):
                is_answer = event["type"] in _ANSWERS.get(decision.need, ())
                need = {"type": f"a request to {decision.need}"}
                decision = (
                    plan(history) if decision.need == "plan" else event if is_answer else need
                )
            recorded, now = _essence(event), _essence(decision)
            if recorded != now:
                redact = Redactor([*events, decision]).redact
                return Divergence(number=number, recorded=redact(recorded), now=redact(now))
        history.apply(event)
    return None


def _essence(event: Mapping[str, Any]) -> Fields:
    essence: Fields = json.loads(
        json.dumps({k: v for k, v in event.items() if k not in _INCIDENTAL})
    )
    return essence
