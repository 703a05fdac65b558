"""Exact numbers: reading them, and showing them to people and to JSON."""

from __future__ import annotations

import math
import re
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Rational, Real
from typing import TypeAlias

from goap.core.limits import MAX_MAGNITUDE

Exact: TypeAlias = int | Fraction

OUTGROWN = (
    "a number's size or its digits outgrew an exact 64-bit fraction; "
    "bound it, or round it as in `x * 100 // 1 / 100`"
)

_DECIMAL = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_MAX_PLACES = 40
_FLOAT_DIGITS = 15


def simplest(value: Exact) -> Exact:
    """Whole numbers as `int`, which is many times faster than `Fraction`."""
    return value.numerator if value.denominator == 1 else value


def fits(value: Exact) -> bool:
    """Whether the state can hold this number."""
    return abs(value.numerator) <= MAX_MAGNITUDE and value.denominator <= MAX_MAGNITUDE


def is_decimal(text: str) -> bool:
    return _DECIMAL.fullmatch(text) is not None


def parse_decimal(text: str) -> Exact:
    """The exact value of a decimal. Raises `ValueError` with a reason that users can read."""
    if not is_decimal(text):
        raise ValueError(f"{text[:40]!r} is not a number")
    # Checked on the text, since building 1e999999999 would take minutes.
    if len(text) > 100 or len(text.lower().partition("e")[2]) > 4:
        raise ValueError(f"overflow: {text[:40]} has too many digits")
    numerator, denominator = Decimal(text).as_integer_ratio()
    value = numerator if denominator == 1 else Fraction(numerator, denominator)
    if not -MAX_MAGNITUDE <= value <= MAX_MAGNITUDE:
        raise ValueError(f"overflow: {text} is larger than {MAX_MAGNITUDE}")
    if value.denominator > 10**_MAX_PLACES:
        raise ValueError(f"overflow: {text} has more than {_MAX_PLACES} decimal places")
    return value


def to_exact(value: object) -> Exact:
    """A Python or numpy number as an exact one. Raises `ValueError` for anything else.

    A float stands for the decimal that its writer meant: it is rounded to the 15 digits that
    every float carries, so `0.1 + 0.2` is 0.3.
    """
    if isinstance(value, Integral):
        exact: Exact = int(value)
    elif isinstance(value, Rational):
        exact = simplest(Fraction(value))
    elif isinstance(value, Decimal):
        return parse_decimal(str(value))
    elif isinstance(value, Real) and math.isfinite(value):
        return parse_decimal(f"{round(float(value), _FLOAT_DIGITS):.{_FLOAT_DIGITS}g}")
    else:
        raise ValueError(f"{value!r:.40} is not a finite number")
    if not -MAX_MAGNITUDE <= exact <= MAX_MAGNITUDE:
        raise ValueError(f"overflow: a number is larger than {MAX_MAGNITUDE}")
    return exact


def to_plain(value: Exact) -> int | float:
    """An `int`, or the nearest `float`, so that an exact 3/10 equals the literal 0.3."""
    return value.numerator if value.denominator == 1 else float(value)


def format_number(value: Exact) -> str:
    """The number as an exact decimal where it has one, otherwise as `1/3`."""
    if value.denominator == 1:
        return str(value.numerator)
    for places in range(1, value.denominator.bit_length() + 1):
        if 10**places % value.denominator == 0:
            whole, part = divmod(abs(value.numerator) * 10**places // value.denominator, 10**places)
            return f"{'-' if value < 0 else ''}{whole}.{part:0{places}d}"
    return str(value)


Value: TypeAlias = bool | Exact | str
"""What an entry of the state holds. An object is its name."""
