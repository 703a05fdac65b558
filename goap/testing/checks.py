"""The checks that take one call."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from goap.core.errors import Place
from goap.io.documents.nodes import Pairs, Scalar
from goap.planning.explain.probing import Prober
from goap.planning.formats.domain.claims import read_order
from goap.planning.model.callbacks import StateView
from goap.planning.model.problem import Problem
from goap.planning.side import require_domain, require_untimed
from goap.scheduling.model.shop import Shop
from goap.testing import varying
from goap.testing.outcomes import Outcome, PropertyError
from goap.testing.properties import checks_for
from goap.testing.sides import DomainTester, choose_tester
from goap.testing.varying import Ranges

if TYPE_CHECKING:
    from goap.testing.conformance import Handlers


def check_always(
    problem: Problem,
    condition: str | Callable[[StateView], object],
    *,
    ranges: Ranges | None = None,
    time_limit: float | None = 10,
    seed: int = 0,
) -> Outcome:
    """The condition holds in every state that steps can reach, whatever the goal.

    Args:
        ranges: Other starts to try, as under `ranges` in a file. By default, the file's.
        time_limit: Seconds. With more of them, a proof is tried on more states.
    """
    __tracebackhide__ = True
    require_domain(problem, "check_always")
    return _ensure(DomainTester(problem, ranges, time_limit, seed).always(condition))


def check_order(
    problem: Problem,
    first: str,
    then: str,
    *,
    for_each: Mapping[str, str] | None = None,
    ranges: Ranges | None = None,
    time_limit: float | None = 10,
    seed: int = 0,
) -> Outcome:
    """No step like `then` is ever taken without a step like `first` somewhere before it.

    `check_order(problem, "(drain r)", "(upgrade r)", for_each={"r": "replica"})`
    """
    __tracebackhide__ = True
    require_domain(problem, "check_order")
    loop = Pairs(Place(path="for_each"))
    for pair in varying.pairs_in(for_each or {}, "for_each"):
        loop.add(*pair)
    one = Scalar(str(first), str(first), Place(path="first"))
    other = Scalar(str(then), str(then), Place(path="then"))
    claim = partial(checks_for(problem).in_order, read_order(problem, one, other, loop))
    return _ensure(DomainTester(problem, ranges, time_limit, seed).hold(claim))


def check_plans(
    problem: Problem | Shop,
    predicate: str | Callable[[Any], object],
    *,
    best_only: bool = False,
    ranges: Ranges | None = None,
    time_limit: float | None = 10,
    seed: int = 0,
) -> Outcome:
    """Every plan satisfies the predicate; with `best_only`, the planner's own plan does.

    A condition as text is about the state at the end, or about a shop's schedule. A function gets a
    `Trace`, or a shop's `Result`.
    """
    __tracebackhide__ = True
    return _ensure(choose_tester(problem, ranges, time_limit, seed).plans(predicate, best_only))


def check_no_dead_ends(
    problem: Problem | Shop,
    *,
    ranges: Ranges | None = None,
    time_limit: float | None = 10,
    seed: int = 0,
) -> Outcome:
    """From every reachable state the goal can be reached. A shop's variations have schedules."""
    __tracebackhide__ = True
    return _ensure(choose_tester(problem, ranges, time_limit, seed).no_dead_ends())


def check_handlers(
    problem: Problem, handlers: Handlers, *, time_limit: float | None = 10, seed: int = 0
) -> Outcome:
    """Handlers do what their actions declare, as far as their sensors and checks can tell.

    This really calls them, many times and with no approvals, so they must act on a test world.
    `handlers` is a function that makes a fresh one and returns its handlers and sensors; or a file,
    which is loaded anew for each trace, with an empty folder as the working directory.
    """
    __tracebackhide__ = True
    from goap.testing.conformance import conform

    require_untimed(problem, "check_handlers")
    return _ensure(replace(conform(problem, handlers, Prober(time_limit), seed), kind="handlers"))


def _ensure(outcome: Outcome) -> Outcome:
    __tracebackhide__ = True
    if not outcome:
        raise PropertyError(outcome)
    return outcome
