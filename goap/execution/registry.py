"""The user's functions and model, and how they are fitted to a run."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

from goap.core.errors import InputError
from goap.execution.binding import Binding, Function, bind, functions_of, load_module
from goap.execution.event_types import Fields, Started
from goap.execution.executor import Simulation, StepExecutor
from goap.execution.modelling import ModelExecutor
from goap.execution.subjects import Subject
from goap.execution.tools import bind_for_bridges, bind_open
from goap.llm.models import HOW_TO_SET_UP, Model, resolve_model


class HandlerRegistry:
    """The functions and the model that a runner or a worker was given."""

    def __init__(
        self, handlers: object, model: Model | str | None, hook: Function | None = None
    ) -> None:
        if not (hook is None or callable(hook)):
            raise InputError("before_step is a function that takes a goap.RunStep")
        if isinstance(handlers, str | os.PathLike):
            handlers = load_module(handlers)
        self.functions = None if handlers is None else functions_of(handlers)
        self._model, self._hook = resolve_model(model), hook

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
        stand_ins = {
            n: lambda: None for n, it in subject.problem.actions.items() if not it.question
        }
        binding = Binding(self.bind(subject, settings, stand_ins).handlers, {})
        return Simulation(run, subject, binding)

    def bind(self, subject: Subject, settings: Started, stand_ins: Any = None) -> Binding:
        """With `stand_ins`, for a dry run, in which an open step is like any other."""
        functions = stand_ins if self.functions is None else self.functions
        if functions is None:
            raise InputError("advancing a run needs its handlers")
        actions, allowed = subject.problem.actions, settings["allow"]
        wanted = [name for name in actions if allowed is None or name in allowed]
        open_ones = [name for name in wanted if actions[name].model]
        problem, inputs = subject.problem, settings.get("inputs", {})
        if stand_ins is not None:
            functions = functions | {name: stand_ins[name] for name in open_ones}
            return bind(problem, functions, wanted, inputs)
        binding = bind(problem, functions, [n for n in wanted if n not in open_ones], inputs)
        for name in open_ones:
            binding.handlers[name] = bind_open(problem, actions[name], functions, allowed, inputs)
        tools = {
            n: bind_for_bridges(problem, functions, n, inputs) for n in settings.get("tools", ())
        }
        return replace(binding, tools=tools, hook=self._hook)

    def _model_for(self, binding: Binding, settings: Started) -> Model | None:
        users = [f"the action {n!r}" for n, it in binding.handlers.items() if it.policy.is_open]
        users += ['on_no_plan="bridge"'] if settings.get("on_no_plan") == "bridge" else []
        if not users:
            return None
        address = settings["model"] or {}
        if self._model is None and not address:
            raise InputError(f"{users[0]} needs a language model: {HOW_TO_SET_UP}")
        model = self._model or Model(**address)
        model._prepare()
        return model
