"""Reads the cells of a shop's tables as numbers, times, crews and names."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from fractions import Fraction
from math import ceil, floor
from typing import Literal

from goap.core.clock import DAY_MINUTES, MINUTE, Clock, is_repeated, is_skipped
from goap.core.errors import InputError, shorten, unknown
from goap.core.limits import MAX_CALENDAR_YEARS, MAX_SHOP_MINUTES
from goap.core.numbers import Exact, format_number, is_decimal, parse_decimal
from goap.core.schedule import Crew
from goap.io.tables import dates
from goap.io.tables.cells import (
    detect_decimal_mark,
    is_number,
    read_number,
    read_truth,
    rounding_error,
    unrounded,
)
from goap.io.tables.durations import is_duration, is_iso_duration, read_duration
from goap.io.tables.sheets import Duration, Native, Percentage
from goap.io.text import with_line_feeds
from goap.scheduling.formats.records import Record

Edge = Literal["from", "to", "by", "at"]
"""What a time is for. `from` and `to` widen an interval to whole minutes, and `by` narrows it."""

NOTHING = ("-", "none")
_NUMBER_COLUMNS = {
    *("quantity", "weight", "capacity", "early_weight", "transfer_quantity", "load_per_unit"),
    *("efficiency", "batch_size", "quantity_done", "uses", "yields"),
}
_TIME_COLUMNS = {
    *("value", "release", "due", "deadline", "from", "to", "start", "end", "now"),
    *("days", "available"),
}
_PERCENT = re.compile(r"\s*%$")
_AMOUNT = re.compile(
    r"(\d{1,9})(?:\s*+(?:x\s|[*\xd7])|\s)\s*+(.+)|(.*?\S)(?:\s++x|\s*+[*\xd7])\s*+(\d{1,9})"
)


class Names:
    """Finds a known name, or else the only one that differs in case, width or line ends."""

    def __init__(self, kind: str, names: Iterable[str]) -> None:
        self.kind = kind
        self.known = dict.fromkeys(names)
        self._folded: dict[str, str | None] = {}
        for name in self.known:
            self._folded[folded(name)] = None if folded(name) in self._folded else name

    def find(self, text: str) -> str | None:
        return text if text in self.known else self._folded.get(folded(text))

    def require(self, record: Record, column: str, text: str | None = None) -> str:
        text = record.text(column) if text is None else text
        name = self.find(text)
        if name is None:
            raise record.error(column, unknown(self.kind, text, self.known))
        return name


class CellReader:
    """Parses cells with one shop's clock, decimal mark and order of day and month."""

    def __init__(
        self,
        records: Collection[Record],
        clock: Clock,
        decimal_mark: str | None = None,
        date_order: dates.DateOrder | None = None,
    ) -> None:
        """What is not given is worked out from all the records."""
        self.clock = clock
        self.date_order = date_order or dates.detect_date_order(
            cell.text for r in records for c, cell in r.cells.items() if c in _TIME_COLUMNS
        )
        numbers: dict[tuple[str, str], list[str]] = {}
        for record in records:
            texts = numbers.setdefault((record.place.file, record.delimiter), [])
            texts += (
                _PERCENT.sub("", cell.text) if column == "efficiency" else cell.text
                for column, cell in record.cells.items()
                if (column in _NUMBER_COLUMNS or "minutes" in column)
                and not isinstance(cell.text, Native)
            )
        # Files with one delimiter come from one program, and so share a decimal mark.
        shared = {
            delimiter: detect_decimal_mark(
                (text for source in numbers if source[1] == delimiter for text in numbers[source]),
                "",
            )
            for _, delimiter in numbers
        }
        self._timed_serials = {
            (record.table, column)
            for record in records
            for column, cell in record.cells.items()
            if column in _TIME_COLUMNS and dates.is_serial(cell.text) and not cell.text.isdigit()
        }
        self._marks = {
            source: decimal_mark or detect_decimal_mark(texts, source[1]) or shared[source[1]]
            for source, texts in numbers.items()
        }

    def number(self, record: Record, column: str, default: Exact | None = None) -> Exact:
        if column not in record and default is not None:
            return default
        number = self._signed(record, column)
        if number < 0:
            raise record.error(column, f"{format_number(number)} is negative")
        return number

    def count(self, record: Record, column: str, most: int) -> int:
        number = self.number(record, column, 1)
        if number.denominator != 1 or not 1 <= number <= most:
            raise record.error(column, f"expected a whole number from 1 to {most:,}")
        return int(number)

    def minutes(self, record: Record, column: str, default: int | None = None) -> int:
        minutes = self.number(record, column, default)
        return self.whole_minutes(record, column, minutes, rounding_error(minutes))

    def lag(self, record: Record, column: str, *, is_maximum: bool = False) -> int:
        """Whole minutes, which may be negative. They are rounded so that the rule still holds."""
        minutes, sign = self._signed(record, column), -1 if is_maximum else 1
        return sign * self.whole_minutes(record, column, sign * minutes, rounding_error(minutes))

    def amount(self, record: Record, column: str, default: Exact | None = None) -> Exact:
        """A number that sums must be exact in, so that 3 times 0.666666667 is 2."""
        return unrounded(self.number(record, column, default))

    def positive(self, record: Record, column: str) -> Exact:
        if not (amount := self.amount(record, column)):
            raise record.error(column, "this must be more than 0")
        return amount

    def whole_minutes(self, record: Record, column: str, minutes: Exact, error: Exact = 0) -> int:
        """Rounded up, unless it is within `error` of a whole minute."""
        if not -MAX_SHOP_MINUTES <= minutes <= MAX_SHOP_MINUTES:
            raise record.error(column, f"this is past the limit of {MAX_SHOP_MINUTES:,} minutes")
        return ceil(_whole_if_near(minutes, error))

    def truth(self, record: Record, column: str, default: bool) -> bool:
        with blaming(record, column):
            return read_truth(record.text(column)) if column in record else default

    def time(self, record: Record, column: str, edge: Edge) -> int | None:
        """As a bare date, `to` and `by` are the end of that day."""
        if column not in record:
            return None
        minutes = self._elapsed(record, column, edge)
        if edge == "at" and minutes.denominator != 1:
            raise record.error(column, "times are whole minutes")
        rounds_down = edge == "by" or (edge == "from" and record.table == "downtime")
        return self.whole_minutes(record, column, floor(minutes) if rounds_down else minutes)

    def crew(self, record: Record, resources: Names, column: str = "crew") -> Crew:
        """`machinist`, or `2 x machinist + crane`."""
        text = record.text(column) if column in record else ""
        if not text or (text.lower() in NOTHING and not resources.find(text)):
            return ()
        amounts: dict[str, int] = {}
        for part in [text] if resources.find(text) else items_in(text):
            match = None if resources.find(part) else _AMOUNT.fullmatch(part)
            name = resources.require(record, column, (match[2] or match[3]) if match else part)
            amounts[name] = amounts.get(name, 0) + (int(match[1] or match[4]) if match else 1)
        return tuple(sorted((name, amount) for name, amount in amounts.items() if amount))

    def _signed(self, record: Record, column: str) -> Exact:
        text, unit = record.text(column), record.cells[column].unit
        if unit is None:
            return self._as_written(record, column, text)
        with blaming(record, column):
            if unit.kind == "time" and unit.size == 60 and re.fullmatch(r"\d+:\d\d", text):
                text += ":00"
            if unit.kind == "time" and (isinstance(text, Duration) or is_duration(text)):
                minutes = text.minutes if isinstance(text, Duration) else read_duration(text)
                return unit._replace(size=1).convert(minutes)
            if unit.kind == "percent" and isinstance(text, Percentage):
                return self._plain(record, text)
            if unit.kind == "percent" and text.endswith("%"):
                text = _PERCENT.sub("", text)
            return unit.convert(unrounded(self._plain(record, text)))

    def _as_written(self, record: Record, column: str, text: str) -> Exact:
        with blaming(record, column):
            if "minutes" in column or column == "freeze":
                if isinstance(text, Duration):
                    return text.minutes
                if is_duration(text):
                    return read_duration(text)
            if column == "efficiency" and _PERCENT.search(text):
                return Fraction(self._plain(record, _PERCENT.sub("", text)), 100)
            return self._plain(record, text)

    def _plain(self, record: Record, text: str) -> Exact:
        if isinstance(text, Native):
            return Fraction(text) if "/" in text else parse_decimal(text)
        return read_number(text, self._marks.get((record.place.file, record.delimiter), "."))

    def _elapsed(self, record: Record, column: str, edge: Edge) -> Exact:
        text, clock = record.text(column), self.clock
        if clock.start is None:
            if is_number(text) or isinstance(text, Native):
                minutes = self._signed(record, column)
                return _whole_if_near(minutes, rounding_error(minutes))
            if is_iso_duration(text):
                with blaming(record, column):
                    return read_duration(text)
            reason = f"{shorten(text, 40)!r} is not a number; dates need the setting `start`"
            raise record.error(column, reason)
        if record.cells[column].unit:
            raise record.error(column, "the shop has a `start`, so this is a date, and has no unit")
        with blaming(record, column):
            moment = dates.read_moment(text, self.date_order, record.epoch, edge in ("to", "by"))
        if abs(moment.year - clock.start.year) > MAX_CALENDAR_YEARS // 2:
            reason = f"{text} is more than {MAX_CALENDAR_YEARS // 2} years from the shop's start"
            raise record.error(column, f"{reason}; leave the cell empty for no limit")
        if not isinstance(moment, datetime):
            has_times = dates.is_serial(text) and (record.table, column) in self._timed_serials
            if has_times and edge in ("to", "by"):
                # Without their formats, a midnight and a bare date are the same whole number.
                fix = f"write {moment} 00:00 for the start, or {moment} for the end"
                reason = f"{text} could be the start or the end of {moment}; {fix}"
                raise record.error(column, reason)
            later = timedelta(minutes=DAY_MINUTES if edge in ("to", "by") else 0)
            return clock.minute_on_the_wall(datetime(*moment.timetuple()[:3]) + later)
        with blaming(record, column):
            elapsed = clock.elapsed(localise(moment, clock, text))
        return Fraction(elapsed // timedelta(seconds=1), MINUTE.seconds)


def folded(name: str) -> str:
    return with_line_feeds(unicodedata.normalize("NFKC", name).casefold())


def _whole_if_near(minutes: Exact, error: Exact) -> Exact:
    return round(minutes) if error and -error <= minutes - round(minutes) <= error else minutes


def localise(moment: datetime, clock: Clock, text: str) -> datetime:
    """Raises `ValueError` where the time is none of the shop's, or is two."""
    if moment.tzinfo is not None:
        if clock.zone is None:
            raise ValueError(f"{text} has a time zone and the shop has none; set `timezone`")
        return moment
    moment = moment.replace(tzinfo=clock.zone)
    if is_skipped(moment):
        raise ValueError(f"the clocks of {clock.zone} jump over {text}")
    if is_repeated(moment):
        first, second = (moment.replace(fold=n).isoformat(" ", "minutes") for n in (0, 1))
        raise ValueError(f"the clocks of {clock.zone} show {text} twice; write {first} or {second}")
    return moment


def items_in(text: str) -> list[str]:
    return [item.strip() for item in re.split("[+;,&]", text)]


def step_name(text: str) -> str:
    """`010` and `10.0` are step 10, since a spreadsheet turns each into the other."""
    is_whole = is_decimal(text) and re.fullmatch(r"\d{1,15}(?:\.0*)?", text)
    return str(int(float(text))) if is_whole else text


@contextmanager
def blaming(record: Record, column: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValueError, OverflowError) as error:
        raise record.error(column, str(error)) from None
