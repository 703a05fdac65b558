"""What a run is about: the face that a domain's problem and a shop share, and the domain's own."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

from goap.api.sides import digest, outline
from goap.core.errors import Place
from goap.core.plan import Step
from goap.execution.binding import Binding
from goap.execution.edits import action_names
from goap.execution.event_types import Description, Entries, Event, Fields, Resumed
from goap.execution.events import encode_entries
from goap.execution.growth import grown
from goap.execution.history import History
from goap.execution.planning import make_plan
from goap.execution.policies import Policy
from goap.execution.rules import Rules
from goap.execution.stored_problems import store
from goap.planning.formats.domain.conditions import parse_condition
from goap.planning.formats.domain.initial import read_entries
from goap.planning.model.problem import Problem
from goap.planning.validate.replay import as_steps, resolve
from goap.scheduling.model.shop import Shop


class Subject(ABC):
    """What a run is about. `problem` is what its steps are checked against."""

    problem: Problem

    def __init__(self, source: Problem | Shop) -> None:
        self._source, self.digest = source, digest(source)

    def describe(self) -> Description:
        amendment = self._source.amendment
        calls = amendment.calls if amendment else ()
        return {
            "problem": self._source.name,
            "digest": self.digest,
            "outline": [list(part) for part in outline(self._source)],
            "origin": self._origin(),
            "actions": self.names(),
            "request": amendment.to_dict() if amendment else None,
            "calls": [dict(call) for call in calls],
            "spent": {
                name: sum(call[name] or 0 for call in calls)
                for name in ("tokens", "money", "seconds")
            },
        }

    def resumption(self, history: History) -> Resumed:
        origin = history.settings["origin"]
        has_moved = origin and self._source.origin and not all(map(find_file, origin["files"]))
        resumed: Resumed = {"type": "resumed"}
        if has_moved:
            resumed["origin"] = self._origin()
        if self.digest not in history.stored:
            resumed["stored"] = self.stored()
        return resumed

    def stored(self) -> Fields:
        return store(self._source, self.digest)

    def _origin(self) -> Fields | None:
        origin = self._source.origin
        return origin and {"files": list(origin.files), "goal": origin.goal}

    def names(self) -> list[str]:
        return action_names(self.problem)

    def rules(self, binding: Binding) -> Rules:
        policies = {name: bound.policy for name, bound in binding.handlers.items()}
        rules = self._rules(policies, frozenset(binding.sensors))
        rules.tools = {name: offer for name, (_, offer) in binding.tools.items()}
        rules.has_hook = binding.hook is not None
        return rules

    @abstractmethod
    def _rules(self, policies: Mapping[str, Policy], sensed: frozenset[str]) -> Rules: ...

    @abstractmethod
    def check_goal(self, goal: str, history: History) -> None:
        """Raises `InputError` unless the run may be given this goal."""

    @abstractmethod
    def read_state(self, values: object, history: History) -> Entries:
        """What a dict in the form of `init` sets. Raises `InputError`."""

    @abstractmethod
    def encode_plan(self, plan: Iterable[Any]) -> list[Any]:
        """A user's first plan, as the `started` event keeps it."""

    @abstractmethod
    def plan(self, history: History, rules: Rules) -> Event:
        """The run's next plan, or why there is none."""


class DomainSubject(Subject):
    """A domain's problem, which is planned anew from wherever the run stands."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem

    def _rules(self, policies: Mapping[str, Policy], sensed: frozenset[str]) -> Rules:
        return Rules(self.problem, self.digest, policies, sensed)

    def check_goal(self, goal: str, history: History) -> None:
        parse_condition(grown(self.problem, history), goal, Place(path="goal"))

    def read_state(self, values: object, history: History) -> Entries:
        return encode_entries(read_entries(grown(self.problem, history), values))

    def encode_plan(self, plan: Iterable[Any]) -> list[Any]:
        steps = (resolve(self.problem, step) for step in as_steps(plan))
        return [[action.name, *bindings.values()] for action, bindings in steps]

    def plan(self, history: History, rules: Rules) -> Event:
        given = None if history.plans else history.settings["plan"]
        steps = None if given is None else [Step(name, tuple(args)) for name, *args in given]
        return make_plan(history, rules, steps)


def find_file(file: str) -> str | None:
    """A path may lead through a folder that is gone, as `scratch/../domain.yaml` does."""
    return next(filter(os.path.lexists, [file, os.path.normpath(file)]), None)
