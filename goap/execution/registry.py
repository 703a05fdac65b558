"""The user's functions and model, and how they are fitted to a run."""

from __future__ import annotations

import os
from typing import Any

from goap.core.errors import InputError
from goap.execution.binding import Binding, bind, functions_of, load_module
from goap.execution.event_types import Fields, Started
from goap.execution.executor import Simulation, StepExecutor
from goap.execution.modelling import ModelExecutor
from goap.execution.subjects import Subject
from goap.execution.tools import bind_open
from goap.llm.models import HOW_TO_SET_UP, Model, resolve_model


class HandlerRegistry:
    """The functions and the model that a runner or a worker was given."""

    def __init__(self, handlers: object, model: Model | str | None) -> None:
        if isinstance(handlers, str | os.PathLike):
            handlers = load_module(handlers)
        self._functions = None if handlers is None else functions_of(handlers)
        self._model = resolve_model(model)

    def model_address(self) -> Fields | None:
        """For the `started` event, so that a resumed run can reach the same model."""
        return self._model._address() if self._model else None

    def executor(self, run: str, subject: Subject, settings: Started) -> StepExecutor:
        binding = self.bind(subject, settings)
        if model := self._model_for(binding, settings):
            return ModelExecutor(run, subject, binding, model)
        return StepExecutor(run, subject, binding)

    def stand_in(self, run: str, subject: Subject, settings: Started) -> StepExecutor:
        """For a dry run."""
        stand_ins = dict.fromkeys(subject.problem.actions, lambda: None)
        binding = Binding(self.bind(subject, settings, stand_ins).handlers, {})
        return Simulation(run, subject, binding)

    def bind(self, subject: Subject, settings: Started, stand_ins: Any = None) -> Binding:
        """With `stand_ins`, for a dry run, in which an open step is like any other."""
        functions = stand_ins if self._functions is None else self._functions
        if functions is None:
            raise InputError("advancing a run needs its handlers")
        actions, allowed = subject.problem.actions, settings["allow"]
        wanted = [name for name in actions if allowed is None or name in allowed]
        open_ones = [name for name in wanted if actions[name].model]
        if stand_ins:
            return bind(subject.problem, functions | {n: stand_ins[n] for n in open_ones}, wanted)
        binding = bind(subject.problem, functions, [n for n in wanted if n not in open_ones])
        for name in open_ones:
            binding.handlers[name] = bind_open(subject.problem, actions[name], functions, allowed)
        return binding

    def _model_for(self, binding: Binding, settings: Started) -> Model | None:
        name = next(
            (name for name, bound in binding.handlers.items() if bound.policy.is_open), None
        )
        if name is None:
            return None
        address = settings["model"] or {}
        if self._model is None and not address:
            raise InputError(f"the action {name!r} needs a language model: {HOW_TO_SET_UP}")
        model = self._model or Model(**address)
        model._prepare()
        return model
