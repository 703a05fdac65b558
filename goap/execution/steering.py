"""What people tell a run, and the checks of it, wherever the run's log is kept."""

from __future__ import annotations

import getpass
import os
import uuid
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from goap.execution.calls import encode_output
from goap.execution.decisions import wind_up
from goap.execution.events import Event
from goap.execution.history import History
from goap.execution.run import Run
from goap.execution.subjects import Subject
from goap.model.budgets import Budget
from goap.model.errors import InputError, unknown
from goap.model.problem import Problem
from goap.model.shop import Shop

_LONGEST_ID = 200
_TAKING_OUTPUT = ("outcome", "refusal", "manual", "output", "tool outcome", "tool refusal")


def new_id(given: object) -> str:
    return uuid.uuid4().hex[:12] if given is None else checked_id(given)


def checked_id(run: object) -> str:
    if not isinstance(run, str) or not 0 < len(run) <= _LONGEST_ID or not run.isprintable():
        raise InputError(f"a run's id is printable text of 1 to {_LONGEST_ID} characters")
    return run


def opening(
    problem: Problem | Shop,
    *,
    plan: Iterable[Any] | None,
    budget: Budget | None,
    allow: Iterable[str] | None,
    approve_plan: bool,
    confirm_goal: bool,
    concurrency: int,
    planning_seconds: float,
) -> tuple[Subject, Event]:
    """With the `started` event, which `Equipment.introduce` completes."""
    if type(concurrency) is not int or concurrency < 1 or not 0 <= planning_seconds < 1e9:
        raise InputError("concurrency is at least 1, and planning_seconds at least 0")
    subject = Subject(problem)
    allowed = None if allow is None else [allow] if isinstance(allow, str) else list(allow)
    for name in allowed or ():
        if name not in subject.names():
            raise InputError(unknown("action", name, subject.names()))
    is_from_a_model = problem.amendment is not None and problem.amendment.read_by is not None
    return subject, {
        "type": "started",
        **subject.describe(),
        "key": uuid.uuid4().hex,
        "plan": None if plan is None else subject.encode_plan(plan),
        "budget": asdict(budget or Budget()),
        "allow": allowed,
        "approve_plan": bool(approve_plan),
        "confirm_goal": bool(confirm_goal) and is_from_a_model,
        "model": None,
        "concurrency": concurrency,
        "planning_seconds": planning_seconds,
    }


def answer(is_yes: bool, output: Any = None) -> Event:
    return {"type": "answered", "yes": is_yes} | ({} if output is None else encode_output(output))


def signed(event: Event, by: str | None, why: str) -> Event:
    return event | {"by": str(by or _user()), "why": str(why)}


def admit(run: str, history: History, event: Event, question: int | None) -> int | None:
    """Raises `InputError` unless a person may add this event now.

    For an answer it gives the number of the question, so that if the answer has to be tried again
    it cannot land on a later one.
    """
    if history.ended:
        raise InputError(f"run {run!r} is already {history.status}")
    if event["type"] == "action_disabled" and event["action"] not in history.settings["actions"]:
        raise InputError(unknown("action", event["action"], history.settings["actions"]))
    if event["type"] != "answered":
        return None
    asked = Run(run, history).question
    if asked is None:
        raise InputError(f"run {run!r} is {history.status}, and asks nothing")
    if question not in (None, asked["number"]):
        raise InputError(f"run {run!r} now asks question {asked['number']}: {asked['text']}")
    if "output" in event and asked["about"] not in _TAKING_OUTPUT:
        raise InputError(f"this question takes no output: {asked['text']}")
    return int(asked["number"])


def end_at_once(history: History) -> Event | None:
    """With nothing to undo, ending a run that nobody is advancing needs no handlers."""
    may_undo = history.undoable or any(task.phase == "returned" for task in history.active.values())
    if history.ended or not history.ending or (history.ending["undo"] and may_undo):
        return None
    ended = wind_up(history)
    return ended if isinstance(ended, dict) else None


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return f"user {os.getuid()}"
