"""Calls real handlers along traces, and compares what sensors see with what actions declare."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, contextmanager, suppress
from dataclasses import replace
from functools import partial
from itertools import count, islice, product
from pathlib import Path
from typing import Any, TypeAlias
from uuid import uuid4

from goap.core.errors import InputError
from goap.core.frozen import FrozenDict
from goap.core.numbers import Value
from goap.core.rendering import render_entry, render_value
from goap.core.runtime.meter import LimitError
from goap.execution.binding import (
    Binding,
    bind,
    context_for,
    functions_of,
    load_module,
    python_name,
)
from goap.execution.calls import arguments_for, call, describe
from goap.execution.executor import outcome_of_bound, sensed_value
from goap.execution.handlers import Context
from goap.execution.inputs import gather
from goap.execution.learning import lesson_of
from goap.execution.outputs import own_output, with_types
from goap.execution.rules import Rules
from goap.execution.step_state import StepState
from goap.planning.compilations.knowledge import as_tested, assumed_values, with_knowledge
from goap.planning.compilations.variants import seeking, starting_from
from goap.planning.explain.probing import Prober
from goap.planning.explain.state_space import Explorer
from goap.planning.formats.domain.ranges import differences
from goap.planning.model.expressions import TRUE
from goap.planning.model.problem import Problem
from goap.planning.validate.course import Course
from goap.planning.validate.replay import Replay, resolve, verify_steps
from goap.planning.validate.state import Entry, State
from goap.testing.outcomes import Outcome
from goap.testing.property_checks import Steps
from goap.testing.sampling import sample, shortened
from goap.testing.strategies import choices, walk
from goap.testing.trace import Trace

Handlers: TypeAlias = str | os.PathLike[str] | Callable[[], object]

_WALKS, _LONGEST_WALK, _MOST_STATES = 30, 12, 500
_DECLINED = "transient", "bad_arguments", "unavailable", "refused"


def conform(problem: Problem, handlers: Handlers, prober: Prober, seed: int) -> Outcome:
    return _Rehearsal(problem, handlers, prober).run(seed)


class _FailedSensorError(Exception):
    """A sensor failed, so that a handler's work cannot be judged."""


