"""Dates, times of day and weekdays as they are written in cells.

Each reader raises `ValueError` with a reason that users can read.
"""

from __future__ import annotations

import re
from calendar import monthrange
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta, timezone
from typing import Literal, TypeAlias

from goap.core.errors import shorten
from goap.io.notes import note

DateOrder: TypeAlias = Literal["dmy", "mdy"]

_MONTHS = [
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
]
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_DAY_SETS = {"weekdays": range(5), "weekends": range(5, 7), "weekend": range(5, 7)}
_DAY_SETS |= dict.fromkeys(["*", "all", "daily", "everyday"], range(7))

_TIME = re.compile(
    r"(?P<hour>\d{1,2})(?:[:h](?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d{1,30})?))?|(?=\s*[ap]))"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?"
)
_ISO_TIME = r"(?P<iso>\d\d(?::\d\d|\d\d|\d{4})?)(?:[.,](?P<fraction>\d{1,30}))?"
"""The forms that need their `T`: basic, or with a fraction of an hour or of a minute."""
_OFFSET = r"\s*(?P<offset>z|utc|(?:utc)?[-+\u2212]\d\d(?::?[0-5]\d)?)?$"
_TRAILING_TIME = re.compile(
    rf"(?:(?:t|,?\s+(?:at\s+)?){_TIME.pattern}|(?<=\d)t{_ISO_TIME}){_OFFSET}"
)
_TIME_OF_DAY = re.compile(rf"(?:t?{_TIME.pattern}|t{_ISO_TIME}){_OFFSET}")
_EXPANDED_YEAR = re.compile(r"^\+0*(?=[1-9]\d{3})")
"""The sign and the zeros of ISO's `+002027`."""
_ISO_WEEK = re.compile(r"(\d{4})-?w(\d\d)(?:-?(\d))?")
_ISO_ORDINAL = re.compile(r"(\d{4})-?(\d{3})")
_ISO_MONTH = re.compile(r"(\d{4})-(\d\d)")
_LEADING_WEEKDAY = re.compile(r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.年]\s?(\d\d?)[-/.月]\s?(\d\d?)日?|(\d\d)(\d\d))")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])\s?(\d\d?)\2\s?(\d{4}|\d\d)")
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_MONTH, _YEAR = r"(?P<month>[a-z]{3,9})\.?", r"(?P<year>\d{4}|\d\d)"
_NAMED_MONTH = [
    re.compile(r"[-/, ]+".join(parts))
    for parts in ([_DAY, _MONTH, _YEAR], [_MONTH, _DAY, _YEAR], [r"(?P<year>\d{4})", _MONTH, _DAY])
]
_BETWEEN_DATES = re.compile(r";|,(?=\s*\d{1,4}[-/.]\d)")
_WITHIN_A_RANGE = re.compile(
    r"\s(?:to|through|-)\s|\.\.|[\u2013\u2014]|(?<=-\d\d)[-/](?=\d{4}-)|(?<=[./]\d{4})-", re.I
)
_SERIAL = re.compile(r"[3-7]\d{4}(?:[.,]\d+)?")
"""Excel's count of days, which is what a date becomes when its cell loses its format."""
SERIAL_ZERO = datetime(1899, 12, 30)


def detect_date_order(texts: Iterable[str]) -> DateOrder | None:
    """The order that dates such as 25/03/2027 give away, if they all agree."""
    orders: set[DateOrder] = set()
    for match in filter(None, (_YEAR_LAST.search(text) for text in texts)):
        if match.start() == 0 or not match.string[match.start() - 1].isdigit():
            if int(match[1]) > 12 >= int(match[3]):
                orders.add("dmy")
            elif int(match[3]) > 12 >= int(match[1]):
                orders.add("mdy")
    return orders.pop() if len(orders) == 1 else None


def is_serial(text: str) -> bool:
    return _SERIAL.fullmatch(text) is not None


