"""Rows as a workbook that is set up for printing.

The parts of the file (ECMA-376) are written as text. openpyxl takes ten times as long and needs
temporary files. XlsxWriter takes four times as long, and cannot write the `identifier` property,
which holds the shop's digest.
"""

from __future__ import annotations

import io
import zipfile
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime, timedelta
from functools import cache
from html import escape as escape_markup
from itertools import pairwise
from typing import Any

from goap.core.clock import format_moment, is_repeated
from goap.core.errors import InputError, shorten
from goap.core.schedule import Row
from goap.io.tables.escapes import FORMULA_STARTS, escape

_WIDEST_COLUMN, _LONGEST_CELL, _MOST_ROWS, _MOST_BREAKS = 40, 32_767, 1_048_576, 1023
_FIRST_DAY, _DAY = datetime(1899, 12, 30), timedelta(days=1)
_FIRST_SAFE_DAY = datetime(1900, 3, 1)
"""Excel counts a 29 February 1900."""

_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
_TYPE = "application/vnd.openxmlformats-"

_PLAIN, _QUOTED, _DATE, _SHARE, _HEADING = range(5)
_FORMATS = (
    'numFmtId="0" fontId="0"',
    'numFmtId="0" fontId="0" quotePrefix="1"',
    'numFmtId="164" fontId="0" applyNumberFormat="1"',
    'numFmtId="165" fontId="0" applyNumberFormat="1"',
    'numFmtId="0" fontId="1" applyFont="1"',
)
"""Each is in the file twice: as it is, and then with a line above the cell."""
_FONT = '<sz val="11"/><name val="Calibri"/>'
_STYLES = (
    f'<styleSheet {_MAIN}><numFmts count="2">'
    '<numFmt numFmtId="164" formatCode="yyyy-mm-dd hh:mm"/>'
    '<numFmt numFmtId="165" formatCode="0.0%"/></numFmts>'
    f'<fonts count="2"><font>{_FONT}</font><font><b/>{_FONT}</font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="2"><border><left/><right/><top/><bottom/><diagonal/></border>'
    '<border><left/><right/><top style="medium"/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    f'<cellXfs count="{2 * len(_FORMATS)}">'
    + "".join(
        f'<xf {style} fillId="0" borderId="{border}" xfId="0" applyBorder="{border}"/>'
        for border in (0, 1)
        for style in _FORMATS
    )
    + '</cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/>'
    "</cellStyles></styleSheet>"
)


