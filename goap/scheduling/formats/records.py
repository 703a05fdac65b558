"""A shop's tables as rows of text by column, wherever they came from."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Collection, Container, Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from enum import Enum
from numbers import Number
from typing import Any, NamedTuple, TypeAlias

from goap.core.errors import InputError, Place, closest, shorten, unknown
from goap.core.frozen import FrozenDict
from goap.core.numbers import format_number, to_exact
from goap.io.notes import listed, note
from goap.io.tables import headings
from goap.io.tables.dates import SERIAL_ZERO
from goap.io.tables.sheets import Native, Sheet, SheetRow, UnreadableCell, error_cell, is_error
from goap.io.tables.units import Unit
from goap.scheduling.formats.schema import (
    COPYING_TABLES,
    LENGTHS,
    NEWER_TABLES,
    SHOP_TABLES,
    SPELLINGS,
    TABLES,
    column_headed,
)

_TELLING_WORDS = ("release", "due", "deadline", "capacity", "crew", "calendar", "pausable")


class Cell(NamedTuple):
    """The text of a cell, and where it was written."""

    text: str
    place: Place
    unit: Unit | None = None
    """What its number is in, if not in the column's own unit."""


@dataclass(frozen=True, slots=True)
class Record:
    """One row of a table, with its cells by column name."""

    table: str
    number: int
    """The row, as a spreadsheet counts it."""
    cells: dict[str, Cell]
    """Those that are not empty."""
    place: Place
    delimiter: str = ","
    epoch: datetime = SERIAL_ZERO
    may_be_older: bool = False
    """It is from a source in which format version 1 passed unknown columns over."""
    others: Mapping[str, str] = FrozenDict()
    """The cells that are not read but copied to the schedule, by heading. They may be empty."""
    headings: Mapping[str, str] = FrozenDict()
    """The user's own for each column, where `columns` maps them."""
    fault: InputError | None = None
    """Set on a record that stands for a whole table, which could not be read."""

    def __contains__(self, column: str) -> bool:
        return column in self.cells

    def text(self, column: str) -> str:
        if column not in self.cells:
            raise self.error(column, "this cell is empty")
        if isinstance(text := self.cells[column].text, UnreadableCell):
            raise self.error(column, text.reason)
        return text

    def error(self, column: str, reason: str) -> InputError:
        if self.fault:
            return self.fault
        if self.table == "arguments":
            return InputError(reason, Place(path=column))
        first = self.cells.get(TABLES[self.table].required[0])
        subject = f" ({shorten(first.text, 60)})" if first else ""
        place = self.cells[column].place if column in self.cells else self.place
        if self.headings.get(column, column) != column:
            column = f"{self.headings[column]!r} ({column})"
        return InputError(f"{self.table} row {self.number}{subject}, {column}: {reason}", place)


Tables: TypeAlias = dict[str, list[Record]]


def read_sheet(table: str, sheet: Sheet) -> list[Record]:
    try:
        return _read_sheet(table, sheet)
    except InputError as error:
        if table not in NEWER_TABLES:
            raise
        return unreadable_table(table, error)


def unreadable_table(table: str, error: InputError) -> list[Record]:
    """Only the whole shop shows whether a newer table has a fault, or is about something else."""
    cells = {TABLES[table].required[0]: Cell(UnreadableCell("", error.reason), error.place)}
    return [Record(table, error.place.line, cells, error.place, may_be_older=True, fault=error)]


def _read_sheet(table: str, sheet: Sheet) -> list[Record]:
    if not sheet.rows:
        if sheet.delimiter:
            note("this file is empty", Place(sheet.file))
        return []
    required, newer = TABLES[table].required, TABLES[table].newer
    tops = sheet.rows[: headings.MOST_TITLE_ROWS]
    index = max(
        range(len(tops)),
        key=lambda n: (
            len({column_headed(table, c) for c in tops[n].cells} - {None, *newer}),
            _width(tops[n], n),
        ),
    )
    header = sheet.rows[index]
    named = name_columns(
        table, [Cell(t, sheet.place(header, n)) for n, t in enumerate(header.cells)]
    )
    if table == "settings" and not named:
        named = dict(enumerate(required))
        rows = [row for row in sheet.rows if any(row.cells[1:])]
        header, titles = SheetRow(header.line, list(required)), []
    else:
        rows, titles = headings.rows_below(sheet, index), sheet.rows[:index]
    if table == "routings" and not any(column in named.values() for column in LENGTHS):
        required += LENGTHS[:1]
    for column in required:
        if column not in named.values():
            near = closest(column, [c for n, c in enumerate(header.cells) if n not in named])
            hint = f"is {near!r} it?" if near else f"its columns should be {', '.join(required)}"
            reason = f"{table} has no column {column!r}; {hint}"
            raise InputError(reason, Place(sheet.file, header.line))
    if table not in ("schedule", "settings"):
        note_unread_columns(table, [t for n, t in enumerate(header.cells) if t and n not in named])
    if table != "schedule":
        note_stray_cells(table, {column: n for n, column in named.items()}, header, titles, rows)
    older = [number for number, column in named.items() if column not in newer]
    rows = [row for row in rows if not only_continues(row, older)]
    label = next(n for n, column in named.items() if column == required[0])
    if rows and table in ("orders", "routings", "resources") and headings.is_total(rows[-1], label):
        reason = f"this looks like a row of totals, not one of the {table}; remove it"
        raise InputError(reason, sheet.place(rows[-1], label))
    others = other_headings(header.cells, named) if table in COPYING_TABLES else {}
    records = [_record(table, sheet, row, named, others) for row in rows]
    return [record for record in records if record.cells]


