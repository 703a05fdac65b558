"""Reads the initial state."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from goap.core.errors import closest
from goap.core.numbers import Value, fits, format_number, is_decimal
from goap.io.notes import note
from goap.planning.formats.pddl.actions import read_stored_atom
from goap.planning.formats.pddl.formulas import PddlScope, read_fluent, read_number
from goap.planning.formats.pddl.syntax import Group, SExpression, Word, flatten
from goap.planning.formats.pddl.unsupported import unsupported
from goap.planning.formats.pddl.vocabulary import TOTAL_COST
from goap.planning.model import expressions as ex

Entries: TypeAlias = dict[tuple[str, ...], Value]


def read_initial_state(nodes: Sequence[SExpression], scope: PddlScope) -> dict[str, Entries]:
    """The entries of each predicate and function, under its name in the model."""
    vocabulary = scope.vocabulary
    signatures = [*vocabulary.predicates.values(), *vocabulary.functions.values()]
    tables: dict[str, Entries] = {signature.name: {} for signature in signatures}
    denied: list[tuple[Group, ex.Read]] = []
    undeclared: dict[str, Word] = {}
    for node in flatten(_set_plain_atoms(nodes, scope, tables), "and"):
        group = node.as_group("a fact in brackets")
        if name := _undeclared_function(group, scope):
            undeclared.setdefault(name.text, name)
        elif group.head == "=":
            _set_number(group, scope, tables)
        elif group.head == "not":
            atom = group.operands(1, "(not ATOM)")[0].as_group("an atom")
            denied.append((group, read_stored_atom(atom, scope)))
        elif group.head == "or":
            raise unsupported(group, "uncertain facts", "or in :init")
        elif group.items:
            fact = read_stored_atom(group, scope)
            tables[fact.name][objects_of(fact)] = True
    for group, fact in denied:
        if objects_of(fact) in tables[fact.name]:
            raise group.error(f"{_written(fact)} is given as both true and false")
    for name in undeclared.values():
        match = closest(name.text, vocabulary.functions.keys() - {TOTAL_COST})
        hint = f"; did you mean {match!r}?" if match else ""
        note(f"the function {name} is not declared, so its values are ignored{hint}", name.place)
    return tables


def _undeclared_function(group: Group, scope: PddlScope) -> Word | None:
    """Its name, in `(= (NAME ...) NUMBER)`. A formula that reads it is an error of its own."""
    if group.head != "=" or len(group.rest) != 2:
        return None
    (left, right), vocabulary = group.rest, scope.vocabulary
    name = left.items[0] if isinstance(left, Group) and left.items else left
    if not isinstance(name, Word) or name.text in vocabulary.functions:
        return None
    is_free = name.text[0].isalpha() and name.text not in vocabulary.predicates
    return name if is_free and isinstance(right, Word) and is_decimal(right.text) else None


def objects_of(ground: ex.Read) -> tuple[str, ...]:
    return tuple([arg.name for arg in ground.args if isinstance(arg, ex.Object)])


def _set_plain_atoms(
    nodes: Sequence[SExpression], scope: PddlScope, tables: dict[str, Entries]
) -> list[SExpression]:
    """Take the well-formed atoms without building expressions, and return the other nodes."""
    vocabulary = scope.vocabulary
    predicates = {
        name: (tables[signature.name], list(map(vocabulary.types.members, signature.types)))
        for name, signature in vocabulary.predicates.items()
        if name not in vocabulary.derived
    }
    others = []
    for node in nodes:
        words = node.plain.lower().split() if isinstance(node, Group) else None
        if words and words[0] in predicates:
            entries, members = predicates[words[0]]
            args = tuple(words[1:])
            if len(args) == len(members) and all(map(dict.__contains__, members, args)):
                entries[args] = True
                continue
        others.append(node)
    return others


def _set_number(group: Group, scope: PddlScope, tables: dict[str, Entries]) -> None:
    left, right = group.operands(2, "(= (FUNCTION ...) NUMBER)")
    fluent, number = read_fluent(left, scope), read_number(right, scope)
    if not isinstance(number, ex.Number):
        raise right.unexpected("a number")
    if not fits(number.value):
        raise right.error(f"overflow: {right} does not fit an exact 64-bit number")
    earlier = tables[fluent.name].setdefault(objects_of(fluent), number.value)
    if earlier != number.value:
        value = format_number(number.value)
        raise group.error(f"{_written(fluent)} is set to {value}, but already has another value")


def _written(ground: ex.Read) -> str:
    return f"({' '.join((ground.name, *objects_of(ground)))})"
