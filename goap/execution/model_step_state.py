"""Folds the events inside one open step: the model's replies, its tool calls, and checks."""

from __future__ import annotations

from dataclasses import dataclass, field

from goap.execution.events import Event

ABOUT_ERRANDS = frozenset(["model", "tool", "tool outcome", "tool refusal", "output"])
"""What questions from inside an open step are about."""


@dataclass(slots=True)
class ModelStepState:
    outcomes: list[Event] = field(default_factory=list)
    """One for each move that is over. The other fields are about the move at hand."""
    call: Event | None = None
    """Recorded, and about to be made."""
    trouble: Event | None = None
    failures: int = 0
    may_have_happened: bool = False
    approval: Event | None = None

    def apply(self, event: Event) -> None:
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

    def answer(self, about: str, answer: Event) -> None:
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

    def _stumble(self, event: Event) -> None:
        self.call, self.trouble, self.failures = None, event, self.failures + 1
        self.may_have_happened |= event.get("kind") in ("interrupted", "timeout", "error")

    def _conclude(self, move: str, outcome: Event) -> None:
        self.outcomes.append(outcome | {"move": move})
        self.call = self.trouble = self.approval = None
        self.failures, self.may_have_happened = 0, False
