"""Matches a user's function to the parameters of the action that it belongs to."""

from __future__ import annotations

import inspect
from collections.abc import Collection
from typing import Literal

from goap.core.errors import InputError, unknown
from goap.io.documents.nodes import Function, describe
from goap.planning.model.expressions import Callback


def to_callback(
    node: Function, parameters: Collection[str], returns: Literal["bool", "number"]
) -> Callback:
    function, subject = node.function, describe(node)
    if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
        raise InputError(f"{subject} must be a plain function that returns a value", node.place)
    takes_state = f"{subject} must take the state as its first argument"
    try:
        signature = inspect.signature(function)
        signature.bind_partial(None)
    except (TypeError, ValueError):
        raise InputError(takes_state, node.place) from None
    first, *rest = signature.parameters.values()
    takes_all = any(argument.kind is argument.VAR_KEYWORD for argument in rest)
    is_clash = first.name in parameters and (takes_all or first.name != "state")
    if is_clash and first.kind is first.POSITIONAL_OR_KEYWORD:
        raise InputError(f"{takes_state}, but {first.name!r} names a parameter", node.place)
    passed: set[str] = set()
    for argument in rest:
        if argument.kind is argument.VAR_KEYWORD:
            passed.update(parameters)
        elif argument.kind is argument.VAR_POSITIONAL:
            continue
        elif argument.name in parameters and argument.kind is not argument.POSITIONAL_ONLY:
            passed.add(argument.name)
        elif argument.default is argument.empty:
            cause = unknown("parameter", argument.name, parameters)
            if argument.name in parameters:
                cause = f"{argument.name!r} is positional-only"
            reason = f"{subject} gets the state, and then parameters by name: {cause}"
            raise InputError(reason, node.place)
    names = tuple(name for name in parameters if name in passed)
    return Callback(function, names, returns, place=node.place)
