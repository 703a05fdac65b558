"""The properties and scenarios that a file states, each ready to be run by itself."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

from goap.core.errors import InputError, Place
from goap.planning.explain.probing import Prober
from goap.planning.formats.domain.claims import Property, Scenario, claims_of
from goap.planning.formats.domain.ranges import Range
from goap.planning.model.problem import Problem
from goap.testing import properties, property_checks, scenarios
from goap.testing.answers import every_answer, has_answers
from goap.testing.outcomes import Outcome


class Case(NamedTuple):
    """One test that can be run by itself."""

    kind: Literal["property", "scenario", "handlers"]
    name: str
    place: Place
    attempt: Callable[[Prober], Outcome]

    def run(self, seconds: float | None) -> Outcome:
        """A reachable state that the domain gives no meaning to is a failure, like any other."""
        try:
            outcome = self.attempt(Prober(seconds))
        except InputError as error:
            if self.kind == "handlers":
                raise
            outcome = Outcome("failed", str(error))
        return replace(outcome, kind=self.kind, name=self.name, place=self.place)


def cases_of(problem: Problem, seed: int, taken: set[str]) -> list[Case]:
    """Scenarios add the actions that they take to `taken`."""
    claims = claims_of(problem)
    # With no goal these would hold for nothing.
    needy: list[Property | Scenario] = [
        scenario
        for scenario in claims.scenarios
        if scenario.solvable is not None and not scenario.problem.has_goal
    ]
    needy += [claim for claim in claims.properties if claim.is_about_plans and not problem.has_goal]
    if needy:
        reason = f"{needy[0].name!r} needs a goal; give one, or add a problem file"
        raise InputError(reason, needy[0].place)
    cases = []
    for scenario in claims.scenarios:
        play = partial(scenarios.play, scenario, taken=taken)
        cases.append(Case("scenario", scenario.name, scenario.place, play))
    if problem.has_goal and has_answers(problem):
        name, place = "every answer leaves a plan", problem.goal.place
        cases.append(Case("property", name, place, partial(every_answer, problem)))
    for claim in claims.properties:
        hold = partial(_hold, problem, claim, claims.ranges, seed)
        cases.append(Case("property", claim.name, claim.place, hold))
    return cases


def _hold(
    problem: Problem, claim: Property, ranges: list[Range], seed: int, prober: Prober
) -> Outcome:
    checks = properties.checks_for(problem)
    check: property_checks.PropertyCheck = checks.no_dead_ends
    if claim.order:
        check = partial(checks.in_order, claim.order)
    elif claim.rule:
        check = partial(checks.over_time, claim.rule)
    elif claim.kind == "always":
        check = partial(checks.always, claim.condition)
    elif claim.kind != "no_dead_ends":
        check = partial(checks.at_end, claim.condition)
    conditions = [claim.condition]
    return properties.hold(problem, check, ranges, prober, seed, claim.is_about_plans, conditions)
