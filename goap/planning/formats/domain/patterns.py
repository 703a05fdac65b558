"""Reads a step that may stand for many, such as `(drive * depot *)`."""

from __future__ import annotations

from collections.abc import Collection

from goap.core.errors import InputError, Place, unknown
from goap.core.plan import Step, parse_step
from goap.planning.compilations.variants import ANY
from goap.planning.model.problem import Problem


def read_pattern(
    problem: Problem, text: str | Step, place: Place, variables: Collection[str] = ()
) -> Step:
    """With no arguments, it stands for every step of its action."""
    if not isinstance(text, str | Step):
        raise InputError(f"expected a step like (action arg ...), not {text!r:.60}", place)
    step = parse_step(str(text).lower() if problem.ignore_case else str(text), place)
    if step.action not in problem.actions:
        raise InputError(unknown("action", step.action, problem.actions), place)
    parameters = problem.actions[step.action].parameters
    args = step.args or (ANY,) * len(parameters)
    if len(args) != len(parameters):
        takes = ", ".join(parameter.type for parameter in parameters) or "no arguments"
        raise InputError(f"{step.action!r} takes {takes}; {ANY} stands for any", place)
    for arg, (_, type_name) in zip(args, parameters, strict=True):
        if arg != ANY and arg not in variables and arg not in problem.members[type_name]:
            raise InputError(unknown(type_name, arg, problem.types[type_name].objects), place)
    return Step(step.action, args)
