"""Drops each precondition and constraint in turn, to see whether any test would notice."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from goap.model import expressions as ex
from goap.model.frozen import FrozenDict
from goap.model.problem import Problem
from goap.model.rendering import render
from goap.model.variants import without_constraints
from goap.testing.cases import cases_of
from goap.testing.outcomes import Mutant

_SHARE = 0.1
"""Of the time limit, for each test of each mutant."""


def mutate(problem: Problem, seconds: float | None, seed: int) -> Iterator[Mutant]:
    for mutant, mutated in _mutants(problem):
        outcomes = (
            case.run(seconds and seconds * _SHARE) for case in cases_of(mutated, seed, set())
        )
        caught = next((its.name for its in outcomes if its.status == "failed"), None)
        yield replace(mutant, caught_by=caught)


def _mutants(problem: Problem) -> Iterator[tuple[Mutant, Problem]]:
    for name, action in problem.actions.items():
        parts = ex.conjuncts(action.precondition)
        for index, part in enumerate(parts):
            weaker = replace(
                action, precondition=ex.conjunction(parts[:index] + parts[index + 1 :])
            )
            mutated = replace(problem, actions=FrozenDict(problem.actions | {name: weaker}))
            yield Mutant("precondition", name, render(part), None, part.place), mutated
    for name, constraint in problem.constraints.items():
        mutant = Mutant("constraint", name, render(constraint.condition), None, constraint.place)
        yield mutant, without_constraints(problem, [name])
