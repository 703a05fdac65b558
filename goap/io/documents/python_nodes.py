"""Python values to nodes. The nodes are a copy, so later changes to the values do not show."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Set
from enum import Enum
from numbers import Number
from typing import Any

from goap.core.errors import InputError, Place
from goap.core.limits import MAX_NESTING
from goap.core.numbers import format_number, to_exact
from goap.core.rendering import render_entry
from goap.io.documents.nodes import (
    TOO_DEEP,
    Function,
    Grid,
    Items,
    Node,
    Pairs,
    Scalar,
    TupleKey,
    expected,
)


def to_node(value: Any, place: Place, depth: int = 0) -> Node:
    if type(value) is str:
        return Scalar(value, value, place)
    if value is True or value is False:
        return Scalar(value, "true" if value else "false", place)
    if type(value) is int or type(value) is float:
        return _number(value, place)
    if depth > MAX_NESTING:
        raise InputError(f"{TOO_DEEP}; does it contain itself?", place)
    if isinstance(value, dict | Mapping):
        mapping = Pairs(place)
        for key, item in value.items():
            mapping.add(to_key(key, place), to_node(item, place, depth + 1))
        return mapping
    if isinstance(value, list | tuple):
        return Items([to_node(item, place, depth + 1) for item in value], place)
    return _other(value, place, depth)


def to_key(key: object, place: Place) -> Scalar:
    if type(key) is str:
        return Scalar(key, key, place)
    if isinstance(key, tuple) and key:
        parts = [_name(part, place) for part in key]
        return TupleKey(parts, render_entry(parts[0].text, [p.text for p in parts[1:]]), place)
    return _name(key, place)


def _name(value: object, place: Place) -> Scalar:
    node = to_node(value, place)
    if not isinstance(node, Scalar) or node.value is None:
        raise expected("a name", node)
    return node


def _other(value: Any, place: Place, depth: int) -> Node:
    if value is None:
        return Scalar(None, "None", place)
    if isinstance(value, Enum):
        return to_node(value.value if isinstance(value.value, str) else value.name, place)
    if isinstance(value, str | os.PathLike):
        return to_node(str(os.fspath(value)), place)
    if type(value).__module__ == "numpy" and hasattr(value, "dtype"):
        return _from_numpy(value, place, depth)
    if isinstance(value, Number):
        return _number(value, place)
    if hasattr(value, "to_dict"):
        # Iterating over a pandas table would drop its labels or its values.
        raise InputError(f"turn this {type(value).__name__} into a dict or a list first", place)
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray):
        items = [to_node(item, place, depth + 1) for item in value]
        if isinstance(value, Set) and not isinstance(value, type({}.keys())):
            items.sort(key=_spelling)
        return Items(items, place)
    if callable(value):
        return Function(value, place)
    reason = f"expected text, a number, true or false, not a value of type {type(value).__name__}"
    raise InputError(reason, place)


def _number(value: object, place: Place) -> Scalar:
    try:
        number = to_exact(value)
    except ValueError as error:
        raise InputError(str(error), place) from None
    return Scalar(number, format_number(number), place)


def _from_numpy(value: Any, place: Place, depth: int) -> Node:
    if value.dtype.kind == "f" and value.dtype.itemsize != 8:
        # Widening a float32 0.1 directly would give 0.100000001490116.
        value = value.astype(str).astype(float)
    node = to_node(value.tolist(), place, depth + 1)
    if isinstance(node, Items) and value.dtype.kind in "biuf":
        return Grid(node.items, place)
    return node


def _spelling(node: Node) -> list[str]:
    """A sort key, since the order of a set changes from one process to the next."""
    if isinstance(node, Items):
        return [text for item in node.items for text in _spelling(item)]
    if isinstance(node, Function):
        raise InputError("a set has no order; give callables in a list", node.place)
    if isinstance(node, Pairs):
        return list(node.by_key)
    return [node.text] if isinstance(node, Scalar) else []
