"""Binds an open step's tools and checks to users' functions."""

from __future__ import annotations

import inspect
from collections.abc import Collection, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any, get_args, get_type_hints

from pydantic import PydanticUserError

from goap.core.errors import InputError, Place, unknown
from goap.execution.binding import Bound, Function, bind_one, place_of, python_name
from goap.execution.handlers import Declaration
from goap.execution.open_steps import needs_approval
from goap.execution.policies import Offer, Policy
from goap.llm.schemas import record, schema_of
from goap.llm.steps import Tool
from goap.planning.model.problem import ActionSchema, Problem


def bind_open(
    problem: Problem,
    action: ActionSchema,
    functions: Mapping[str, Function],
    allowed: Collection[str] | None,
    run_inputs: Collection[str],
) -> Bound:
    step = action.model
    assert step is not None

    def find(kind: str, name: str) -> Function:
        if name not in functions:
            raise InputError(f"for {action.name!r}, {unknown(kind, name, functions)}", action.place)
        return functions[name]

    if handler := functions.get(python_name(action.name)):
        raise InputError(f"{action.name!r} is the model's, so it has no handler", place_of(handler))
    for read in step.sets.values():
        if any(
            getattr(function, "goap_sensor", None) == read.name for function in functions.values()
        ):
            raise InputError(f"{read.name!r} has a sensor, so a model cannot set it", read.place)
    checks = {name: find("check", name) for name in step.checks}
    given = {
        python_name(name): name
        for name in (*run_inputs, *dict(action.parameters), *step.inputs, *step.outputs_of)
    }
    tools, offers = {}, {}
    for name, approval in step.tools.items():
        _refuse_an_action(problem, name, action.place)
        if allowed is None or name in allowed:
            tools[name], offers[name] = _bind_tool(name, find("tool", name), approval, given)
    bound = bind_one(problem, action, lambda: None, list(checks.values()), run_inputs)
    pinned = [name for tool in tools.values() for name in tool.policy.parameters]
    of_the_run = set(run_inputs) - {*dict(action.parameters), *step.inputs, *step.outputs_of}
    policy = replace(
        bound.policy,
        is_open=True,
        parameters=(*bound.policy.parameters, *(n for n in pinned if n in dict(action.parameters))),
        secret=(
            *bound.policy.secret,
            *(name for tool in tools.values() for name in tool.policy.secret),
        ),
        run_inputs=(*bound.policy.run_inputs, *(n for n in pinned if n in of_the_run)),
        tools=offers,
    )
    return replace(bound, policy=policy, tools=tools, checks=checks)


def bind_for_bridges(
    problem: Problem, functions: Mapping[str, Function], name: str, run_inputs: Collection[str]
) -> tuple[Bound, Offer]:
    if name not in functions:
        raise InputError(unknown("tool", name, functions))
    _refuse_an_action(problem, name, place_of(functions[name]))
    return _bind_tool(name, functions[name], None, {python_name(n): n for n in run_inputs})


def _refuse_an_action(problem: Problem, name: str, place: Place) -> None:
    if name in (*problem.actions, *map(python_name, problem.actions)):
        reason = f"{name!r} is an action, and as a tool it would escape its precondition"
        raise InputError(reason, place)


def _bind_tool(
    name: str, function: Function, approval: str | None, given: Mapping[str, str]
) -> tuple[Bound, Offer]:
    """A parameter named like one of the step's is given by the run, and never by the model."""
    declaration: Declaration = getattr(function, "goap_handler", Declaration())
    place, parameters = place_of(function), inspect.signature(function).parameters
    if declaration.check or declaration.undo or declaration.inputs:
        raise InputError(f"the tool {name!r} cannot have `check`, `undo` or `inputs`", place)
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise InputError("a function with `yield` does nothing when called", place)
    open_ones = {
        n: parameter for n, parameter in parameters.items() if n != "context" and n not in given
    }
    defaults = {
        n: parameter.default
        for n, parameter in open_ones.items()
        if parameter.default is not parameter.empty
    }
    try:
        hints = get_type_hints(function, include_extras=True)
        for parameter in open_ones.values():
            if parameter.name not in hints or parameter.kind not in _BY_NAME:
                raise TypeError(f"{parameter.name!r} needs a type, and to be passed by name")
        shape = record({n: (hints[n], defaults.get(n, ...)) for n in open_ones}, f"of_{name}")
        schema_of(shape)
    except (NameError, TypeError, PydanticUserError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"the tool {name!r} cannot be offered to a model: {cause}", place
        ) from None
    try:
        needs_approval(approval, {n: _sample(hints[n]) for n in open_ones})
    except InputError as error:
        raise InputError(f"in the approval of the tool {name!r}, {error.reason}", place) from None
    policy = Policy(
        idempotent=declaration.idempotent,
        retries=declaration.retries,
        backoff=declaration.backoff,
        parameters=tuple(given[n] for n in parameters if n in given),
        secret=declaration.secret,
    )
    tool = Tool(" ".join((inspect.getdoc(function) or "").split()), shape)
    return Bound(function, declaration, policy), Offer(tool, approval, defaults, policy)


_BY_NAME = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY


def _sample(hint: Any) -> Any:
    kinds = [hint, *get_args(hint)]
    is_number = any(choice in (int, float, Decimal) or type(choice) is int for choice in kinds)
    return False if bool in kinds else 1 if is_number else "text"
