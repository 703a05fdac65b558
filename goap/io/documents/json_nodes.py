"""JSON text to nodes.

The `json` module keeps no lines and columns, which errors need. PyYAML does, but refuses valid
JSON: a surrogate pair, a key of over 1,024 characters, a line break before a colon.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from goap.core.errors import InputError, Place
from goap.core.limits import MAX_NESTING, MAX_YAML_NODES
from goap.core.numbers import is_decimal
from goap.io.documents.nodes import TOO_DEEP, Items, Node, Pairs, Scalar, decimal_at

_TOKEN = re.compile(r'(\s*+)("(?:[^"\\\n]++|\\.)*+"|[-+.\w]+|.|\Z)')
_WORDS = {"true": True, "false": False, "null": None}
_SURROGATE = re.compile("[\ud800-\udfff]")
_HINTS = {
    '"': "this quote is not closed on its line",
    "'": "JSON takes double quotes only",
    "/": "JSON has no comments",
    "#": "JSON has no comments",
}


def parse_json(text: str, file: str) -> Node:
    if not text.strip():
        return Scalar(None, "", Place(file))
    parser = _JsonParser(text, file)
    root = parser.value(0)
    if parser.token:
        raise parser.unexpected("the end of the file")
    return root


def _tokens(text: str, file: str) -> Iterator[tuple[str, Place]]:
    line, line_start = 1, 0
    for match in _TOKEN.finditer(text):
        space, token = match.groups()
        if "\n" in space:
            line += space.count("\n")
            line_start = match.start() + space.rindex("\n") + 1
        yield token, Place(file, line, match.start(2) - line_start + 1)


class _JsonParser:
    """A recursive descent parser, with one token of lookahead."""

    def __init__(self, text: str, file: str) -> None:
        self._tokens = _tokens(text, file)
        self._size = 0
        self.token, self.place = next(self._tokens)

    def value(self, depth: int) -> Node:
        self._size += 1
        if self._size > MAX_YAML_NODES:
            raise InputError(f"the file holds more than {MAX_YAML_NODES:,} values", self.place)
        if self.token not in ("[", "{"):
            return self._scalar()
        if depth >= MAX_NESTING:
            raise InputError(TOO_DEEP, self.place)
        if self.token == "[":
            place = self.place
            return Items([self.value(depth + 1) for _ in self._members("]")], place)
        mapping = Pairs(self.place)
        for _ in self._members("}"):
            if not self.token.startswith('"'):
                raise self.unexpected("a key in double quotes")
            key = self._scalar()
            self._skip(":", "a colon")
            mapping.add(key, self.value(depth + 1))
        return mapping

    def unexpected(self, wanted: str) -> InputError:
        found = repr(self.token[:40]) if self.token else "the end of the file"
        reason = _HINTS.get(self.token, f"expected {wanted}, not {found}")
        return InputError(f"this is not valid JSON: {reason}", self.place)

    def _members(self, closing: str) -> Iterator[None]:
        """Pauses before each member, for the caller to read it."""
        self._advance()
        while self.token != closing:
            yield
            if self.token != closing:
                comma = self.place
                self._skip(",", f"a comma or {closing}")
                if self.token == closing:
                    raise InputError(f"JSON allows no comma before {closing}", comma)
        self._advance()

    def _scalar(self) -> Scalar:
        token, place = self.token, self.place
        if len(token) > 1 and token[0] == '"':
            text = _unquote(token, place)
            scalar = Scalar(text, text, place, token)
        elif token in _WORDS:
            scalar = Scalar(_WORDS[token], token, place)
        elif is_decimal(token):
            scalar = Scalar(decimal_at(token, place), token, place)
        else:
            raise self.unexpected("a value")
        self._advance()
        return scalar

    def _skip(self, token: str, name: str) -> None:
        if self.token != token:
            raise self.unexpected(name)
        self._advance()

    def _advance(self) -> None:
        self.token, self.place = next(self._tokens, ("", self.place))


def _unquote(token: str, place: Place) -> str:
    if "\\" not in token:
        return token[1:-1]
    try:
        text: str = json.loads(token, strict=False)
    except json.JSONDecodeError as error:
        reason = "this is not valid JSON: unknown escape; write a backslash as \\\\"
        raise InputError(reason, place._replace(column=place.column + error.pos)) from None
    if _SURROGATE.search(text):
        raise InputError("this text has half of a \\u surrogate pair", place)
    return text
