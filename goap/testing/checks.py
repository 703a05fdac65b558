"""The checks that take one call."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial, wraps
from typing import TYPE_CHECKING, Any

from goap.api.sides import side_of
from goap.core.errors import InputError, Place
from goap.core.result import Result
from goap.io.documents.nodes import Pairs, Scalar
from goap.planning.explain.probing import Prober
from goap.planning.formats.domain.claims import read_order
from goap.planning.formats.domain.conditions import parse_condition
from goap.planning.model.callbacks import StateView
from goap.planning.model.expressions import Callback, Expression
from goap.planning.model.problem import Problem
from goap.planning.side import require_domain
from goap.scheduling.model.shop import Shop
from goap.testing import properties, property_checks, schedules, varying
from goap.testing.outcomes import Outcome, PropertyError
from goap.testing.trace import Trace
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
    wanted = _condition(problem, condition)
    claim = partial(property_checks.always, wanted)
    return _ensure(_hold(problem, claim, ranges, time_limit, seed, conditions=[wanted]))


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
    one, other = (
        Scalar(str(s), str(s), Place(path=p)) for p, s in (("first", first), ("then", then))
    )
    claim = partial(property_checks.in_order, read_order(problem, one, other, loop))
    return _ensure(_hold(problem, claim, ranges, time_limit, seed))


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
    side_of(problem)
    if isinstance(problem, Shop):
        judge: schedules.Judge = partial(_schedule_fault, predicate)
        if not callable(predicate):
            judge = partial(schedules.breaks, _condition(schedules.as_state(problem), predicate))
        return _ensure(_hold_shop(problem, judge, ranges, time_limit, seed))
    property_check = property_checks.best_plan if best_only else property_checks.every_plan
    conditions = [] if callable(predicate) else [_condition(problem, predicate)]
    if callable(predicate):
        claim = partial(property_check, lambda start, steps: _fault(predicate, Trace(start, steps)))
    elif best_only:
        claim = partial(property_check, partial(property_checks.false_after, conditions[0]))
    else:
        claim = partial(property_checks.at_end, conditions[0])
    return _ensure(_hold(problem, claim, ranges, time_limit, seed, True, conditions))


def check_no_dead_ends(
    problem: Problem | Shop,
    *,
    ranges: Ranges | None = None,
    time_limit: float | None = 10,
    seed: int = 0,
) -> Outcome:
    """From every reachable state the goal can be reached. A shop's variations have schedules."""
    __tracebackhide__ = True
    side_of(problem)
    if isinstance(problem, Shop):
        return _ensure(_hold_shop(problem, schedules.has_a_schedule, ranges, time_limit, seed))
    return _ensure(_hold(problem, property_checks.no_dead_ends, ranges, time_limit, seed, True))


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

    require_domain(problem, "check_handlers")
    return _ensure(replace(conform(problem, handlers, Prober(time_limit), seed), kind="handlers"))


def _hold(
    problem: Problem,
    claim: property_checks.PropertyCheck,
    ranges: Ranges | None,
    seconds: float | None,
    seed: int,
    is_about_plans: bool = False,
    conditions: Sequence[Expression] = (),
) -> Outcome:
    within = varying.ranges_of(problem, ranges)
    return properties.hold(
        problem, claim, within, Prober(seconds), seed, is_about_plans, conditions
    )


def _hold_shop(
    shop: Shop, judge: schedules.Judge, ranges: Ranges | None, seconds: float | None, seed: int
) -> Outcome:
    within = varying.read_shop_ranges(varying.pairs_in(ranges or {}, "ranges"))
    return schedules.hold(shop, judge, within, Prober(seconds), seed)


def _ensure(outcome: Outcome) -> Outcome:
    __tracebackhide__ = True
    if not outcome:
        raise PropertyError(outcome)
    return outcome


def _condition(problem: Problem, condition: str | Callable[[StateView], object]) -> Expression:
    if not callable(condition):
        return parse_condition(problem, condition, Place(path="condition"))
    return Callback(wraps(condition)(lambda state: not _fault(condition, state)), (), "bool")


def _schedule_fault(predicate: Any, shop: Shop, result: Result) -> str | None:
    return _fault(predicate, result) if result else None


def _fault(predicate: Callable[[Any], object], subject: object) -> str | None:
    name = getattr(predicate, "__name__", "<lambda>").replace("<lambda>", "the predicate")
    try:
        answer = predicate(subject)
    except AssertionError as error:
        return f"{name} fails: {error}".removesuffix(": ")
    # Taking these for a pass would let a forgotten `return` or `all` hide every failure.
    if answer is None:
        raise InputError(f"{name} returned None; end it with `return True` if it only asserts")
    if answer not in (True, False):
        raise InputError(f"{name} returned a {type(answer).__name__}, and not true or false")
    return None if answer else f"{name} is false"
