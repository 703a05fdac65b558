"""Where a problem or a shop was read from."""

from __future__ import annotations

from typing import NamedTuple


class Origin(NamedTuple):
    """The arguments of `load`, with absolute paths, so that a run can read its problem again."""

    files: tuple[str, ...]
    goal: str | None
