"""Rows as CSV and as a workbook."""

from __future__ import annotations

import csv
import io
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from goap.model.clock import format_moment, is_repeated
from goap.model.schedule import Row

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_WIDEST_COLUMN = 40


def as_csv(rows: list[Row]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(rows[0])
    writer.writerows([_csv_cell(value) for value in row.values()] for row in rows)
    # Without the mark, Excel takes UTF-8 for the local code page.
    return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig", "replace")


def as_workbook(tables: Mapping[str, list[Row]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    for name, rows in tables.items():
        sheet = book.create_sheet(name)
        sheet.freeze_panes = "A2"
        sheet.auto_filter.ref = f"A1:{get_column_letter(len(rows[0]))}{len(rows) + 1}"
        for number, column in enumerate(rows[0], 1):
            width = max(len(column), *(len(str(_csv_cell(row[column]))) for row in rows[:200]))
            sheet.column_dimensions[get_column_letter(number)].width = min(
                width + 4, _WIDEST_COLUMN
            )
        header = [_book_cell(sheet, column, column) for column in rows[0]]
        for cell in header:
            cell.font = Font(bold=True)
        sheet.append(header)
        for row in rows:
            sheet.append([_book_cell(sheet, column, value) for column, value in row.items()])
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def _csv_cell(value: object) -> object:
    if isinstance(value, datetime):
        return format_moment(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str) and value.lstrip("'").startswith(_FORMULA_STARTS):
        return f"'{value}"
    return "" if value is None else value


def _book_cell(sheet: Any, column: str, value: Any) -> Any:
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if isinstance(value, datetime):
        # Excel has no time zones, so the hour that comes twice is written out with its offset.
        value = format_moment(value) if is_repeated(value) else value.replace(tzinfo=None)
    if isinstance(value, str):
        value = ILLEGAL_CHARACTERS_RE.sub("\ufffd", value)
    cell = WriteOnlyCell(sheet, value)
    if isinstance(value, str):
        cell.data_type, cell.quotePrefix = "s", value.startswith(_FORMULA_STARTS)
    elif isinstance(value, datetime):
        cell.number_format = "yyyy-mm-dd hh:mm"
    elif column == "utilisation":
        cell.number_format = "0.0%"
    return cell
