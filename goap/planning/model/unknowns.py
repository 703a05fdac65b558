"""What a problem's text says about its unknown entries: where they matter, and values to assume.

A constraint may be neither true nor false while an entry is unknown. It is then judged a *clause*
at a time: once a step has written to an entry that a clause mentions, that clause must be true
whatever the unknown entries hold. The clauses that no step has touched must only not be false.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeAlias

from goap.core.numbers import Exact, Value
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression, Parameter
from goap.planning.model.problem import BOOL, INT, NUMBER, Problem

Term: TypeAlias = ex.Variable | ex.Object | None
"""A subscript: a parameter of the clause, an object, or `None` for any object."""
Mention: TypeAlias = tuple[str, tuple[Term, ...]]

_MOST_NUMBERS = 16


class Clause(NamedTuple):
    """A part of a constraint, which holds for each binding of its parameters."""

    constraint: str
    parameters: tuple[Parameter, ...]
    condition: Expression
    mentions: tuple[Mention, ...]


def clauses_at_risk(problem: Problem) -> list[Clause]:
    """Those that mention a name with unknown entries."""
    names, clauses = {name for name, _ in problem.unknown}, []
    for name, constraint in problem.constraints.items():
        for parameters, condition in _split(constraint.condition, ()):
            terms = {parameter.name: ex.Variable(parameter.name) for parameter in parameters}
            mentions = tuple(dict.fromkeys(_mentions(problem, condition, terms, set())))
            if any(mentioned in names for mentioned, _ in mentions):
                clauses.append(Clause(name, parameters, condition, mentions))
    return clauses


def values_to_assume(problem: Problem, name: str) -> tuple[Value, ...]:
    """All that an entry can hold; but of a number, only those around the domain's thresholds."""
    kind = problem.state[name].type
    if kind not in (INT, NUMBER):
        return (False, True) if kind == BOOL else problem.types[kind].objects
    parts = (part for root in problem.expressions() for part in ex.walk(root))
    comparisons = [part for part in parts if isinstance(part, ex.Compare)]
    comparisons.sort(key=lambda comparison: name not in problem.names_read([comparison]))
    thresholds = (number for it in comparisons for number in _numbers_in(problem, it))
    near = (int(number) if kind == INT else number for number in thresholds)
    values = dict.fromkeys([1, 0, *(number + step for number in near for step in (0, 1, -1))])
    return tuple(sorted(list(values)[:_MOST_NUMBERS], key=lambda value: (value <= 0, abs(value))))


def _numbers_in(problem: Problem, expression: Expression) -> Iterator[Exact]:
    for part in ex.walk(expression):
        if isinstance(part, ex.Number):
            yield part.value
        elif isinstance(part, ex.Read) and (table := problem.state.get(part.name)):
            values = table.default, *table.entries.values()
            numbers = [v for v in values if v is not None and not isinstance(v, bool | str)]
            yield from (min(numbers), max(numbers)) if numbers else ()


def _split(
    condition: Expression, parameters: tuple[Parameter, ...], guards: tuple[Expression, ...] = ()
) -> Iterator[tuple[tuple[Parameter, ...], Expression]]:
    for part in ex.conjuncts(condition):
        if (
            isinstance(part, ex.Aggregate)
            and part.aggregator == "all"
            and dict(part.parameters).keys().isdisjoint(dict(parameters))
        ):
            inner = *guards, *map(ex.Not, ex.conjuncts(part.where))
            yield from _split(part.body, (*parameters, *part.parameters), inner)
        else:
            yield parameters, ex.Or((*guards, part), place=part.place) if guards else part


def _mentions(
    problem: Problem, expression: Expression, terms: Mapping[str, Term], opened: set[Mention]
) -> Iterator[Mention]:
    if isinstance(expression, ex.Callback):
        yield from ((name, (None,) * len(t.subscripts)) for name, t in problem.state.items())
    elif isinstance(expression, ex.Aggregate):
        terms = {**terms, **dict.fromkeys(dict(expression.parameters))}
    elif isinstance(expression, ex.Read):
        mention = expression.name, tuple(_term(arg, terms) for arg in expression.args)
        if expression.name in problem.state:
            yield mention
        elif mention not in opened:
            opened.add(mention)
            derived = problem.derived[expression.name]
            inner = dict(zip(dict(derived.parameters), mention[1], strict=True))
            yield from _mentions(problem, derived.body, inner, opened)
    for child in ex.children(expression):
        yield from _mentions(problem, child, terms, opened)


def _term(arg: Expression, terms: Mapping[str, Term]) -> Term:
    if isinstance(arg, ex.Variable):
        return terms[arg.name]
    return arg if isinstance(arg, ex.Object) else None
