"""Data as it was written: values, lists and mappings that remember their places."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeAlias

from goap.core.errors import InputError, Place, shorten
from goap.core.limits import MAX_NESTING, MAX_STEP_COST
from goap.core.numbers import Exact, Value, parse_decimal

TOO_DEEP = f"nested more than {MAX_NESTING} levels deep"

_BEFORE_THE_TEXT = re.compile(r"""(?:[&!]\S*\s+)*(?:["']|[|>].*)?""")
_LONGEST_ESCAPES = 40


class Node:
    """A part of a document, with the place at which it was written."""

    __slots__ = ("place",)
    place: Place


class Scalar(Node):
    """One value. `text` is its spelling, which is what counts where it is a name: `010`, `1.50`."""

    __slots__ = ("_positions", "source", "syntax", "text", "value")

    def __init__(self, value: Value | None, text: str, place: Place, source: str = "") -> None:
        self.value = value
        self.text = text
        self.place = place
        self.source = source
        """The characters in the file, where quotes or line breaks make them differ from `text`."""
        self.syntax: Any = None
        """Where a reader keeps what it has parsed `text` into."""
        self._positions: list[tuple[int, int]] | None = None

    def place_at(self, offset: int) -> Place:
        """Where the character `text[offset]` stands in the file."""
        file, line, column, _ = self.place
        if not line:
            return self.place
        if not self.source:
            return Place(file, line, column + offset)
        if self._positions is None:
            self._positions = _align(self.text, self.source, line, column)
        return Place(file, *self._positions[offset])


def _align(text: str, source: str, line: int, column: int) -> list[tuple[int, int]]:
    """Each character's line and column. Quoting and folding keep all but spaces and escapes."""
    opening = _BEFORE_THE_TEXT.match(source)
    cursor = opening.end() if opening else 0
    positions = []
    counted, line_start = 0, 1 - column
    for character in text:
        while cursor < len(source) and source[cursor].isspace():
            cursor += 1
        found = source.find(character, cursor, cursor + _LONGEST_ESCAPES)
        is_found = found >= 0 and not character.isspace()
        cursor = found if is_found else cursor
        if breaks := source.count("\n", counted, cursor):
            line, line_start = line + breaks, source.rindex("\n", counted, cursor) + 1
        positions.append((line, cursor - line_start + 1))
        counted = cursor
        cursor += is_found
    return positions


class TupleKey(Scalar):
    """A Python key such as `("road", "a", "b")`."""

    __slots__ = ("parts",)

    def __init__(self, parts: list[Scalar], text: str, place: Place) -> None:
        super().__init__(text, text, place)
        self.parts = parts


class Items(Node):
    """A list."""

    __slots__ = ("items",)

    def __init__(self, items: list[Node], place: Place) -> None:
        self.items = items
        self.place = place


class Grid(Items):
    """A numpy array, whose positions stand for objects."""

    __slots__ = ()


Pair: TypeAlias = tuple[Scalar, Node]


class Pairs(Node):
    """A mapping, in which no key comes twice."""

    __slots__ = ("by_key",)

    def __init__(self, place: Place) -> None:
        self.by_key: dict[str, Pair] = {}
        self.place = place

    def add(self, key: Scalar, value: Node) -> None:
        if key.text in self.by_key:
            raise repeated(f"the key {key.text!r}", key.place, self.by_key[key.text][0].place)
        self.by_key[key.text] = key, value


class Function(Node):
    """A Python callable that was given as a value."""

    __slots__ = ("function",)

    def __init__(self, function: Callable[..., Any], place: Place) -> None:
        self.function = function
        self.place = place


def is_empty(node: Node | None) -> bool:
    return node is None or (isinstance(node, Scalar) and node.value is None)


def pairs_of(node: Pairs | None) -> Iterable[Pair]:
    return node.by_key.values() if node else ()


def items_of(node: Node | None) -> list[Node]:
    """A list's items, where one item may stand for a list of one."""
    if node is None or is_empty(node):
        return []
    return node.items if isinstance(node, Items) else [node]


def name_of(node: Node, what: str) -> str:
    if not isinstance(node, Scalar) or node.value is None or not node.text.strip():
        raise expected(what, node)
    return node.text


def amount_of(node: Scalar, most: int = MAX_STEP_COST) -> Exact:
    if node.value is None or isinstance(node.value, bool | str) or not 0 <= node.value <= most:
        raise expected(f"a number from 0 to {most:,}", node)
    return node.value


def count_of(node: Node, most: int) -> int:
    value = node.value if isinstance(node, Scalar) else None
    if type(value) is not int or not 1 <= value <= most:
        raise expected(f"a whole number from 1 to {most:,}", node)
    return value


def decimal_at(text: str, place: Place) -> Exact:
    try:
        return parse_decimal(text)
    except ValueError as error:
        raise InputError(str(error), place) from None


def truth_of(node: Scalar) -> bool:
    if not isinstance(node.value, bool):
        raise expected("true or false", node)
    return node.value


def path_of(node: Node) -> Path:
    """The file that a node names, found from the file that the node is in."""
    written = name_of(node, "the path of a file")
    # Files written on Windows must load elsewhere too.
    return Path(node.place.file).parent / written.replace("\\", "/")


def describe(node: Node) -> str:
    if isinstance(node, Scalar):
        if node.value is None:
            return node.text or "nothing"
        return shorten(repr(node.text) if isinstance(node.value, str) else node.text, 80)
    if isinstance(node, Function):
        return f"the callable {getattr(node.function, '__name__', type(node.function).__name__)}"
    return "a list" if isinstance(node, Items) else "a mapping"


def expected(what: str, node: Node) -> InputError:
    return InputError(f"expected {what}, not {describe(node)}", node.place)


def repeated(what: str, place: Place, first: Place) -> InputError:
    if first == place:
        return InputError(f"{what} is given twice", place)
    where = f"on line {first.line}" if first.line and first.file == place.file else f"at {first}"
    return InputError(f"{what} is given twice; it is first given {where}", place)
