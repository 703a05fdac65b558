"""Data as it was written: values, lists and mappings that remember their places."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from goap.model.errors import InputError, Place, shorten
from goap.model.expressions import Value
from goap.model.limits import MAX_NESTING

if TYPE_CHECKING:
    from goap.formats.domain.syntax import Syntax

TOO_DEEP = f"nested more than {MAX_NESTING} levels deep"

_BEFORE_THE_TEXT = re.compile(r"""(?:[&!]\S*\s+)*(?:["']|[|>].*)?""")


class Node:
    __slots__ = ("place",)
    place: Place


class Scalar(Node):
    """One value. `text` is its spelling, which is what counts where it is a name: `010`, `1.50`."""

    __slots__ = ("source", "syntax", "text", "value")

    def __init__(self, value: Value | None, text: str, place: Place, source: str = "") -> None:
        self.value = value
        self.text = text
        self.place = place
        self.source = source
        """The characters in the file, where quotes or line breaks make them differ from `text`."""
        self.syntax: Syntax | None = None

    def place_at(self, offset: int) -> Place:
        """Where the character `text[offset]` stands in the file."""
        file, line, column, _ = self.place
        if not line:
            return self.place
        if not self.source:
            return Place(file, line, column + offset)
        before = self.source[: self._source_offset(offset)]
        if "\n" in before:
            return Place(file, line + before.count("\n"), len(before) - before.rindex("\n"))
        return Place(file, line, column + len(before))

    def _source_offset(self, offset: int) -> int:
        """Quoting and folding add characters but keep the words, so count the same words."""
        opening = _BEFORE_THE_TEXT.match(self.source)
        start = opening.end() if opening else 0
        if self.source.startswith(self.text[: offset + 1], start):
            return start + offset
        found = start
        for word in self.text[: offset + 1].split():
            for piece in [word] if word.isascii() and word.isalnum() else word:
                if (index := self.source.find(piece, start)) >= 0:
                    start = index + len(piece)
                    found = start - 1
        return found


class TupleKey(Scalar):
    """A Python key such as `("road", "a", "b")`."""

    __slots__ = ("parts",)

    def __init__(self, parts: list[Scalar], text: str, place: Place) -> None:
        super().__init__(text, text, place)
        self.parts = parts


class Items(Node):
    __slots__ = ("items",)

    def __init__(self, items: list[Node], place: Place) -> None:
        self.items = items
        self.place = place


class Grid(Items):
    """A numpy array, whose positions stand for objects."""

    __slots__ = ()


Pair: TypeAlias = tuple[Scalar, Node]


class Pairs(Node):
    __slots__ = ("by_key",)

    def __init__(self, place: Place) -> None:
        self.by_key: dict[str, Pair] = {}
        self.place = place

    def add(self, key: Scalar, value: Node) -> None:
        if key.text in self.by_key:
            raise repeated(f"the key {key.text!r}", key.place, self.by_key[key.text][0].place)
        self.by_key[key.text] = key, value


class Function(Node):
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
