"""A new run's id and first event, from the arguments of `start`."""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from datetime import UTC
from typing import Any, TypeAlias

from goap.api.verifying import as_plan
from goap.core.budgets import Budget
from goap.core.errors import InputError, unknown
from goap.core.result import Result
from goap.execution.event_types import Started
from goap.execution.fallbacks import ON_NO_PLAN
from goap.execution.history import History
from goap.execution.loading import subject_of
from goap.execution.outputs import encode_inputs
from goap.execution.subjects import Subject
from goap.planning.model.problem import Problem, Timing
from goap.scheduling.model.shop import Shop

GivenPlan: TypeAlias = Iterable[Any] | Result | os.PathLike[str]

_LONGEST_ID, _MINUTE = 200, 60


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
    inputs: Mapping[str, Any] | None = None,
    state: Mapping[Any, Any] | None = None,
    on_no_plan: str = "fail",
    tools: Iterable[object] = (),
    approve_bridges: bool = True,
    seconds_per_unit: float = 60,
) -> tuple[Subject, Started]:
    """With the `started` event, which still lacks the model and the handlers' secrets."""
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
    started: Started = {
        "type": "started",
        **subject.describe(),  # type: ignore[typeddict-item]
        "key": uuid.uuid4().hex,
        "plan": None if plan is None else subject.encode_plan(as_plan(plan)),
        "budget": asdict(budget or Budget()),
        "allow": allowed,
        "approve_plan": bool(approve_plan),
        "confirm_goal": bool(confirm_goal) and is_from_a_model,
        "model": None,
        "concurrency": concurrency,
        "planning_seconds": planning_seconds,
        "on_no_plan": on_no_plan,
    }
    _add_clock(started, subject.problem.timing, seconds_per_unit)
    if concurrency > 1 and isinstance(problem, Problem) and not problem.timing:
        started["overlaps"] = True
    if state is not None:
        started["values"] = subject.read_state(state, History())
    if inputs is not None:
        _add_inputs(started, inputs, subject.problem)
    _add_bridging(started, problem, _names_of(tools), approve_bridges)
    return subject, started


def _add_clock(started: Started, timing: Timing | None, seconds: float) -> None:
    if not (isinstance(seconds, int | float) and 0 <= seconds < 1e9):
        raise InputError("seconds_per_unit is a number of at least 0")
    if timing is None:
        if seconds != _MINUTE:
            raise InputError("seconds_per_unit is for a timed domain, and this one is not")
        return
    if started["on_no_plan"] == "bridge":
        raise InputError('no model bridges the gaps of a timed domain; use on_no_plan="ask"')
    started["seconds_per_unit"] = seconds
    # At any other pace it is a rehearsal, which begins at once.
    if timing.clock.start and seconds == _MINUTE:
        started["time_zero"] = timing.clock.start.astimezone(UTC).isoformat()


def _add_inputs(started: Started, inputs: Mapping[str, Any], problem: Problem) -> None:
    started["inputs"], started["input_types"], started["secret"] = encode_inputs(inputs)
    scalars = [name for name, table in problem.state.items() if not table.subscripts]
    taken = dict.fromkeys(scalars, "in the state; set it with `state`")
    taken |= dict.fromkeys(problem.actions, "of an action")
    taken |= dict.fromkeys(["context", "output"], "that goap gives to handlers")
    for name in inputs.keys() & taken.keys():
        raise InputError(f"the input {name!r} has a name {taken[name]}")


def _add_bridging(
    started: Started, problem: Problem | Shop, tools: list[str], is_gated: bool
) -> None:
    if (policy := started["on_no_plan"]) not in ON_NO_PLAN:
        raise InputError(unknown("on_no_plan", str(policy), ON_NO_PLAN))
    if policy != "bridge":
        if tools or not is_gated:
            raise InputError('`tools` and `approve_bridges` are for on_no_plan="bridge"')
        return
    if not isinstance(problem, Problem):
        raise InputError('a shop has no gaps to bridge; use on_no_plan="ask"')
    if not all(isinstance(name, str) for name in tools):
        raise InputError("tools are the names of functions among the handlers")
    started["tools"], started["approve_bridges"] = tools, is_gated is not False
    started["actions"] = list(dict.fromkeys([*started["actions"], *tools]))


def _names_of(tools: Any) -> list[str]:
    listed = [tools] if isinstance(tools, str) or callable(tools) else tools
    return [getattr(tool, "__name__", tool) for tool in listed]
