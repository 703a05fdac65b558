"""Tells slips of the finger from names that are only alike, where nothing is declared."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from os.path import commonprefix

_SHORTEST = 3


def slip_of(name: str, known: Iterable[str]) -> str | None:
    """A known name that differs in case, by one letter, or by two letters swapped."""
    near = (other for other in known if -1 <= len(other) - len(name) <= 1 and other != name)
    return next((other for other in near if _is_slip(name, other)), None)


def anagrams(names: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """For those of `names` that have one, another known name with the same letters."""
    by_letters: dict[str, list[str]] = {}
    for other in known:
        by_letters.setdefault(_letters(other), []).append(other)
    return {
        name: other
        for name in names
        for other in by_letters[_letters(name)]
        if other != name and not _are_siblings(name, other) and _words(name) != _words(other)
    }


def _letters(name: str) -> str:
    return "".join(sorted(name))


def _words(name: str) -> list[str]:
    """`home_to_shop` and `shop_to_home` share their letters on purpose."""
    return sorted(re.split(r"[\W_]+", name))


def _is_slip(one: str, other: str) -> bool:
    from goap.core.spelling import slips

    left, right = one.casefold(), other.casefold()
    if left == right:
        return True
    start = len(commonprefix([left, right]))  # noqa: RUF071 (letters, not a path)
    left, right = left[start:], right[start:]
    is_swap = left[:2] == right[:2][::-1] and left[2:] == right[2:]
    is_edit = left[1:] == right[1:] or left[1:] == right or left == right[1:]
    return (is_swap or is_edit) and not _are_siblings(one, other) and slips(one, other) is not None


def _are_siblings(one: str, other: str) -> bool:
    """Names of one series, or too short to tell."""
    from goap.core.spelling import are_siblings

    return max(len(one), len(other)) < _SHORTEST or are_siblings(one, other)
