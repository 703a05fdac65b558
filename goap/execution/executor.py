"""Does for one run what its decisions ask for. Each deed gives the event that tells of it."""

from __future__ import annotations

import time
from functools import partial
from itertools import product
from typing import Any, TypeGuard

from goap.core.errors import shorten, unknown
from goap.core.loops import sleep
from goap.core.numbers import Value, to_exact
from goap.core.rendering import render_entry
from goap.execution.amending import amended
from goap.execution.answers import Request, ask
from goap.execution.binding import Binding, Bound, by_hand, context_for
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
    CallOutcome,
    CallResult,
    Event,
    Fields,
    Screened,
    StepReturned,
    StepStarted,
    UndoEnded,
    UndoStarted,
)
from goap.execution.events import decode_entries, encode_entries, extended, plain_input
from goap.execution.fallbacks import next_plan
from goap.execution.handlers import Context, Declaration, Polling
from goap.execution.history import History
from goap.execution.outputs import own_output, restored, with_types
from goap.execution.policies import Policy
from goap.execution.rules import Belief, run_inputs
from goap.execution.run import RunStep
from goap.execution.step_state import StepState
from goap.execution.subjects import Subject
from goap.execution.telemetry import span
from goap.planning.model.problem import BOOL, INT, Problem, is_object_type
from goap.planning.validate.state import Entry


class _SensorError(BaseException):
    """A sensor failed.

    Not an `Exception`, so that it passes through a callable in a condition unchanged.
    """


def is_a_call(event: Event) -> TypeGuard[StepStarted | UndoStarted]:
    """Whether a handler or an undo is to be called, once this event is stored."""
    return event["type"] in ("step_started", "undo_started") and not event.keys() & {"open", "asks"}


