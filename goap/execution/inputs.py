"""Gathers what a step's handler is called with."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

from goap.core.plan import Step
from goap.execution.event_types import CallResult, Fields
from goap.execution.events import encode
from goap.execution.outputs import encode_output, restored
from goap.execution.policies import Policy
from goap.execution.step_state import StepState
from goap.planning.model.problem import Problem
from goap.planning.validate.replay import resolve
from goap.planning.validate.state import State

ALL = "all_"
"""Before an action's name, a parameter gets the outputs of all its steps."""


class Inputs(NamedTuple):
    """By name, as JSON; and the types of those that are more than plain JSON."""

    plain: Fields
    types: Fields

    def add(self, name: str, outcome: CallResult) -> None:
        self.plain[name] = outcome.get("output")
        self.types.pop(name, None)
        if types := outcome.get("output_types"):
            self.types[name] = types

    def take(self, others: tuple[Fields, Fields], names: Iterable[str] | None = None) -> None:
        plain, types = others
        for name in plain if names is None else names:
            self.add(name, {"output": plain[name], "output_types": types.get(name)})


def gather(policy: Policy, step: Step, state: State, done: Mapping[str, list[StepState]]) -> Inputs:
    """All but the run's own. `done` has each action's finished steps."""
    problem, bindings = state.problem, resolve(state.problem, step)[1]
    inputs = Inputs({name: bindings[name] for name in policy.parameters}, {})
    inputs.plain.update(policy.constants)
    for name, expression in policy.expressions.items():
        inputs.plain[name] = encode(state.evaluate(expression, bindings))
    for name in policy.outputs:
        source = source_of(problem, done.get(name, []), bindings)
        inputs.add(name, source.outcome if source else {})
    for name in policy.all_outputs:
        outcomes = (task.outcome for task in done.get(name, []))
        outputs = [restored(it.get("output"), it.get("output_types")) for it in outcomes]
        inputs.add(ALL + name, encode_output(outputs))
    for name in policy.collections:
        whole = _table(state, name) if name in problem.state else list(problem.types[name].objects)
        inputs.add(name, encode_output(whole))
    return inputs


def source_of(
    problem: Problem, done: list[StepState], bindings: Mapping[str, str]
) -> StepState | None:
    """The latest of one action's steps that agrees on the parameters that have the same names."""
    for task in reversed(done):
        names = dict(problem.actions[task.step.action].parameters)
        if all(bindings.get(n, arg) == arg for n, arg in zip(names, task.step.args, strict=False)):
            return task
    return None


def _table(state: State, name: str) -> dict[Any, Any]:
    """The entries that have a value."""
    types, table = state.problem.types, {}
    for args in product(*(types[kind].objects for kind in state.problem.state[name].subscripts)):
        value: Any = state.stored(name, args)
        if isinstance(value, Fraction):
            value = Decimal(value.numerator) / value.denominator
        if value is not None:
            table[args if args[1:] else args[0]] = value
    return table
