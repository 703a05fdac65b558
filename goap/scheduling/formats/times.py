"""Finds the days and times in an English sentence, counting from a given day."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from goap.io.tables.dates import DateOrder, read_moment, read_time_of_day
from goap.io.tables.durations import read_duration

_WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|wed|thu(?:rs?)?|fri"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_COUNTS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_ORDINAL = r"\d\d?(?:st|nd|rd|th)?"
_DAY = re.compile(
    rf"(?<![\w-])(?:(?:(?P<named>{_WEEKDAY}),? (?:the )?)?(?P<date>\d{{4}}-\d\d?-\d\d?"
    rf"|\d\d?[/.]\d\d?[/.]\d{{2,4}}"
    rf"|(?:{_ORDINAL} (?:of )?{_MONTH}|{_MONTH} {_ORDINAL}(?!:))(?P<year>,? \d{{4}})?"
    r"|(?<=the )(?P<nth>\d\d?)(?:st|nd|rd|th)(?! (?:order|job|step|shift|machine)))"
    r"|(?P<near>today|tonight|(?:day after )?tomorrow)|(?:with)?in "
    rf"(?P<days>\d{{1,4}}|{'|'.join(_COUNTS)}) days?"
    rf"|(?:(?P<which>this|next) )?(?:(?P<weekday>{_WEEKDAY})"
    r"(?: (?:of )?(?P<which_week>this|next) week)?"
    r"|(?P<week>week(?:end)?)))"
    r"(?:(?=t\d)|(?!\w))"
)
_HOURS = {"morning": (0, 12), "afternoon": (12, 18), "evening": (18, 24), "night": (18, 30)}
_HOURS |= {"noon": (12, 12), "midday": (12, 12), "midnight": (24, 24)}
_TIME = re.compile(
    rf"(?:(?<![\w:+.])|(?<=\dt))(?:\d\d?(?::\d\d)? ?[ap]\.?m\.?|\d\d?:\d\d(?::00)?"
    rf"|{'|'.join(_HOURS)})(?!\w)"
)
_HOUR_RANGE = re.compile(
    r"(?<![\w:.-])(?:(?<=from )|(?<=between )|(?=\d\d? ?(?:-|to) ?\d\d? ?[ap]\.?m))"
    r"(\d\d?) ?(?:-|to|and|until) ?(\d\d?)(?: ?([ap])\.?m\.?)?(?![\w:/-]|\.\d| " + _MONTH + ")"
)
_ISO_DATE = r"\d{4}-?(?:\d\d-?\d\d|\d{3}|w\d\d-?\d)"
_ISO = re.compile(
    # Among other words, a bare 20270104 or 2027-004 is more likely an order's number.
    rf"(?<![\w-])(?:{_ISO_DATE}(?:t\d\d(?::?\d\d)*(?:[.,]\d+)?(?:z|[-+]\d[\d:]*)?(?! ?[ap]m\b)"
    r"| \d\d(?::\d\d)+(?:\.\d+)?(?:z|\+\d[\d:]*))|\d{4}-?w\d\d(?:-?\d)?)(?![\w-]|:\d)"
)
_ISO_ALONE = re.compile(r"(?=2[01]\d\d)\d{4}(?:\d{4}|-?\d{3}|-\d\d)")
_ZONE = re.compile(r"\b(?:utc|gmt|[cew]es?t|[ecmp][sd]t|bst|ist|jst)\b")
_UNTIL = re.compile(r"\b(?:to|until|till|through)\b")
_LENGTH = re.compile(r"(?<!\w)for (?:the next )?(\d{1,5}(?:\.\d+)?|an?) (minute|hour|day|week)s?\b")
_ISO_LENGTH = re.compile(r"(?:(?<!\w)for |/)(pt?\d(?:[\dymwdths]|[.,]\d)*)(?!\w)")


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
    stamps = []
    for match in [alone] if (alone := _ISO_ALONE.fullmatch(text)) else _ISO.finditer(text):
        stamps.append(_iso_span(match))
        text = text[: match.start()] + " " * len(match[0]) + text[match.end() :]
    days = [span for span in stamps if span.start != span.end]
    for match in _DAY.finditer(text):
        # In `Friday to Monday`, the Monday is the one after.
        before = [span for span in (*days, *stamps) if span.places[0][0] < match.start()]
        last = max(before, key=lambda span: span.places, default=None)
        is_end = last and _UNTIL.search(text, last.places[0][1], match.start())
        since = last.start.date() if last and is_end and match["weekday"] else None
        days.append(_day(match, now.date(), since or now.date(), order))
    spans, timed = [span for span in stamps if span.start == span.end], set()
    # In `2027-01-04T08:00 to 12:00`, the second time has the day of the first.
    dated = [*days, *spans]
    for match, hours in _times_of_day(text):
        if zone := _ZONE.match(text, match.end() + 1):
            raise ValueError(f"times are on the shop's own clock; say it without {zone[0].upper()}")
        day = min(dated, key=lambda other: _distance(text, other, match), default=None)
        midnight = datetime.combine(day.start if day else now, time())
        start, end = (midnight + timedelta(hours=hour) for hour in hours)
        is_bare = day in days and day not in timed
        if day and is_bare and _UNTIL.search(text, day.places[0][1], match.start()):
            start = day.start
        spans.append(Span(start, end, (match.span(), *(day.places if day else ()))))
        timed.add(day)
    spans = sorted([*spans, *(day for day in days if day not in timed)], key=lambda s: s.places)
    for match, length in _lengths(text):
        first = spans.pop() if spans else Span(now, now, ())
        spans.append(Span(first.start, first.start + length, (*first.places, match.span())))
    return spans


def lacks_a_day(text: str) -> bool:
    text = text.lower()
    return bool(_times_of_day(text)) and not _DAY.search(text) and not _ISO.search(text)


def _iso_span(match: re.Match[str]) -> Span:
    first, last = (read_moment(match[0], None, is_end=is_end) for is_end in (False, True))
    # The stroke of an interval, as in 2027-01-04T08/2027-01-04T12.
    places = ((match.start() - match.string.endswith("/", 0, match.start()), match.end()),)
    if not isinstance(first, datetime):
        end = last + timedelta(days=1)
        return Span(datetime.combine(first, time()), datetime.combine(end, time()), places)
    if first.tzinfo:
        raise ValueError(f"times are on the shop's own clock; say {match[0]!r} without its offset")
    return Span(first, first, places)


def _lengths(text: str) -> Iterator[tuple[re.Match[str], timedelta]]:
    for match in _LENGTH.finditer(text):
        yield match, timedelta(**{f"{match[2]}s": 1 if match[1][0] == "a" else float(match[1])})
    for match in _ISO_LENGTH.finditer(text):
        yield match, timedelta(minutes=float(read_duration(match[1])))


def _times_of_day(text: str) -> list[tuple[re.Match[str], tuple[float, ...]]]:
    found: list[tuple[re.Match[str], tuple[float, ...]]] = []
    for match in _HOUR_RANGE.finditer(text):
        first, last = int(match[1]), int(match[2])
        last += 12 * (last < 12 and (match[3] == "p" or (match[3] is None and last < first)))
        first += 12 * (match[3] == "p" and first + 12 < last)
        if first < last <= 24:
            found.append((match, (first, last)))
            text = text[: match.start()] + " " * len(match[0]) + text[match.end() :]
    for match in _TIME.finditer(text):
        found.append((match, _HOURS.get(match[0]) or (read_time_of_day(match[0]) / 60,) * 2))
    return sorted(found, key=lambda pair: pair[0].start())


def _distance(text: str, day: Span, moment: re.Match[str]) -> tuple[bool, int]:
    """In `Monday 14:00 to Tuesday 09:00`, no time belongs to a day across the `to`."""
    start, end = day.places[0]
    between = text[end : moment.start()] or text[moment.end() : start]
    return bool(re.search(r"\b(?:to|until|till|and)\b", between)), len(between)


def _day(match: re.Match[str], today: date, since: date, order: DateOrder | None) -> Span:
    monday = today - timedelta(days=today.weekday())
    is_next, length = "next" in (match["which"], match["which_week"]), 1
    if match["date"]:
        day = min(_dates(match, today, order), key=lambda day: (day < today, abs(day - today)))
        if match["named"] and match["named"][:3] != _WEEKDAYS[day.weekday()]:
            raise ValueError(f"{match[0]!r} does not agree: {day} is a {day:%A}")
    elif match["weekday"]:
        day = monday + timedelta(days=_WEEKDAYS.index(match["weekday"][:3]))
        day += timedelta(weeks=is_next)
        while day < since:
            day += timedelta(weeks=1)
    elif match["week"]:
        length = 7 if match["week"] == "week" else 2
        day = monday + timedelta(days=7 * is_next + 7 - length)
    else:
        count = (
            _COUNTS.index(match["days"]) if match["days"] in _COUNTS else int(match["days"] or 0)
        )
        ahead = {"tomorrow": 1, "day after tomorrow": 2}.get(match["near"], count)
        day = today + timedelta(days=ahead)
    midnight = datetime.combine(day, time())
    hours = _HOURS["night"] if match["near"] == "tonight" else (0, 24 * length)
    start, end = (midnight + timedelta(hours=hour) for hour in hours)
    return Span(start, end, (match.span(),))


def _dates(match: re.Match[str], today: date, order: DateOrder | None) -> Iterator[date]:
    if match["nth"]:
        coming = (today + timedelta(days=ahead) for ahead in range(62))
        if (day := next((day for day in coming if day.day == int(match["nth"])), None)) is None:
            raise ValueError(f"no month has a {match['date']}")
        yield day
        return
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
