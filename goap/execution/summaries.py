"""What a list of runs shows of each, with secrets redacted."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, get_args

from goap.execution.audit import particulars
from goap.execution.events import FROM_PEOPLE, due_at
from goap.execution.history import History, RunStatus
from goap.execution.redaction import Redactor

_SHOWN_OF_A_QUESTION: tuple[str, ...] = "about", "text", "step", "tool", "inputs", "grounds", "lost"
_SHOWN_OF_A_QUESTION += "fields", "proposals", "default"
_STATUSES = get_args(RunStatus)
_UNDER_WAY = "it is under way, or its process has ended"


class Summary(NamedTuple):
    """A run's line in a list."""

    began: str
    status: RunStatus | Literal["unreadable"]
    explanation: str
    question: dict[str, Any] | None


def summarise(history: History, redactor: Redactor | None = None) -> Summary:
    events, question, shown = history.events, history.question, None
    redactor = redactor or Redactor(events)
    text = _text(history.ended or question or history.ending or {})
    if question:
        number = next(n for n in range(len(events), 0, -1) if events[n - 1] is question)
        shown = _shown(question, number, redactor)
    elif events[-1]["type"] in FROM_PEOPLE:
        text = "it goes on once it is resumed, unless a process is running it now"
    return Summary(history.settings["at"], history.status, str(redactor.redact(text)), shown)


def summarise_by_its_ends(
    first: Mapping[str, Any], last: Mapping[str, Any], length: int
) -> Summary | None:
    """Of a run without secrets, if its last event settles the matter."""
    if last["type"] == "ended":
        return Summary(first["at"], last["status"], str(_text(last)), None)
    if last["type"] == "asked":
        return Summary(first["at"], "waiting", str(_text(last)), _shown(last, length, Redactor()))
    return None


def checked(summary: Summary) -> Summary:
    """Of events that no checksum vouches for. Raises `ValueError`, or the like."""
    began, status, _, question = summary
    if not isinstance(began, str) or status not in _STATUSES:
        raise ValueError
    if question:
        particulars(question)
        if not isinstance(question["about"], str) or not isinstance(question["text"], str):
            raise ValueError
    return summary


def _text(event: Mapping[str, Any]) -> Any:
    return event.get("text") or event.get("reason") or _UNDER_WAY


def _shown(question: Mapping[str, Any], number: int, redactor: Redactor) -> dict[str, Any]:
    shown = {key: question[key] for key in _SHOWN_OF_A_QUESTION if key in question}
    due = {"expires": at.isoformat(timespec="milliseconds")} if (at := due_at(question)) else {}
    return {"number": number, **redactor.redact(shown), **due}