class _Rehearsal:
    """Runs a problem's handlers along traces, each in a fresh test world."""

    def __init__(self, problem: Problem, handlers: Handlers, prober: Prober) -> None:
        if not isinstance(handlers, str | os.PathLike) and not callable(handlers):
            raise InputError(
                "each trace needs a fresh world, so give the handlers' file, "
                "or a function that makes the world and returns its handlers"
            )
        self._source = handlers if callable(handlers) else Path(handlers).absolute()
        self._prober, self._traces, self._done = prober, 0, set[str]()
        with self._fresh_world() as functions:
            # Only a model or a person could do these, and what follows them needs its output.
            self._left_out = [
                name
                for name, action in problem.actions.items()
                if (action.model or action.question)
                and not {name, python_name(name)} & functions.keys()
            ]
            kept = {n: action for n, action in problem.actions.items() if n not in self._left_out}
            self._whole, self._wanted = problem, list(kept)
            self._binding = bind(problem, functions, self._wanted)
            try:
                self._start = differences(problem, self._sense(self._binding))
            except _FailedSensorError as error:
                raise InputError(str(error)) from None
        policies = {name: bound.policy for name, bound in self._binding.handlers.items()}
        if not self._binding.sensors and not any(policy.has_check for policy in policies.values()):
            raise InputError("the handlers have no sensor and no check, so nothing can be compared")
        self._rules = Rules(problem, "", policies, frozenset())
        start = seeking(starting_from(problem, self._start), TRUE)
        start = replace(start, actions=FrozenDict(kept))
        self._problem = with_knowledge(start, assumed_values(start))

    def run(self, seed: int) -> Outcome:
        if failure := Replay(self._problem).check_constraints():
            return Outcome("failed", f"by the sensors, {failure.message}")
        found = None
        with suppress(LimitError):
            explorer = Explorer(self._problem, self._prober.meter())

            def along(drawn: list[int]) -> tuple[Steps, str] | None:
                return self._fault_in(walk(explorer, drawn)[0])

            shortest = self._shortest_to_each_step(explorer)
            found = next(filter(None, map(self._fault_in, shortest)), None)
            found = found or sample(choices(_LONGEST_WALK), along, _WALKS, self._prober, seed)
        if found is None:
            return Outcome("sampled" if self._done else "undecided", self._summary())
        faults = {found[0]: found[1]}

        def still_fails(steps: Steps) -> bool:
            fault = self._fault_in(steps) if verify_steps(self._problem, steps).valid else None
            faults[steps] = fault[1] if fault and fault[0] == steps else ""
            return bool(faults[steps])

        steps = shortened(found[0], still_fails, self._prober)
        return Outcome("failed", faults[steps], Trace(as_tested(self._whole), steps, self._start))

    def _shortest_to_each_step(self, explorer: Explorer) -> Iterator[Steps]:
        unseen = set(explorer.steps)
        for number in islice(explorer.breadth_first(self._prober.check), _MOST_STATES):
            for step, _, _ in explorer.moves(number):
                if step in unseen:
                    self._prober.check()
                    unseen.remove(step)
                    yield *explorer.path_to(number), step
            if not unseen:
                return

    def _fault_in(self, steps: Steps) -> tuple[Steps, str] | None:
        """The steps up to the first that goes wrong, and how."""
        self._traces += 1
        states, done = Course(self._problem, steps).states, dict[str, list[StepState]]()
        with self._fresh_world() as functions:
            binding = bind(self._whole, functions, self._wanted)
            with suppress(_FailedSensorError):
                if fault := self._disagreement(binding, states[0]):
                    raise InputError(
                        f"the world is not fresh for each trace: at the start, {fault}. "
                        "Reset it whenever the handlers are loaded"
                    )
            for number, step in enumerate(steps, 1):
                task = StepState(number, step, 0, [], {})
                try:
                    fault = self._perform(binding, task, done, *states[number - 1 : number + 1])
                except _FailedSensorError as error:
                    fault = f"after {step}, {error}"
                if fault:
                    return steps[:number], fault
                if "kind" in task.outcome:
                    break
                done.setdefault(step.action, []).append(task)
                self._done.add(step.action)
        return None

    def _perform(
        self,
        binding: Binding,
        task: StepState,
        done: Mapping[str, list[StepState]],
        before: State,
        after: State,
    ) -> str | None:
        step, bound, key = task.step, binding.handlers[task.step.action], uuid4().hex
        inputs = with_types(*gather(self._rules.policies[step.action], step, before, done))
        for attempt in count(1):
            context = Context("test", task.number, attempt, key)
            task.outcome = outcome_of_bound(bound, inputs, context)
            kind, message = task.outcome.get("kind"), task.outcome.get("message")
            if kind not in _DECLINED:
                break
            if fault := self._disagreement(binding, before):
                return f"{step} said that it did not happen ({message}), but {fault}"
            if kind != "transient" or attempt > bound.policy.retries:
                return None
        if kind:
            return f"{step} failed with {message}"
        action, bindings = resolve(self._problem, step)
        entries = {field: before.entry(read, bindings) for field, read in action.sets.items()}
        task.started = {"learns": entries, "adds": action.adds}
        try:
            lesson = lesson_of(self._whole, task)
        except InputError as error:
            return f"{step} returned, but {error}"
        if lesson.objects or any(after.stored(*e) != it for e, it in lesson.values.items()):
            # The rest of the trace is about another world than this one.
            self._done.add(step.action)
            task.outcome = {"kind": "surprise"}
            return None
        if fault := self._disagreement(binding, after):
            return f"after {step}, {fault}"
        if check := bound.declaration.check:
            try:
                arguments = arguments_for(check, inputs | own_output(task.outcome), context)
                if not call(lambda: check(**arguments), bound.declaration.timeout):
                    return f"{step} does not pass its check"
            except Exception as error:
                return f"the check of {step} failed with {describe(error)}"
        if bound.policy.idempotent:
            again = outcome_of_bound(bound, inputs, Context("test", task.number, attempt + 1, key))
            if again.get("kind") not in (None, "transient"):
                return f"{step} is declared idempotent, but a second call gave {again['message']}"
            if fault := self._disagreement(binding, after):
                return f"{step} is declared idempotent, but after a second call {fault}"
        return None

    def _disagreement(self, binding: Binding, state: State) -> str | None:
        for entry, value in self._sense(binding).items():
            if value != (declared := state.stored(*entry)):
                seen = f"{render_entry(*entry)} = {render_value(value)}"
                return f"the sensor gives {seen}, where the domain has {render_value(declared)}"
        return None

    def _sense(self, binding: Binding) -> dict[Entry, Value]:
        problem, values = self._whole, {}
        for name, sensor in binding.sensors.items():
            subscripts = problem.state[name].subscripts
            for args in product(*(problem.types[kind].objects for kind in subscripts)):
                try:
                    read = partial(sensor, *args, **context_for(sensor, Context("test", 0, 0, "")))
                    values[name, args] = sensed_value(call(read), name, problem)
                except Exception as error:
                    which = f"the sensor of {render_entry(name, args)}"
                    raise _FailedSensorError(f"{which} failed with {describe(error)}") from None
        return values

    @contextmanager
    def _fresh_world(self) -> Iterator[dict[str, Callable[..., Any]]]:
        if callable(self._source):
            yield functions_of(self._source())
            return
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            yield functions_of(load_module(self._source))

    def _summary(self) -> str:
        binding, actions = self._binding, self._problem.actions
        unseen = [
            name
            for name, action in actions.items()
            if not binding.handlers[name].policy.has_check
            and not any(effect.target.name in binding.sensors for effect in action.effects)
        ]
        remarks = {
            "no sensor or check sees the effects of": unseen,
            "never done": [name for name in actions if name not in self._done],
            "left out, since a model does them": self._left_out,
        }
        parts = [f"they agree with their actions in {self._traces} traces"]
        parts += [f"{text}: {', '.join(names)}" for text, names in remarks.items() if names]
        return "; ".join(parts)
