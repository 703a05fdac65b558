"""A new run's id and first event, from the arguments of `start`."""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, TypeAlias

from goap.api.verifying import as_plan
from goap.core.budgets import Budget
from goap.core.errors import InputError, unknown
from goap.core.result import Result
from goap.execution.event_types import Started
from goap.execution.loading import subject_of
from goap.execution.subjects import Subject
from goap.planning.model.problem import Problem
from goap.scheduling.model.shop import Shop

GivenPlan: TypeAlias = Iterable[Any] | Result | os.PathLike[str]

_LONGEST_ID = 200


def new_id(given: object) -> str:
    return uuid.uuid4().hex[:12] if given is None else checked_id(given)


def checked_id(run: object) -> str:
    if not isinstance(run, str) or not 0 < len(run) <= _LONGEST_ID or not run.isprintable():
        raise InputError(f"a run's id is printable text of 1 to {_LONGEST_ID} characters")
    return run


def opening(
    problem: Problem | Shop,
    *,
    plan: GivenPlan | None,
    budget: Budget | None,
    allow: Iterable[str] | None,
    approve_plan: bool,
    confirm_goal: bool,
    concurrency: int,
    planning_seconds: float,
) -> tuple[Subject, Started]:
    """With the `started` event, which `Equipment.introduce` completes."""
    if type(concurrency) is not int or concurrency < 1:
        raise InputError("concurrency is a whole number of at least 1")
    if not (isinstance(planning_seconds, int | float) and 0 <= planning_seconds < 1e9):
        raise InputError("planning_seconds is a number of at least 0, and cannot be lifted")
    if not isinstance(budget, Budget | None):
        raise InputError("budget is a goap.Budget, such as goap.Budget(steps=5)")
    subject = subject_of(problem)
    allowed = None if allow is None else [allow] if isinstance(allow, str) else list(allow)
    for name in allowed or ():
        if name not in subject.names():
            raise InputError(unknown("action", name, subject.names()))
    is_from_a_model = problem.amendment is not None and problem.amendment.read_by is not None
    return subject, {
        "type": "started",
        **subject.describe(),
        "key": uuid.uuid4().hex,
        "plan": None if plan is None else subject.encode_plan(as_plan(plan)),
        "budget": asdict(budget or Budget()),
        "allow": allowed,
        "approve_plan": bool(approve_plan),
        "confirm_goal": bool(confirm_goal) and is_from_a_model,
        "model": None,
        "concurrency": concurrency,
        "planning_seconds": planning_seconds,
    }
