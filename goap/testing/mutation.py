"""Drops each precondition and constraint in turn, to see whether any test would notice."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from goap.core.frozen import FrozenDict
from goap.planning.compilations.variants import without_constraints
from goap.planning.model import expressions as ex
from goap.planning.model.problem import Problem
from goap.planning.model.rendering import render
from goap.testing.cases import Case, cases_of
from goap.testing.outcomes import Mutant

_SHARE = 0.1
"""Of the time limit, for a first round, which catches most mutants."""


def mutate(problem: Problem, seconds: float | None, seed: int) -> Iterator[Mutant]:
    for mutant, mutated in _mutants(problem):
        yield _tried(mutant, cases_of(mutated, seed, set()), seconds)


def _tried(mutant: Mutant, cases: list[Case], seconds: float | None) -> Mutant:
    for limit in (None,) if seconds is None else (seconds * _SHARE, seconds):
        doubtful = []
        for case in cases:
            outcome = case.run(limit)
            if outcome.status == "failed":
                return replace(mutant, status="caught", caught_by=case.name)
            doubtful += [(case, outcome)] if outcome.status in ("sampled", "undecided") else []
        cases = [case for case, _ in doubtful]
    has_held = all(outcome for _, outcome in doubtful)
    return mutant if has_held else replace(mutant, status="undecided")


def _mutants(problem: Problem) -> Iterator[tuple[Mutant, Problem]]:
    for name, action in problem.actions.items():
        for key in "precondition", "during":
            parts = ex.conjuncts(getattr(action, key))
            for index, part in enumerate(parts):
                others: dict[str, Any] = {key: ex.conjunction(parts[:index] + parts[index + 1 :])}
                actions = FrozenDict(problem.actions | {name: replace(action, **others)})
                mutant = Mutant("precondition", name, render(part), part.place)
                yield mutant, replace(problem, actions=actions)
    for name, constraint in problem.constraints.items():
        mutant = Mutant("constraint", name, render(constraint.condition), constraint.place)
        yield mutant, without_constraints(problem, [name])
    for name, rule in problem.trajectory.items():
        yield (
            Mutant("constraint", name, rule.words(), rule.place),
            without_constraints(problem, [name]),
        )
