"""Does for one run what its decisions ask for. Each deed gives the event that tells of it."""

from __future__ import annotations

from typing import TypeGuard

from goap.execution.answers import Request
from goap.execution.event_types import CallOutcome, Event, StepStarted, UndoStarted
from goap.execution.history import History
from goap.execution.rules import Rules
from goap.execution.subjects import Subject
from goap.execution.telemetry import span
from goap.execution.world import World


def is_a_call(event: Event) -> TypeGuard[StepStarted | UndoStarted]:
    """Whether a handler or an undo is to be called, once this event is stored."""
    return event["type"] in ("step_started", "undo_started") and "open" not in event


class StepExecutor:
    """Carries out one run's decisions in its world."""

    def __init__(self, run: str, subject: Subject, rules: Rules, world: World) -> None:
        self.run, self.rules, self._subject, self._world = run, rules, subject, world

    def call(self, history: History, started: StepStarted | UndoStarted) -> CallOutcome:
        task, is_step = history.tasks[started["step"] - 1], started["type"] == "step_started"
        attributes = {"goap.run": self.run, "goap.step": task.number, "goap.attempt": task.attempts}
        with span(f"goap.{'step' if is_step else 'undo'} {task.step.action}", attributes) as own:
            outcome = (self._world.perform if is_step else self._world.undo)(history, task)
            own.set_attribute("goap.outcome", outcome.get("kind", "returned"))
        return outcome

    def supply(self, history: History, request: Request) -> Event:
        """For any need but `await` and `stop`, which are the driver's own."""
        if request.need == "observe":
            return self._world.observe(history, request.subject)
        if request.need == "check":
            return self._world.check(history, request.subject)
        if request.need == "pause":
            self._world.pause(request.subject.delay)
            return {"type": "paused", "step": request.subject.number}
        with span(f"goap.{request.need}", {"goap.run": self.run}):
            if request.need == "plan":
                return self._subject.plan(history, self.rules)
            return self._world.serve(history, request)
