"""`ask`: from a request in words to a problem, a question, or what cannot be expressed."""

from __future__ import annotations

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from goap.api.sides import amend, digest, side_of
from goap.core.amendments import Amendment, LooseningError
from goap.core.budgets import Budget
from goap.core.errors import InputError
from goap.io.text import PathLike, as_path, write_text
from goap.llm.client import BudgetedClient, total
from goap.llm.grammar import RequestGrammar, Statement
from goap.llm.models import HOW_TO_SET_UP, Model, ModelLike, resolve_model
from goap.llm.reader import DoubtError, InexpressibleError, RequestReader
from goap.planning.model.problem import Problem
from goap.scheduling.model.shop import Shop

LONGEST_REQUEST, MOST_CLAUSES = 4000, 40
_CACHE_VERSION = 1
_LOOKS_FORMAL = re.compile(r"[\[<>=]|^\s*(?:always|never)\s*:")
_SEPARATOR = re.compile(r"""(?:'[^'\n]*'|"[^"\n]*"|[^;\n])+""")


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    """What came of a request. It is true in an `if` when the request was understood."""

    status: Literal["understood", "unclear", "inexpressible"]
    explanation: str
    """The readback, the question, or the part that cannot be expressed."""
    statements: tuple[str, ...]
    """If it is unclear, any best guess. Joined by `;`, they are a request that needs no model."""
    usage: dict[str, Any]
    """`calls`, `tokens`, `seconds`, and `money`, which is `None` if the price is not known."""
    _problem: Any = None

    @property
    def problem(self) -> Any:
        """The problem or shop as requested. Raises `InputError` unless that was understood."""
        if self._problem is None:
            raise InputError(self.explanation)
        return self._problem

    def __bool__(self) -> bool:
        return self.status == "understood"

    def to_dict(self) -> dict[str, Any]:
        said = {"status": self.status, "explanation": self.explanation}
        return said | {"statements": list(self.statements), "usage": self.usage}


def ask(
    problem: Problem | Shop,
    request: str,
    model: ModelLike | None = None,
    *,
    words: Mapping[str, str | Iterable[str]] | None = None,
    now: datetime | None = None,
    budget: Budget | None = None,
    cache: PathLike | None = None,
) -> Reading:
    """Read a request in any language as a goal and further rules. Show people the explanation.

    Args:
        model: By default the one in `GOAP_MODEL`. A request that is made of statements needs none.
        words: What else people call each name, besides the `words` of a domain file.
        now: For a shop, what `tomorrow` counts from. By default its start.
        cache: A folder in which understood requests are kept.

    Raises:
        ModelError: The model could not be reached, or the budget does not cover a call.
    """
    side_of(problem)
    if problem.amendment is not None:
        raise InputError("this problem has been asked of already; ask the original for all at once")
    if not isinstance(request, str) or not 0 < len(request.strip()) <= LONGEST_REQUEST:
        raise InputError(f"a request is text of 1 to {LONGEST_REQUEST:,} characters")
    grammar = _grammar_of(problem, words or {}, now)
    client = BudgetedClient(resolve_model(model), budget)
    asides: list[str] = []
    try:
        statements = _as_statements(grammar, request, client.model)
        read_by = client.model.name if client.model and statements is None else None
        if statements is None:
            assert client.model is not None
            address = client.model._address()
            key = [digest(problem), grammar.words, str(now), request, read_by, address]
            file = _cache_file(cache, key) if cache is not None else None
            read = (file and _cached(file, grammar)) or _read(grammar, request, client)
            statements, asides = read
            if file and client.calls:
                texts = [statement.text for statement in statements]
                entry = {"version": _CACHE_VERSION, "statements": texts, "asides": asides}
                write_text(file, json.dumps(entry))
        if clash := grammar.clash_in(statements):
            raise DoubtError(clash)
        closing = grammar.closing(statements)
        if closing is None or not statements:
            raise DoubtError("the request names no goal; what should hold at the end?")
    except DoubtError as doubt:
        guess = tuple(statement.text for statement in doubt.guess)
        return Reading(
            status=doubt.status, explanation=doubt.text, statements=guess, usage=total(client.calls)
        )
    readback = (*(statement.readback for statement in statements), *closing)
    readback += tuple(f"{text!r} asks for nothing" for text in asides)
    stated = tuple(statement.text for statement in statements)
    amendment = Amendment(request, stated, readback, read_by=read_by, calls=tuple(client.calls))
    return Reading(
        status="understood",
        explanation="; ".join(readback),
        statements=stated,
        usage=total(client.calls),
        _problem=amend(problem, amendment),  # type: ignore[type-var]
    )


def _grammar_of(
    problem: Problem | Shop, words: Mapping[str, Any], now: datetime | None
) -> RequestGrammar:
    """The one place in this package that tells a shop from a domain."""
    if isinstance(problem, Shop):
        from goap.llm.shop_grammar import ShopGrammar

        return ShopGrammar(problem, words, now)
    from goap.llm.domain_grammar import DomainGrammar

    return DomainGrammar(problem, words, now)


def _as_statements(
    grammar: RequestGrammar, request: str, model: Model | None
) -> list[Statement] | None:
    with suppress(InputError):
        return [grammar.read(request)]
    try:
        return [grammar.read(text) for text in _SEPARATOR.findall(request) if text.strip()]
    except LooseningError as error:
        raise InexpressibleError(error.reason) from None
    except InputError as error:
        if model is not None:
            return None
        cause = f"{error.reason}. " if _LOOKS_FORMAL.search(request) else ""
        raise InputError(f"{cause}To read a request in words, {HOW_TO_SET_UP}") from None


def _read(
    grammar: RequestGrammar, request: str, client: BudgetedClient
) -> tuple[list[Statement], list[str]]:
    """With the words that ask for nothing."""
    # Full-width letters, digits and punctuation become the usual ones.
    text = unicodedata.normalize("NFKC", request).strip()
    reader, statements = RequestReader(grammar, text, client), dict[str, Statement]()
    clauses = reader.clauses()
    if len(clauses) > MOST_CLAUSES:
        raise InputError(f"a request may have at most {MOST_CLAUSES} clauses")
    for number, clause in enumerate(clauses, 1):
        try:
            statements |= {statement.text: statement for statement in reader.read(clause)}
        except DoubtError as doubt:
            # A guess that left out the clauses still to come would drop them if it were taken up.
            is_whole = doubt.guess and number == len(clauses)
            doubt.guess = [*statements.values(), *doubt.guess] if is_whole else []
            raise
    return list(statements.values()), reader.asides


def _cache_file(folder: PathLike, key: object) -> Path:
    try:
        as_path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the cache {str(folder)!r}: {error.strerror}") from None
    name = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()
    return as_path(folder) / f"{name}.json"


def _cached(file: Path, grammar: RequestGrammar) -> tuple[list[Statement], list[str]] | None:
    """Whatever is wrong with an entry, it is only a miss."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        stored = json.loads(file.read_bytes())
        if stored["version"] == _CACHE_VERSION:
            statements = [grammar.read(text) for text in stored["statements"]]
            return (statements, stored.get("asides", [])) if statements else None
    return None
