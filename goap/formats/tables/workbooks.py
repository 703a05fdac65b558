"""An Excel workbook's sheets as rows of text."""

from __future__ import annotations

import io
import os
import warnings
import zipfile
from collections.abc import Callable
from datetime import datetime, time, timedelta
from functools import partial
from typing import Any

from openpyxl import load_workbook
from openpyxl.styles.numbers import is_datetime

from goap.formats.tables.sheets import UNCALCULATED, Native, Row, Sheet
from goap.formats.text import PathLike, read_bytes
from goap.model.errors import InputError, Place
from goap.model.limits import MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS

_FIRST_DAY = datetime(1899, 12, 31)
_TOO_MANY_CELLS = f"a sheet has over the limit of {MAX_WORKBOOK_CELLS:,} cells"


def read_workbook(path: PathLike, is_wanted: Callable[[str], object]) -> dict[str, Sheet]:
    """The wanted sheets, by title. A formula gives the value that was saved with it."""
    file, data = os.fspath(path), read_bytes(path)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _refuse_if_too_large(archive, Place(file))
        with warnings.catch_warnings():
            # They are about styles and extensions, which are not read.
            warnings.simplefilter("ignore")
            values, formulas = (
                load_workbook(io.BytesIO(data), read_only=True, data_only=saved, keep_links=False)
                for saved in (True, False)
            )
            return {
                sheet.title: _sheet(f"{file}[{sheet.title}]", sheet, formulas[sheet.title])
                for sheet in values.worksheets
                if is_wanted(sheet.title)
            }
    except (InputError, MemoryError):
        raise
    except Exception as error:
        # A damaged archive surfaces as whatever its XML happens to trip.
        reason = f"this is not an .xlsx workbook, or it is damaged or has a password ({error})"
        raise InputError(reason, Place(file)) from None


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


def _sheet(name: str, values: Any, formulas: Any) -> Sheet:
    rows, count = [], 0
    # The size that a file states may be wrong, or take in a million formatted rows.
    values.reset_dimensions()
    formulas.reset_dimensions()
    for line, (row, sources) in enumerate(zip(values.rows, formulas.rows, strict=True), 1):
        # The gaps between cells count too.
        count += max(len(row), 1)
        if count > MAX_WORKBOOK_CELLS:
            raise InputError(_TOO_MANY_CELLS, Place(name))
        cells = [_text(cell, source) for cell, source in zip(row, sources, strict=True)]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(Row(line, cells))
    return Sheet(name, rows, "")


def _text(cell: Any, source: Any) -> str:
    value = cell.value
    if value is None:
        is_uncalculated = source.data_type == "f" and cell.data_type != "str"
        return UNCALCULATED if is_uncalculated else ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return Native(f"{value:.15g}")
    if isinstance(value, datetime) and value.year <= 1900:
        value -= _FIRST_DAY
    if isinstance(value, timedelta):
        return "{}:{:02}".format(*divmod(round(value / timedelta(minutes=1)), 60))
    if isinstance(value, datetime) and value.time() == time():
        is_bare = is_datetime(cell.number_format.lower()) == "date"
        value = value.date() if is_bare else value
    return str(value).strip()
