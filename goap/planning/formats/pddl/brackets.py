"""Finds the likely cause of unbalanced brackets, which is seldom where the counting fails.

Keywords have fixed depths, so the first one at the wrong depth bounds the search. Within that
stretch, the blame goes to the first list that holds what it cannot, or that is indented as if
it had ended.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from goap.core.errors import InputError, shorten
from goap.planning.formats.pddl.syntax import ACTION_KEYS, WORD, SourceFile

_TOKEN = re.compile(rf";.*|\(\s*(?P<head>{WORD})?|\)|{WORD}")
_HOLDS_LISTS = re.compile(
    r"|[?:].*|[-+*/<>=]+|define|and|or|not|imply|forall|exists|when|always"
    r"|assign|increase|decrease|scale-up|scale-down"
)


class _Opening(NamedTuple):
    """An opening bracket, and the word that follows it."""

    offset: int
    head: str


def unbalanced(source: SourceFile) -> InputError:
    stack: list[_Opening] = []
    suspect: _Opening | None = None
    # For each depth, the bracket that last brought the text back out to it.
    closed_to: dict[int, int] = {}
    for match in _TOKEN.finditer(source.text):
        token, head, offset = match[0].lower(), (match["head"] or "").lower(), match.start()
        depth = _proper_depth(token, head, len(stack))
        if depth is not None:
            if len(stack) > depth:
                return _never_closed(source, suspect or stack[-1])
            if len(stack) < depth and len(stack) in closed_to:
                return _one_too_many(source, closed_to[len(stack)])
            suspect = None
        if token[0] == "(":
            if suspect is None and len(stack) > 2:
                inner = stack[-1]
                is_full = inner.head == "not" and closed_to.get(len(stack), 0) > inner.offset
                suspect = inner if is_full or _looks_ended(source, inner, offset) else None
            stack.append(_Opening(offset, head))
        elif token == ")":
            if not stack:
                return _one_too_many(source, offset)
            stack.pop()
            closed_to[len(stack)] = offset
    return _never_closed(source, suspect or stack[-1])


def _proper_depth(token: str, head: str, depth: int) -> int | None:
    if head == "define":
        return 0
    if token in ACTION_KEYS:
        return 2
    if head.startswith(":"):
        return 1
    # Only sections stand directly in a definition, so anything else there has fallen out of one.
    if token[0] == "(" and depth < 2 and head not in ("domain", "problem"):
        return 2
    return None


def _looks_ended(source: SourceFile, opening: _Opening, offset: int) -> bool:
    """Whether the list that starts at `offset` seems not to belong inside `opening`."""
    if not _HOLDS_LISTS.fullmatch(opening.head):
        return not source.text[max(0, offset - 20) : offset].rstrip().endswith("-")
    outer, inner = source.place(opening.offset), source.place(offset)
    return inner.line > outer.line and inner.column == outer.column and opening.head != "and"


def _never_closed(source: SourceFile, opening: _Opening) -> InputError:
    start = f"({shorten(opening.head, 80)}"
    reason = f"unbalanced brackets: a ')' is missing, probably the one that closes this {start!r}"
    return InputError(reason, source.place(opening.offset))


def _one_too_many(source: SourceFile, offset: int) -> InputError:
    reason = "unbalanced brackets: there is one ')' too many, here or shortly before"
    return InputError(reason, source.place(offset))
