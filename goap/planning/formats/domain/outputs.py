"""The fields of a step's output, and where they go: an action's `sets` and `adds`."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from goap.core.errors import InputError, unknown
from goap.core.frozen import FrozenDict
from goap.io.documents.nodes import Items, Node, Pairs, expected, name_of
from goap.planning.formats.domain.outline import targets_of
from goap.planning.formats.domain.scope import Scope
from goap.planning.model.expressions import Read
from goap.planning.model.open_steps import TEXT, Field
from goap.planning.model.problem import BOOL, INT, NUMBER

_FOREIGN_TYPES = {"str": TEXT, "string": TEXT, "boolean": BOOL, "integer": INT, "float": NUMBER}
"""Alone in brackets, each would otherwise be a choice of that one word."""


def compile_output(node: Pairs, scope: Scope) -> FrozenDict[str, Field]:
    if not node.by_key:
        raise InputError("the output needs at least one field", node.place)
    return FrozenDict({name: _field(kind, scope) for name, (_, kind) in node.by_key.items()})


def compile_sets(
    node: Node | None, scope: Scope, output: Mapping[str, Field] | None = None
) -> FrozenDict[str, Read]:
    """A handler's `output` is not declared."""
    sets: dict[str, Read] = {}
    for key, value in targets_of(node):
        name = key.text
        if output is not None and name not in output:
            raise InputError(unknown("field of the output", name, output), key.place)
        typed = scope.expression(value)
        target = typed.expression
        if not isinstance(target, Read) or target in sets.values():
            raise expected("an entry of the state that no other field sets", value)
        if name in sets:
            raise InputError(f"two fields are named {name!r}; write {{field: entry}}", key.place)
        if scope.vocabulary.signatures[target.name].is_derived:
            raise InputError(f"{target.name!r} is derived, so it cannot be set", value.place)
        if output is not None and output[name].type != typed.type:
            reason = f"{name!r} is of type {output[name].type}, and {target.name!r} of {typed.type}"
            raise InputError(reason, value.place)
        sets[name] = target
    return FrozenDict(sets)


def compile_adds(
    node: Node | None, scope: Scope, output: Mapping[str, Field] | None
) -> FrozenDict[str, str]:
    adds = {}
    for key, value in targets_of(node):
        if output is not None and key.text not in output:
            raise InputError(unknown("field of the output", key.text, output), key.place)
        if output is not None and not output[key.text].is_list:
            raise InputError(f"{key.text!r} must be a list, such as [text]", key.place)
        adds[key.text] = scope.vocabulary.type_named(value.text, value.place)
    return FrozenDict(adds)


def _field(node: Node, scope: Scope) -> Field:
    types = [TEXT, BOOL, INT, NUMBER, *scope.vocabulary.types]
    if isinstance(node, Items) and node.items:
        first, *others = node.items
        if not others and (isinstance(first, Items) or _names_a_type(first, types)):
            item_field = _field(first, scope)
            if item_field.is_list:
                raise InputError("an output cannot be a list of lists", node.place)
            return item_field._replace(type=f"[{item_field.type}]")
        return Field(TEXT, tuple(dict.fromkeys(name_of(item, "a choice") for item in node.items)))
    name = name_of(node, "a type, or a list of choices")
    if name not in types:
        raise InputError(unknown("type", name, types), node.place)
    if (kind := scope.vocabulary.types.get(name)) and not (kind.objects or kind.grows):
        raise InputError(f"the type {name!r} has no objects to choose from", node.place)
    return Field(name)


def _names_a_type(node: Node, types: Collection[str]) -> bool:
    name = name_of(node, "a type, or a choice")
    if name not in types and name in _FOREIGN_TYPES:
        reason = f"there is no type {name!r}; for a list, write [{_FOREIGN_TYPES[name]}]"
        raise InputError(reason, node.place)
    return name in types
