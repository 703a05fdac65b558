"""The `shifts` table: each calendar's weekly shifts, and those on given dates."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta

from goap.core.clock import DAY_MINUTES
from goap.core.limits import MAX_CALENDAR_YEARS, MAX_CAPACITY
from goap.io.notes import note
from goap.io.tables import dates
from goap.scheduling.formats.cells import CellReader, Names, blaming
from goap.scheduling.formats.records import Record
from goap.scheduling.model.shop import Shift


def read_shifts(records: list[Record], reader: CellReader) -> dict[str, tuple[Shift, ...]]:
    calendars: dict[str, Counter[Shift]] = {}
    for record in records:
        with blaming(record, "days"):
            days = set(_days(record, reader))
        with blaming(record, "from"):
            start = dates.read_time_of_day(record.text("from"))
        with blaming(record, "to"):
            end = dates.read_time_of_day(record.text("to"))
        end += DAY_MINUTES if end <= start else 0
        capacity = None
        if "capacity" in record:
            is_unstaffed = not reader.number(record, "capacity")
            capacity = 0 if is_unstaffed else reader.count(record, "capacity", MAX_CAPACITY)
        if capacity == 0 and any(day for _, day in days):
            note("a dated shift with a `capacity` of 0 closes nothing; use `downtime` for that")
        name = Names("calendar", calendars).find(record.text("calendar")) or record.text("calendar")
        shifts = calendars.setdefault(name, Counter())
        shifts.update(Shift(weekday, start, end, capacity, day) for weekday, day in days)
    return {name: tuple(sorted(_staffed(rows), key=_order)) for name, rows in calendars.items()}


def _staffed(rows: Counter[Shift]) -> Iterator[Shift]:
    """Capacities add up where shifts overlap, and so also where several rows give one shift."""
    for shift, count in rows.items():
        if shift.capacity != 0:
            yield shift._replace(capacity=shift.capacity and shift.capacity * count)


def _days(record: Record, reader: CellReader) -> Iterator[tuple[int, date | None]]:
    """Each weekday, with its date if the row gives dates."""
    text, start = record.text("days"), reader.clock.start
    if start is None:
        raise ValueError("shifts need a date in the setting `start`")
    if sum(map(str.isdigit, text)) < 4:
        yield from ((weekday, None) for weekday in dates.read_weekdays(text))
        return
    for first, last in dates.read_dates(text, reader.date_order, record.epoch):
        if max(start.year - first.year, last.year - start.year) > MAX_CALENDAR_YEARS // 2:
            raise ValueError(f"this is more than {MAX_CALENDAR_YEARS // 2} years from the start")
        days = (first + timedelta(days=n) for n in range((last - first).days + 1))
        yield from ((day.weekday(), day) for day in days)


def _order(shift: Shift) -> tuple[object, ...]:
    return shift.day or date.min, *shift[:3], shift.capacity or 0
