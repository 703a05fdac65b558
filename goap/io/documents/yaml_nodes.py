"""YAML 1.2 text to nodes.

PyYAML only scans here. Its own loader follows YAML 1.1, where `no` is false and `010` is eight,
rounds decimals to floats, lets a repeated key win and recurses without a limit. ruamel.yaml is 11
times slower.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import yaml

from goap.core.errors import InputError, Place, unknown
from goap.core.limits import MAX_NESTING, MAX_YAML_NODES
from goap.core.numbers import Value, is_decimal, parse_decimal, to_exact
from goap.io.documents.nodes import TOO_DEEP, Items, Node, Pairs, Scalar, expected, items_of
from goap.io.documents.yaml_errors import explain, refuse_cut_expression, refuse_tag

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
_OTHER_BASE = re.compile(r"0x[0-9a-fA-F]+|0o[0-7]+")
_NOT_FINITE = re.compile(r"[-+]?\.(?:inf|nan)", re.IGNORECASE)
_LINE_BREAK = re.compile("[\n\x85\u2028\u2029]")
_STANDARD_TAG = "tag:yaml.org,2002:"
_CHARACTERS_PER_NODE = 16


def parse_yaml(text: str, file: str) -> Node:
    lines = _LINE_BREAK.split(text)
    composer = _Composer(lines, file)
    try:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            composer.take(event)
    except yaml.YAMLError as error:
        raise explain(error, lines, file, composer.in_flow) from None
    return composer.root or Scalar(None, "", Place(file))


class _Anchored(NamedTuple):
    """The node of a YAML anchor, with what each alias to it adds to the size and the depth."""

    node: Node
    size: int
    height: int


@dataclass(slots=True)
class _Open:
    """A list or mapping whose end has not come yet."""

    node: Items | Pairs
    anchor: str | None
    is_flow: bool
    size_before: int
    height: int = 0
    key: Scalar | None = None


class _Composer:
    """Builds nodes from PyYAML's events."""

    def __init__(self, lines: list[str], file: str) -> None:
        self.root: Node | None = None
        self._lines = lines
        self._file = file
        self._open: list[_Open] = []
        self._anchors: dict[str, _Anchored] = {}
        self._size = 0

    @property
    def in_flow(self) -> bool:
        return bool(self._open) and self._open[-1].is_flow

    def take(self, event: Any) -> None:
        place = Place(self._file, event.start_mark.line + 1, event.start_mark.column + 1)
        if isinstance(event, yaml.ScalarEvent):
            scalar = self._scalar(event, place)
            self._grow(1, place)
            if event.anchor:
                # A long expression costs as much to compile again as many short values.
                size = 1 + len(scalar.text) // _CHARACTERS_PER_NODE
                self._anchors[event.anchor] = _Anchored(scalar, size, 0)
            self._attach(scalar, 0)
        elif isinstance(event, yaml.CollectionStartEvent):
            self._begin(event, place)
        elif isinstance(event, yaml.CollectionEndEvent):
            self._end()
        elif isinstance(event, yaml.AliasEvent):
            self._alias(str(event.anchor), place)

    def _scalar(self, event: Any, place: Place) -> Scalar:
        text, start, end = event.value, event.start_mark, event.end_mark
        if event.tag not in (None, _STANDARD_TAG + "str"):
            refuse_tag(event.tag, place)
        if start.line == end.line and end.column - start.column == len(text):
            source = ""
        elif start.line == end.line:
            source = self._lines[start.line][start.column : end.column]
        else:
            source = "\n".join(self._lines[start.line : end.line + 1])[start.column :]
        if event.style or event.tag:
            return Scalar(text, text, place, source)
        if end.line > start.line:
            self._refuse_folded_item(start.line + 1, end.line + 1)
        if "(" in text and end.line < len(self._lines):
            refuse_cut_expression(text, self._lines[end.line][end.column : end.column + 1], place)
        return Scalar(_resolve(text, place), text, place, source)

    def _refuse_folded_item(self, first: int, end: int) -> None:
        """YAML joins an over-indented list item to the line above, where it would subtract."""
        key = self._open[-1].key if self._open else None
        for number, line in enumerate(self._lines[first:end], first + 1):
            if line.lstrip().startswith("- ") and not (key and key.text == "description"):
                raise InputError(
                    "YAML joins this line to the one above; indent it like the other items of its "
                    "list, or, to subtract, end the line above with the `-`",
                    Place(self._file, number, line.index("-") + 1),
                )

    def _begin(self, event: Any, place: Place) -> None:
        if event.tag not in (None, _STANDARD_TAG + "map", _STANDARD_TAG + "seq"):
            refuse_tag(event.tag, place)
        if len(self._open) >= MAX_NESTING:
            raise InputError(TOO_DEEP, place)
        node = Pairs(place) if isinstance(event, yaml.MappingStartEvent) else Items([], place)
        self._open.append(_Open(node, event.anchor, bool(event.flow_style), self._size))
        self._grow(1, place)

    def _end(self) -> None:
        closed = self._open.pop()
        if isinstance(closed.node, Pairs) and "<<" in closed.node.by_key:
            _merge(closed.node)
        if closed.anchor:
            size = self._size - closed.size_before
            self._anchors[closed.anchor] = _Anchored(closed.node, size, closed.height + 1)
        self._attach(closed.node, closed.height + 1)

    def _alias(self, name: str, place: Place) -> None:
        if any(name == parent.anchor for parent in self._open):
            raise InputError(f"the alias *{name} is inside the value that it names", place)
        if name not in self._anchors:
            raise InputError(unknown("anchor", name, self._anchors), place)
        node, size, height = self._anchors[name]
        if len(self._open) + height > MAX_NESTING:
            raise InputError(TOO_DEEP, place)
        self._grow(size, place)
        self._attach(node, height)

    def _grow(self, size: int, place: Place) -> None:
        self._size += size
        if self._size > MAX_YAML_NODES:
            reason = f"the file holds more than {MAX_YAML_NODES:,} values, with aliases expanded"
            raise InputError(reason, place)

    def _attach(self, node: Node, height: int) -> None:
        if not self._open:
            self._finish_document(node)
            return
        parent = self._open[-1]
        parent.height = max(parent.height, height)
        if isinstance(parent.node, Items):
            parent.node.items.append(node)
        elif parent.key is not None:
            if parent.is_flow and ":" in parent.key.text and _is_blank(node):
                reason = f"put a space after the colon in {parent.key.text!r}"
                raise InputError(reason, parent.key.place)
            parent.node.add(parent.key, node)
            parent.key = None
        elif isinstance(node, Scalar):
            parent.key = node
        else:
            raise expected("a name as the key", node)

    def _finish_document(self, node: Node) -> None:
        if _is_blank(node):
            return
        if self.root is not None:
            reason = "a second document starts here; remove the `---`, or use two files"
            raise InputError(reason, node.place)
        self.root = node


def _is_blank(node: Node) -> bool:
    return isinstance(node, Scalar) and node.value is None and not node.text


def _merge(mapping: Pairs) -> None:
    """Apply `<<`: the mapping's own keys win, and then those merged first."""
    for source in items_of(mapping.by_key.pop("<<")[1]):
        if not isinstance(source, Pairs):
            raise expected("a mapping to merge with `<<`", source)
        for key, pair in source.by_key.items():
            mapping.by_key.setdefault(key, pair)


def _resolve(text: str, place: Place) -> Value | None:
    """What an unquoted scalar means in the core schema."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "0123456789+-.":
        return text
    try:
        if is_decimal(text):
            return parse_decimal(text)
        if _OTHER_BASE.fullmatch(text):
            return to_exact(int(text, 0))
    except ValueError as error:
        raise InputError(f"{error}; if it is a name, put it in quotes", place) from None
    if _NOT_FINITE.fullmatch(text):
        raise InputError(f"{text} is not a finite number", place)
    return text
