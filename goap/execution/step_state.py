"""One step of a run, as the events so far have made it."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from goap.core.numbers import Exact
from goap.core.plan import Step
from goap.execution import event_types as ev
from goap.execution.model_step_state import ModelStepState

StepStatus: TypeAlias = Literal["pending", "running", "done", "failed", "skipped", "blocked"]
Phase: TypeAlias = Literal["calling", "open", "returned", "raised", "unsure", "again"]


@dataclass(slots=True)
class StepState:
    """One step of one of the run's plans."""

    number: int
    step: Step
    cost: Exact
    after: list[int]
    holds: dict[str, int]
    span: tuple[Exact, Exact] | None = None
    """In a timed run, its planned start and end."""
    ends: Exact = 0
    """Once it has started there, when it ends if it takes as long as was planned."""
    status: StepStatus = "pending"
    phase: Phase = "calling"
    """Of a running step. `unsure`: nobody knows if it happened. `again`: it is to be repeated."""
    attempts: int = 0
    failures: int = 0
    started: ev.Forecasted = field(default_factory=ev.Forecasted)
    outcome: ev.CallResult = field(default_factory=ev.CallResult)
    failure: str | None = None
    """Why it was given up."""
    has_passed_check: bool | None = None
    has_overlapped: bool = False
    may_have_happened: bool = False
    """In an earlier attempt."""
    delay: float = 0
    key: int = 0
    """The number in its idempotency key: its own, or that of the step that it repeats."""
    is_repeated: bool = False
    """Its latest call was a plain repeat."""
    replaces: tuple[StepState, int] | None = None
    """The unconfirmed step that it repeats, and where that stood among the undoable ones."""
    open_step: ModelStepState | None = None
    undo: Literal["calling", "done", "failed"] | None = None
    sent_back: int = 0
    """How often a later step has refused the arguments that it chose."""


def approval_key(step: Step, event: ev.Forecasted | ev.Particulars | ev.InputsEdited) -> str:
    """An approval holds only while the inputs and the figures that it was given on do."""
    return json.dumps([step.action, step.args, event["inputs"], event["grounds"]], sort_keys=True)
