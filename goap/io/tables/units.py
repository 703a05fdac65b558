"""Units as a planner writes them: `hours`, `pieces an hour`, `min/100`, `%`."""

from __future__ import annotations

import re
from fractions import Fraction
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from goap.core.errors import shorten
from goap.core.numbers import Exact, simplest

Kind: TypeAlias = Literal["time", "amount", "percent", "rate"]

_SPELLINGS: dict[tuple[str, Exact], str] = {
    ("time", Fraction(1, 60)): "s sec secs second seconds sek sekunde sekunden",
    ("time", 1): "min mins minute minutes minuten",
    ("time", 60): "h hr hrs hour hours std stunde stunden heure heures hora horas hmm hhmm",
    ("time", 1440): "d day days tag tage jour jours",
    ("time", 10080): "wk week weeks woche wochen",
    ("amount", 1): "pc pcs pce piece pieces part parts unit units item items each ea "
    "st stk stck stück stueck teil teile",
    ("amount", 12): "dozen",
    ("amount", 100): "hundred hundreds",
    ("amount", 1000): "thousand thousands",
    ("percent", Fraction(1, 100)): "% percent percentage pct prozent",
    ("lot", 1): "lot batch order los",
}
_WORDS = {word: meaning for meaning, words in _SPELLINGS.items() for word in words.split()}
_PER = re.compile(r"/|\b(?:per an?|per|pro|je|for|an?)\b")
_TERM = re.compile(r"(?:([1-9]\d{0,2}(?:[.,' ]000){1,2})|(\d{1,9}(?:[.,]\d{1,9})?))?\s*(\D*)")


class Unit(NamedTuple):
    """What a column's numbers are in. Times come to minutes, and amounts to pieces."""

    kind: Kind
    size: Exact
    """For a rate, the minutes in which that many pieces are made."""
    per: Exact | None = None
    """The number of pieces that it is for, if it says."""

    def convert(self, number: Exact) -> Exact:
        """A rate gives minutes for each piece. Raises `ValueError` for a rate of 0."""
        if self.kind != "rate":
            return simplest(Fraction(number * self.size, self.per or 1))
        if not number:
            raise ValueError("at a rate of 0, the step would never end")
        return simplest(Fraction(self.size, number))


@lru_cache(maxsize=256)
def read_unit(text: str) -> Unit:
    """Raises `ValueError` with a reason that users can read."""
    words = text[:100].casefold().replace("per cent", "percent").replace("pph", "pcs/h")
    match [_term(side) for side in _PER.split(words.strip("()[] "))]:
        case [("time", size)] | [("time", size), ("lot", 1)]:
            return Unit("time", size)
        case [("time", size), ("amount" | "number", pieces)]:
            return Unit("time", size, pieces)
        case [("amount" | "number" | "", pieces), ("time", size)]:
            return Unit("rate", Fraction(size, pieces))
        case [("amount" | "number", size)]:
            return Unit("amount", size)
        case [("amount" | "", size), ("amount" | "number", pieces)]:
            return Unit("amount", size, pieces)
        case [("percent", size)]:
            return Unit("percent", size)
    raise ValueError(
        f"unknown unit {shorten(text, 40)!r}; write one such as `seconds`, `hours`, `days`, "
        "`minutes per 100`, `pieces an hour` or `percent`"
    )


def unit_in(heading: str) -> Unit | None:
    """That of a heading such as `Set-up (h)`."""
    match = re.search(r"[(\[]([^(\[]*)[)\]]$", heading)
    try:
        return read_unit(match[1]) if match and re.search(r"[^\W\d]|%", match[1]) else None
    except ValueError:
        return None


def hints_at_a_unit(heading: str) -> bool:
    """Whether a heading such as `Run hours` or `min per 100` is not about plain minutes."""
    words = re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold())
    times = (_WORDS[word] for word in words if word in _WORDS and word not in ("s", "d"))
    return any(kind == "time" and size != 1 for kind, size in times) or bool(
        {"100", "1000", "pph"}.intersection(words)
    )


def _term(text: str) -> tuple[str, Exact] | None:
    """The kind and the size of `100 pieces`, `hours` or `100`."""
    if not (match := _TERM.fullmatch(text.strip())):
        return None
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", match[2] or ""):
        raise ValueError(f"{match[2]} could be a decimal or a whole number; write it another way")
    number = re.sub(r"\D", "", match[1]) if match[1] else (match[2] or "").replace(",", ".")
    kind, size = "number" if number else "", Fraction(number or 1)
    for word in re.sub(r"[.:]|\(s\)|\bin\b|\bof\b|\bdecimal\b", "", match[3]).split():
        if word not in _WORDS or kind not in ("", "number", "amount"):
            return None
        kind, size = _WORDS[word][0], size * _WORDS[word][1]
    return (kind, simplest(size)) if size else None
