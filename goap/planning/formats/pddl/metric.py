"""Turns a metric into action costs: a step costs what it adds to the metric."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from goap.core.errors import InputError, Place, unknown
from goap.core.numbers import Exact, simplest
from goap.planning.formats.pddl.formulas import PddlScope, calculate, read_number
from goap.planning.formats.pddl.initial import Entries, objects_of
from goap.planning.formats.pddl.syntax import Group
from goap.planning.formats.pddl.vocabulary import TOTAL_COST, PddlSignature
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import ActionSchema, Effect, TimedEvent, Weights
from goap.planning.model.rendering import render

Combination: TypeAlias = dict[Expression, Exact]
"""A linear combination of ground fluents, with its constant term under `_ONE`."""

_DIRECTIONS = {"minimize": 1, "maximize": -1}
_ONE = ex.Number(1)
_ZERO = ex.Number(0)
# The space keeps it apart from every declared name.
_STEPS = ex.Read("total time")


class Metric(NamedTuple):
    """A PDDL metric as a weighted sum to minimize."""

    weights: Combination
    """Of the expression to minimize, which is the opposite of one to maximize."""
    is_maximized: bool
    places: dict[str, Place]
    """For each action, the effect to blame if it improves the metric."""
    is_action_costs: bool
    """It minimizes `total-cost` and nothing else."""


def read_metric(
    section: Group,
    scope: PddlScope,
    actions: Sequence[ActionSchema],
    initial: Mapping[str, Entries],
) -> Metric:
    first, formula = section.operands(2, "(:metric minimize EXPRESSION)")
    direction = first.as_word(" or ".join(_DIRECTIONS))
    if direction.text not in _DIRECTIONS:
        raise direction.error(unknown("direction", direction.text, _DIRECTIONS))
    vocabulary = copy(scope.vocabulary)
    steps = PddlSignature(_STEPS.name, (), section.place)
    vocabulary.functions = {"total-time": steps, **vocabulary.functions}
    changing = {effect.target.name for action in actions for effect in action.all_effects}
    changing.add(vocabulary.functions[TOTAL_COST].name)
    fixed = {name: entries for name, entries in initial.items() if name not in changing}
    weights = _linear(read_number(formula, replace(scope, vocabulary=vocabulary)), fixed)
    weights.pop(_ONE, None)
    for fluent, weight in weights.items():
        if weight and isinstance(fluent, ex.Read):
            _refuse_untracked(fluent, actions, initial)
    sign = _DIRECTIONS[direction.text]
    weights = {fluent: sign * weight for fluent, weight in weights.items()}
    places = {action.name: _blame(action, weights) for action in actions}
    total_cost = ex.Read(vocabulary.functions[TOTAL_COST].name)
    return Metric(weights, sign < 0, places, weights.keys() == {total_cost} and sign > 0)


def _blame(action: ActionSchema, weights: Combination) -> Place:
    """The first effect on the metric that is not a plain number in the right direction."""
    for effect in action.all_effects:
        for fluent, weight in weights.items():
            amount = effect.value if effect.operation == "+=" else None
            is_harmless = isinstance(amount, ex.Number) and amount.value * weight >= 0
            if weight and not is_harmless and _hits(effect, fluent) is not None:
                return effect.place
    return action.place


def _refuse_untracked(
    fluent: ex.Read, actions: Sequence[ActionSchema], initial: Mapping[str, Entries]
) -> None:
    """An assignment changes the metric by the new value less the old, if it is the only one."""
    for action in actions:
        effects = [effect for effect in action.all_effects if _hits(effect, fluent) is not None]
        for effect in (effect for effect in effects if effect.operation == "="):
            if objects_of(fluent) not in initial[fluent.name]:
                cause = "which has no value in :init"
            elif any(ex.Variable(name) not in effect.target.args for name, _ in effect.parameters):
                cause = "once for each object"
            elif sum(other.operation == "=" for other in effects) > 1:
                cause = "as another effect of the action does"
            else:
                continue
            reason = f"this effect may lower the metric or raise it: it assigns {render(fluent)}"
            raise InputError(f"{reason}, {cause}; use increase or decrease", effect.place)


def in_time(
    metric: Metric, timeline: Sequence[TimedEvent], section: Group
) -> tuple[Metric, Weights]:
    """With durative actions `total-time` is the makespan, and only the rest is a cost."""
    weights = dict(metric.weights)
    if (makespan := weights.pop(_STEPS, 0)) < 0:
        raise section.error("a metric that rewards a longer plan is not supported")
    for effect in (effect for event in timeline for effect in event.effects):
        if any(_hits(effect, fluent) is not None for fluent in weights):
            raise InputError("a timed literal may not change a fluent of the metric", effect.place)
    return metric._replace(weights=weights), Weights(int(bool(weights)), makespan)


def with_cost(action: ActionSchema, weights: Combination) -> ActionSchema:
    if action.at_start is not None:
        first = with_cost(replace(action, effects=action.at_start, at_start=None), weights)
        last = with_cost(replace(action, at_start=None), weights)
        return replace(action, cost=first.cost, end_cost=last.cost)
    terms: list[Expression] = []
    for fluent, weight in weights.items():
        for change in _changes(action, fluent, weight):
            factors = [change] if weight == 1 else [ex.Number(simplest(weight)), change]
            terms.append(calculate("*", factors, change.place))
    place = terms[-1].place if terms else action.place
    return replace(action, cost=calculate("+", terms or [_ZERO], place))


def _linear(formula: Expression, fixed: Mapping[str, Entries]) -> Combination:
    if isinstance(formula, ex.Number):
        return {_ONE: formula.value}
    if isinstance(formula, ex.Read) and formula.name in fixed:
        value = fixed[formula.name].get(objects_of(formula))
        if not isinstance(value, int | Fraction):
            raise InputError(f"{render(formula)} is read but was never set", formula.place)
        return {_ONE: value}
    if not isinstance(formula, ex.Arithmetic):
        return {formula: 1}
    total, *others = [_linear(operand, fixed) for operand in formula.operands]
    for other in others:
        if formula.operator in "+-":
            for fluent, weight in other.items():
                signed = weight if formula.operator == "+" else -weight
                total[fluent] = total.get(fluent, 0) + signed
            continue
        if formula.operator == "*" and list(total) == [_ONE]:
            total, other = other, total
        if list(other) != [_ONE]:
            reason = "non-linear metrics (a product or quotient of fluents) are not supported"
            raise InputError(reason, formula.place)
        if formula.operator == "/" and not other[_ONE]:
            raise InputError("division by zero in the metric", formula.place)
        factor = other[_ONE] if formula.operator == "*" else Fraction(1, other[_ONE])
        total = {fluent: weight * factor for fluent, weight in total.items()}
    return total


def _changes(action: ActionSchema, fluent: Expression, weight: Exact) -> Iterator[Expression]:
    """Terms that add up to the action's change to one ground fluent."""
    if fluent == _STEPS:
        yield ex.Number(1, place=action.place)
    for effect in action.effects:
        test, place = _hits(effect, fluent), effect.place
        if test is None:
            continue
        change = effect.value
        # Without a weight the old value does not matter, and may be unset.
        if effect.operation == "=" and weight:
            change = ex.Arithmetic("-", (change, effect.target), place=place)
        if effect.parameters:
            yield ex.Aggregate("sum", effect.parameters, change, test, place=place)
        elif test == ex.TRUE:
            yield change
        else:
            yield ex.Conditional(test, change, _ZERO, place=change.place)


def _hits(effect: Effect, fluent: Expression) -> Expression | None:
    """The condition under which the effect changes the fluent, if it ever does."""
    if not isinstance(fluent, ex.Read) or effect.target.name != fluent.name:
        return None
    tests = [effect.condition]
    for arg, wanted in zip(effect.target.args, fluent.args, strict=True):
        if isinstance(arg, ex.Variable):
            tests.append(ex.Compare("==", arg, wanted, place=effect.place))
        elif arg != wanted:
            return None
    return ex.conjunction(tests, effect.place)
