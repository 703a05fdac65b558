"""An Excel workbook's sheets as rows of text."""

from __future__ import annotations

import io
import os
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import partial
from typing import Any

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import get_column_letter
from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser
from openpyxl.xml.constants import ARC_CORE
from openpyxl.xml.functions import fromstring

from goap.core.errors import InputError, Place
from goap.core.limits import MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS
from goap.io.notes import listed, note
from goap.io.tables.sheets import Sheet, SheetRow, UnreadableCell
from goap.io.tables.workbook_cells import cell_text
from goap.io.text import PathLike, read_bytes

_TOO_MANY_CELLS = f"a sheet has over the limit of {MAX_WORKBOOK_CELLS:,} cells"
_TRUE = ("1", "true")
_UNCALCULATED = UnreadableCell(
    "#UNCALCULATED",
    "this formula has no saved value; open the workbook, recalculate it "
    "(in LibreOffice, with Ctrl+Shift+F9) and save it",
)


def read_workbook(path: PathLike, is_wanted: Callable[[str], object]) -> dict[str, Sheet]:
    """The wanted sheets, by title. A formula gives the value that was saved with it."""
    file, data = os.fspath(path), read_bytes(path)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _refuse_if_too_large(archive, Place(file))
        with warnings.catch_warnings():
            # They are about styles and extensions, which are not read.
            warnings.simplefilter("ignore")
            reader = ExcelReader(io.BytesIO(data), read_only=True, keep_links=False)
            reader.read()
            awaits_calculation = _awaits_calculation(reader)
            return {
                sheet.title: _sheet(f"{file}[{sheet.title}]", sheet, awaits_calculation)
                for sheet in reader.wb.worksheets
                if is_wanted(sheet.title)
            }
    except (InputError, MemoryError):
        raise
    except Exception as error:
        # A damaged archive surfaces as whatever its XML happens to trip.
        reason = f"this is not an .xlsx workbook, or it is damaged or has a password ({error})"
        raise InputError(reason, Place(file)) from None


def identifier_of(path: PathLike) -> str | None:
    """From the document's properties, of a workbook that `read_workbook` has read."""
    reader = ExcelReader(io.BytesIO(read_bytes(path)), read_only=True)
    if ARC_CORE not in reader.valid_files:
        return None
    identifier: str | None = fromstring(reader.archive.read(ARC_CORE)).findtext("{*}identifier")
    return identifier


def _refuse_if_too_large(archive: zipfile.ZipFile, place: Place) -> None:
    """Counting the cells' tags takes a second, where parsing up to the limit takes minutes."""
    if sum(entry.file_size for entry in archive.infolist()) > MAX_WORKBOOK_BYTES:
        limit = MAX_WORKBOOK_BYTES // 2**20
        raise InputError(f"unpacked, it is over the limit of {limit} MiB", place)
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            with archive.open(name) as sheet:
                chunks = iter(partial(sheet.read, 2**20), b"")
                cells = sum(chunk.count(b"<c ") + chunk.count(b"<c>") for chunk in chunks)
            if cells > MAX_WORKBOOK_CELLS:
                raise InputError(_TOO_MANY_CELLS, place)


def _awaits_calculation(reader: Any) -> bool:
    """Whether its writer left the formulas to whoever opens it, and so 0 stands for any value."""
    # Not from `wb.calculation`, in which `fullCalcOnLoad` is true where the file has none.
    root = fromstring(reader.archive.read(reader.parser.workbook_part_name))
    options = dict(pair for part in root.findall("{*}calcPr") for pair in part.items())
    is_manual = options.get("calcMode") == "manual" and options.get("calcOnSave", "1") not in _TRUE
    return is_manual or options.get("fullCalcOnLoad") in _TRUE