def other_headings(header: Iterable[str], read: Container[int]) -> dict[str, int]:
    """Where each column that is not read is. A heading that comes again gets a number."""
    others: dict[str, int] = {}
    for number, text in enumerate(header):
        if text and number not in read:
            others[f"{text} {number + 1}" if text in others else str(text)] = number
    return others


def only_continues(row: SheetRow, columns: Iterable[int]) -> bool:
    """Whether all that is read of it is merged with the row above, so that it is no new row."""
    return bool(row.continued) and all(n in row.continued for n in columns if row.cell(n))


def _record(
    table: str, sheet: Sheet, row: SheetRow, named: dict[int, str], others: dict[str, int]
) -> Record:
    cells, unreadable = {}, list[str]()
    for number, column in named.items():
        text = row.cell(number)
        # A schedule's names are checked against the shop's, which may be any text.
        if sheet.delimiter and table in SHOP_TABLES and is_error(text):
            text = error_cell(text)
        if isinstance(text, UnreadableCell):
            cells[column] = Cell(text, sheet.place(row, number))
            unreadable += [] if column in TABLES[table].newer else [column]
        elif text:
            cells[column] = Cell(tidy(text), sheet.place(row, number))
    place = Place(sheet.file, row.line)
    copied = {heading: row.cell(number) for heading, number in others.items()}
    record = Record(table, row.line, cells, place, sheet.delimiter, sheet.epoch, True, copied)
    for column in unreadable:
        record.text(column)
    return record


def note_stray_cells(
    table: str,
    positions: dict[str, int],
    header: SheetRow,
    titles: list[SheetRow],
    rows: list[SheetRow],
) -> None:
    # The row numbers that pandas writes have no heading, and are no data.
    unheaded = [
        row.line
        for row in rows
        for number, text in enumerate(row.cells)
        if text and not header.cell(number) and (number or not text.isdigit())
    ]
    if unheaded:
        note(f"in {table}, cells with no heading are not read, in the rows {listed(unheaded)}")
    required = [n for column, n in positions.items() if column in TABLES[table].required]
    like_data = [
        row.line
        for row in titles
        if all(row.cell(n) and not column_headed(table, row.cell(n)) for n in required)
        and any(row.cell(n) for n in positions.values() if n not in required[:1])
    ]
    if like_data:
        note(f"in {table}, these rows are above the headings, and not read: {listed(like_data)}")


def note_unread_columns(table: str, columns: list[str]) -> None:
    if columns:
        but = ", only copied to the schedule" if table in COPYING_TABLES else ""
        note(f"in {table}, these columns are not read{but}: {listed(columns)}")


def read_mapping(table: str, number: int, row: Mapping[object, object], place: Place) -> Record:
    """A row from Python. Its values may be anything that a data frame holds."""
    keys = [Cell(str(key), place) for key in row]
    named, values = name_columns(table, keys), list(row.values())
    cells = {}
    for index, column in named.items():
        try:
            if text := to_text(values[index]):
                cells[column] = Cell(text, place)
        except ValueError as error:
            if column not in TABLES[table].newer:
                raise InputError(f"{table} row {number}: {error}", place) from None
            cells[column] = Cell(UnreadableCell("", str(error)), place)
    if table in SHOP_TABLES or (table == "actuals" and number == 1):
        note_unread_columns(table, [key.text for n, key in enumerate(keys) if n not in named])
    others = {}
    if table in COPYING_TABLES:
        for heading, index in other_headings((key.text for key in keys), named).items():
            others[heading] = any_text(values[index])
    return Record(table, number, cells, place, others=others)


