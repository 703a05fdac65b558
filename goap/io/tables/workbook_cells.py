"""One cell of a workbook as text, by its value, its type and its number format."""

from __future__ import annotations

import re
from datetime import datetime, time, timedelta
from fractions import Fraction
from functools import lru_cache
from typing import Any, Literal

from openpyxl.styles.numbers import STRIP_RE, is_date_format, is_timedelta_format
from openpyxl.utils.datetime import from_excel, to_excel

from goap.core.clock import DAY_MINUTES
from goap.io.tables.escapes import unescape
from goap.io.tables.sheets import Duration, Native, Percentage, UnreadableCell, error_cell

_Shown = Literal["number", "date", "date and time", "hours", "seconds", "duration"]
_ESCAPED = re.compile(r"[\\_*].")
_FIRST_YEAR_DAYS = 366
"""Nobody means a day of the calendar's first year, so a smaller count is a time."""


def cell_text(cell: Any, epoch: datetime) -> str:
    """`cell` is openpyxl's, with a date still as its count of days."""
    value = cell.value
    if value is None:
        return ""
    if cell.data_type == "e":
        return error_cell(value)
    if isinstance(value, str):
        return unescape(value).strip()
    if isinstance(value, bool):
        return "yes" if value else "no"
    shown = _shown_by(cell.number_format)
    if isinstance(value, time | timedelta):
        return _time(to_excel(value), shown)  # type: ignore[no-untyped-call]
    if cell.data_type == "d":
        return _date(value, shown) if isinstance(value, datetime) else str(value)
    if shown == "number":
        is_percentage = "%" in cell.number_format and "%" in _codes(cell.number_format)
        return (Percentage if is_percentage else Native)(f"{value:.15g}")
    try:
        if shown == "duration" or value < (2 if "date" in shown else _FIRST_YEAR_DAYS):
            return _time(value, shown)
        return _date(from_excel(value, epoch), shown)
    except (OverflowError, ValueError):
        return UnreadableCell(
            f"{value:.15g}", "this cell is formatted as a date, but is out of range"
        )


def _codes(number_format: str) -> str:
    # openpyxl's own `is_datetime` takes the `s` of `[$-en-US]` or of `"shift"` for seconds.
    codes = STRIP_RE.sub("", number_format.replace('\\"', "").lower())
    return _ESCAPED.sub("", codes).split(";")[0]


@lru_cache(256)
def _shown_by(number_format: str) -> _Shown:
    codes = _codes(number_format)
    if not is_date_format(codes):
        return "number"
    if is_timedelta_format(codes):
        return "duration"
    if not {"h", "s"} & set(codes):
        return "date"
    if {"d", "y"} & set(codes):
        return "date and time"
    return "seconds" if "s" in codes else "hours"


def _date(moment: datetime, shown: _Shown) -> str:
    # A formula may leave a date a hair short of midnight.
    moment = (moment + timedelta(seconds=0.5)).replace(microsecond=0)
    return str(moment.date() if shown == "date" and moment.time() == time() else moment)


def _time(days: float, shown: _Shown) -> str:
    """A time of day such as 1:30 is no duration: whoever typed it may have meant 90 seconds."""
    minutes = Fraction(days * DAY_MINUTES).limit_denominator(10**6)
    text = "{}{:02}:{:02}".format("-" * (days < 0), *divmod(round(abs(minutes)), 60))
    if shown == "duration" or (shown == "seconds" and days < 1):
        return Duration(text, minutes)
    return text
