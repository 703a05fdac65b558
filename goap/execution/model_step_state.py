"""Folds the events inside one open step: the model's replies, its tool calls, and checks."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from goap.execution.event_types import (
    Answered,
    Fields,
    ModelCalled,
    ToolStarted,
    WithinAnOpenStep,
)

ABOUT_AN_OPEN_STEP = frozenset(["model", "tool", "tool outcome", "tool refusal", "output"])
"""What questions from inside an open step are about."""


@dataclass(slots=True)
class ModelStepState:
    """How far the conversation of one open step has come."""

    outcomes: list[Fields] = field(default_factory=list)
    """One for each move that is over. The other fields are about the move at hand."""
    call: ModelCalled | ToolStarted | None = None
    """Recorded, and about to be made."""
    trouble: Mapping[str, Any] | None = None
    failures: int = 0
    may_have_happened: bool = False
    approval: Answered | None = None

    def apply(self, event: WithinAnOpenStep) -> None:
        match event["type"]:
            case "model_called" | "tool_started":
                self.call, self.trouble = event, None
            case "model_replied" if event.get("cut_off_at"):
                # The same move is made again, with more room to think.
                self.call = None
            case "model_replied" if event["error"] is None:
                self._conclude("Ask", event)
            case "tool_ended" if "kind" not in event:
                self._conclude("Use", event)
            case "model_replied" | "tool_ended":
                self._stumble(event)
            case "tool_failed":
                self._conclude("Use", event)
            case "output_checked":
                self._conclude("Check", event)

    def interrupt(self) -> None:
        if self.call and self.call["type"] == "tool_started":
            self._stumble({"kind": "interrupted", "message": "the process ended during it"})
        self.call = None

    def refuse(self, message: str) -> None:
        """The tool at hand is not called."""
        self._conclude("Use", {"message": message, "bars": False})

    def reopen(self, fault: str) -> None:
        """Its output has turned out not to do."""
        self._conclude("End", {"fault": fault})

    def answer(self, about: str, answer: Answered) -> None:
        is_yes, output = answer["yes"] is True, answer.get("output")
        why = f" ({answer['why']})" if answer["why"] else ""
        if about == "output":
            self._conclude("Refer", {"yes": is_yes, "output": output})
        elif about == "model" or (about == "tool outcome" and not is_yes):
            self.trouble, self.failures, self.may_have_happened = None, 0, False
        elif not is_yes:
            self._conclude("Use", {"message": f"a person said no{why}", "bars": True})
        elif about == "tool":
            self.approval = answer
        else:
            self._conclude("Use", {"output": output})

    def _stumble(self, event: Mapping[str, Any]) -> None:
        self.call, self.trouble, self.failures = None, event, self.failures + 1
        self.may_have_happened |= event.get("kind") in ("interrupted", "timeout", "error")

    def _conclude(self, move: str, outcome: Mapping[str, Any]) -> None:
        self.outcomes.append({**outcome, "move": move})
        self.call = self.trouble = self.approval = None
        self.failures, self.may_have_happened = 0, False
