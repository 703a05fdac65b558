"""What a run is about, a domain's problem or a shop, behind one face."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from goap.checking import check_shop
from goap.diagnosis.report import report
from goap.execution import shops
from goap.execution.binding import Binding
from goap.execution.events import Event
from goap.execution.history import History
from goap.execution.planning import make_plan
from goap.execution.rules import Rules
from goap.formats.domain.conditions import parse_condition
from goap.formats.loading import load
from goap.formats.requests.amending import amend
from goap.model.amendments import Amendment
from goap.model.digest import digest
from goap.model.errors import InputError, Place
from goap.model.plan import Plan, Step
from goap.model.problem import Problem
from goap.model.schedule import Schedule
from goap.model.shop import Shop
from goap.solving.solver import solve
from goap.verification.replay import as_steps, resolve


class Subject:
    def __init__(self, source: Problem | Shop) -> None:
        if not isinstance(source, Problem | Shop):
            raise InputError(f"expected a problem, not {type(source).__name__}; see goap.load")
        self._source, self._digest = source, digest(source)
        self.problem = shops.as_problem(source) if isinstance(source, Shop) else source

    @classmethod
    def of_run(cls, history: History, given: Problem | Shop | None) -> Subject:
        origin = history.settings["origin"]
        if given is None and origin is None:
            raise InputError("this run's problem was made in Python; pass it to carry on")
        source: Any = load(*origin["files"], goal=origin["goal"]) if given is None else given
        if (request := history.settings["request"]) and getattr(source, "amendment", True) is None:
            source = amend(source, Amendment.from_dict(request))
        return cls(source)

    def describe(self) -> Event:
        origin, amendment = self._source.origin, self._source.amendment
        calls = amendment.calls if amendment else ()
        return {
            "problem": self._source.name,
            "digest": self._digest,
            "origin": origin and {"files": list(origin.files), "goal": origin.goal},
            "actions": self.names(),
            "request": amendment and amendment.to_dict(),
            "calls": list(calls),
            "spent": {
                name: sum(call[name] or 0 for call in calls)
                for name in ("tokens", "money", "seconds")
            },
        }

    def names(self) -> list[str]:
        """Of what can be allowed or disabled: actions, and the tools of open steps."""
        steps = filter(None, (action.model for action in self.problem.actions.values()))
        return list(
            dict.fromkeys([*self.problem.actions, *(name for its in steps for name in its.tools)])
        )

    def rules(self, binding: Binding) -> Rules:
        policies = {name: bound.policy for name, bound in binding.handlers.items()}
        return Rules(self.problem, self._digest, policies, frozenset(binding.sensors))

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

    def _schedule(self, rows: Iterable[Any]) -> Schedule:
        assert isinstance(self._source, Shop)
        verdict, checked = check_shop(self._source, rows)
        if checked is None:
            raise InputError(f"the schedule is not valid: {verdict.explanation}")
        return report(checked)
