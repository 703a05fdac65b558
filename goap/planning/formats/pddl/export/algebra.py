"""Builds conditions and sums, leaving out the parts that make no difference."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from goap.core.numbers import simplest
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import FALSE, TRUE, Expression, Parameter

ZERO = ex.Number(0)
ONE = ex.Number(1)


def all_of(conditions: Iterable[Expression]) -> Expression:
    joined = ex.conjunction(conditions)
    return FALSE if FALSE in ex.conjuncts(joined) else joined


def any_of(conditions: Iterable[Expression]) -> Expression:
    parts: list[Expression] = []
    for condition in conditions:
        if condition == TRUE:
            return TRUE
        if condition != FALSE:
            parts.extend(condition.operands if isinstance(condition, ex.Or) else [condition])
    if not parts:
        return FALSE
    return parts[0] if len(parts) == 1 else ex.Or(tuple(parts))


def negate(condition: Expression) -> Expression:
    if isinstance(condition, ex.Truth):
        return ex.Truth(not condition.value)
    return condition.operand if isinstance(condition, ex.Not) else ex.Not(condition)


def exists(parameters: tuple[Parameter, ...], body: Expression) -> Expression:
    return ex.Aggregate("any", parameters, body) if parameters and body != FALSE else body


def for_all(parameters: tuple[Parameter, ...], body: Expression) -> Expression:
    return ex.Aggregate("all", parameters, body) if parameters and body != TRUE else body


def same(left: Expression, right: Expression) -> Expression:
    """Whether two objects or variables are one."""
    if left == right or (isinstance(left, ex.Object) and isinstance(right, ex.Object)):
        return ex.Truth(left == right)
    return ex.Compare("==", left, right)


def bound_to(objects: Mapping[str, str]) -> Expression:
    """Whether each variable stands for its object."""
    return all_of(same(ex.Variable(name), ex.Object(chosen)) for name, chosen in objects.items())


def minus(value: Expression) -> Expression:
    if isinstance(value, ex.Number):
        return ex.Number(-value.value)
    return subtrahend(value) or ex.Arithmetic("-", (ZERO, value))


def subtrahend(value: Expression) -> Expression | None:
    """`x`, if the value is written as `-x`."""
    match value:
        case ex.Number(number) if number < 0:
            return ex.Number(-number)
        case ex.Arithmetic("-", (ex.Number(0), operand)):
            return operand
    return None


def total(values: Iterable[Expression]) -> Expression:
    terms = list(values)
    constant = simplest(sum(term.value for term in terms if isinstance(term, ex.Number)))
    terms = [term for term in terms if not isinstance(term, ex.Number)]
    if not terms:
        return ex.Number(constant)
    if constant:
        terms.append(ex.Number(constant))
    added = _plus([term for term in terms if subtrahend(term) is None])
    taken = _plus([operand for operand in map(subtrahend, terms) if operand is not None])
    return added if taken == ZERO else ex.Arithmetic("-", (added, taken))


def _plus(terms: list[Expression]) -> Expression:
    if not terms:
        return ZERO
    return terms[0] if len(terms) == 1 else ex.Arithmetic("+", tuple(terms))


def is_term(expression: Expression) -> bool:
    """Whether PDDL takes this as an argument."""
    return isinstance(expression, ex.Variable | ex.Object)