def as_workbook(tables: Mapping[str, list[Row]], identifier: str | None = None) -> bytes:
    """`identifier` goes into the document's properties."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for name, pieces in _parts(tables, identifier):
            with io.TextIOWrapper(archive.open(name, "w"), "utf-8", newline="") as part:
                part.write('<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n')
                part.writelines([pieces] if isinstance(pieces, str) else pieces)
    return data.getvalue()


def _parts(
    tables: Mapping[str, list[Row]], identifier: str | None
) -> Iterator[tuple[str, str | Iterator[str]]]:
    sheets = [f"worksheets/sheet{number}.xml" for number in range(1, len(tables) + 1)]
    parts = {**dict.fromkeys(sheets, "worksheet"), "styles.xml": "styles"}
    types = "".join(
        f'<Override PartName="/xl/{name}" '
        f'ContentType="{_TYPE}officedocument.spreadsheetml.{kind}+xml"/>'
        for name, kind in {"workbook.xml": "sheet.main", **parts}.items()
    )
    yield (
        "[Content_Types].xml",
        f'<Types xmlns="{_PACKAGE}/content-types">'
        f'<Default Extension="rels" ContentType="{_TYPE}package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{types}'
        '<Override PartName="/docProps/core.xml" '
        f'ContentType="{_TYPE}package.core-properties+xml"/></Types>',
    )
    roots = {
        "xl/workbook.xml": f"{_OFFICE}/officeDocument",
        "docProps/core.xml": f"{_PACKAGE}/relationships/metadata/core-properties",
    }
    yield "_rels/.rels", _relationships(roots)
    named = f"<dc:identifier>{escape_markup(identifier)}</dc:identifier>" if identifier else ""
    yield (
        "docProps/core.xml",
        f'<cp:coreProperties xmlns:cp="{_PACKAGE}/metadata/core-properties" '
        'xmlns:dc="http://purl.org/dc/elements/1.1/">'
        f"<dc:creator>goap</dc:creator>{named}</cp:coreProperties>",
    )
    yield "xl/workbook.xml", _book(tables)
    kinds = {name: f"{_OFFICE}/{kind}" for name, kind in parts.items()}
    yield "xl/_rels/workbook.xml.rels", _relationships(kinds)
    yield "xl/styles.xml", _STYLES
    for sheet, (name, rows) in zip(sheets, tables.items(), strict=True):
        yield f"xl/{sheet}", _sheet(name, rows)


def _relationships(kinds: Mapping[str, str]) -> str:
    links = "".join(
        f'<Relationship Id="rId{number}" Type="{kind}" Target="{target}"/>'
        for number, (target, kind) in enumerate(kinds.items(), 1)
    )
    return f'<Relationships xmlns="{_PACKAGE}/relationships">{links}</Relationships>'


def _book(tables: Mapping[str, list[Row]]) -> str:
    sheets = names = ""
    for index, (name, rows) in enumerate(tables.items()):
        title, corner = escape_markup(name), f"${_letters(len(rows[0]))}${len(rows) + 1}"
        sheets += f'<sheet name="{title}" sheetId="{index + 1}" r:id="rId{index + 1}"/>'
        names += (
            f'<definedName name="_xlnm._FilterDatabase" localSheetId="{index}" hidden="1">'
            f"'{title}'!$A$1:{corner}</definedName>"
            f'<definedName name="_xlnm.Print_Titles" localSheetId="{index}">'
            f"'{title}'!$1:$1</definedName>"
        )
    return (
        f'<workbook {_MAIN} xmlns:r="{_OFFICE}"><bookViews><workbookView/></bookViews>'
        f"<sheets>{sheets}</sheets><definedNames>{names}</definedNames></workbook>"
    )


def _sheet(name: str, rows: list[Row]) -> Iterator[str]:
    if len(rows) >= _MOST_ROWS:
        raise InputError(f"the sheet {name!r} has too many rows for a workbook; save a folder")
    columns = list(rows[0])
    letters = [_letters(number) for number in range(1, len(columns) + 1)]
    area = f"A1:{letters[-1]}{len(rows) + 1}"
    is_dispatch = name == "dispatch"
    pages = _changes(rows, lambda row: (row["machine"], row["unit"])) if is_dispatch else []
    days = {*_changes(rows, _day), *pages} if is_dispatch else set()
    widths = "".join(
        f'<col min="{n}" max="{n}" width="{_width(column, rows)}" customWidth="1"/>'
        for n, column in enumerate(columns, 1)
    )
    yield (
        f'<worksheet {_MAIN}><sheetPr><pageSetUpPr fitToPage="1"/></sheetPr>'
        f'<dimension ref="{area}"/><sheetViews><sheetView workbookViewId="0">'
        '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
        f'</sheetView></sheetViews><cols>{widths}</cols><sheetData><row r="1">'
    )
    for letter, column in zip(letters, columns, strict=True):
        yield f'<c r="{letter}1" s="{_HEADING}"{_text(column)[1]}'
    yield "</row>"
    text = cache(_text)
    for number, row in enumerate(rows, 2):
        border, cells = len(_FORMATS) if number - 2 in days else 0, []
        for letter, column in zip(letters, columns, strict=True):
            if (value := row.get(column)) is not None or border:
                style, rest = text(value) if isinstance(value, str) else _value(column, value)
                cells.append(f'<c r="{letter}{number}" s="{style + border}"{rest}')
        yield f'<row r="{number}">{"".join(cells)}</row>'
    yield (
        f'</sheetData><autoFilter ref="{area}"/><printOptions gridLines="1"/>'
        '<pageMargins left="0.4" right="0.4" top="0.7" bottom="0.7" header="0.3" footer="0.3"/>'
        '<pageSetup orientation="landscape" fitToWidth="1" fitToHeight="0"/>'
        "<headerFooter><oddHeader>&amp;L&amp;F&amp;R&amp;A</oddHeader>"
        "<oddFooter>&amp;CPage &amp;P of &amp;N</oddFooter></headerFooter>"
    )
    if breaks := [f'<brk id="{n + 1}" max="16383" man="1"/>' for n in pages[:_MOST_BREAKS]]:
        counts = f'count="{len(breaks)}" manualBreakCount="{len(breaks)}"'
        yield f"<rowBreaks {counts}>{''.join(breaks)}</rowBreaks>"
    yield "</worksheet>"


def _changes(rows: list[Row], key: Callable[[Row], object]) -> list[int]:
    """The index of each row whose key differs from that of the row above."""
    return [index for index, (a, b) in enumerate(pairwise(map(key, rows)), 1) if a != b]


def _day(row: Row) -> object:
    return row["start"].date() if isinstance(row["start"], datetime) else None


def _width(column: str, rows: list[Row]) -> int:
    values = {row.get(column) for row in rows} - {None}
    lengths = (17 if isinstance(value, datetime) else len(str(value)) for value in values)
    return min(max([len(column) + 2, *lengths]) + 2, _WIDEST_COLUMN)


def _letters(number: int) -> str:
    return _letters((number - 1) // 26) + chr(ord("A") + (number - 1) % 26) if number else ""


def _text(value: str) -> tuple[int, str]:
    """A cell's style, and its XML from there on. It is typed as text, so it is never a formula."""
    text = escape(value)
    if len(text) > _LONGEST_CELL:
        raise InputError(f"{shorten(text, 40)!r} is too long for a workbook; save it as .json")
    content = f'<is><t xml:space="preserve">{escape_markup(text, quote=False)}</t></is>'
    return _QUOTED if text.startswith(FORMULA_STARTS) else _PLAIN, f' t="inlineStr">{content}</c>'


def _value(column: str, value: Any) -> tuple[int, str]:
    if value is None:
        return _PLAIN, "/>"
    if isinstance(value, bool):
        return _PLAIN, f' t="b"><v>{value:d}</v></c>'
    if isinstance(value, int | float):
        return _SHARE if column == "utilisation" else _PLAIN, f"><v>{value}</v></c>"
    if not isinstance(value, datetime):
        return _text(str(value))
    wall = value.replace(tzinfo=None) if value.tzinfo else value
    # Excel has no time zones, so the hour that comes twice is written out with its offset.
    if wall < _FIRST_SAFE_DAY or (value.tzinfo and is_repeated(value)):
        return _text(format_moment(value))
    return _DATE, f"><v>{(wall - _FIRST_DAY) / _DAY}</v></c>"
