"""What whoever starts the server allows its caller."""

from __future__ import annotations

from typing import NamedTuple


class Caps(NamedTuple):
    folder: str
    """Absolute, with no links in it."""
    seconds: float
    mebibytes: int
    solves: int
    """At once."""
    answer_characters: int
