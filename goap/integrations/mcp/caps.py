"""What whoever starts the server allows its caller."""

from __future__ import annotations

from typing import NamedTuple


class Caps(NamedTuple):
    """The folder that the server may read, and its limits on time, memory and answers."""

    folder: str
    """Absolute, with no links in it."""
    seconds: float
    mebibytes: int
    solves: int
    """At once."""
    answer_characters: int