class StepExecutor:
    """Carries out one run's decisions, with the user's handlers, checks and sensors."""

    def __init__(self, run: str, subject: Subject, binding: Binding) -> None:
        self.run, self._subject, self._binding = run, subject, binding
        self.rules = subject.rules(binding)

    def call(self, history: History, started: StepStarted | UndoStarted) -> CallOutcome:
        task, is_step = history.tasks[started["step"] - 1], started["type"] == "step_started"
        attributes = {"goap.run": self.run, "goap.step": task.number, "goap.attempt": task.attempts}
        with span(f"goap.{'step' if is_step else 'undo'} {task.step.action}", attributes) as own:
            outcome = (self._perform if is_step else self._undo)(history, task)
            own.set_attribute("goap.outcome", outcome.get("kind", "returned"))
        return outcome

    def supply(self, history: History, request: Request) -> Event:
        """For any need but `clock`, `await` and `stop`, which are the driver's own."""
        if request.need == "observe":
            return self._observe(history, request.subject)
        if request.need == "check":
            return self._check(history, request.subject)
        if request.need == "screen":
            return self._screen(history, *request.subject)
        if request.need == "amend":
            bound = self._bound(history, request.subject)
            return amended(history, self.rules.given(history), request.subject, bound)
        if request.need == "pause":
            sleep(request.subject.delay)
            return {"type": "paused", "step": request.subject.number}
        with span(f"goap.{request.need}", {"goap.run": self.run}):
            if request.need == "plan":
                return next_plan(self._subject, history, self.rules)
            return self._serve(history, request)

    def _bound(self, history: History, task: StepState) -> Bound:
        """A name that a model has chosen reaches no function that happens to have it."""
        row, tools = history.proposals.get(task.step.action), self._binding.tools
        if row is None or task.step.action in self._binding.handlers:
            return self._binding.handlers[task.step.action]
        if row["by"] == "tool":
            return tools[row["tool"]][0]
        offered = {name: bound for name, (bound, _) in tools.items()}
        return Bound(by_hand(row["description"]), Declaration(), Policy(), offered)

    def _screen(self, history: History, task: StepState, due: Fields) -> Event:
        hook, tool = self._binding.hook, due.get("tool")
        assert hook is not None
        types = due.get("input_types", {})
        step = RunStep(
            number=task.number,
            action=tool
            or history.proposals.get(task.step.action, {}).get("tool", task.step.action),
            args=() if tool else task.step.args,
            status="pending",
            attempts=task.attempts,
            inputs={n: restored(plain_input(it), types.get(n)) for n, it in due["inputs"].items()},
            output=None,
            error=None,
            undone=False,
        )
        try:
            verdict = call(lambda: hook(step, **context_for(hook, self._context(history, task))))
            if not (verdict is None or isinstance(verdict, bool | str)):
                raise ValueError(f"it gave {verdict!r:.60}, not None, true, false or a reason")
        except Exception as error:
            return trouble(f"the hook before {task.step}", error) | {"about": "hook"}
        veto = None if verdict in (None, True) else shorten(str(verdict or "no reason"), 1000)
        screened: Screened = {"type": "screened", "step": task.number, "veto": veto}
        return screened | {"tool": tool} if tool else screened

    def _perform(self, history: History, task: StepState) -> CallOutcome:
        bound, context = self._bound(history, task), self._context(history, task)
        outcome = outcome_of_bound(bound, inputs_of(task), context)
        if "kind" in outcome:
            return {"type": "step_raised", "step": task.number, **outcome}
        return {"type": "step_returned", "step": task.number, **outcome}

    def _serve(self, history: History, request: Request) -> Event:
        """For an open step. Only a `ModelExecutor` is given any."""
        raise NotImplementedError

    def _undo(self, history: History, task: StepState) -> UndoEnded:
        bound = self._binding.handlers.get(task.step.action)
        context = self._context(history, task, "-undo")
        outcome: CallResult = {"message": "its handler no longer has an undo"}
        if bound and (undo := bound.declaration.undo):
            outcome = outcome_of(undo, _with_output(task), context, (), bound.declaration.timeout)
        spent = spent_in(context)
        return {"type": "undo_ended", "step": task.number, "error": outcome.get("message"), **spent}

    def _check(self, history: History, task: StepState) -> Event:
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

    def _observe(self, history: History, purpose: str) -> Event:
        """Read what the decision at hand depends on, and each entry only once."""
        rules, values = self.rules.given(history), dict[Entry, Value]()
        moment, _, number = purpose.partition(" ")
        context = self._context(history, history.task(int(number or 0)))
        expected: dict[Entry, Value] = {}

        def sense(entry: Entry) -> Value | None:
            if entry[0] in self._binding.sensors and entry not in values:
                values[entry] = self._read(rules.problem, entry, context, expected.get(entry))
            return values.get(entry)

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

    def _read(
        self, problem: Problem, entry: Entry, context: Context, awaited: Value | None
    ) -> Value:
        name, args = entry
        sensor = self._binding.sensors[name]
        read = partial(sensor, *args, **context_for(sensor, context))
        polling = getattr(sensor, "goap_polling", Polling())
        deadline = time.monotonic() + (0 if awaited is None else polling.seconds)
        while True:
            try:
                value = sensed_value(call(read), name, problem)
            except Exception as error:
                raise _SensorError(entry, error) from error
            if value == awaited or (left := deadline - time.monotonic()) <= 0:
                return value
            sleep(min(polling.interval, left))

    def _context(self, history: History, task: StepState, suffix: str = "") -> Context:
        key = f"{history.settings['key']}-{task.key}{suffix}"
        return Context(self.run, task.number, task.attempts, key, {}, run_inputs(history))


class Simulation(StepExecutor):
    """For a dry run: every step works, and nothing is called."""

    def __init__(self, run: str, subject: Subject, binding: Binding) -> None:
        super().__init__(run, subject, binding)
        self.rules.is_dry = True

    def _perform(self, history: History, task: StepState) -> CallOutcome:
        returned: StepReturned = {"type": "step_returned", "step": task.number, "output": None}
        return returned | {"sets": []} if task.started.keys() & {"learns", "adds"} else returned

    def _check(self, history: History, task: StepState) -> Event:
        return {"type": "checked", "step": task.number, "passed": True}

    def _undo(self, history: History, task: StepState) -> UndoEnded:
        return {"type": "undo_ended", "step": task.number, "error": None}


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
    return ask("sensor", f"{what} failed with {shorten(describe(error), 500)}. Try again?")
