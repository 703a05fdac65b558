"""Finds a shop's tables in a folder of CSV files, a workbook or one YAML or JSON file."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import TYPE_CHECKING

from goap.core.errors import InputError, Place, closest, unknown
from goap.core.numbers import format_number
from goap.io.documents.nodes import Node, Pairs, Scalar, expected, is_empty, items_of, path_of
from goap.io.notes import collecting_notes, note
from goap.io.tables.sheets import Native, Sheet, read_csv
from goap.io.text import PathLike, list_folder
from goap.scheduling.formats import records
from goap.scheduling.formats.records import SHOP_TABLES, Cell, Record, Tables
from goap.scheduling.formats.settings import SETTINGS, read_encoding

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from pathlib import Path

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_ANY_BYTES = "latin_1"


def read_folder(path: PathLike) -> Tables:
    files, unread = [], []
    for file in list_folder(path):
        if file.name.startswith((".", "~")):
            continue
        # Spreadsheets export a sheet as `Workbook - orders.csv`.
        name, suffix = file.name.split(".")[0].rpartition(" - ")[2], file.suffix.lower()
        if suffix in _TEXT_SUFFIXES and (table := records.table_named(name, Place(str(file)))):
            files.append((table, file))
        elif suffix == ".xlsx" and name.lower() in SHOP_TABLES:
            files.append((name.lower(), file))
        elif suffix in (".csv", ".tsv") or closest(name, SHOP_TABLES, 0.82):
            unread.append(file.name)
    settings = next((file for table, file in files if table == "settings"), None)
    encoding = _encoding(lambda: _settings_in(settings)) if settings else None
    sheets = [(table, sheet) for table, file in files for sheet in _sheets_in(file, encoding)]
    return _tables(sheets, unread)


def read_book(path: PathLike) -> Tables:
    from goap.io.tables.workbooks import read_workbook

    unread: list[str] = []

    def is_wanted(title: str) -> bool:
        table = records.table_named(title, Place(os.fspath(path)))
        unread.extend([] if table else [title])
        return table is not None

    return _tables(read_workbook(path, is_wanted).items(), unread)


def read_document(root: Pairs) -> Tables:
    """Each table is a list of rows, or `{csv: file}`. Settings may also stand at the top."""
    nodes: dict[str, Node] = {}
    pairs = []
    for key, node in root.by_key.values():
        if key.text in SETTINGS:
            pairs.append((key, node))
        elif key.text == "settings" and isinstance(node, Pairs) and "csv" not in node.by_key:
            pairs += node.by_key.values()
        elif key.text in SHOP_TABLES:
            nodes[key.text] = node
        elif key.text not in ("description", "$schema"):
            raise InputError(unknown("key", key.text, [*SHOP_TABLES, *SETTINGS]), key.place)
    settings = []
    for number, (key, node) in enumerate(pairs, 1):
        cells = {"setting": _cell(key), "value": _cell(node, " then ")}
        filled = {column: cell for column, cell in cells.items() if cell.text}
        settings.append(Record("settings", number, filled, key.place))
    encoding = read_encoding(settings)
    if "settings" in nodes and not encoding:
        encoding = _encoding(lambda: _document_table("settings", nodes["settings"], _ANY_BYTES))
    tables = {table: _document_table(table, node, encoding) for table, node in nodes.items()}
    tables.setdefault("settings", []).extend(settings)
    return tables


def _encoding(read_settings: Callable[[], list[Record]]) -> str | None:
    """The settings name their own encoding, so they get a first look whose notes do not count."""
    with collecting_notes():
        return read_encoding(read_settings())


def _settings_in(file: Path) -> list[Record]:
    sheets = _sheets_in(file, _ANY_BYTES)
    return [record for sheet in sheets for record in records.read_sheet("settings", sheet)]


def _sheets_in(file: Path, encoding: str | None) -> list[Sheet]:
    if file.suffix.lower() in _TEXT_SUFFIXES:
        return [read_csv(file, encoding=encoding)]
    from goap.io.tables.workbooks import read_workbook

    return [sheet for sheet in read_workbook(file, bool).values() if sheet.rows]


def _tables(sheets: Iterable[tuple[str, Sheet]], unread: list[str]) -> Tables:
    if unread:
        note(f"these are not read: {', '.join(map(repr, unread))}")
    tables: Tables = {}
    sources: dict[str, str] = {}
    for name, sheet in sheets:
        table = str(records.table_named(name, Place(sheet.file)))
        if table in sources and table in records.NEWER_TABLES:
            note(
                f"this is not read, since the table {table} is in {sources[table]}",
                Place(sheet.file),
            )
            continue
        if table in sources:
            raise InputError(f"the table {table} is also in {sources[table]}", Place(sheet.file))
        sources[table], tables[table] = sheet.file, records.read_sheet(table, sheet)
    return tables


def _document_table(table: str, node: Node, encoding: str | None) -> list[Record]:
    if isinstance(node, Pairs) and list(node.by_key) == ["csv"]:
        file = node.by_key["csv"][1]
        read = records.read_sheet(table, read_csv(path_of(file), None, file.place, encoding))
        # Format version 1 refused a document that named one of the newer tables.
        return [replace(r, may_be_older=table not in records.NEWER_TABLES) for r in read]
    rows = []
    for number, row in enumerate(items_of(node), 1):
        if table == "resources" and isinstance(row, Scalar):
            rows.append(Record(table, number, {"resource": _cell(row)}, row.place))
            continue
        if not isinstance(row, Pairs):
            raise expected(f"a row of {table}, as a mapping of column to value", row)
        cells, others = {}, {}
        for key, value in row.by_key.values():
            if is_empty(value):
                continue
            if (column := records.known_column(table, _cell(key))) is None:
                others[key.text] = _cell(value).text
            elif (cell := _cell(value)).text:
                cells[column] = cell
        rows.append(Record(table, number, cells, row.place, others=others))
    records.note_unread_columns(table, [heading for row in rows for heading in row.others])
    return rows


def _cell(node: Node, separator: str = ", ") -> Cell:
    if isinstance(node, Pairs):
        # A crew, or the weights of an objective.
        terms = (f"{_cell(amount).text} * {name.text}" for name, amount in node.by_key.values())
        return Cell(" + ".join(terms), node.place)
    if not isinstance(node, Scalar):
        return Cell(separator.join(_cell(item).text for item in items_of(node)), node.place)
    if node.value is None:
        return Cell("", node.place)
    is_number = not isinstance(node.value, str | bool)
    if is_number and not isinstance(node.value, str) and format_number(node.value) == node.text:
        return Cell(Native(node.text), node.place)
    return Cell(records.to_text(node.text), node.place)
