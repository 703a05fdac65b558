"""The pieces that decisions are made of: requests to the outside, and questions for people."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, Unpack

from goap.core.numbers import Exact, to_plain
from goap.execution import edits
from goap.execution.event_types import Asked, Fields, Particulars, Retrying, StepFailed
from goap.execution.events import extended, plain
from goap.execution.history import History
from goap.execution.policies import Policy
from goap.execution.rules import Rules
from goap.execution.step_state import StepState
from goap.planning.model.problem import Expiry

LONGEST_BACKOFF_SECONDS = 300
DENIALS = {"transient": "step", "bad_arguments": "step", "unavailable": "action"}
"""The failures that say that nothing happened, and what each rules out."""


class Request(NamedTuple):
    """A decision that needs something from outside the log, which comes back as an event.

    | need | answered by |
    | `observe`, `check`, `pause` | `observed`, `checked`, `paused` |
    | `screen`, `amend` | `screened`, `inputs_edited` |
    | `plan` | `planned` or `failing`; for a bridge also `gap_found` or `output_checked` |
    | `quote`, `reply` | `model_called`, which counts a call before it is made; `model_replied` |
    | `use`, `vet` | `tool_ended`, `output_checked` |
    | `await` | the outcome of a handler's call |
    | `clock` | `time_passed`, once the domain's time is the subject; or the outcome of a call |

    Those that can meet trouble may be answered by `asked`. `stop` ends the turn.
    """

    need: Literal[
        "observe",
        "plan",
        "check",
        "pause",
        "quote",
        "reply",
        "use",
        "vet",
        "screen",
        "amend",
        "clock",
        "await",
        "stop",
    ]
    subject: Any = None


def ask(about: str, text: str, **details: Unpack[Particulars]) -> Asked:
    asked: Asked = {"type": "asked", "about": about, "text": text}
    return extended(asked, details)


def expiring(question: Asked, expiry: Expiry | None) -> Asked:
    if expiry is None:
        return question
    output = {name: plain(value) for name, value in expiry.output.items()}
    default = {"yes": expiry.approves} | ({"output": output} if output else {})
    return extended(question, Particulars(expires=to_plain(expiry.seconds), default=default))


def observing(history: History, rules: Rules, purpose: str) -> Request | None:
    return Request("observe", purpose) if rules.sensed and history.observed != purpose else None


def waiting_until(history: History, time: Exact | None) -> Request | None:
    """In a timed run. With no time, it only asks for a look at the clock."""
    clock = history.time
    if clock is None or (clock.is_fresh and (time is None or time <= clock.now)):
        return None
    return Request("clock", time)


def screening(history: History, rules: Rules, task: StepState, call: Fields) -> Request | None:
    """The hook's word holds only for the call that follows it at once."""
    last = next(event for event in reversed(history.events) if event["type"] != "time_passed")
    is_screened = last["type"] == "screened" and last["step"] == task.number and not last["veto"]
    return Request("screen", (task, call)) if rules.has_hook and not is_screened else None


def step_failed(task: StepState, cause: str, reason: str, bars: str | None) -> StepFailed:
    return {
        "type": "step_failed",
        "step": task.number,
        "cause": cause,
        "reason": reason,
        "bars": bars,
    }


def retrying(task: StepState, delay: float, is_unsure: bool = False) -> Retrying:
    return {"type": "retrying", "step": task.number, "delay": delay, "may_have_happened": is_unsure}


def backoff(policy: Policy, failures: int) -> float:
    """The seconds before a retry: the handler's `backoff`, doubled for each failure but the first.

    A model's server names its own wait: see `seconds_to_wait`.
    """
    return min(policy.backoff * 2.0 ** min(failures - 1, 30), LONGEST_BACKOFF_SECONDS)


def exhausted(history: History, **wanted: Any) -> Asked | None:
    """The question whether to raise a budget, if one cannot cover the `wanted` amounts."""
    for name, limit in history.budget.items():
        total = history.spent[name] + wanted.get(name, 0)
        # What is only known after it is spent must have something left.
        is_metered = name in ("seconds", "tokens", "money") and history.spent[name] > 0
        if limit is not None and (total >= limit if is_metered else float(total) > limit):
            needed = round(total, 6) if isinstance(total, float) else to_plain(total)
            proposed = max(
                2 * limit, 2 * needed if name in ("seconds", "tokens", "money") else needed
            )
            text = f"the budget of {name} is {limit} and the run needs {needed}"
            return ask("budget", f"{text}; raise it to {proposed}?", budget=name, proposed=proposed)
    return None


def changed_domain(history: History, rules: Rules) -> Asked | None:
    """A run never goes on while it has a record that the domain has no place for."""
    is_approved = rules.digest == history.digest
    if history.ending or (is_approved and rules.fitted_edit == history.edits):
        return None
    edit = rules.edit(history) if history.edits or not is_approved else None
    if edit and is_approved:
        edit = edit._replace(lost=list(dict.fromkeys([*edit.lost, *history.unsettled])))
    if edit is None or (is_approved and not edit.lost):
        rules.fitted_edit = history.edits
        return None
    return ask(
        "domain",
        edits.describe(history, edit, has_secrets=bool(rules.secrets()["secret"])),
        digest=rules.digest,
        outline=[list(part) for part in edit.outline],
        actions=[*edits.action_names(rules.problem), *rules.tools],
        keeps=edit.keeps,
        lost=[record.row() for record in edit.lost],
    )