def read_moment(
    written: str, order: DateOrder | None, epoch: datetime = SERIAL_ZERO, is_end: bool = False
) -> date | datetime:
    """A bare date stays a `date`. A time is rounded to the second.

    A week or a month stands for its first day, or its last if `is_end`.
    """
    text = " ".join(written.lower().split())
    if is_serial(text):
        seconds = round(float(text.replace(",", ".")) * 86400)
        moment = epoch + timedelta(seconds=seconds)
        return moment.date() if text.isdigit() else moment
    text = _EXPANDED_YEAR.sub("", text)
    if weekday := _LEADING_WEEKDAY.match(text):
        text = text[weekday.end() :]
    time = _TRAILING_TIME.search(text)
    first, last = _read_days(text[: time.start()] if time else text, order, written)
    if weekday and not _WEEKDAYS[first.weekday()].startswith(weekday[0][:3]):
        note(f"{shorten(written, 80)!r} is read as {first}, although that is a {first:%A}")
    if time is None:
        return last if is_end else first
    if first != last:
        raise ValueError(f"{shorten(written, 80)!r} has a time, but no day")
    moment = datetime(*first.timetuple()[:3]) + timedelta(seconds=_seconds(time, written))
    if not time["offset"]:
        return moment
    digits = re.sub(r"\D", "", time["offset"])
    if not digits:
        return moment.replace(tzinfo=UTC)
    if int(digits[:2]) > 23:
        raise ValueError(f"{shorten(written, 80)!r} has no such offset from UTC")
    offset = timedelta(hours=int(digits[:2]), minutes=int(digits[2:] or 0))
    return moment.replace(tzinfo=timezone(offset if "+" in time["offset"] else -offset))


def read_time_of_day(written: str) -> int:
    """Minutes from midnight, up to 24:00."""
    text = written.lower().strip()
    if re.fullmatch(r"0[.,]\d+", text):
        # Excel's fraction of a day.
        return round(float(text.replace(",", ".")) * 1440)
    if digits := re.fullmatch(r"(\d\d?)(?:\.?([0-5]\d))?", text):
        text = f"{digits[1]}:{digits[2] or '00'}"
    # Without the `T`, a spreadsheet's 16.3 could be 16:18, or a 16.30 that lost its zero.
    match = _TIME_OF_DAY.match(f"t{text}" if re.match(r"\d{4}|\d\d:", text) else text)
    if match is None:
        raise ValueError(f"{shorten(written, 40)!r} is not a time of day such as 08:00")
    if match["offset"]:
        reason = "a time of day is on the shop's own clock, so write it without an offset"
        raise ValueError(f"{shorten(written, 40)!r} is not a time of day such as 08:00; {reason}")
    return round(_seconds(match, written) / 60)


def read_weekdays(written: str) -> list[int]:
    """Monday is 0. A range may wrap, as `Sat-Tue` does."""
    text = re.sub(r"\s*(?:[-\u2010-\u2015]|\.\.|\bto\b|\bthrough\b)\s*", "-", written.lower())
    days: list[int] = []
    for part in re.split(r"(?:[\s,;/+&]|\band\b)+", text.replace("every day", "daily").strip()):
        if part in _DAY_SETS:
            days += _DAY_SETS[part]
            continue
        ends = [_by_prefix(name.rstrip("."), _WEEKDAYS, 2) for name in part.split("-")]
        if len(ends) > 2 or -1 in ends:
            raise ValueError(f"{shorten(written, 40)!r} is not days such as Mon-Fri, or Sat, Sun")
        days += [(ends[0] + n) % 7 for n in range((ends[-1] - ends[0]) % 7 + 1)]
    return sorted(set(days))


def read_dates(written: str, order: DateOrder | None, epoch: datetime) -> list[tuple[date, date]]:
    """The first and last day of each part of, say, `2027-01-09; 2027-02-01 to 2027-02-05`."""

    def day(text: str, is_end: bool) -> date:
        moment = read_moment(text, order, epoch, is_end)
        if isinstance(moment, datetime) and moment.time() != datetime.min.time():
            raise ValueError(f"{shorten(text, 40)!r} has a time; give only the date")
        return moment.date() if isinstance(moment, datetime) else moment

    ranges = []
    for part in _BETWEEN_DATES.split(written):
        ends = _WITHIN_A_RANGE.split(part.strip(), maxsplit=1)
        ranges.append((day(ends[0], False), day(ends[-1], True)))
        if ranges[-1][1] < ranges[-1][0]:
            raise ValueError(f"{shorten(part, 60)!r} ends before it starts")
    return ranges


