"""What a run is about, a domain's problem or a shop, behind one face."""

from __future__ import annotations

import os
from collections.abc import Iterable
from copy import copy
from typing import Any

from goap.api.loading import load
from goap.api.sides import amend, digest, outline
from goap.api.solving import solve
from goap.core.amendments import Amendment
from goap.core.errors import InputError, Place
from goap.core.numbers import Value
from goap.core.plan import Plan, Step
from goap.core.schedule import Schedule
from goap.execution import shops
from goap.execution.answers import ask
from goap.execution.binding import Binding
from goap.execution.edits import action_names
from goap.execution.events import Event, encode_entries
from goap.execution.history import History
from goap.execution.planning import make_plan, take_plan
from goap.execution.rules import Rules
from goap.planning.formats.domain.conditions import parse_condition
from goap.planning.model.problem import Problem
from goap.planning.validate.replay import as_steps, resolve
from goap.planning.validate.state import Entry
from goap.scheduling.explain.report import report
from goap.scheduling.model.shop import Shop
from goap.scheduling.solving.checking import check_shop


class Subject:
    def __init__(self, source: Problem | Shop) -> None:
        if not isinstance(source, Problem | Shop):
            raise InputError(f"expected a problem, not {type(source).__name__}; see goap.load")
        self._source, self.digest = source, digest(source)
        self.problem = shops.as_problem(source) if isinstance(source, Shop) else source

    @classmethod
    def of_run(cls, history: History, given: Problem | Shop | None) -> Subject:
        source: Any = _load_again(history.settings["origin"]) if given is None else given
        if (request := history.settings["request"]) and getattr(source, "amendment", True) is None:
            source = amend(source, Amendment.from_dict(request))
        return cls(source)

    def describe(self) -> Event:
        amendment = self._source.amendment
        calls = amendment.calls if amendment else ()
        return {
            "problem": self._source.name,
            "digest": self.digest,
            "outline": [list(part) for part in outline(self._source)],
            "origin": self._origin(),
            "actions": self.names(),
            "request": amendment and amendment.to_dict(),
            "calls": list(calls),
            "spent": {
                name: sum(call[name] or 0 for call in calls)
                for name in ("tokens", "money", "seconds")
            },
        }

    def resumption(self, history: History) -> Event:
        origin = history.settings["origin"]
        has_moved = origin and self._source.origin and not all(map(_find, origin["files"]))
        return {"type": "resumed"} | ({"origin": self._origin()} if has_moved else {})

    def _origin(self) -> Event | None:
        origin = self._source.origin
        return origin and {"files": list(origin.files), "goal": origin.goal}

    def names(self) -> list[str]:
        return action_names(self.problem)

    def rules(self, binding: Binding) -> Rules:
        policies = {name: bound.policy for name, bound in binding.handlers.items()}
        return Rules(self._source, self.problem, self.digest, policies, frozenset(binding.sensors))

    def check_goal(self, goal: str) -> None:
        if isinstance(self._source, Shop):
            raise InputError("a shop has no goal to change; reschedule it")
        parse_condition(self.problem, goal, Place(path="goal"))

    def encode_plan(self, plan: Iterable[Any]) -> list[Any]:
        if isinstance(self._source, Shop):
            return [step.to_dict() for step in self._schedule(plan)]
        steps = (resolve(self.problem, step) for step in as_steps(plan))
        return [[action.name, *bindings.values()] for action, bindings in steps]

    def plan(self, history: History, rules: Rules) -> Event:
        given = None if history.plans else history.settings["plan"]
        if not isinstance(self._source, Shop):
            steps = None if given is None else [Step(name, tuple(args)) for name, *args in given]
            return make_plan(history, rules, steps)
        if history.is_edited:
            return self._reschedule(self._source, history, rules)
        if history.plans:
            # Only a schedule keeps a shop's rules, so there is no planning around a step.
            return make_plan(history, rules, [task.step for task in history.queue])
        if given is None:
            result = solve(self._source, time_limit=history.settings["planning_seconds"])
            if result.plan is None:
                return {"type": "failing", "reason": result.explanation}
            given = result.plan
        plan: Plan = shops.as_plan(self._source, self._schedule(given))
        return make_plan(history, rules, plan)

    def _reschedule(self, shop: Shop, history: History, rules: Rules) -> Event:
        rest, plan = shops.remainder(shop, history), Plan(())
        if rest.operations:
            result = solve(rest, time_limit=history.settings["planning_seconds"])
            if result.stats.stopped_by == "interrupt":
                raise KeyboardInterrupt
            if not isinstance(result.plan, Schedule):
                # Failing would undo the work so far, for what may be a slip in an edit.
                return ask("planning", f"with the edited shop, {result.explanation}; try again?")
            plan = shops.as_plan(rest, result.plan)
        left: dict[Entry, Value] = {("left", ()): len(rest.operations)}
        recounted = copy(history)
        recounted.state = history.state | left
        event = take_plan(recounted, rules, plan)
        done = history.done_by_action.get("process", ())
        gone = [task.number for task in done if task.step.args[:2] not in shop.operations]
        return event | {"assumed": encode_entries(left), "written_off": gone}

    def _schedule(self, rows: Iterable[Any]) -> Schedule:
        assert isinstance(self._source, Shop)
        verdict, checked = check_shop(self._source, rows)
        if checked is None:
            raise InputError(f"the schedule is not valid: {verdict.explanation}")
        return report(checked)


def _load_again(origin: Event | None) -> Problem | Shop:
    if origin is None:
        raise InputError("this run's problem was made in Python; pass it to carry on")
    files = []
    for file in origin["files"]:
        if (found := _find(file)) is None:
            advice = (
                "say where it is now, with `goap runs resume ID FILE` or by passing the problem"
            )
            raise InputError(f"the run's file {file!r} is gone; {advice}")
        files.append(found)
    source: Problem | Shop = load(*files, goal=origin["goal"])
    return source


def _find(file: str) -> str | None:
    """A path may lead through a folder that is gone, as `scratch/../domain.yaml` does."""
    return next(filter(os.path.lexists, [file, os.path.normpath(file)]), None)
