"""Takes sums apart into terms, and counts those terms whose possible values are known."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from math import prod
from typing import NamedTuple, TypeAlias

from goap.core.numbers import Exact, simplest
from goap.planning.formats.pddl.export.algebra import ZERO, all_of, any_of, exists, minus, total
from goap.planning.formats.pddl.export.cases import Cases, branches
from goap.planning.formats.pddl.export.tallies import Tally, Term, add_up
from goap.planning.formats.pddl.export.workspace import Workspace
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import FALSE, TRUE, Expression, Parameter
from goap.planning.model.problem import BOOL, is_object_type

Scaling: TypeAlias = Callable[[Expression], Expression]

_FEW_CASES = 4


class Count(NamedTuple):
    """A sum, as a tally plus a static part plus the terms that hold changing numbers."""

    tally: Tally
    static: Expression
    others: list[Cases]


def inline(space: Workspace, expression: Expression) -> Expression:
    """Replace a derived number or object, which PDDL does not have, by its definition."""
    while isinstance(expression, ex.Read) and expression.name in space.problem.derived:
        derived = space.problem.derived[expression.name]
        if derived.type == BOOL:
            break
        pairs = list(zip(derived.parameters, expression.args, strict=True))
        expression = space.substitute(derived.body, {p.name: arg for p, arg in pairs})
        doubts = [ex.IsA(arg, p.type) for p, arg in pairs if not space.surely_in(arg, p.type)]
        if doubts and not is_object_type(derived.type):
            expression = ex.Conditional(all_of(doubts), expression, ZERO)
    return expression


def summands(
    number: Expression, is_factor: Callable[[Expression], bool]
) -> list[tuple[Expression, Scaling]]:
    """The parts of a sum, a difference or a multiple, each with how it enters the whole."""
    match number:
        case ex.Arithmetic("+", operands):
            return [(operand, _unchanged) for operand in operands]
        case ex.Arithmetic("-", (first, *rest)):
            return [(first, _unchanged), *((operand, minus) for operand in rest)]
        case ex.Arithmetic("*" | "/" as symbol, operands):
            varying = [i for i, operand in enumerate(operands) if not is_factor(operand)]
            if varying == [0] or (len(varying) == 1 and symbol == "*"):
                return [(operands[varying[0]], partial(_in_place_of, number, varying[0]))]
    return []


def members(space: Workspace, aggregate: ex.Aggregate) -> Iterator[tuple[Expression, Expression]]:
    """The condition and the value for each choice of objects that may take part."""
    for objects in space.bindings(aggregate.parameters):
        where = space.ground(aggregate.where, objects)
        if FALSE not in ex.conjuncts(where):
            yield ex.conjunction([where]), space.ground(aggregate.body, objects)


def terms_of(space: Workspace, number: Expression) -> list[Expression]:
    if space.is_static(number) or space.is_plain(number):
        return [number]
    number = inline(space, number)
    if isinstance(number, ex.Aggregate) and number.aggregator == "sum":
        terms: list[Expression] = []
        for where, body in members(space, number):
            terms += terms_of(space, body) if where == TRUE else [ex.Conditional(where, body, ZERO)]
        return terms
    if parts := summands(number, space.is_static):
        return [scale(term) for part, scale in parts for term in terms_of(space, part)]
    return [number]


def is_small(terms: Sequence[Cases]) -> bool:
    """Whether trying every combination of the terms' cases is the better way."""
    sizes = [len(cases) for cases in terms if branches(cases)]
    return len(sizes) <= 1 or 0 in sizes or (len(sizes) == 2 and prod(sizes) <= _FEW_CASES)


def to_fix_first(
    space: Workspace, terms: Sequence[Expression], cases: Sequence[Cases]
) -> tuple[Parameter, ...]:
    """The outer variables to try one object at a time, so that the terms can be counted."""
    telling: list[Expression] = []
    for term, options in zip(terms, cases, strict=True):
        if not branches(options):
            continue
        if _has_static_values(space, options):
            telling += [case.value for case in options]
        elif len(options) > 1:
            telling += [p for p in ex.walk(term) if ex.children(p) and space.is_static(p)]
    wanted = space.free(telling)
    return tuple(parameter for parameter in space.free(terms) if parameter in wanted)


def count(space: Workspace, terms: Sequence[Cases]) -> Count:
    counted: list[Tally] = []
    static = []
    others = []
    for cases in terms:
        if not _has_static_values(space, cases):
            others.append(cases)
        elif branches(cases):
            counted.append(Term(space, _guards_by_value(space, cases)))
        else:
            static.append(cases[0].value)
    return Count(add_up(space, counted or [Term(space, {0: TRUE})]), total(static), others)


def _has_static_values(space: Workspace, cases: Cases) -> bool:
    return all(space.is_static(case.value) for case in cases)


def _guards_by_value(space: Workspace, cases: Cases) -> dict[Exact, Expression]:
    guards: dict[Exact, list[Expression]] = {}
    for case in cases:
        telling = space.free([case.value])
        others = tuple(parameter for parameter in case.parameters if parameter not in telling)
        for objects in space.bindings(telling):
            value = space.value(case.value, objects)
            if isinstance(value, int | Fraction):
                chosen = {name: ex.Object(item) for name, item in objects.items()}
                guard = exists(others, space.substitute(case.guard, chosen))
                guards.setdefault(simplest(value), []).append(guard)
    return {value: any_of(options) for value, options in guards.items()}


def _unchanged(value: Expression) -> Expression:
    return value


def _in_place_of(whole: ex.Arithmetic, index: int, value: Expression) -> Expression:
    if value == ZERO:
        return ZERO
    operands = (*whole.operands[:index], value, *whole.operands[index + 1 :])
    return ex.Arithmetic(whole.operator, operands, place=whole.place)
