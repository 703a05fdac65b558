"""Lays bracketed lists out as indented text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby
from textwrap import wrap
from typing import TypeAlias

Form: TypeAlias = "str | list[Form]"

_WIDTH = 100
_INDENT = "  "
_ACTIONS = ":action", ":durative-action"
# How many items stay on the line of their opening bracket, where that is more than the first.
_HEADINGS = dict.fromkeys(["forall", "exists", "when", ":derived", "define", *_ACTIONS], 2)


class Comment(str):
    """A line of remarks. Nothing in the text can end the line, and so the comment."""

    __slots__ = ()

    def __new__(cls, text: str) -> Comment:
        printable = "".join(letter if letter.isprintable() else " " for letter in text)
        return super().__new__(cls, f"; {' '.join(printable.split())}")


def remarks(text: str) -> list[Form]:
    return [Comment(line) for line in wrap(text, _WIDTH - 10)]


def filled(words: Iterable[str]) -> list[str]:
    """The words, as many to a piece as fit a line."""
    return wrap(" ".join(words), _WIDTH - 20, break_long_words=False, break_on_hyphens=False)


def typed(pairs: Iterable[tuple[str, str]]) -> list[Form]:
    """`a b - t` for each run of names with one type, in pieces that fit a line."""
    pieces: list[Form] = []
    for type_name, run in groupby(pairs, key=lambda pair: pair[1]):
        lines = filled(name for name, _ in run)
        pieces += [*lines[:-1], f"{lines[-1]} - {type_name}" if type_name else lines[-1]]
    return pieces


def lay_out(forms: Iterable[Form]) -> str:
    return "".join(f"{line}\n" for form in forms for line in _lines(form, ""))


def _lines(form: Form, indent: str, label: str = "") -> Iterator[str]:
    """`label` is a keyword such as `:effect` that starts the first line."""
    start = indent + label
    if isinstance(form, str):
        yield start + form
        return
    always_broken = bool(form) and form[0] in ("define", *_ACTIONS)
    if not always_broken and (line := _one_line(form, _WIDTH - len(start))):
        yield start + line
        return
    head = form[0] if form and isinstance(form[0], str) else ""
    kept = _HEADINGS.get(head, 1)
    heading = _one_line(form[:kept], _WIDTH)
    if heading is None:
        kept, heading = 1, f"({head})"
    lines = [start + heading[:-1]]
    rest = iter(form[kept:])
    for part in rest:
        if head in _ACTIONS:
            lines += _lines(next(rest), indent + _INDENT, f"{part} ")
        else:
            lines += _lines(part, indent + _INDENT)
    yield from lines[:-1]
    yield f"{lines[-1]})"


def _one_line(form: Form, room: int) -> str | None:
    if isinstance(form, str):
        return None if isinstance(form, Comment) or len(form) > room else form
    parts = []
    room -= 1
    for part in form:
        if room < 0 or (text := _one_line(part, room - 1)) is None:
            return None
        parts.append(text)
        room -= len(text) + 1
    return f"({' '.join(parts)})"
