"""Finds the days and times in an English sentence, counting from a given day."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from goap.formats.tables.dates import DateOrder, read_moment, read_time_of_day

_WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|wed|thu(?:rs?)?|fri"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_ORDINAL = r"\d\d?(?:st|nd|rd|th)?"
_DAY = re.compile(
    rf"(?<![\w-])(?:(?:(?:{_WEEKDAY}),? (?:the )?)?(?P<date>\d{{4}}-\d\d?-\d\d?"
    rf"|\d\d?[/.]\d\d?[/.]\d{{2,4}}"
    rf"|(?:{_ORDINAL} (?:of )?{_MONTH}|{_MONTH} {_ORDINAL}(?!:))(?P<year>,? \d{{4}})?)"
    r"|(?P<near>today|tonight|(?:day after )?tomorrow)|(?:with)?in (?P<days>\d{1,4}) days?"
    rf"|(?:(?P<which>this|next) )?(?:(?P<weekday>{_WEEKDAY})|(?P<week>week(?:end)?)))"
    r"(?:(?=t\d)|(?!\w))"
)
_HOURS = {"morning": (0, 12), "afternoon": (12, 18), "evening": (18, 24), "night": (18, 30)}
_HOURS |= {"noon": (12, 12), "midday": (12, 12), "midnight": (24, 24)}
_TIME = re.compile(
    rf"(?:(?<![\w:+.])|(?<=\dt))(?:\d\d?(?::\d\d)? ?[ap]\.?m\.?|\d\d?:\d\d(?::00)?"
    rf"|{'|'.join(_HOURS)})(?!\w)"
)
_LENGTH = re.compile(r"(?<!\w)for (?:the next )?(\d{1,5}(?:\.\d+)?|an?) (minute|hour|day|week)s?\b")


class Span(NamedTuple):
    """On the wall clock. A time of day begins and ends at once."""

    start: datetime
    end: datetime
    places: tuple[tuple[int, int], ...]
    """Where in the text it is said."""


def find_spans(text: str, now: datetime, order: DateOrder | None) -> list[Span]:
    """A time belongs to the day beside it. Raises `ValueError` for a date that is none."""
    # Lower case, at the same offsets.
    text = "".join(c.lower() if c.isascii() else c for c in text)
    days = [_day(match, now.date(), order) for match in _DAY.finditer(text)]
    spans, timed = [], set()
    for match in _TIME.finditer(text):
        day = min(days, key=lambda its: _distance(text, its, match), default=None)
        midnight = datetime.combine(day.start if day else now, time())
        hours = _HOURS.get(match[0]) or (read_time_of_day(match[0]) / 60,) * 2
        start, end = (midnight + timedelta(hours=hour) for hour in hours)
        spans.append(Span(start, end, (match.span(), *(day.places if day else ()))))
        timed.add(day)
    spans = sorted([*spans, *(day for day in days if day not in timed)], key=lambda s: s.places)
    for match in _LENGTH.finditer(text):
        length = timedelta(**{f"{match[2]}s": 1 if match[1][0] == "a" else float(match[1])})
        first = spans.pop() if spans else Span(now, now, ())
        spans.append(Span(first.start, first.start + length, (*first.places, match.span())))
    return spans


def _distance(text: str, day: Span, moment: re.Match[str]) -> tuple[bool, int]:
    """In `Monday 14:00 to Tuesday 09:00`, no time belongs to a day across the `to`."""
    start, end = day.places[0]
    between = text[end : moment.start()] or text[moment.end() : start]
    return bool(re.search(r"\b(?:to|until|till|and)\b", between)), len(between)


def _day(match: re.Match[str], today: date, order: DateOrder | None) -> Span:
    monday = today - timedelta(days=today.weekday())
    is_next, length = match["which"] == "next", 1
    if match["date"]:
        day = min(_dates(match, today, order), key=lambda its: (its < today, abs(its - today)))
    elif match["weekday"]:
        day = monday + timedelta(days=_WEEKDAYS.index(match["weekday"][:3]))
        day += timedelta(weeks=is_next or day < today)
    elif match["week"]:
        length = 7 if match["week"] == "week" else 2
        day = monday + timedelta(days=7 * is_next + 7 - length)
    else:
        ahead = {"tomorrow": 1, "day after tomorrow": 2}.get(match["near"], int(match["days"] or 0))
        day = today + timedelta(days=ahead)
    midnight = datetime.combine(day, time())
    hours = _HOURS["night"] if match["near"] == "tonight" else (0, 24 * length)
    start, end = (midnight + timedelta(hours=hour) for hour in hours)
    return Span(start, end, (match.span(),))


def _dates(match: re.Match[str], today: date, order: DateOrder | None) -> Iterator[date]:
    text = match["date"].replace(" of ", " ")
    if match["year"] or not re.search("[a-z]", text):
        yield read_moment(text, order)
        return
    yield read_moment(f"{text} {today.year}", order)
    # Only where that is near: a date just past is more likely meant as it stands.
    with suppress(ValueError):
        later = read_moment(f"{text} {today.year + 1}", order)
        if (later - today).days < 183:
            yield later
