"""Notes: what a reader passed over or had to assume, which is no error but should be said."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from goap.model.errors import NOWHERE, Place

if TYPE_CHECKING:
    from goap.model.problem import Problem
    from goap.model.shop import Shop

_Read = TypeVar("_Read", bound="Problem | Shop")
_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


def note(text: str, place: Place = NOWHERE) -> None:
    """Add to the `notes` of the problem or shop that is being read, if one is."""
    if (notes := _notes.get()) is not None:
        notes.append(f"{place}: {text}".removeprefix(": "))


def with_notes(read: Callable[[], _Read]) -> _Read:
    """What `read` returns, with each note that was made meanwhile, once."""
    notes: list[str] = []
    token = _notes.set(notes)
    try:
        subject = read()
    finally:
        _notes.reset(token)
    if not notes:
        return subject
    return replace(subject, notes=tuple(dict.fromkeys([*notes, *subject.notes])))
