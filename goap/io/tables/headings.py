"""Finds columns by their headings, whatever the case, spacing and title rows."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from goap.core.errors import InputError, Place, closest, unknown
from goap.io.tables.cells import is_number
from goap.io.tables.sheets import Sheet, SheetRow

MOST_TITLE_ROWS = 50

_TOTALS = ("total", "totals", "grandtotal", "sum", "summe", "gesamt")
_UNIT = re.compile(r"[(\[].*", re.DOTALL)
_NOT_A_LETTER = re.compile(r"[\W_]+")


def plain(heading: str) -> str:
    """`Minutes per Unit` and `minutes_per_unit` are one heading."""
    return _NOT_A_LETTER.sub("", unicodedata.normalize("NFKC", heading).casefold()) or heading


def columns_headed(header: SheetRow, heading: str) -> list[int]:
    """The closest kind of match wins: as written, then plain, then without a unit in brackets."""
    wanted, cells = plain(heading), list(enumerate(header.cells))
    return (
        [column for column, cell in cells if cell == heading]
        or [column for column, cell in cells if plain(cell) == wanted]
        or [column for column, cell in cells if plain(_without_unit(cell)) == wanted]
    )


def _without_unit(heading: str) -> str:
    return _UNIT.sub("", heading) if heading.endswith((")", "]")) else heading


def find_column(sheet: Sheet, header: SheetRow, heading: str) -> int | None:
    columns = columns_headed(header, heading)
    if len(columns) > 1:
        raise InputError(f"two columns are headed {heading!r}", sheet.place(header, columns[1]))
    return columns[0] if columns else None


def require_column(sheet: Sheet, header: SheetRow, heading: str) -> int:
    column = find_column(sheet, header, heading)
    if column is None:
        reason = unknown("column", heading, filter(None, header.cells))
        raise InputError(reason, Place(sheet.file, header.line))
    return column


def find_header(sheet: Sheet, headings: Sequence[str]) -> int:
    """The index of the row that best fits these headings. Those above it are titles."""
    if not sheet.rows:
        raise InputError("the file is empty", Place(sheet.file))

    def fit(index: int) -> tuple[int, int, int]:
        row = sheet.rows[index]
        found = sum(bool(columns_headed(row, heading)) for heading in headings)
        nearly = sum(closest(heading, row.cells) is not None for heading in headings)
        # A title may repeat a heading, but it is narrower than the header.
        return found, nearly, len(row.cells)

    return max(range(min(len(sheet.rows), MOST_TITLE_ROWS)), key=fit)


def rows_below(sheet: Sheet, index: int) -> list[SheetRow]:
    """The data under the header at `index`, without the header's repeats."""
    header = sheet.rows[index]
    rows = [row for row in sheet.rows[index + 1 :] if row.cells != header.cells]
    if sheet.delimiter:
        refuse_wide_rows(sheet, rows, len(header.cells))
    return rows


def is_total(row: SheetRow, label: int) -> bool:
    """Whether the row has a word such as `Total` in the column `label`, and else only numbers."""
    others = [cell for column, cell in enumerate(row.cells) if cell and column != label]
    return plain(row.cell(label)) in _TOTALS and bool(others) and all(map(is_number, others))


def ends_in_a_note(rows: list[SheetRow]) -> bool:
    """Whether the last row stands apart, and is the only one with a single cell."""
    lone = [row for row in rows if sum(map(bool, row.cells)) == 1]
    return len(rows) > 1 and lone == rows[-1:] and rows[-1].line > rows[-2].line + 1


def refuse_wide_rows(sheet: Sheet, rows: list[SheetRow], width: int) -> None:
    """A stray delimiter shifts or cuts values, so that `3,5` would be read as 3."""
    for row in rows:
        if len(row.cells) > width:
            reason = (
                f"this row has {len(row.cells)} cells, but the table has {width} columns; "
                f"put quotes around a value with {sheet.delimiter!r} in it, or head the column"
            )
            raise InputError(reason, sheet.place(row, width))
