"""How a property is tried on a domain and on a shop, and the one place that tells which."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any, TypeAlias

from hypothesis.strategies import SearchStrategy

from goap.api.sides import side_of
from goap.core.errors import InputError, Place
from goap.core.result import Result
from goap.planning.compilations.variants import starting_from
from goap.planning.explain.probing import Prober
from goap.planning.formats.domain.conditions import parse_condition
from goap.planning.model.callbacks import StateView
from goap.planning.model.expressions import Callback, Expression
from goap.planning.model.problem import Problem
from goap.scheduling.model.shop import Shop
from goap.testing import properties, property_checks, schedules, varying
from goap.testing.outcomes import Outcome
from goap.testing.properties import checks_for
from goap.testing.trace import Trace
from goap.testing.varying import Ranges

Predicate: TypeAlias = str | Callable[[Any], object]


def choose_tester(
    problem: Problem | Shop, ranges: Ranges | None, seconds: float | None = None, seed: int = 0
) -> DomainTester | ShopTester:
    side_of(problem)
    if isinstance(problem, Shop):
        return ShopTester(problem, ranges, seconds, seed)
    return DomainTester(problem, ranges, seconds, seed)


@dataclass(frozen=True, slots=True)
class DomainTester:
    """Tries properties of a problem, from its own start and from others within the ranges."""

    problem: Problem
    ranges: Ranges | None
    seconds: float | None
    seed: int

    def always(self, condition: Predicate) -> Outcome:
        wanted = _condition(self.problem, condition)
        return self.hold(partial(checks_for(self.problem).always, wanted), conditions=[wanted])

    def plans(self, predicate: Predicate, best_only: bool) -> Outcome:
        checks = checks_for(self.problem)
        of_plans = property_checks.best_plan if best_only else checks.every_plan
        if callable(predicate):
            check = partial(of_plans, lambda start, steps: _fault(predicate, Trace(start, steps)))
            return self.hold(check, True)
        wanted = _condition(self.problem, predicate)
        if best_only:
            check = partial(of_plans, partial(property_checks.false_after, wanted))
        else:
            check = partial(checks.at_end, wanted)
        return self.hold(check, True, [wanted])

    def no_dead_ends(self) -> Outcome:
        return self.hold(checks_for(self.problem).no_dead_ends, True)

    def variations(self) -> SearchStrategy[Any] | None:
        if not (within := varying.ranges_of(self.problem, self.ranges)):
            return None
        return varying.starts(self.problem, within).map(partial(starting_from, self.problem))

    def hold(
        self,
        check: property_checks.PropertyCheck,
        is_about_plans: bool = False,
        conditions: Sequence[Expression] = (),
    ) -> Outcome:
        within = varying.ranges_of(self.problem, self.ranges)
        return properties.hold(
            self.problem, check, within, Prober(self.seconds), self.seed, is_about_plans, conditions
        )


@dataclass(frozen=True, slots=True)
class ShopTester:
    """Tries properties of a shop's schedules, as it is and as disturbed within the ranges."""

    shop: Shop
    ranges: Ranges | None
    seconds: float | None
    seed: int

    def plans(self, predicate: Predicate, best_only: bool) -> Outcome:
        """Only the planner's own schedule is ever looked at, whatever `best_only` says."""
        if callable(predicate):
            return self._hold(partial(_schedule_fault, predicate))
        wanted = _condition(schedules.as_state(self.shop), predicate)
        return self._hold(partial(schedules.breaks, wanted))

    def no_dead_ends(self) -> Outcome:
        return self._hold(schedules.has_a_schedule)

    def variations(self) -> SearchStrategy[Any] | None:
        if not (within := self._within()):
            return None
        return varying.disturbances(self.shop, within).map(partial(varying.disturbed, self.shop))

    def _hold(self, judge: schedules.Judge) -> Outcome:
        return schedules.hold(self.shop, judge, self._within(), Prober(self.seconds), self.seed)

    def _within(self) -> varying.ShopRanges:
        return varying.read_shop_ranges(varying.pairs_in(self.ranges or {}, "ranges"))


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
