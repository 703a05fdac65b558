"""The `model` section of an action."""

from __future__ import annotations

from collections.abc import Collection

from goap.core.errors import InputError, unknown
from goap.core.frozen import FrozenDict
from goap.io.documents.nodes import (
    Items,
    Node,
    Pairs,
    Scalar,
    count_of,
    expected,
    items_of,
    name_of,
)
from goap.planning.formats.domain.documents import ModelSection, ReviewSection, ToolSection
from goap.planning.formats.domain.scope import Scope
from goap.planning.model.expressions import Expression, Read
from goap.planning.model.open_steps import TEXT, Field, OpenStep, Review
from goap.planning.model.problem import BOOL, INT, NUMBER

_FOREIGN_TYPES = {"str": TEXT, "string": TEXT, "boolean": BOOL, "integer": INT, "float": NUMBER}
"""Alone in brackets, each would otherwise be a choice of that one word."""


def compile_open_step(node: Node | None, scope: Scope, actions: Collection[str]) -> OpenStep | None:
    if node is None:
        return None
    section = ModelSection.read(node, "an action's `model`")
    output = {name: _field(kind, scope) for name, (_, kind) in section.output.by_key.items()}
    if not output:
        raise InputError("the output needs at least one field", section.output.place)
    inputs: dict[str, Expression] = {}
    outputs_of = []
    for name, value in _named(section.inputs):
        if not isinstance(value, Scalar):
            raise expected("an expression, or the name of an action", value)
        if value.text == name and name in actions and name not in scope.variables:
            outputs_of.append(name)
        else:
            inputs[name] = scope.expression(value).expression
    return OpenStep(
        task=section.task.text.strip(),
        inputs=FrozenDict(inputs),
        outputs_of=tuple(outputs_of),
        output=FrozenDict(output),
        sets=FrozenDict(_sets(section.sets, output, scope)),
        tools=FrozenDict({name: _approval(name, tool) for name, tool in _named(section.tools)}),
        checks=tuple(name_of(item, "the name of a function") for item in items_of(section.checks)),
        max_turns=count_of(section.max_turns, 100) if section.max_turns else 8,
        review=_review(section.review),
    )


def _named(node: Node | None) -> list[tuple[str, Node]]:
    """A mapping, or a list of names that each stand for themselves and of mappings."""
    if isinstance(node, Pairs):
        return [(name, value) for name, (_, value) in node.by_key.items()]
    if isinstance(node, Items):
        return [pair for item in node.items for pair in _named(item)]
    return [] if node is None else [(name_of(node, "a name"), node)]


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
    if name in scope.vocabulary.types and not scope.vocabulary.types[name].objects:
        raise InputError(f"the type {name!r} has no objects to choose from", node.place)
    return Field(name)


def _names_a_type(node: Node, types: Collection[str]) -> bool:
    name = name_of(node, "a type, or a choice")
    if name not in types and name in _FOREIGN_TYPES:
        reason = f"there is no type {name!r}; for a list, write [{_FOREIGN_TYPES[name]}]"
        raise InputError(reason, node.place)
    return name in types


def _sets(node: Pairs | None, output: dict[str, Field], scope: Scope) -> dict[str, Read]:
    sets: dict[str, Read] = {}
    for name, (key, value) in node.by_key.items() if node else ():
        if name not in output:
            raise InputError(unknown("field of the output", name, output), key.place)
        typed = scope.expression(value) if isinstance(value, Scalar) else None
        target = typed and typed.expression
        if not typed or not isinstance(target, Read) or target in sets.values():
            raise expected("an entry of the state that no other field sets", value)
        if scope.vocabulary.signatures[target.name].is_derived:
            raise InputError(f"{target.name!r} is derived, so it cannot be set", value.place)
        if output[name].type != typed.type:
            reason = f"{name!r} is of type {output[name].type}, and {target.name!r} of {typed.type}"
            raise InputError(reason, value.place)
        sets[name] = target
    return sets


def _approval(name: str, node: Node) -> str | None:
    if isinstance(node, Scalar) and (node.value is None or node.text == name):
        return None
    approval = ToolSection.read(node, f"tool {name!r}").approval
    return {True: "true", False: None}.get(approval.value, approval.text)  # type: ignore[arg-type]


def _review(node: Node | None) -> Review | None:
    if node is None:
        return None
    section = ReviewSection.read(node, "a review")
    threshold = count_of(section.threshold, 10) if section.threshold else 8
    rounds = count_of(section.rounds, 20) if section.rounds else 2
    return Review(section.criteria.text.strip(), threshold, rounds)
