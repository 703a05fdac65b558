"""The store and the world of a dry run: nothing is kept, and every step works."""

from __future__ import annotations

from collections.abc import Sequence

from goap.execution.event_types import Event, StepReturned, UndoEnded
from goap.execution.history import History, StepState
from goap.execution.summaries import Summary
from goap.execution.world import World


class MemoryLog:
    """A log that is not stored."""

    def __init__(self) -> None:
        self._events: list[Event] = []

    def history(self, run: str) -> History:
        return History(self._events)

    def append(self, run: str, after: int, events: Sequence[Event], summary: Summary) -> None:
        self._events += events


class Simulation(World):
    """A world in which every step works, and nothing is called."""

    def __init__(self) -> None:
        pass

    def perform(self, history: History, task: StepState) -> StepReturned:
        return {"type": "step_returned", "step": task.number, "output": None}

    def check(self, history: History, task: StepState) -> Event:
        return {"type": "checked", "step": task.number, "passed": True}

    def undo(self, history: History, task: StepState) -> UndoEnded:
        return {"type": "undo_ended", "step": task.number, "error": None}
