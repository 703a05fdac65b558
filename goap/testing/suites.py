"""`run`: all that a file claims."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from goap.api.loading import load_with_or_without_goal
from goap.api.sides import side_of
from goap.core.errors import NOWHERE, InputError, Place
from goap.io.text import PathLike
from goap.planning.model.problem import Problem
from goap.scheduling.model.shop import Shop
from goap.testing import mutation
from goap.testing.cases import Case, cases_of
from goap.testing.outcomes import Mutant, Outcome, Report
from goap.testing.shop_cases import IN_A_FOLDER, shop_cases, shop_tests_in

if TYPE_CHECKING:
    from goap.testing.conformance import Handlers


class Suite(NamedTuple):
    """The tests of one file, and the actions that its scenarios have taken."""

    problem: Problem | None
    """`None` for a shop."""
    cases: list[Case]
    taken: set[str]

    def uncovered(self) -> tuple[str, ...]:
        """Once its scenarios have run."""
        return tuple(n for n in self.problem.actions if n not in self.taken) if self.problem else ()


def run(
    problem: Problem | Shop | PathLike,
    *,
    handlers: Handlers | None = None,
    mutate: bool = False,
    time_limit: float | None = 10,
    seed: int = 0,
    progress: Callable[[Outcome], object] | None = None,
) -> Report:
    """Run the properties and scenarios of a problem, a domain file, or a shop's file of tests.

    Args:
        handlers: Also check these, as `check_handlers` does.
        mutate: If all pass, also drop each precondition and constraint in turn.
        time_limit: Seconds for each property and scenario.
        progress: Called with each outcome.
    """
    suite = suite_of(problem, seed)
    cases, outcomes = list(suite.cases), []
    if suite.problem is None and (mutate or handlers is not None):
        raise InputError("handlers and mutation are for a domain's actions, and a shop has none")
    if suite.problem is not None and handlers is not None:
        from goap.testing.conformance import conform

        rehearse = partial(conform, suite.problem, handlers, seed=seed)
        cases.append(Case("handlers", "", NOWHERE, rehearse))
    if not cases:
        reason = "there is nothing to test; add `properties` or `scenarios`"
        raise InputError(reason, _place(problem))
    for case in cases:
        outcomes.append(case.run(time_limit))
        if progress:
            progress(outcomes[-1])
    mutants: tuple[Mutant, ...] = ()
    if suite.problem and mutate and all(outcomes):
        mutants = tuple(mutation.mutate(suite.problem, time_limit, seed))
    return Report(tuple(outcomes), suite.uncovered(), mutants)


def suite_of(source: Problem | Shop | PathLike, seed: int) -> Suite:
    problem = source
    if isinstance(source, str | os.PathLike):
        if root := shop_tests_in(source):
            return Suite(None, shop_cases(root, seed), set())
        problem = load_with_or_without_goal(source)
    side_of(problem)
    if not isinstance(problem, Problem):
        reason = f"a shop's tests are in a file of their own, such as {IN_A_FOLDER} in its folder"
        raise InputError(reason, _place(source))
    taken: set[str] = set()
    return Suite(problem, cases_of(problem, seed, taken), taken)


def _place(source: object) -> Place:
    return Place(os.fspath(source)) if isinstance(source, str | os.PathLike) else NOWHERE
