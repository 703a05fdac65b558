"""Finds the actions that other steps may have to run inside.

Such an *envelope* does something at its start that it undoes at its end, and that some condition
wants (Coles et al., ICAPS 2009). Any other action can be *compressed*: planned as one step, whose
start and end have nothing between them in the plan's order.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import BOOL, ActionSchema, Effect, Problem, is_object_type

Wish: TypeAlias = tuple[str, bool]
"""A name in the state, and whether a condition is helped by its being true or greater."""


def envelopes(problem: Problem) -> set[str]:
    """With the actions whose start a constraint can see."""
    wishes = {
        name: {wish for it in _conditions(action) for wish in _wishes(problem, it, True)}
        for name, action in problem.actions.items()
    }
    constrained = problem.names_read(rule.condition for rule in problem.constraints.values())
    found = set()
    for name, action in problem.actions.items():
        wanted = set(_wishes(problem, action.precondition, True))
        wanted.update(*(wishes[other] for other in wishes if other != name))
        for effect in action.at_start or ():
            is_for_a_while = _is_undone(effect, action)
            is_wanted = not wanted.isdisjoint(_offers(problem, effect))
            if (is_for_a_while and is_wanted) or effect.target.name in constrained:
                found.add(name)
    return found


def _conditions(action: ActionSchema) -> list[Expression]:
    return [action.precondition, action.during, action.at_end]


def _is_undone(effect: Effect, action: ActionSchema) -> bool:
    return any(
        other.target == effect.target and other.value != effect.value for other in action.effects
    )


def _offers(problem: Problem, effect: Effect) -> set[Wish]:
    name, value = effect.target.name, effect.value
    kind = problem.state[name].type
    if kind == BOOL and isinstance(value, ex.Truth):
        return {(name, value.value)}
    if is_object_type(kind) and isinstance(value, ex.Object):
        return {(f"{name} == {value.name}", True), (name, False)}
    if effect.operation == "+=":
        is_negated = isinstance(value, ex.Arithmetic) and value.operator == "-"
        return {(name, not (is_negated or (isinstance(value, ex.Number) and value.value < 0)))}
    return {(name, True), (name, False)}


def _wishes(problem: Problem, expression: Expression, more: bool) -> Iterator[Wish]:
    """A guess, since it only decides which search is tried first."""
    match expression:
        case ex.Read(name) if name in problem.derived:
            names = problem.names_read([expression])
            yield from ((other, sign) for other in names for sign in (True, False))
        case ex.Read(name):
            yield name, more
        case ex.Not(operand):
            yield from _wishes(problem, operand, not more)
        case ex.Compare("==", ex.Read(name), ex.Object(value)) if more:
            yield f"{name} == {value}", True
        case ex.Compare("==", ex.Read(name), ex.Variable()) if more:
            yield name, True
        case ex.Compare("==" | "!=", left, right):
            for sign in True, False:
                yield from (*_wishes(problem, left, sign), *_wishes(problem, right, sign))
        case ex.Compare(comparator, left, right):
            yield from _wishes(problem, left, more == (comparator[0] == ">"))
            yield from _wishes(problem, right, more != (comparator[0] == ">"))
        case ex.Arithmetic("-", (first, *others)):
            yield from _wishes(problem, first, more)
            yield from (wish for part in others for wish in _wishes(problem, part, not more))
        case _:
            yield from (
                wish for it in ex.children(expression) for wish in _wishes(problem, it, more)
            )
