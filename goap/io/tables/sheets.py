"""A CSV file as rows of text with their places, whatever its encoding and delimiter."""

from __future__ import annotations

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from fractions import Fraction
from itertools import islice
from typing import NamedTuple, Self

from goap.core.errors import InputError, Place
from goap.io.tables.dates import SERIAL_ZERO
from goap.io.text import PathLike, read_bytes, text_of, with_line_feeds

_DELIMITERS = "\t;|,"
"""Rarest in ordinary text first, which settles a tie."""
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t ]*(?![^\r\n])', re.IGNORECASE)
_FENCE = re.compile(r"```\w*")
"""What Markdown leaves around a table that was copied from it."""
_SAMPLE_CHARACTERS = 20_000
_SAMPLE_ROWS = 100
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")

_ERRORS = re.compile(r"#(?:N/A|NAME\?|(?:REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC)!)")


class Native(str):
    """A number that came as one and not as text, so its decimal mark is a point."""

    __slots__ = ()


class Percentage(Native):
    """A number that a workbook shows as a percentage, as it shows 0.8 as 80%."""

    __slots__ = ()


class Duration(str):
    """A cell that a workbook holds as a length of time. Its text is hours and minutes."""

    minutes: Fraction

    def __new__(cls, text: str, minutes: Fraction = Fraction()) -> Self:
        cell = super().__new__(cls, text)
        cell.minutes = minutes
        return cell


class UnreadableCell(str):
    """A cell that is an error in any column that is read."""

    reason: str

    def __new__(cls, text: str, reason: str = "") -> Self:
        cell = super().__new__(cls, text)
        cell.reason = reason
        return cell


class SheetRow(NamedTuple):
    """The cells of one row of a table, with its line number."""

    line: int
    cells: list[str]
    """Without the space around them, and without the empty ones at the end."""
    continued: frozenset[int] = frozenset()
    """The columns whose cell is merged with the one above it."""

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True, slots=True)
class Sheet:
    """The rows of a CSV file, or of one sheet of a workbook."""

    file: str
    rows: list[SheetRow]
    """Those that have anything in them."""
    delimiter: str
    epoch: datetime = SERIAL_ZERO
    """The day from which its dates are counted."""

    def place(self, row: SheetRow, column: int) -> Place:
        """The column counts cells, as a spreadsheet does."""
        return Place(self.file, row.line, column + 1)


def sheet_of(file: str, rows: Sequence[tuple[int, Mapping[str, str]]]) -> Sheet:
    """From rows that each have a line number, and their cells by heading."""
    header = list(dict.fromkeys(heading for _, row in rows for heading in row))
    below = [SheetRow(line, [row.get(heading, "") for heading in header]) for line, row in rows]
    return Sheet(file, [SheetRow(0, header), *below] if rows else [], ",")


def error_cell(text: str) -> UnreadableCell:
    return UnreadableCell(text, f"this cell holds the error {text}; mend its formula")


def is_error(text: str) -> bool:
    """Whether this is how a spreadsheet exports a formula that failed."""
    return text.startswith("#") and _ERRORS.fullmatch(text) is not None


def read_csv(
    path: PathLike,
    delimiter: str | None = None,
    named_at: Place | None = None,
    encoding: str | None = None,
) -> Sheet:
    file = os.fspath(path)
    if file.lower().endswith(_WORKBOOKS):
        raise InputError(f"{file!r} is a workbook; save the sheet as CSV", named_at or Place(file))
    advice = "give its code page as `encoding`, such as cp1250, or save it as UTF-8"
    text = text_of(read_bytes(path, named_at=named_at), Place(file), encoding, advice)
    return parse_csv(with_line_feeds(text), file, delimiter)


def parse_csv(text: str, file: str, delimiter: str | None = None) -> Sheet:
    if declared := _DECLARED.match(text):
        text, delimiter = text[declared.end() :], delimiter or declared[1]
    delimiter = delimiter or max(_DELIMITERS, key=lambda mark: _regularity(text, mark))
    if '" ' in text:
        # The csv module refuses padding after a closing quote.
        quoted_cell = rf'(?m)((?:^|\r|{re.escape(delimiter)}) *+"(?:[^"]++|"")*+") *'
        text = re.sub(quoted_cell, r"\1", text)
    return Sheet(file, _rows(text, delimiter, file), delimiter)


def _regularity(text: str, delimiter: str) -> int:
    """How many of the first rows agree on having some number of cells, two or more.

    `csv.Sniffer` gives up on title rows and short rows, and splits `A;1,5` at the comma.
    """
    reader = csv.reader(io.StringIO(text[:_SAMPLE_CHARACTERS], newline=""), delimiter=delimiter)
    widths = Counter(len(cells) for cells in islice(reader, _SAMPLE_ROWS) if cells)
    agreeing = max((count for width, count in widths.items() if width > 1), default=0)
    # With nothing to go by, the file has one column, and a comma is the usual mark.
    return agreeing * 2 or int(delimiter == ",")


def _rows(text: str, delimiter: str, file: str) -> list[SheetRow]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, line = [], 1
    try:
        for written in reader:
            cells = [cell.strip() for cell in written]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not (len(cells) == 1 and _FENCE.fullmatch(cells[0])):
                rows.append(SheetRow(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        reason = f"a quote in this row is not closed where its cell ends ({error})"
        if "field limit" in str(error):
            limit = f"the limit of {csv.field_size_limit():,} characters"
            reason = f"a cell in this row is longer than {limit}; is a quote not closed?"
        raise InputError(reason, Place(file, line)) from None
    return rows
