"""The user's functions and model, and how they are fitted to a run."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from goap.core.errors import InputError
from goap.execution.binding import Binding, Function, bind, functions_of, load_module, named_in
from goap.execution.event_types import Fields, Started
from goap.execution.executor import Simulation, StepExecutor
from goap.execution.modelling import ModelExecutor
from goap.execution.subjects import Subject
from goap.execution.tools import bind_for_bridges, bind_open
from goap.llm.models import HOW_TO_SET_UP, Model, ModelLike, resolve_model

Models: TypeAlias = ModelLike | Mapping[str, ModelLike]
"""One, or several by the names that steps give, with the run's own as `default`."""


class HandlerRegistry:
    """The functions and the model that a runner or a worker was given."""

    def __init__(
        self, handlers: object, model: Models | None, hook: Function | None = None
    ) -> None:
        if not (hook is None or callable(hook)):
            raise InputError("before_step is a function that takes a goap.RunStep")
        if isinstance(handlers, str | os.PathLike):
            handlers = load_module(handlers)
        self._functions = None if handlers is None else functions_of(handlers)
        self.named = None if handlers is None else named_in(handlers)
        """With the classes, which a stored problem may name too."""
        models = dict(model) if isinstance(model, Mapping) else {"default": model}
        self._model, self._hook = resolve_model(models.pop("default", None)), hook
        self._by_name = {name: resolve_model(it) for name, it in models.items()}

    def model_address(self) -> Fields | None:
        """For the `started` event, so that a resumed run can reach the same model."""
        return self._model._address() if self._model else None

    def executor(self, run: str, subject: Subject, settings: Started) -> StepExecutor:
        binding = self.bind(subject, settings)
        if models := self._models_for(subject, binding, settings):
            return ModelExecutor(run, subject, binding, models)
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
        functions = stand_ins if self._functions is None else self._functions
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

    def _models_for(
        self, subject: Subject, binding: Binding, settings: Started
    ) -> dict[str | None, Model]:
        """By the name that a step gives, or `None` for the run's own."""
        steps = ((name, subject.problem.actions[name].model) for name in binding.handlers)
        users = {step.model: f"the action {name!r}" for name, step in steps if step}
        if settings.get("on_no_plan") == "bridge":
            users.setdefault(None, 'on_no_plan="bridge"')
        address, models = settings["model"], {}
        own = self._model or (Model(**address) if address and users else None)
        for name, user in users.items():
            model = own if name is None else self._by_name.get(name)
            if name is not None and model is None:
                model = own._sibling(name) if own else resolve_model(name)
            if model is None:
                raise InputError(f"{user} needs a language model: {HOW_TO_SET_UP}")
            model._prepare()
            models[name] = model
        return models
