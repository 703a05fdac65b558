"""Writes names, values and entries of the state as domain files spell them."""

from __future__ import annotations

from collections.abc import Iterable

from goap.core.bookkeeping import unmarked
from goap.core.numbers import Value, format_number

RESERVED_WORDS = frozenset(
    ["and", "or", "not", "in", "if", "else", "for", "true", "false", "True", "False"]
)
"""Names that must be quoted in an expression although they are identifiers."""


def render_name(name: str) -> str:
    name = unmarked(name)
    return name if name.isidentifier() and name not in RESERVED_WORDS else repr(name)


def render_value(value: Value | None) -> str:
    if value is None:
        return "unset"
    if isinstance(value, bool):
        return "true" if value else "false"
    return render_name(value) if isinstance(value, str) else format_number(value)


def render_entry(name: str, args: Iterable[str]) -> str:
    """One entry of the state, such as `road[a, b]`."""
    return subscripted(name, map(render_name, args))


def subscripted(name: str, args: Iterable[str]) -> str:
    subscripts = ", ".join(args)
    return f"{render_name(name)}[{subscripts}]" if subscripts else render_name(name)
