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
from goap.testing import examiners, properties, scenarios
from goap.testing.outcomes import Outcome


class Case(NamedTuple):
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
        its for its in claims.scenarios if its.solvable is not None and not its.problem.has_goal
    ]
    needy += [its for its in claims.properties if its.is_about_plans and not problem.has_goal]
    if needy:
        reason = f"{needy[0].name!r} needs a goal; give one, or add a problem file"
        raise InputError(reason, needy[0].place)
    return [
        Case("scenario", its.name, its.place, partial(scenarios.play, its, taken=taken))
        for its in claims.scenarios
    ] + [
        Case("property", its.name, its.place, partial(_hold, problem, its, claims.ranges, seed))
        for its in claims.properties
    ]


def _hold(
    problem: Problem, claim: Property, ranges: list[Range], seed: int, prober: Prober
) -> Outcome:
    examine: examiners.Examiner = examiners.no_dead_ends
    if claim.order:
        examine = partial(examiners.in_order, claim.order)
    elif claim.kind != "no_dead_ends":
        examine = partial(
            examiners.always if claim.kind == "always" else examiners.at_end, claim.condition
        )
    is_about_plans, conditions = claim.is_about_plans, [claim.condition]
    return properties.hold(problem, examine, ranges, prober, seed, is_about_plans, conditions)
