"""Checks the edits with which a person has approved a step, as the step itself was checked."""

from __future__ import annotations

from copy import copy
from dataclasses import replace
from typing import Any

from goap.core.errors import InputError
from goap.core.numbers import Value
from goap.core.plan import Step
from goap.execution.binding import Bound
from goap.execution.calls import arguments_for, describe
from goap.execution.event_types import Asked, Event, InputsEdited
from goap.execution.events import encode_entries, plain_input
from goap.execution.handlers import Context
from goap.execution.history import History
from goap.execution.outputs import restored, with_types
from goap.execution.rules import Belief, Rules
from goap.execution.step_state import StepState
from goap.planning.formats.domain.initial import read_value
from goap.planning.model.expressions import Read
from goap.planning.validate.replay import resolve
from goap.planning.validate.state import Entry


def amended(history: History, rules: Rules, task: StepState, bound: Bound) -> Event:
    """The edit, or else the question once more, with what is wrong."""
    assert history.amendment is not None
    question = history.amendment[0]
    try:
        return _edit(history, rules, task, bound)
    except ValueError as error:
        fault = str(error) if isinstance(error, InputError) else describe(error)
        text = question.get("reason", question["text"])
        again: Asked = question | {
            "text": f"the edit will not do ({fault}); {text}",
            "reason": text,
        }
        return again


def _edit(history: History, rules: Rules, task: StepState, bound: Bound) -> InputsEdited:
    """An input that stands for an object or an entry changes that, so the plan stays true."""
    problem, policy = rules.problem, rules.policies[task.step.action]
    assert history.amendment is not None
    shown, answer = history.amendment[0]["inputs"], history.amendment[1]
    plain, types = answer["inputs"], answer["input_types"]
    given: dict[str, Any] = {
        name: restored(value, types.get(name))
        for name, value in plain.items()
        if value != plain_input(shown[name])
    }
    bindings = resolve(problem, task.step)[1]
    step = Step(task.step.action, tuple(given.pop(name, arg) for name, arg in bindings.items()))
    action, bindings = resolve(problem, step)
    step = Step(action.name, tuple(bindings.values()))
    if not rules.is_allowed(history, step):
        raise InputError(f"{step} has been ruled out")
    values: dict[Entry, Value] = {}
    for name in [name for name in given if name in (*policy.expressions, *policy.collections)]:
        read = policy.expressions.get(name)
        if not isinstance(read, Read) or read.name not in problem.state.keys() - rules.sensed:
            raise InputError(f"{name!r} is worked out or observed, so it cannot be edited")
        entry = Belief(rules, history, None).entry(read, bindings)
        values[entry] = read_value(problem, entry, given.pop(name))
    trial = copy(history)
    trial.state, trial.has_given_values = history.state | values, True
    earlier, earlier_types = history.overrides.get(task.step, ({}, {}))
    own = {name: plain[name] for name in given}, {name: types.get(name) for name in given}
    trial.overrides = {step: (earlier | own[0], earlier_types | own[1])}
    forecast = rules.forecast(trial, replace(task, step=step))
    if isinstance(forecast, str):
        raise InputError(forecast)
    inputs = with_types(forecast.fields["inputs"], forecast.fields.get("input_types", {}))
    arguments_for(bound.function, inputs, Context("", task.number, 0, ""))
    return {
        "type": "inputs_edited",
        "step": task.number,
        "args": list(step.args),
        "values": encode_entries(values),
        "overrides": list(given),
        "inputs": forecast.fields["inputs"],
        "grounds": forecast.fields["grounds"],
    }
