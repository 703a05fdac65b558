"""A run as users see it: a snapshot, with secrets redacted."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal

from goap.core.display import Displayed
from goap.core.errors import InputError, unknown
from goap.core.rendering import render_entry, render_value
from goap.execution import audit
from goap.execution.event_types import Entries, Fields
from goap.execution.events import decode_entries, plain, plain_input, shown, without_collecting
from goap.execution.history import History, RunStatus
from goap.execution.redaction import Redactor
from goap.execution.step_state import StepState, StepStatus
from goap.execution.summaries import Summary, summarise


@dataclass(frozen=True, slots=True, kw_only=True)
class RunStep:
    """One step of a run, as far as it has come."""

    number: int
    action: str
    args: tuple[str, ...]
    status: StepStatus
    attempts: int
    inputs: dict[str, Any]
    output: Any
    error: str | None
    undone: bool


class Run(Displayed):
    """One execution of a problem, with its plans, steps and questions.

    Get one from a `goap.Runner`. It is true in an `if` when it is done.
    """

    def __init__(
        self, run: str, history: History | Callable[[], History], summary: Summary | None = None
    ) -> None:
        """With a summary, the history is read only if more is asked for."""
        self.id: str = run
        self._source, self._known = history, summary
        self.status: RunStatus | Literal["unreadable"] = (summary or self._history).status

    def __reduce__(self) -> tuple[Any, ...]:
        return Run, (self.id, self._history)

    def __repr__(self) -> str:
        return f"<Run {self.id!r}: {self.status}: {self.explanation}>"

    def __bool__(self) -> bool:
        return self.status == "done"

    @property
    def explanation(self) -> str:
        return self._summary.explanation

    @property
    def question(self) -> dict[str, Any] | None:
        """What a waiting run asks: its `number`, what it is `about`, and its `text`."""
        asked = self._summary.question
        if asked and "inputs" in asked:
            inputs = {name: plain_input(value) for name, value in asked["inputs"].items()}
            return asked | {"inputs": inputs}
        return asked and dict(asked)

    @property
    def steps(self) -> list[RunStep]:
        """Of all its plans, in the order in which they were planned."""
        with without_collecting():
            return [self._step(task) for task in self._history.tasks]

    @property
    def plans(self) -> list[dict[str, Any]]:
        """Every version: its `cause`, `reason`, `assumptions`, and the numbers of its `steps`."""
        return [
            {"cause": plan["cause"], "reason": self._redactor.redact(plan["reason"])}
            | {
                "steps": [row["number"] for row in plan["steps"]],
                "assumptions": [*self._guesses(plan.get("guesses", [])), *plan["assumptions"]],
            }
            for plan in self._history.plans
        ]

    @property
    def state(self) -> dict[str, Any]:
        """The entries that the run has changed or observed."""
        pairs = self._history.state.items()
        state: dict[str, Any] = self._redactor.redact(
            {render_entry(*e): plain(v) for e, v in pairs}
        )
        return state

    @property
    def budget(self) -> dict[str, float | None]:
        return dict(self._history.budget)

    @property
    def spent(self) -> dict[str, float]:
        return {name: plain(amount) for name, amount in self._history.spent.items()}

    @property
    def events(self) -> list[Fields]:
        events: list[Fields] = self._redactor.redact(
            json.loads(json.dumps([*map(shown, self._history.events)]))
        )
        return events

    def export(self, format: Literal["text", "jsonl", "mermaid", "actions"] = "text") -> str:
        """The audit trail: each step with the condition that allowed it.

        `actions` is instead a domain file, of the steps that a model proposed and that worked.
        """
        if format not in audit.FORMATS:
            raise InputError(unknown("format", str(format), audit.FORMATS))
        return audit.FORMATS[format](self.events)

    def to_dict(self) -> dict[str, Any]:
        """The object that `goap run --json` prints."""
        return {
            "id": self.id,
            "status": self.status,
            "explanation": self.explanation,
            "question": self.question,
            "steps": [asdict(step) | {"args": list(step.args)} for step in self.steps],
            "plans": self.plans,
            "request": self._history.settings["request"],
            "budget": self.budget,
            "spent": self.spent,
        }

    @cached_property
    def _history(self) -> History:
        return self._source() if callable(self._source) else self._source

    @property
    def _summary(self) -> Summary:
        return self._known or summarise(self._history, self._redactor)

    @cached_property
    def _redactor(self) -> Redactor:
        return Redactor(self._history.events)

    def _guesses(self, rows: Entries) -> list[str]:
        pairs = decode_entries(self._redactor.redact(rows)).items()
        return [f"{render_entry(*entry)} is {render_value(value)}" for entry, value in pairs]

    def _step(self, task: StepState) -> RunStep:
        inputs = task.started.get("inputs", {})
        error = task.failure or task.outcome.get("message")
        fields = {"inputs": inputs, "output": task.outcome.get("output"), "error": error}
        fields = self._redactor.redact(fields | {"args": task.step.args})
        return RunStep(
            number=task.number,
            action=task.step.action,
            args=tuple(fields["args"]),
            status=task.status,
            attempts=task.attempts,
            inputs={name: plain_input(value) for name, value in fields["inputs"].items()},
            output=fields["output"],
            error=fields["error"],
            undone=task.undo == "done",
        )
