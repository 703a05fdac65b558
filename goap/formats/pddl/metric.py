"""Turns a metric into action costs: a step costs what it adds to the metric."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from fractions import Fraction
from math import prod
from typing import TypeAlias

from goap.formats.pddl.formulas import Scope, calculate, read_number
from goap.formats.pddl.initial import Entries, objects_of
from goap.formats.pddl.syntax import Group
from goap.formats.pddl.unsupported import unsupported
from goap.formats.pddl.vocabulary import TOTAL_COST, Signature
from goap.model import expressions as ex
from goap.model.errors import InputError, unknown
from goap.model.expressions import Expression
from goap.model.numbers import Exact, format_number, simplest
from goap.model.problem import ActionSchema, Effect
from goap.model.rendering import render

Weights: TypeAlias = dict[Expression, Exact]
"""A linear combination of ground fluents, with its constant term under `_ONE`."""

_ONE = ex.Number(1)
_ZERO = ex.Number(0)
# The space keeps it apart from every declared name.
_STEPS = ex.Read("total time")


def read_metric(
    section: Group, scope: Scope, actions: Sequence[ActionSchema], initial: Mapping[str, Entries]
) -> Weights:
    first, formula = section.operands(2, "(:metric minimize EXPRESSION)")
    direction = first.as_word("minimize")
    if direction.text == "maximize":
        raise unsupported(direction, "metrics to be made as large as possible", "maximize")
    if direction.text != "minimize":
        raise direction.error(unknown("direction", direction.text, ["minimize"]))
    vocabulary = copy(scope.vocabulary)
    steps = Signature(_STEPS.name, (), section.place)
    vocabulary.functions = {"total-time": steps, **vocabulary.functions}
    changing = {effect.target.name for action in actions for effect in action.effects}
    changing.add(vocabulary.functions[TOTAL_COST].name)
    fixed = {name: entries for name, entries in initial.items() if name not in changing}
    weights = _linear(read_number(formula, Scope(vocabulary)), fixed)
    weights.pop(_ONE, None)
    _refuse_gains(weights, actions, initial, vocabulary.functions[TOTAL_COST].name)
    return weights


def _refuse_gains(
    weights: Weights, actions: Sequence[ActionSchema], initial: Mapping[str, Entries], total: str
) -> None:
    """A step that lowers the metric could lie anywhere, even past the goal, and undo a proof."""
    effects = [effect for action in actions for effect in action.effects]
    signed = {name for name, its in initial.items() if any(map(_is_negative, its.values()))}
    while more := {e.target.name for e in effects if _sign(e.value, signed) != 1} - signed:
        signed |= more
    for fluent, weight in weights.items():
        for effect in effects if weight else ():
            if _hits(effect, fluent) is None:
                continue
            # PDDL itself forbids a negative increase of total-cost.
            is_trusted = effect.target.name == total and weight > 0
            is_safe = _sign(effect.value, signed) * weight > 0 or effect.value == _ZERO
            if effect.operation != "+=" or not (is_safe or is_trusted):
                reason = (
                    f"this effect may lower the metric, through {render(fluent)}; "
                    "metrics that can fall are not supported"
                )
                raise InputError(reason, effect.place)


def _is_negative(value: object) -> bool:
    return isinstance(value, int | Fraction) and value < 0


def _sign(formula: Expression, signed: set[str]) -> int:
    """1 if it is never negative, -1 if never positive, and 0 if that is not evident."""
    if isinstance(formula, ex.Number | ex.Truth):
        return -1 if formula.value < 0 else 1
    if not isinstance(formula, ex.Arithmetic):
        return int(isinstance(formula, ex.Read) and formula.name not in signed)
    signs = [_sign(operand, signed) for operand in formula.operands]
    if formula.operator in "*/":
        return prod(signs)
    if formula.operator == "-":
        signs = [-sign for sign in signs[1:]] + (signs[:1] if formula.operands[0] != _ZERO else [])
    return signs[0] if len(set(signs)) == 1 else 0


def with_cost(action: ActionSchema, weights: Weights) -> ActionSchema:
    terms: list[Expression] = []
    for fluent, weight in weights.items():
        for change in _changes(action, fluent):
            factors = [change] if weight == 1 else [ex.Number(simplest(weight)), change]
            terms.append(calculate("*", factors, change.place))
    place = terms[-1].place if terms else action.place
    cost = calculate("+", terms or [_ZERO], place)
    if isinstance(cost, ex.Number) and cost.value < 0:
        amount = format_number(cost.value)
        reason = f"action {action.name!r} costs {amount}, and a cost may not be negative"
        raise InputError(reason, place)
    return replace(action, cost=cost)


def _linear(formula: Expression, fixed: Mapping[str, Entries]) -> Weights:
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


def _changes(action: ActionSchema, fluent: Expression) -> Iterator[Expression]:
    """Terms that add up to the action's change to one ground fluent."""
    if fluent == _STEPS:
        yield ex.Number(1, place=action.place)
    for effect in action.effects:
        test, place = _hits(effect, fluent), effect.place
        if test is None:
            continue
        if effect.parameters:
            yield ex.Aggregate("sum", effect.parameters, effect.value, test, place=place)
        elif test == ex.TRUE:
            yield effect.value
        else:
            yield ex.Conditional(test, effect.value, _ZERO, place=effect.value.place)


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
