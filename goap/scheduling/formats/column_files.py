"""Reads the rows of a `columns` table from a file of its own, or from a YAML key."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from goap.core.errors import InputError, Place
from goap.core.limits import MAX_YAML_BYTES
from goap.io.documents import DOCUMENT_SUFFIXES
from goap.io.documents.nodes import Node, Pairs, Scalar, expected, is_empty, items_of, path_of
from goap.io.tables.headings import MOST_TITLE_ROWS
from goap.io.tables.sheets import Sheet, read_csv
from goap.io.text import read_text
from goap.scheduling.formats import records
from goap.scheduling.formats.columns import table_spelt
from goap.scheduling.formats.documents import cell_of
from goap.scheduling.formats.exports import WORKBOOK_SUFFIXES, Export, Source, is_columns
from goap.scheduling.formats.records import Cell, Record
from goap.scheduling.formats.schema import column_headed


def read_columns_file(file: Path, encoding: str | None, named_at: Place | None) -> list[Record]:
    if file.suffix.lower() not in DOCUMENT_SUFFIXES:
        return records.read_sheet("columns", sheet_in(file, encoding, named_at))
    from goap.io.documents.parsing import parse_document

    root = parse_document(read_text(file, MAX_YAML_BYTES), os.fspath(file))
    if isinstance(root, Pairs) and list(root.by_key) == ["columns"]:
        root = root.by_key["columns"][1]
    return _typed_rows(root)


def read_columns_key(node: Node, encoding: str | None) -> list[Record]:
    """The rows themselves, or the name of their file."""
    if isinstance(node, Pairs) and list(node.by_key) == ["csv"]:
        node = node.by_key["csv"][1]
    if isinstance(node, Scalar) and not is_empty(node):
        return read_columns_file(path_of(node), encoding, node.place)
    return _typed_rows(node)


def sheet_in(file: Path, encoding: str | None, named_at: Place | None = None) -> Sheet:
    if file.suffix.lower() not in WORKBOOK_SUFFIXES:
        return read_csv(file, None, named_at, encoding)
    export = Export(file.parent, file)
    titles = export.titles(file)
    titles = list(filter(is_columns, titles)) or titles
    if len(titles) != 1:
        raise InputError("the workbook has no sheet 'columns'", Place(os.fspath(file)))
    return export.sheet(Source(file, titles[0]))


def is_evidently_ours(sheet: Sheet) -> bool:
    """Format version 1 passed a table named `columns` over, so one may be about something else."""
    for index, row in enumerate(sheet.rows[:MOST_TITLE_ROWS]):
        named = [column_headed("columns", cell) for cell in row.cells]
        if "table" in named and (
            {"column", "heading"} <= {*named} or {*named} == {"table", "sheet"}
        ):
            tables = (below.cell(named.index("table")) for below in sheet.rows[index + 1 :])
            return any(map(table_spelt, tables))
    return False


def _typed_rows(node: Node) -> list[Record]:
    if isinstance(node, Pairs):
        rows = [row for table, spec in node.by_key.values() for row in _nested(table, spec)]
    else:
        rows = [(row.place, _cells(row)) for row in items_of(node)]
    return [Record("columns", n, cells, place) for n, (place, cells) in enumerate(rows, 1)]


def _nested(table: Scalar, spec: Node) -> Iterator[tuple[Place, dict[str, Cell]]]:
    """`orders: {sheet: Open, order: No., quantity: {heading: Qty, unit: thousands}}`."""
    if not isinstance(spec, Pairs):
        raise expected("a mapping of our columns to your headings", spec)
    first = {"table": cell_of(table)}
    if "sheet" in spec.by_key:
        first["sheet"] = cell_of(spec.by_key["sheet"][1])
    yield table.place, first
    for key, value in spec.by_key.values():
        if key.text != "sheet":
            said = _cells(value) if isinstance(value, Pairs) else {"heading": cell_of(value)}
            yield key.place, {"table": first["table"], "column": cell_of(key), **said}


def _cells(row: Node) -> dict[str, Cell]:
    if not isinstance(row, Pairs):
        raise expected("a row of columns, as a mapping of column to value", row)
    cells = {}
    for key, value in row.by_key.values():
        column, cell = str(records.known_column("columns", cell_of(key))), cell_of(value, "; ")
        if isinstance(value, Pairs) and column == "values":
            pairs = (f"{word.text} = {cell_of(ours).text};" for word, ours in value.by_key.values())
            cell = Cell(" ".join(pairs), value.place)
        elif isinstance(value, Pairs):
            raise expected("text, in quotes if it has braces", value)
        if cell.text:
            cells[column] = cell
    return cells
