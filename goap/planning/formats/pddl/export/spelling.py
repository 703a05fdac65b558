"""Gives names spellings that PDDL allows."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable

from goap.planning.formats.pddl.syntax import CONNECTIVES, UPDATES
from goap.planning.formats.pddl.vocabulary import TOTAL_COST

KEYWORDS = frozenset([*CONNECTIVES, "when", "either", "object", "number", "define"])
"""Words that name nothing."""

OPERATORS = KEYWORDS | {
    *UPDATES,
    *("always", "sometime", "within", "preference", "is-violated"),
    *(TOTAL_COST, "total-time"),
}
"""Words that cannot name a predicate or a function."""


def legal(name: str) -> str:
    """The nearest thing to the name that is a letter followed by letters, digits, `-` and `_`."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter)).lower()
    word = "-".join(re.findall(r"[a-z0-9_-]+", bare))
    return word if word[:1].isalpha() else f"x{word}"


class Spellings(dict[str, str]):
    """The spelling of each name in one of PDDL's namespaces."""

    def __init__(self, kind: str, names: Iterable[str], reserved: Collection[str] = KEYWORDS):
        self.kind = kind
        self._taken = set(reserved)
        self._repeats: Counter[str] = Counter()
        # Names that can stay as they are choose first, then those that differ only in case.
        for name in sorted(
            names, key=lambda name: (legal(name) != name, legal(name) != name.lower())
        ):
            self[name] = self.claim(name)

    def claim(self, wanted: str) -> str:
        """A spelling that nothing else has."""
        word = legal(wanted)
        # Names in other scripts all come out alike, so counting starts where it left off.
        spelling = word
        while spelling in self._taken:
            self._repeats[word] += 1
            spelling = f"{word}_{self._repeats[word] + 1}"
        self._taken.add(spelling)
        return spelling

    def notes(self) -> list[str]:
        """A line for each name that changed by more than its case."""
        changed = ((name, word) for name, word in self.items() if word != name.lower())
        return [f"The {self.kind} {name!r} is written {word}." for name, word in changed]
