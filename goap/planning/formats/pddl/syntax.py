"""The words and brackets of a PDDL file, each of which knows where it stands."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property

from goap.core.errors import InputError, Place, shorten

CONNECTIVES = ("and", "or", "not", "imply", "forall", "exists")
UPDATES = ("assign", "increase", "decrease", "scale-up", "scale-down")
ACTION_KEYS = (":parameters", ":precondition", ":effect")

WORD = r"\??[^\s();?]+|\?"
_WORD = re.compile(WORD)
# Nearly all of a large file is ground atoms, so each of those is taken as a single token.
_TOKEN = re.compile(rf"\([^();?]*\)|[()]|;.*|{WORD}")


class SourceFile:
    """A file's text, which turns offsets into lines and columns."""

    def __init__(self, file: str, text: str) -> None:
        self.file = file
        self.text = text

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def place(self, offset: int) -> Place:
        line = bisect_right(self._line_starts, offset)
        return Place(self.file, line, offset - self._line_starts[line - 1] + 1)


class SExpression:
    """An S-expression: a word, or a group in brackets."""

    __slots__ = ("offset", "source")

    source: SourceFile
    offset: int

    @property
    def place(self) -> Place:
        return self.source.place(self.offset)

    def error(self, reason: str) -> InputError:
        return InputError(reason, self.place)

    def as_word(self, expected: str) -> Word:
        if not isinstance(self, Word):
            raise self.unexpected(expected)
        return self

    def as_group(self, expected: str) -> Group:
        if not isinstance(self, Group):
            raise self.unexpected(expected)
        return self

    def unexpected(self, expected: str) -> InputError:
        return self.error(f"expected {expected}, not {self}")


class Word(SExpression):
    """A name, keyword or number, in lower case."""

    __slots__ = ("text",)

    def __init__(self, source: SourceFile, offset: int, text: str) -> None:
        self.source = source
        self.offset = offset
        self.text = text.lower()

    def __str__(self) -> str:
        return repr(shorten(self.text, 80))


class Group(SExpression):
    """A bracketed list. If it holds only names, `plain` has them and `items` is made on demand."""

    __slots__ = ("_items", "plain")

    def __init__(self, source: SourceFile, offset: int, plain: str = "") -> None:
        self.source = source
        self.offset = offset
        self.plain = plain
        self._items: list[SExpression] | None = None

    @property
    def items(self) -> list[SExpression]:
        if self._items is None:
            start, words = self.offset + 1, _WORD.finditer(self.plain)
            self._items = [Word(self.source, start + word.start(), word[0]) for word in words]
        return self._items

    @property
    def head(self) -> str:
        """The first word, or nothing if the list does not start with one."""
        return self.items[0].text if self.items and isinstance(self.items[0], Word) else ""

    @property
    def rest(self) -> list[SExpression]:
        return self.items[1:]

    def operands(self, count: int, form: str) -> list[SExpression]:
        """What follows the head, which must be `count` items as `form` shows."""
        if (found := len(self.items) - 1) != count:
            raise self.error(f"expected {form}, but {self.head!r} is followed by {items(found)}")
        return self.rest

    def __str__(self) -> str:
        if not self.items:
            return "()"
        head = shorten(self.head, 80) or "(...)"
        return f"({head} ...)" if self.rest else f"({head})"


def items(count: int, noun: str = "item") -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def parse(source: SourceFile) -> list[SExpression] | None:
    """The file's outermost items, or `None` if its brackets do not balance."""
    current: list[SExpression] = []
    enclosing: list[list[SExpression]] = []
    for match in _TOKEN.finditer(source.text):
        token = match[0]
        if token == "(":
            group = Group(source, match.start())
            current.append(group)
            enclosing.append(current)
            current = group.items
        elif token[0] == "(":
            current.append(Group(source, match.start(), token[1:-1]))
        elif token == ")":
            if not enclosing:
                return None
            current = enclosing.pop()
        elif token[0] != ";":
            current.append(Word(source, match.start(), token))
    return None if enclosing else current


def flatten(nodes: Sequence[SExpression], head: str) -> Iterator[SExpression]:
    """The nodes in order, with lists that start with `head` opened to any depth."""
    pending = list(reversed(nodes))
    while pending:
        node = pending.pop()
        if isinstance(node, Group) and node.head == head:
            pending.extend(reversed(node.rest))
        else:
            yield node


def typed_list(nodes: Sequence[SExpression]) -> Iterator[tuple[SExpression, list[Word]]]:
    """Each item of `a b - t c - (either u v) d`, with the types after it, if any."""
    waiting: list[SExpression] = []
    remaining = iter(nodes)
    for node in remaining:
        if not isinstance(node, Word) or not node.text.startswith("-"):
            waiting.append(node)
            continue
        joined = Word(node.source, node.offset + 1, node.text[1:])
        following = joined if joined.text else next(remaining, None)
        if following is None:
            raise node.error("expected a type after '-'")
        types = _type_names(following)
        yield from ((item, types) for item in waiting)
        waiting = []
    yield from ((item, []) for item in waiting)


def _type_names(node: SExpression) -> list[Word]:
    words = [part.as_word("a type or (either TYPE ...)") for part in flatten([node], "either")]
    if not words:
        raise node.error("(either) needs at least one type")
    return [name(word, "a type") for word in words]


def name(node: SExpression, expected: str) -> Word:
    """A word that can name something: neither a variable nor a keyword."""
    word = node.as_word(expected)
    if word.text[0] in "?:" or word.text == "-":
        raise word.unexpected(expected)
    if not word.text.isprintable():
        raise word.error(f"the name {word} holds an invisible character; delete it")
    return word