class _SheetParser(WorkSheetParser):
    """openpyxl's streaming parser, which knows the merged and hidden cells that its read-only
    sheets do not pass on. Its full sheets would make an object for each cell of a merged range."""

    def __init__(self, source: Any, sheet: Any, awaits_calculation: bool) -> None:
        super().__init__(source, sheet._shared_strings, data_only=True)
        self._sheet, self._awaits_calculation = sheet, awaits_calculation
        self.results: list[object] = []

    def parse_cell(self, element: Any) -> Any:
        cell = ReadOnlyCell(self._sheet, **super().parse_cell(element))
        if element.find(FORMULA_TAG) is not None:
            saved = element.findtext(VALUE_TAG)
            is_missing = saved is None or (not saved and cell.data_type != "str")
            is_placeholder = cell.data_type == "n" and cell.value == 0 and self._awaits_calculation
            if is_missing or is_placeholder:
                return cell.column, _UNCALCULATED
            self.results.append(cell.value)
        return cell.column, cell_text(cell, self._sheet.parent.epoch)


def _sheet(name: str, sheet: Any, awaits_calculation: bool) -> Sheet:
    rows: list[SheetRow] = []
    count = 0
    with sheet._get_source() as source:
        parser: Any = _SheetParser(source, sheet, awaits_calculation)
        for line, cells in parser.parse():
            filled = {column: text for column, text in cells if text}
            # The gaps between cells count too.
            count += max(filled, default=1)
            if count > MAX_WORKBOOK_CELLS:
                raise InputError(_TOO_MANY_CELLS, Place(name))
            if filled:
                rows.append(SheetRow(line, [filled.get(n, "") for n in range(1, max(filled) + 1)]))
    rows.sort(key=_line)
    for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
        first = bisect_left(rows, merged.min_row, key=_line)
        end = bisect_right(rows, merged.max_row, key=_line)
        count += (end - first) * merged.max_col
        if count > MAX_WORKBOOK_CELLS:
            raise InputError(_TOO_MANY_CELLS, Place(name))
        rows[first:end] = _spread(merged, rows[first:end])
    # LibreOffice keeps another writer's placeholders, and drops the sign that they are such.
    if len(parser.results) > 1 and all(result == 0 for result in parser.results):
        note("every formula gives 0; if that is wrong, recalculate the workbook", Place(name))
    if rows:
        _note_hidden(parser, sheet.sheet_state, rows, Place(name))
    return Sheet(name, rows, "", sheet.parent.epoch)


def _line(row: SheetRow) -> int:
    return row.line


def _spread(merged: Any, rows: list[SheetRow]) -> list[SheetRow]:
    """A merged cell holds for each of its rows, but for only one column."""
    left = merged.min_col - 1
    text = rows[0].cell(left) if rows and rows[0].line == merged.min_row else ""
    # It is empty, so that a merged title or heading is one cell.
    across = UnreadableCell("", f"the cells {merged.coord} are merged across columns; unmerge them")
    for row in rows:
        for column in range(left, merged.max_col):
            if (own := row.cell(column)) and own != text:
                reason = f"the merged cells {merged.coord} hide the value {own!r}; unmerge them"
                row.cells[column] = UnreadableCell(own, reason)
            elif text and not own:
                row.cells.extend([""] * (column + 1 - len(row.cells)))
                row.cells[column] = text if column == left else across
    return [
        row._replace(continued=row.continued | {left})
        if row.line > merged.min_row and not isinstance(row.cell(left), UnreadableCell)
        else row
        for row in rows
    ]


def _note_hidden(parser: Any, state: str, rows: list[SheetRow], place: Place) -> None:
    """What is hidden still counts, as it does in the workbook's own sums."""
    if state != "visible":
        note("this sheet is hidden, and is read all the same", place)
    dimensions = parser.row_dimensions
    if lines := [r.line for r in rows if dimensions.get(str(r.line), {}).get("hidden") in _TRUE]:
        note(f"these rows are hidden, and are read all the same: {listed(lines)}", place)
    filled = {number for row in rows for number, cell in enumerate(row.cells, 1) if cell}
    letters = [
        get_column_letter(number)
        for columns in parser.column_dimensions.values()
        if columns.get("hidden") in _TRUE
        for number in sorted(filled)
        if int(columns["min"]) <= number <= int(columns.get("max", columns["min"]))
    ]
    if letters:
        note(f"these columns are hidden, and count like the others: {listed(letters)}", place)
