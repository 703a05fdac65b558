"""Numeric expressions as weighted sums of their other parts."""

from __future__ import annotations

from fractions import Fraction
from typing import TypeAlias

from goap.core.numbers import Exact, simplest
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression

Linear: TypeAlias = dict[Expression, Exact]
"""The weight of each term, which is never 0. The constant is under `ONE`."""

ONE = ex.Number(1)


def combine(first: Linear, second: Linear, factor: Exact) -> Linear:
    """`first + factor * second`."""
    total = dict(first)
    for term, weight in second.items():
        total[term] = simplest(total.get(term, 0) + factor * weight)
    return {term: weight for term, weight in total.items() if weight}


def linear_form(number: Expression) -> Linear:
    """A product of two parts that are not numbers stays whole, as one term."""
    if isinstance(number, ex.Number):
        return combine({}, {ONE: number.value}, 1)
    if not isinstance(number, ex.Arithmetic):
        return {number: 1}
    total, *others = map(linear_form, number.operands)
    for other in others:
        if number.operator == "*" and total.keys() <= {ONE}:
            total = combine({}, other, total.get(ONE, 0))
        elif number.operator in ("+", "-"):
            total = combine(total, other, 1 if number.operator == "+" else -1)
        elif number.operator == "*" and other.keys() <= {ONE}:
            total = combine({}, total, other.get(ONE, 0))
        elif number.operator == "/" and other.keys() == {ONE}:
            total = combine({}, total, Fraction(1, other[ONE]))
        else:
            return {number: 1}
    return total


def as_expression(form: Linear) -> Expression:
    products = [ex.Arithmetic("*", (ex.Number(weight), term)) for term, weight in form.items()]
    return ex.Arithmetic("+", (ex.Number(0), *products))
