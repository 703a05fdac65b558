"""Notes: what a reader passed over or had to assume, which is no error but should be said."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from goap.core.errors import NOWHERE, Place, printable

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_MOST_LISTED = 10
_Read = TypeVar("_Read", bound="DataclassInstance")
_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


def note(text: str, place: Place = NOWHERE) -> None:
    """Add to the `notes` of the problem or shop that is being read, or else log a warning."""
    text = f"{place}: {text}".removeprefix(": ")
    if (notes := _notes.get()) is not None:
        notes.append(text)
    else:
        logging.getLogger("goap").warning("note: %s", printable(text))


@contextmanager
def collecting_notes() -> Iterator[list[str]]:
    notes: list[str] = []
    token = _notes.set(notes)
    try:
        yield notes
    finally:
        _notes.reset(token)


def with_notes(read: Callable[[], _Read], earlier: Iterable[str] = ()) -> _Read:
    """What `read` returns, with each note that was made meanwhile, once."""
    with collecting_notes() as made:
        subject = read()
    notes = tuple(dict.fromkeys([*earlier, *made]))
    return replace(subject, notes=notes) if notes else subject


def listed(items: Iterable[object]) -> str:
    """The first few distinct items, so that a note about a large table stays short."""
    distinct = list(dict.fromkeys(items))
    rest = f" and {len(distinct) - _MOST_LISTED:,} more" if len(distinct) > _MOST_LISTED else ""
    return ", ".join(map(repr, distinct[:_MOST_LISTED])) + rest
