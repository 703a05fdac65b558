"""Numbers and truth values as they are written in cells."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fractions import Fraction

from goap.core.errors import shorten
from goap.core.numbers import Exact, format_number, parse_decimal, simplest

_TRUTHS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0", "x", "wahr", "vrai", "verdadero"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso"], False),
}
_SPACES = " \xa0\u2009\u202f'\u2019"
_CUT_DIGITS, _CUT_PLACES = 10, 6
"""Excel writes ten digits to a CSV file. People do not type so many."""
_MOST_PARTS = 10_000
_FLOAT_ERROR = Fraction(1, 10**14)
"""Relative: one in the fifteenth digit, or a little more."""


def _number_pattern(decimal: str, grouping: str) -> re.Pattern[str]:
    # Groups of two before the last are the Indian way: 12,34,567.
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{grouping}][0-9]{{2,3}})*[{grouping}][0-9]{{3}}"
    return re.compile(
        rf"[-+\u2212]?(?:(?:{grouped}|[0-9]+)(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
        r"(?:[eE][-+]?[0-9]+)?"
    )


_NUMBERS = {".": _number_pattern(".", "," + _SPACES), ",": _number_pattern(",", "." + _SPACES)}
_TO_PLAIN = {
    mark: str.maketrans({mark: ".", "\u2212": "-", **dict.fromkeys(grouping + _SPACES)})
    for mark, grouping in (".,", ",.")
}


def is_truth(text: str) -> bool:
    return text.casefold() in _TRUTHS


def read_truth(text: str) -> bool:
    """Raises `ValueError` with a reason that users can read."""
    if not is_truth(text):
        raise ValueError(f"{shorten(text, 40)!r} is not true or false (nor yes or no, 1 or 0)")
    return _TRUTHS[text.casefold()]


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in _NUMBERS.values())


def detect_decimal_mark(texts: Iterable[str], delimiter: str) -> str | None:
    """The mark that the first telling number uses; `None` where `1,234` could go either way."""
    has_comma = False
    for text in texts:
        if "." in text or "," in text:
            marks = [mark for mark, pattern in _NUMBERS.items() if pattern.fullmatch(text)]
            if len(marks) == 1:
                return marks[0]
            has_comma = has_comma or "," in text
    # Programs that put commas between cells write decimal points.
    return "." if delimiter == "," and not has_comma else None


def rounding_error(number: Exact) -> Exact:
    """How far off a number may be that a program had to cut short, as 40/60 is to 0.666666667."""
    if number.denominator == 1:
        return 0
    size = max(number, -number)
    whole, _, places = format_number(size).partition(".")
    if len(places) < _CUT_PLACES or len(whole + places) < _CUT_DIGITS:
        return 0
    return max(Fraction(1, 2 * 10 ** len(places)), size * _FLOAT_ERROR)


def unrounded(number: Exact) -> Exact:
    """The simple fraction that a number was cut short from, as 2/3 is for 0.666666667."""
    error = rounding_error(number)
    simple = Fraction(number).limit_denominator(_MOST_PARTS) if error else number
    return simplest(simple) if -error <= simple - number <= error else number


def read_number(text: str, decimal_mark: str | None) -> Exact:
    """Raises `ValueError` with a reason that users can read."""
    mark = decimal_mark or "."
    whole, _, places = text.partition(mark)
    if decimal_mark and len(text) < 16 and (digits := whole + places).isdecimal():
        # Several times faster than the general way, for tables of 100,000 rows.
        return simplest(Fraction(int(digits), 10 ** len(places))) if places else int(digits)
    if not is_number(text):
        raise ValueError(f"{shorten(text, 40)!r} is not a number")
    if decimal_mark is None and ("." in text or "," in text):
        as_decimal, as_thousands = text.replace(",", "."), re.sub("[.,]", "", text)
        raise ValueError(
            f"{text!r} could be the decimal {as_decimal} or the whole number {as_thousands}; "
            'give the decimal mark, as `decimal: "."` or `decimal: ","`'
        )
    if not _NUMBERS[mark].fullmatch(text):
        raise ValueError(f"{text!r} is not a number where the decimal mark is {mark!r}")
    return parse_decimal(text.translate(_TO_PLAIN[mark]))
