"""Cuts a request into clauses, so that each is read alone and none can be dropped unseen.

Where a cut could change the meaning it is not made, since a clause may yield many statements.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from goap.llm.english import FILLERS, is_negated, tokens_of
from goap.llm.mentions import Mention, blanked, terms_of

_SENTENCE_END = re.compile(r"[;\n\u3002]|[!?](?!=)|(?<![ap]\.m)\.(?=\s|$)")
_FOREIGN_SENTENCE_END = re.compile(r"[;\n\u3002]|[!?](?!=)|(?<!\d)\.(?=\s|$)")
"""A full stop after a digit may make an ordinal, as in `7. Januar`."""
_GREETING = re.compile(r"\s*(?:hi|hello|hey|dear) (?:team|all|everyone|folks|there)\s*", re.I)
_JOINT = re.compile(r",? +(?:and|but|plus) +|,(?!\d)\s*|(?<!\d),", re.IGNORECASE)
_WIDE_SCOPE = re.compile(
    r"\b(?:or(?! (?:more|less|fewer))|nor|either|if|unless|except|between|then|respectively"
    r"|whose|which|who|that are|both|total|together|[as][so] long as|provided|whenever|while"
    r"|otherwise|else|in case)\b|[(\[\u6216\u9664]|\u5982\u679c|\u8981\u4e48",
    re.IGNORECASE,
)
_LEANS = re.compile(
    r"\s*(?:for|in|on|by|to|from|with|at(?! (?:least|most|no|all))|when|once|after|before|until"
    r"|including|not|only)\b",
    re.IGNORECASE,
)
_MODALS = re.compile(r"\b(?:must|should|shall|needs?|has to|is|are)\b", re.IGNORECASE)
_VERBS = re.compile(r"\b(?:be|get|go|end|put|move|have|make|bring|keep)\b", re.IGNORECASE)


class RequestClause(NamedTuple):
    """A part of a request that is read by itself, with the things that it names."""

    text: str
    english: str
    """The text, or its translation."""
    mentions: list[Mention]
    """In the English, in order."""
    literal: list[Mention]
    """Those in a text that was translated."""
    earlier: list[Mention]

    @property
    def rest(self) -> str:
        return blanked(self.english, self.mentions)

    @property
    def own(self) -> list[Mention]:
        return [*self.mentions, *self.literal]

    @property
    def times(self) -> list[Mention]:
        return [mention for mention in self.mentions if mention.kind == "time"]

    @property
    def named_so_far(self) -> set[str]:
        """The terms of this clause and of those before it."""
        return {term for mention in (*self.own, *self.earlier) for term in mention.terms}

    def terms(self, kind: str) -> list[str]:
        return terms_of(self.own, kind)


def split(
    request: str, find: Callable[[str], list[Mention]], translate: Callable[[str], str] | None
) -> list[str]:
    """`translate` is given unless the request is in English."""
    mentions = find(request)
    # No cut falls inside a name such as `salt and pepper`, or a date such as `Jan 7, 2027`.
    masked = list(request)
    for mention in mentions:
        filler = "0" if translate and mention.kind == "number" else "x"
        masked[mention.start : mention.end] = filler * (mention.end - mention.start)
    text = "".join(masked)

    def piece(start: int, end: int) -> _Piece:
        inside = [mention for mention in mentions if start <= mention.start < end]
        rest = blanked(request, mentions)[start:end]
        words = [t for t in tokens_of(rest) if t.word not in FILLERS or t.word == "t"]
        words = [] if _GREETING.fullmatch(rest) else words
        return _Piece(start, end, inside, [start + token.start for token in words])

    clauses: list[_Piece] = []
    for start, end in _between(_FOREIGN_SENTENCE_END if translate else _SENTENCE_END, text):
        is_whole = _WIDE_SCOPE.search(text, start, end)
        if translate and not is_whole and _JOINT.search(text, start, end):
            is_whole = _WIDE_SCOPE.search(translate(request[start:end].strip()))
        parts = [(start, end)] if is_whole else list(_between(_JOINT, text, start, end))
        pieces = [candidate for part in parts if not (candidate := piece(*part)).is_empty]
        clauses += pieces[:1]
        for before, after in pairwise(pieces):
            if _belong_together(text, before, after, before is pieces[0]):
                after = piece(clauses.pop().start, after.end)
            clauses.append(after)
    return [request[clause.start : clause.end].strip() for clause in clauses]


class _Piece(NamedTuple):
    """The text between two possible ends of a clause."""

    start: int
    end: int
    mentions: list[Mention]
    words: list[int]
    """Where each of its other words is, fillers apart."""

    @property
    def is_empty(self) -> bool:
        return not self.mentions and not self.words

    @property
    def is_item(self) -> bool:
        """Such as `web2` in `drain web1 and web2`."""
        named = {mention.terms for mention in self.mentions if mention.is_certain}
        return not self.words and len(named) <= 1


def _between(
    cut: re.Pattern[str], text: str, start: int = 0, end: int | None = None
) -> Iterator[tuple[int, int]]:
    end = len(text) if end is None else end
    for match in cut.finditer(text, start, end):
        yield start, match.start()
        start = match.end()
    yield start, end


def _belong_together(text: str, before: _Piece, after: _Piece, is_first: bool) -> bool:
    leans = _LEANS.match(text, after.start) or (is_first and _LEANS.match(text, before.start))
    is_listed = after.is_item and not _VERBS.search(text, after.start, after.end)
    if leans or is_listed or (is_first and before.is_item):
        return True
    # Otherwise the second must begin with a name.
    if not after.mentions or after.mentions[0].start >= min(after.words, default=after.end):
        return False
    if text[after.start : after.mentions[0].start].strip() not in ("", "the"):
        return False
    # As in `upgrade web1 and web2 to v2`.
    named = [mention for mention in before.mentions if mention.is_certain]
    ends_in_a_name = len(named) == 1 and max(before.words, default=0) <= named[0].start
    # As in `never have web1 drained and web2 drained`.
    is_denied = is_negated(text[before.start : before.end])
    return ends_in_a_name or (is_denied and not _MODALS.search(text, after.start, after.end))
