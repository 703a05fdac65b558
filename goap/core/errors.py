"""The errors that users see, and the places that they point to."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from goap.core.bookkeeping import is_hidden


class Place(NamedTuple):
    """Where something was written. Lines and columns count from 1; 0 means unknown."""

    file: str = ""
    line: int = 0
    column: int = 0
    path: str = ""
    """For input that came from Python, the way to the item, such as `actions.chop.pre`."""

    def __str__(self) -> str:
        if not self.file:
            return self.path
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part)

    def to_dict(self) -> dict[str, str | int | None]:
        return {"file": self.file or None, "line": self.line or None, "column": self.column or None}


NOWHERE = Place()


class GoapError(Exception):
    """The base of every error that this library raises on purpose."""


class InputError(GoapError, ValueError):
    """A domain, problem, plan or argument is wrong. `place` says where and `reason` why."""

    def __init__(self, reason: str, place: Place = NOWHERE) -> None:
        super().__init__(reason, place)
        self.reason = reason
        self.place = place

    def __str__(self) -> str:
        where = str(self.place)
        return f"{where}: {self.reason}" if where else self.reason


class NoGoalError(InputError):
    """The files give no goal, which a request may still do."""


class ModelError(GoapError):
    """A language model could not be asked. If `is_limit`, more time or budget may mend that."""

    def __init__(self, reason: str, is_limit: bool = False) -> None:
        super().__init__(reason)
        self.is_limit = is_limit


class InternalError(GoapError):
    """The search and the verifier disagree, so no answer is given."""


def closest(name: str, known: Iterable[str], cutoff: float | None = None) -> str | None:
    """The known name that `name` is likely a misspelling of.

    With a `cutoff`, any name that is so alike by `difflib`'s ratio will do, even one of the same
    series. That suits a reader that must not pass over what it might have misread.
    """
    from difflib import get_close_matches

    from goap.core.spelling import slips

    if cutoff is None:
        counts = {other: n for other in known if (n := slips(name, other)) is not None}
        fewest = min(counts.values(), default=0)
        known = [other for other, count in counts.items() if count == fewest]
    by_folded = {candidate.casefold(): candidate for candidate in known}
    # Matching is quadratic in the length, and nothing this long is a slip of the finger.
    matches = get_close_matches(name.casefold()[:100], by_folded, n=1, cutoff=cutoff or 0)
    return by_folded[matches[0]] if matches else None


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """The reason to give for an unknown name, with a suggestion or else the few choices."""
    choices = [choice for choice in dict.fromkeys(known) if not is_hidden(choice)]
    reason = f"unknown {kind} {shorten(name, 80)!r}"
    if (match := closest(name, choices)) is not None:
        return f"{reason}; did you mean {match!r}?"
    if 0 < len(choices) <= 12:
        return f"{reason}; expected one of: {', '.join(choices)}"
    return reason


def printable(text: str) -> str:
    """Control characters from a file must not reach a terminal, nor break a line in two."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def shorten(text: str, length: int = 240) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."


def not_a_problem(thing: object) -> InputError:
    hint = "call its build()" if hasattr(thing, "build") else "see goap.load"
    kind = type(thing).__name__
    if type(thing).__module__.startswith("unified_planning"):
        kind, hint = "one of unified-planning", "solve that with its OneshotPlanner"
    return InputError(f"expected a problem, not {kind}; {hint}")
