"""Tells a misspelling from a name that is only alike, such as `web3` and `web1`."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable
from os.path import commonprefix

_WORD = re.compile(r"\d+|[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
_ENDINGS = ("s", "es", "ed", "ing")
_LONGEST = 100
"""Comparing is quadratic in the length, and nothing this long is a slip of the finger."""
_SHORTEST = 3
_ONE_SLIP, _FIRST_LETTER, _TWO_SLIPS = 4, 6, 7
"""The length from which each is likelier than another word: `wood` is no slip for `food`."""


def slips(written: str, meant: str) -> int | None:
    """How many it takes, or `None` if the one is not likely a misspelling of the other.

    Case, accents and separators count as none.
    """
    if max(len(written), len(meant)) > _LONGEST:
        return None
    ours, theirs = _words(written), _words(meant)
    one, other = "".join(ours), "".join(theirs)
    if not one or not other:
        return None
    if one in (other, "".join(_words(meant.rpartition("/")[2]))):
        return 0
    if abs(len(one) - len(other)) > 3 or _are_siblings(written, meant):
        return None
    length = max(len(one), len(other))
    # Only the words that differ are compared, so `has_wood` is as far from `has_food`.
    while len(ours) > 1 and len(theirs) > 1 and (ours[0] == theirs[0] or ours[-1] == theirs[-1]):
        rest = slice(1, None) if ours[0] == theirs[0] else slice(-1)
        ours, theirs = ours[rest], theirs[rest]
    short, long = sorted(["".join(ours), "".join(theirs)], key=len)
    if _is_one_slip(short, long, length) or _is_inflection(short, long):
        return 1
    # Opposites differ at the start: `increase` and `decrease`, `maximize` and `minimize`.
    if len(long) < _TWO_SLIPS or short[:2] != long[:2]:
        return None
    from difflib import SequenceMatcher

    shared = sum(block.size for block in SequenceMatcher(None, short, long).get_matching_blocks())
    return 2 if len(short) + len(long) - 2 * shared <= 2 else None


def slip_of(name: str, known: Iterable[str]) -> str | None:
    """A known name that differs in case, by a closing stop, by one letter, or by two swapped.

    It is stricter than `slips`, for names that nothing declares and that may be meant as new.
    """
    for other in known:
        if other == name or abs(len(other) - len(name)) > 1:
            continue
        if name.casefold().rstrip(".,;:") == other.casefold().rstrip(".,;:"):
            return other
        _, left, right = _difference(*sorted([name.casefold(), other.casefold()], key=len))
        is_one_edit = _is_swap(left, right) or right[1:] in (left, left[1:])
        if is_one_edit and _may_be_confused(name, other) and slips(name, other) is not None:
            return other
    return None


def anagrams(names: Iterable[str], known: Collection[str]) -> dict[str, str]:
    """For those of `names` that have one, another known name with the same letters."""
    by_letters: dict[str, list[str]] = {}
    for other in known:
        by_letters.setdefault("".join(sorted(other)), []).append(other)
    return {
        name: other
        for name in names
        for other in by_letters["".join(sorted(name))]
        if other != name
        and _may_be_confused(name, other)
        # `home_to_shop` and `shop_to_home` share their letters on purpose.
        and sorted(re.split(r"[\W_]+", name)) != sorted(re.split(r"[\W_]+", other))
    }


def _may_be_confused(one: str, other: str) -> bool:
    return max(len(one), len(other)) >= _SHORTEST and not _are_siblings(one, other)


def _are_siblings(one: str, other: str) -> bool:
    """Names of one series, such as `key1` and `key2` or `room_a` and `room_b`."""
    stems = [[w for w in _words(name) if len(w) > 1 and not w.isdigit()] for name in (one, other)]
    numbers = [[w for w in _words(name) if w.isdigit()] for name in (one, other)]
    return stems[0] == stems[1] or (all(numbers) and numbers[0] != numbers[1])


def _words(name: str) -> list[str]:
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return [word.casefold().lstrip("0") or "0" for word in _WORD.findall(plain)]


def _is_one_slip(short: str, long: str, length_of_name: int) -> bool:
    """Two letters swapped, or one doubled, added, left out or mistyped."""
    start, left, right = _difference(short, long)
    if _is_swap(left, right):
        return length_of_name > 2
    if left == right[1:] and start and long[start - 1] == right[0]:
        return True
    is_long_enough = length_of_name >= _ONE_SLIP if start else len(long) >= _FIRST_LETTER
    return is_long_enough and right[1:] in (left, left[1:])


def _difference(one: str, other: str) -> tuple[int, str, str]:
    """Where they first differ, and what is left of each from there."""
    start = len(commonprefix([one, other]))  # noqa: RUF071 (letters, not a path)
    return start, one[start:], other[start:]


def _is_swap(left: str, right: str) -> bool:
    return left[:2] == right[:2][::-1] and left[2:] == right[2:]


def _is_inflection(short: str, long: str) -> bool:
    forms = [short + ending for ending in _ENDINGS] + [short.removesuffix("y") + "ies"]
    return len(short) > 2 and long in forms
