"""Effects that conflict only where two of an action's subscripts name the same object.

Such a step, like pouring a jug into itself, cannot be taken. Effects that meet whatever the
arguments are a fault of the domain, and stay an error.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import BOOL, ActionSchema, Effect, Problem


def alias_guard(problem: Problem, action: ActionSchema) -> Expression:
    """What a step needs besides its precondition. It is false just for such a conflict."""
    by_table: dict[str, list[Effect]] = {}
    for effect in action.effects:
        if effect.target.args and problem.state[effect.target.name].type != BOOL:
            by_table.setdefault(effect.target.name, []).append(effect)
    return ex.conjunction(
        agreement(*_with_shared_loops(first, second))
        for effects in by_table.values()
        for first, second in combinations(effects, 2)
        if "=" in (first.operation, second.operation) and _meet_by_alias(first, second)
    )


def with_alias_guard(problem: Problem, action: ActionSchema) -> ActionSchema:
    guard = alias_guard(problem, action)
    if guard is ex.TRUE:
        return action
    both = ex.conjunction([action.precondition, guard], action.precondition.place)
    return replace(action, precondition=both)


def agreement(first: Effect, second: Effect) -> Expression:
    """That two effects on one table, of which one at least is an assignment, do not conflict."""
    clash = [same_entry(first.target, second.target), first.condition, second.condition]
    if first.operation == second.operation:
        clash.append(ex.Compare("!=", first.value, second.value))
    body = ex.Not(ex.conjunction(clash))
    parameters = tuple(dict.fromkeys(first.parameters + second.parameters))
    return ex.Aggregate("all", parameters, body) if parameters else body


def same_entry(first: ex.Read, second: ex.Read) -> Expression:
    """Of two reads of one table."""
    pairs = zip(first.args, second.args, strict=True)
    return ex.conjunction(ex.Compare("==", one, other) for one, other in pairs if one != other)


def _meet_by_alias(first: Effect, second: Effect) -> bool:
    differing = [
        (one, other)
        for one, other in zip(first.target.args, second.target.args, strict=True)
        if one != other and not _is_looped(one, first) and not _is_looped(other, second)
    ]
    are_apart = any(isinstance(a, ex.Object) and isinstance(b, ex.Object) for a, b in differing)
    return bool(differing) and not are_apart and not _assign_one_value(first, second)


def _is_looped(expression: Expression, effect: Effect) -> bool:
    return any(name in dict(effect.parameters) for name in ex.free_variables(expression))


def _assign_one_value(first: Effect, second: Effect) -> bool:
    is_alike = (first.operation, first.value) == (second.operation, second.value)
    return is_alike and not _is_looped(first.value, first) and not _is_looped(second.value, second)


def _with_shared_loops(first: Effect, second: Effect) -> tuple[Effect, Effect]:
    """With loop variables renamed apart, except for those that must be equal for a meeting."""
    # No name that a user can write has a space.
    first_names = {name: f"{name} 1" for name, _ in first.parameters}
    second_names = {name: f"{name} 2" for name, _ in second.parameters}
    first_types, second_types = dict(first.parameters), dict(second.parameters)
    for one, other in zip(first.target.args, second.target.args, strict=True):
        match one, other:
            case ex.Variable(name), ex.Variable(twin) if name in first_types:
                if first_types[name] == second_types.get(twin):
                    second_names[twin] = first_names[name]
    return renamed(first, first_names), renamed(second, second_names)


def renamed(effect: Effect, names: dict[str, str]) -> Effect:
    values = {old: ex.Variable(new) for old, new in names.items()}
    parameters = tuple(ex.Parameter(names[name], kind) for name, kind in effect.parameters)
    return replace(effect.map(lambda part: substitute(part, values)), parameters=parameters)


def substitute(expression: Expression, values: Mapping[str, Expression]) -> Expression:
    """With these in place of its free variables. No loop in it may bind a variable of theirs."""
    if isinstance(expression, ex.Variable):
        return values.get(expression.name, expression)
    if isinstance(expression, ex.Aggregate):
        values = {k: v for k, v in values.items() if k not in dict(expression.parameters)}
    return ex.map_children(expression, lambda part: substitute(part, values))
