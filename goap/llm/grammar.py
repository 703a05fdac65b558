"""What reading a request needs to know about a domain, or about a shop."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from goap.core.errors import InputError, unknown
from goap.llm.clauses import RequestClause
from goap.llm.mentions import Lexicon, Mention, blanked, numbers_in

MISPLACED_NOW = "`now` is a datetime, and only for a shop with a `start`"


class Statement(NamedTuple):
    """One formal statement of a request, with its wordings."""

    text: str
    """In the one spelling that plans store."""
    words: str
    """As a model is offered it."""
    readback: str
    terms: frozenset[str]
    """The objects, numbers and times that it has, spelt as in a mention."""
    meaning: Any


class Example(NamedTuple):
    """A request and the statement that it means, to show to a model."""

    request: str
    statement: Statement


class RequestGrammar(ABC):
    """The statements that a request can make about one problem or shop."""

    lexicon: Lexicon
    words: dict[str, tuple[str, ...]]
    """What else people call each name."""

    def mentions_in(self, text: str) -> list[Mention]:
        found = self.lexicon.objects_in(text)
        found += self.times_in(blanked(text, found))
        # An object may be called `2`, and a number is still a number.
        named = [mention for mention in found if not text[mention.start : mention.end].isdigit()]
        numbers = numbers_in(blanked(text, named))
        found += (self.lexicon.as_object(text, number) for number in numbers)
        return sorted(found, key=lambda mention: mention.start)

    def times_in(self, text: str) -> Iterable[Mention]:
        return ()

    def show(self, term: str) -> str:
        return term

    @abstractmethod
    def read(self, text: str) -> Statement:
        """Raises `InputError`."""

    @abstractmethod
    def candidates(self, clause: RequestClause) -> Iterable[str]:
        """The simple statements that can be made of what the clause names, likeliest first."""

    @abstractmethod
    def examples(self) -> list[Example]: ...

    @abstractmethod
    def briefing(self, clause: RequestClause) -> str:
        """The names, and the syntax of statements, for a model that writes its own."""

    @abstractmethod
    def implied(self, clause: RequestClause) -> set[str]:
        """The terms that the clause gives ground for without naming them."""

    @abstractmethod
    def is_borne_out(
        self, clause: RequestClause, statement: Statement, wholly: bool = False
    ) -> bool:
        """Whether the clause's own words show that this is what it means.

        Unless `wholly`, a word or so of no meaning to goap is taken for a manner of speech.
        """

    @abstractmethod
    def are_alike(self, some: list[Statement], others: list[Statement]) -> bool: ...

    def is_empty(self, statement: Statement) -> bool:
        return False

    def question_about(self, clause: RequestClause) -> str | None:
        """What must be asked whatever a model makes of the clause."""
        return None

    def clash_in(self, statements: list[Statement]) -> str | None:
        """A question, if one statement would undo another."""
        return None

    def closing(self, statements: list[Statement]) -> list[str] | None:
        """Further lines of the readback, or `None` if these leave no goal."""
        return []


def merged_words(
    given: Mapping[str, Any], declared: Mapping[str, tuple[str, ...]], names: Collection[str]
) -> dict[str, tuple[str, ...]]:
    """The caller's words for each name, before those that a domain file declares."""
    words = dict(declared)
    for name, said in given.items():
        if name not in names:
            raise InputError(f"in `words`, {unknown('name', str(name), sorted(names))}")
        if phrases := (said,) if isinstance(said, str) else tuple(map(str, said)):
            words[name] = (*phrases, *words.get(name, ()))
    return words
