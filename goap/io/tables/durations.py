"""Lengths of time that are written as such, and not as a number of minutes."""

from __future__ import annotations

import re
from datetime import timedelta
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING

from goap.core.errors import shorten
from goap.core.numbers import Exact, simplest

if TYPE_CHECKING:
    from pydantic import TypeAdapter

_ISO = re.compile(r"PT?\d", re.IGNORECASE)
_ISO_ALTERNATIVE = re.compile(
    r"P(\d{4})-?(?:(\d\d)-?(\d\d)|(\d{3}))"
    r"(?:T(\d\d)(?::?(\d\d)(?::?(\d\d(?:[.,]\d+)?))?)?)?"
)
"""ISO's duration in the shape of a date and a time, which pydantic does not read."""
_CLOCK = re.compile(r"(\d+):(\d\d)(:\d\d(?:[.,]\d+)?)?")
_MONTHS_OR_YEARS = re.compile(r"[1-9][\d.,]*+[YM]")
_MICROSECOND = timedelta(microseconds=1)


def is_iso_duration(text: str) -> bool:
    return _ISO.match(text) is not None


def is_duration(text: str) -> bool:
    return is_iso_duration(text) or _CLOCK.fullmatch(text) is not None


def read_duration(written: str) -> Exact:
    """The minutes in `PT1H30M` or `1:30:00`. Raises `ValueError` with a reason for users."""
    text, shown = written.upper(), repr(shorten(written, 40))
    if (clock := _CLOCK.fullmatch(text)) and not clock[3]:
        raise ValueError(
            f"the time {shown} could be hours and minutes, or minutes and seconds; "
            f"write a number of minutes, or a duration such as {clock[1]}:{clock[2]}:00"
        )
    if parts := _ISO_ALTERNATIVE.fullmatch(text):
        years, months, days, ordinal_days, *time = parts.groups("0")
        text = "P{}Y{}M{}DT{}H{}M{}S".format(years, months, int(days) + int(ordinal_days), *time)
    if _MONTHS_OR_YEARS.search(text.partition("T")[0][:100]):
        raise ValueError(f"{shown} has months or years, whose lengths vary; 1 minute is PT1M")
    try:
        length = _parser().validate_python(text)
    except ValueError:
        raise ValueError(f"{shown} is not a duration such as PT1H30M or 1:30:00") from None
    return simplest(Fraction(length // _MICROSECOND, 60 * 10**6))


@cache
def _parser() -> TypeAdapter[timedelta]:
    from pydantic import TypeAdapter

    return TypeAdapter(timedelta)
