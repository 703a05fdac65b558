"""The outside as a driver sees it: users' handlers, checks and sensors."""

from __future__ import annotations

import time
from itertools import product
from typing import Any

from goap.core.errors import shorten, unknown
from goap.core.numbers import Value, to_exact
from goap.core.rendering import render_entry
from goap.execution.answers import Request
from goap.execution.binding import Binding, Bound
from goap.execution.calls import (
    arguments_for,
    call,
    describe,
    outcome_of,
    refusing_a_loss,
    spent_in,
)
from goap.execution.event_types import (
    Asked,
    CallResult,
    Event,
    Fields,
    Stamp,
    StepRaised,
    StepReturned,
    UndoEnded,
)
from goap.execution.events import decode_entries, encode_entries, extended
from goap.execution.handlers import Context
from goap.execution.history import History, StepState
from goap.execution.outputs import own_output, with_types
from goap.execution.rules import Belief, Rules
from goap.planning.model.problem import BOOL, INT, Problem, is_object_type
from goap.planning.validate.state import Entry


class _SensorError(BaseException):
    """Not an `Exception`, so that it passes through a callable in a condition unchanged."""


class World:
    """The user's handlers, checks and sensors, each call of which gives an event."""

    def __init__(self, run: str, binding: Binding, rules: Rules) -> None:
        self._run, self._binding, self._rules = run, binding, rules

    def pause(self, seconds: float) -> None:
        time.sleep(seconds)

    def perform(self, history: History, task: StepState) -> StepReturned | StepRaised:
        bound, context = self._binding.handlers[task.step.action], self._context(history, task)
        outcome = outcome_of_bound(bound, inputs_of(task), context)
        if "kind" in outcome:
            return {"type": "step_raised", "step": task.number, **outcome}
        return {"type": "step_returned", "step": task.number, **outcome}

    def serve(self, history: History, request: Request) -> Event:
        """For an open step. Only a `ModelWorld` is given any."""
        raise NotImplementedError

    def undo(self, history: History, task: StepState) -> UndoEnded:
        bound = self._binding.handlers.get(task.step.action)
        outcome: CallResult = {"message": "its handler no longer has an undo"}
        if bound and bound.declaration.undo:
            context, declaration = self._context(history, task, "-undo"), bound.declaration
            outcome = outcome_of(
                bound.declaration.undo, _with_output(task), context, (), declaration.timeout
            )
        spent: Stamp = {"spent": outcome["spent"]} if "spent" in outcome else {}
        return {"type": "undo_ended", "step": task.number, "error": outcome.get("message"), **spent}

    def check(self, history: History, task: StepState) -> Event:
        declaration = self._binding.handlers[task.step.action].declaration
        function = declaration.check
        assert function is not None
        context = self._context(history, task)
        try:
            arguments = arguments_for(function, _with_output(task), context)
            answer = call(lambda: function(**arguments), declaration.timeout)
            if answer is None:
                raise ValueError("it returned None; is a `return` missing?")
            passed = bool(answer)
        except Exception as error:
            return extended(trouble(f"the check of {task.step}", error), spent_in(context))
        return {"type": "checked", "step": task.number, "passed": passed, **spent_in(context)}

    def observe(self, history: History, purpose: str) -> Event:
        """Read what the decision at hand depends on, and each entry only once."""
        rules, values = self._rules, dict[Entry, Value]()

        def sense(entry: Entry) -> Value | None:
            if entry[0] in self._binding.sensors and entry not in values:
                values[entry] = self._read(entry)
            return values.get(entry)

        moment, _, number = purpose.partition(" ")
        expected: dict[Entry, Value] = {}
        try:
            if moment == "before":
                rules.forecast(history, history.tasks[int(number) - 1], sense)
            elif moment == "again":
                task = history.tasks[int(number) - 1]
                own = decode_entries(task.started["sets"])
                rules.forecast(history, task, lambda entry: None if entry in own else sense(entry))
            elif moment == "after":
                expected = decode_entries(history.tasks[int(number) - 1].started["sets"])
                list(map(sense, expected))
            elif moment == "goal":
                rules.unmet_goal(history, sense)
            else:
                for name in self._binding.sensors:
                    types = (rules.problem.types[t] for t in rules.problem.state[name].subscripts)
                    for args in product(*(kind.objects for kind in types)):
                        sense((name, args))
        except _SensorError as error:
            return trouble(f"the sensor of {render_entry(*error.args[0])}", error.args[1])
        believed = Belief(rules, history, None)
        is_news = any(expected.get(e, believed.stored(*e)) != value for e, value in values.items())
        return {
            "type": "observed",
            "for": purpose,
            "values": encode_entries(values),
            "is_news": is_news,
        }

    def _read(self, entry: Entry) -> Value:
        problem, (name, args) = self._rules.problem, entry
        try:
            return sensed_value(call(lambda: self._binding.sensors[name](*args)), name, problem)
        except Exception as error:
            raise _SensorError(entry, error) from error

    def _context(self, history: History, task: StepState, suffix: str = "") -> Context:
        key = f"{history.settings['key']}-{task.key}{suffix}"
        return Context(self._run, task.number, task.attempts, key)


def outcome_of_bound(bound: Bound, inputs: Fields, context: Context) -> CallResult:
    declaration = bound.declaration
    if declaration.isolated:
        from goap.execution.isolation import outcome_in_a_process

        outcome = outcome_in_a_process(bound, inputs, context)
    else:
        transient, timeout = declaration.transient, declaration.timeout
        outcome = outcome_of(bound.function, inputs, context, transient, timeout)
    return refusing_a_loss(bound, outcome)


def inputs_of(task: StepState) -> dict[str, Any]:
    return with_types(task.started["inputs"], task.started.get("input_types", {}))


def _with_output(task: StepState) -> dict[str, Any]:
    return inputs_of(task) | own_output(task.outcome)


def sensed_value(value: Any, name: str, problem: Problem) -> Value:
    kind = problem.state[name].type
    if kind == BOOL:
        if isinstance(value, str) or value not in (True, False):
            raise ValueError(f"it gave {value!r:.60}, not true or false")
        return bool(value)
    if is_object_type(kind):
        if str(value) not in problem.members[kind]:
            raise ValueError(unknown(kind, str(value), problem.types[kind].objects))
        return str(value)
    number = to_exact(value)
    if kind == INT and number.denominator != 1:
        raise ValueError(f"it gave {value!r:.60}, not a whole number")
    return number


def trouble(what: str, error: BaseException) -> Asked:
    cause = shorten(describe(error), 500)
    return {"type": "asked", "about": "sensor", "text": f"{what} failed with {cause}. Try again?"}