def _read_days(text: str, order: DateOrder | None, written: str) -> tuple[date, date]:
    """The first and the last day, which differ for a week or a month."""
    try:
        if match := _ISO_WEEK.fullmatch(text):
            first = date.fromisocalendar(int(match[1]), int(match[2]), int(match[3] or 1))
            return first, first + timedelta(days=0 if match[3] else 6)
        if match := _ISO_MONTH.fullmatch(text):
            first = date(int(match[1]), int(match[2]), 1)
            return first, first.replace(day=monthrange(first.year, first.month)[1])
        if match := _ISO_ORDINAL.fullmatch(text):
            day = date(int(match[1]), 1, 1) + timedelta(days=int(match[2]) - 1)
            if day.year != int(match[1]):
                raise ValueError
            return day, day
    except (ValueError, OverflowError):
        raise ValueError(f"{shorten(written, 80)!r} is no day of the calendar") from None
    day = _read_date(text, order, written)
    return day, day


def _read_date(text: str, order: DateOrder | None, written: str) -> date:
    shown = repr(shorten(written, 80))
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day = (int(part) for part in match.groups() if part)
    elif match := _YEAR_LAST.fullmatch(text):
        day, month, year = int(match[1]), int(match[3]), int(match[4])
        # Nobody who writes dates with dots puts the month first.
        if order is None and match[2] != "." and day != month and max(day, month) <= 12:
            raise ValueError(
                f"{shown} could be {day} {_MONTHS[month - 1].title()} or {month} "
                f"{_MONTHS[day - 1].title()}; add the setting `date_order`, with `dmy` or `mdy`"
            )
        if order == "mdy" or (order is None and month > 12):
            day, month = month, day
    elif match := next(filter(None, (form.fullmatch(text) for form in _NAMED_MONTH)), None):
        year, day = int(match["year"]), int(match["day"])
        month = _by_prefix(match["month"], _MONTHS, 3) + 1
    else:
        raise ValueError(f"{shown} is not a date such as 2027-01-04 or 2027-01-04 08:00")
    try:
        return date(year + 2000 * (year < 100), month, day)
    except ValueError:
        hint = f", where dates are read as {order}" if order and _YEAR_LAST.match(text) else ""
        raise ValueError(f"{shown} is no day of the calendar{hint}") from None


def _seconds(match: re.Match[str], written: str) -> int:
    if match["iso"]:
        return _iso_seconds(match["iso"].replace(":", ""), match["fraction"] or "0", written)
    hour, minute = int(match["hour"]), int(match["minute"] or 0)
    second = round(float((match["second"] or "0").replace(",", ".")))
    total = (hour % 12 + 12 * (match["half"] == "p") if match["half"] else hour) * 3600
    total += minute * 60 + second
    if minute > 59 or second > 60 or total > 86400 or (match["half"] and hour > 12):
        raise ValueError(f"{shorten(written, 80)!r} has no such time of day")
    return total


def _iso_seconds(digits: str, fraction: str, written: str) -> int:
    """`time.fromisoformat` would take any fraction for one of a second, and refuses 24:00."""
    shown = repr(shorten(written, 80))
    if len(digits) == len(fraction) == 2 and 0 < int(fraction) < 60 and f".{fraction}" in written:
        raise ValueError(f"{shown} could be {digits}:{fraction} or a decimal hour; write a colon")
    hour, minute, second = (int(digits[n : n + 2] or 0) for n in (0, 2, 4))
    unit = {2: 3600, 4: 60, 6: 1}[len(digits)]
    total = hour * 3600 + minute * 60 + second + round(float(f"0.{fraction}") * unit)
    if minute > 59 or second > 60 or total > 86400:
        raise ValueError(f"{shown} has no such time of day")
    return total


def _by_prefix(word: str, names: list[str], shortest: int) -> int:
    matches = (n for n, name in enumerate(names) if len(word) >= shortest and name.startswith(word))
    return next(matches, -1)
