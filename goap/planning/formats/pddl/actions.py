"""Reads actions, flattening their nested effects into the model's list."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal

from goap.core.errors import unknown
from goap.planning.formats.pddl.formulas import (
    PddlScope,
    calculate,
    read_atom,
    read_condition,
    read_fluent,
    read_number,
)
from goap.planning.formats.pddl.syntax import (
    ACTION_KEYS,
    UPDATES,
    Group,
    SExpression,
    flatten,
    name,
)
from goap.planning.formats.pddl.unsupported import refuse_keyword
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression, Parameter
from goap.planning.model.problem import ActionSchema, Effect

_KEYWORDS = ("and", "not", "forall", "when", *UPDATES)


def read_action(section: Group, scope: PddlScope) -> ActionSchema:
    title, parts = outline_of(section, ACTION_KEYS)
    scope, parameters = scope.bind(parts[":parameters"].items)
    precondition = read_condition(parts[":precondition"], scope)
    effects = tuple(read_effects(parts[":effect"], scope, ex.TRUE, ()))
    return ActionSchema(title, parameters, precondition, effects, place=section.place)


def read_stored_atom(group: Group, scope: PddlScope) -> ex.Read:
    """An atom that is being made true or false."""
    if group.head in scope.vocabulary.derived:
        raise group.error(f"{group.head!r} is a derived predicate, so only its rules can set it")
    return read_atom(group, scope, _KEYWORDS)


def outline_of(section: Group, keys: Sequence[str]) -> tuple[str, dict[str, Group]]:
    """An action's name and its parts. One that is left out means the same as `()`."""
    if not section.rest:
        raise section.error("the action has no name")
    title = name(section.items[1], "the action's name").text
    return title, dict.fromkeys(keys, Group(section.source, section.offset)) | _parts(section, keys)


def _parts(section: Group, keys: Sequence[str]) -> dict[str, Group]:
    parts: dict[str, Group] = {}
    remaining = iter(section.items[2:])
    for node in remaining:
        if isinstance(node, Group) and parts:
            raise node.error(f"{next(reversed(parts))} takes one list; join several with (and ...)")
        key = node.as_word(" or ".join(keys))
        if key.text not in keys:
            refuse_keyword(key, key.text, keys)
            raise key.error(unknown("keyword", key.text, keys))
        if key.text in parts:
            raise key.error(f"{key.text} is given twice in this action")
        value = next(remaining, None)
        if value is None:
            raise key.error(f"expected a list in brackets after {key.text}")
        parts[key.text] = value.as_group(f"a list in brackets after {key.text}")
    return parts


def read_effects(
    node: SExpression, scope: PddlScope, condition: Expression, parameters: tuple[Parameter, ...]
) -> Iterator[Effect]:
    for part in flatten([node], "and"):
        group = part.as_group("an effect in brackets")
        if group.head == "forall":
            inner, added, body = scope.quantify(group)
            yield from read_effects(body, inner, condition, parameters + added)
        elif group.head == "when":
            test, body = group.operands(2, "(when CONDITION EFFECT)")
            inner = scope.deeper(group)
            both = ex.conjunction([condition, read_condition(test, inner)], test.place)
            yield from read_effects(body, inner, both, parameters)
        elif group.head in UPDATES and not _is_atom(group, scope):
            yield Effect(*_read_update(group, scope), condition, parameters, group.place)
        elif group.items:
            adds = group.head != "not"
            atom = group if adds else group.operands(1, "(not ATOM)")[0].as_group("an atom")
            value = ex.Truth(adds, place=group.place)
            target = read_stored_atom(atom, scope)
            yield Effect(target, "=", value, condition, parameters, group.place)


def _is_atom(group: Group, scope: PddlScope) -> bool:
    """Domains do call a predicate `assign`."""
    is_flat = not any(isinstance(part, Group) for part in group.items)
    return is_flat and group.head in scope.vocabulary.predicates


def _read_update(group: Group, scope: PddlScope) -> tuple[ex.Read, Literal["=", "+="], Expression]:
    """The fluent, and what is assigned or added to it."""
    fluent, amount = group.operands(2, f"({group.head} (FUNCTION ...) NUMBER)")
    target, value = read_fluent(fluent, scope), read_number(amount, scope.deeper(group))
    if group.head == "decrease":
        return target, "+=", calculate("-", [ex.Number(0), value], amount.place)
    if group.head in ("scale-up", "scale-down"):
        symbol: ex.Operator = "*" if group.head == "scale-up" else "/"
        return target, "=", calculate(symbol, [target, value], amount.place)
    return target, "+=" if group.head == "increase" else "=", value
