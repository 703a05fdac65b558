"""Rows as CSV and as a workbook."""

from __future__ import annotations

import csv
import io
import re
import tempfile
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from goap.core.clock import format_moment, is_repeated
from goap.core.errors import InputError, shorten
from goap.core.schedule import Row
from goap.io.tables.escapes import FORMULA_STARTS, escape, guard

_WIDEST_COLUMN = 40
_LONGEST_CELL = 32_767
_NOT_TEXT = re.compile(r"[\0\ud800-\udfff]")


def as_csv(rows: list[Row]) -> bytes:
    lines: list[list[Any]] = [list(rows[0])]
    lines += ([_csv_cell(value) for value in row.values()] for row in rows)
    for cell in (cell for line in lines for cell in line if isinstance(cell, str)):
        if _NOT_TEXT.search(cell) or len(cell) > csv.field_size_limit():
            raise InputError(f"a CSV file cannot hold {shorten(cell, 40)!r}; save it as .json")
    text = "".join(map(_csv_line, lines))
    # Without the mark, Excel takes UTF-8 for the local code page.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def as_workbook(tables: Mapping[str, list[Row]], identifier: str | None = None) -> bytes:
    """`identifier` goes into the document's properties."""
    from openpyxl import Workbook

    book, data = Workbook(write_only=True), io.BytesIO()
    book.properties.identifier = identifier
    try:
        for name, rows in tables.items():
            _fill(book.create_sheet(name), rows)
        book.save(data)
        _require_whole_sheets(data)
    except Exception as error:
        _discard(book)
        # openpyxl writes each sheet to a temporary file, with lxml if that is installed.
        if not isinstance(error, OSError) and type(error).__name__ != "SerialisationError":
            raise
        cause = getattr(error, "strerror", None) or error
        reason = f"the workbook is not saved, since its temporary files cannot be written: {cause}"
        folder = f" in {tempfile.tempdir}" if tempfile.tempdir else ""
        raise InputError(f"{reason}; make room{folder}, or set TMPDIR to another folder") from None
    return data.getvalue()


def _csv_line(cells: list[Any]) -> str:
    line = io.StringIO()
    # The writer quotes a carriage return only if its own line end has one.
    csv.writer(line, lineterminator="\r\n").writerow(cells)
    return line.getvalue().removesuffix("\r\n") + "\n"


def _fill(sheet: Any, rows: list[Row]) -> None:
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(rows[0]))}{len(rows) + 1}"
    for number, column in enumerate(rows[0], 1):
        width = max(len(column), *(len(str(_csv_cell(row[column]))) for row in rows[:200]))
        sheet.column_dimensions[get_column_letter(number)].width = min(width + 4, _WIDEST_COLUMN)
    header = [_book_cell(sheet, column, column) for column in rows[0]]
    for cell in header:
        cell.font = Font(bold=True)
    sheet.append(header)
    for row in rows:
        sheet.append([_book_cell(sheet, column, value) for column, value in row.items()])


def _require_whole_sheets(data: io.BytesIO) -> None:
    """lxml says nothing when the last write to a file fails."""
    with zipfile.ZipFile(data) as archive:
        for name in archive.namelist():
            is_sheet = name.startswith("xl/worksheets/sheet")
            if is_sheet and not archive.read(name).endswith(b"worksheet>"):
                raise OSError("a sheet was cut short")


def _discard(book: Any) -> None:
    """Left open, its sheets would keep their files, and fail again aloud when they are freed."""
    for sheet in book.worksheets:
        for stream in filter(None, (sheet._rows, sheet._writer)):
            with suppress(Exception):
                stream.close()
        with suppress(Exception):
            sheet._writer.cleanup()


def _csv_cell(value: object) -> object:
    if isinstance(value, datetime):
        return format_moment(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return guard(value)
    return "" if value is None else value


def _book_cell(sheet: Any, column: str, value: Any) -> Any:
    from openpyxl.cell import WriteOnlyCell

    if isinstance(value, datetime):
        # Excel has no time zones, so the hour that comes twice is written out with its offset.
        value = format_moment(value) if is_repeated(value) else value.replace(tzinfo=None)
    if isinstance(value, str):
        value = escape(value)
        if len(value) > _LONGEST_CELL:
            raise InputError(f"{shorten(value, 40)!r} is too long for a workbook; save it as .json")
    cell = WriteOnlyCell(sheet, value)
    if isinstance(value, str):
        cell.data_type, cell.quotePrefix = "s", value.startswith(FORMULA_STARTS)
    elif isinstance(value, datetime):
        cell.number_format = "yyyy-mm-dd hh:mm"
    elif column == "utilisation":
        cell.number_format = "0.0%"
    return cell
