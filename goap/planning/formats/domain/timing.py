"""Durations and resources, which let a plan's steps be scheduled side by side."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from goap.core.errors import InputError, closest
from goap.core.frozen import FrozenDict
from goap.core.limits import MAX_CAPACITY
from goap.io.documents.nodes import Node, Pair, Pairs, Scalar, count_of, expected, items_of
from goap.planning.formats.domain import typecheck
from goap.planning.formats.domain.scope import Scope
from goap.planning.model import expressions as ex
from goap.planning.model.expressions import Expression
from goap.planning.model.problem import is_object_type


def read_capacities(declared: Mapping[str, Pair]) -> FrozenDict[str, int]:
    return FrozenDict({name: count_of(node, MAX_CAPACITY) for name, (_, node) in declared.items()})


def compile_duration(node: Node | None, scope: Scope) -> Expression | None:
    if node is None:
        return None
    if not isinstance(node, Scalar):
        error = expected("a number or an expression as the duration", node)
        raise InputError(f"{error.reason}; ranges of durations are not supported", node.place)
    duration = typecheck.number(scope.expression(node))
    if isinstance(duration, ex.Number) and duration.value < 0:
        raise InputError("a duration may not be negative", node.place)
    return duration


def compile_holdings(
    node: Node | None, scope: Scope, capacities: Mapping[str, int]
) -> Iterator[tuple[Expression, int]]:
    """Each is a declared resource, or an expression for an object, such as a parameter."""
    items = [(item, 1) for item in items_of(node)]
    if isinstance(node, Pairs):
        items = [(key, count_of(amount, MAX_CAPACITY)) for key, amount in node.by_key.values()]
    for item, amount in items:
        if not isinstance(item, Scalar):
            raise expected("a resource or an object", item)
        is_named = item.text in capacities or item.text in scope.vocabulary.objects
        if is_named and item.text not in scope.variables:
            yield ex.Object(item.text, place=item.place), amount
            continue
        try:
            held = scope.expression(item)
        except InputError as error:
            meant = closest(item.text, capacities)
            hint = f"did you mean {meant!r}?" if meant else "list it under `resources`"
            if item.text.isidentifier():
                raise InputError(f"unknown resource {item.text!r}; {hint}", item.place) from None
            raise error
        if not is_object_type(held.type):
            raise expected("a resource or an object", item)
        yield held.expression, amount