def rows_of(
    rows: object, table: str, due_dates: Collection[str] = ()
) -> list[Mapping[object, object]]:
    if hasattr(rows, "to_dicts"):
        rows = rows.to_dicts()
    elif hasattr(rows, "to_dict") and hasattr(rows, "columns"):
        rows = (
            _with_bare_dates(rows.to_dict("records"), due_dates)
            if table in SHOP_TABLES
            else rows.to_dict("records")
        )
    if isinstance(rows, Iterable) and not isinstance(rows, str | bytes | Mapping):
        listed = list(rows)
        if all(isinstance(row, Mapping) for row in listed):
            return listed
    raise InputError("expected a data frame or a list of dicts", Place(path=table))


def _with_bare_dates(
    rows: list[dict[object, Any]], due_dates: Collection[str]
) -> list[dict[object, Any]]:
    """pandas holds a date as its midnight, and itself shows a column of those as dates."""
    for column in rows[0] if rows else ():
        filled = [row for row in rows if type(row[column]).__name__ == "Timestamp"]
        is_due = column_headed("orders", str(column)) in ("due", "deadline")
        is_due = is_due or headings.plain(str(column)) in map(headings.plain, due_dates)
        if is_due and all(row[column].time() == time() for row in filled):
            for row in filled:
                row[column] = row[column].date()
    return rows


def to_text(value: object) -> str:
    """Raises `ValueError` for what no cell can hold."""
    if isinstance(value, Enum):
        value = value.value if isinstance(value.value, str) else value.name
    if isinstance(value, str):
        return value if isinstance(value, Native) else tidy(value.strip())
    if type(value).__module__ == "numpy" and hasattr(value, "item"):
        is_narrow = type(value).__name__ in ("float32", "float16", "datetime64")
        return to_text(Native(value) if is_narrow and value == value else value.item())
    if value is None or type(value).__name__ in ("NaTType", "NAType"):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float) and math.isnan(value):
        return ""
    if isinstance(value, Number):
        return Native(format_number(to_exact(value)))
    if isinstance(value, datetime | date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return Native(format_number(to_exact(value / timedelta(minutes=1))))
    raise ValueError(f"a cell cannot hold a {type(value).__name__}")


def any_text(value: object) -> str:
    """For a cell that may not be read, and so may hold anything."""
    try:
        return to_text(value)
    except ValueError as error:
        return UnreadableCell(str(value), str(error))


def known_column(table: str, key: Cell) -> str | None:
    """Of a name that was typed and not exported. `None` is a column to copy to the schedule."""
    column, known = column_headed(table, key.text), sum(TABLES[table], ())
    if column is None:
        words = set(re.findall(r"[a-z]+", key.text.lower()))
        is_near = closest(headings.plain(key.text), SPELLINGS[table]) or any(
            name.split("_")[0] in words for name in known if name not in TABLES[table].required
        )
        if is_near or "minutes" in words or table not in COPYING_TABLES:
            raise InputError(unknown(f"column of {table}", key.text, known), key.place)
    return column


def name_columns(table: str, header: list[Cell], given: Collection[str] = ()) -> dict[int, str]:
    """`given` are the columns that are known to be elsewhere, or absent."""
    named: dict[int, str] = {}
    for number, cell in enumerate(header):
        column = column_headed(table, cell.text)
        if column in named.values() and column in TABLES[table].newer:
            note(f"two columns of {table} are headed {column!r}; the first is read", cell.place)
            continue
        if column in named.values():
            raise InputError(f"two columns of {table} are headed {column!r}", cell.place)
        if column:
            named[number] = column
    # Extra columns are passed over, so a misspelt `deadline` would lose its deadlines in silence.
    absent = [column for column in TABLES[table].optional if column not in named.values()]
    if table == "routings" and not any(column in named.values() for column in LENGTHS):
        absent.remove(LENGTHS[0])
    absent = [column for column in absent if column not in given]
    for number, cell in enumerate(header):
        if number in named or not cell.text or table == "schedule":
            continue
        words = re.findall(r"[a-z]+", cell.text.lower())
        telling = (column for column in absent if column in _TELLING_WORDS and column in words)
        if meant := closest(headings.plain(cell.text), absent) or next(telling, None):
            raise InputError(
                f"is the column {cell.text!r} of {table} meant as {meant!r}? Head it so, or "
                f"add an empty column {meant!r}",
                cell.place,
            )
    return named


def _width(row: SheetRow, index: int) -> tuple[int, int]:
    return sum(map(bool, row.cells)), -index


def tidy(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("\xa0", " ")
