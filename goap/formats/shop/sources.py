"""Finds a shop's tables in a folder of CSV files, a workbook or one YAML or JSON file."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from goap.formats.domain.nodes import Node, Pairs, Scalar, expected, is_empty, items_of, path_of
from goap.formats.shop import records
from goap.formats.shop.records import SHOP_TABLES, Cell, Record, Tables
from goap.formats.shop.settings import SETTINGS
from goap.formats.tables.sheets import Native, Sheet, read_csv
from goap.formats.text import PathLike, list_folder
from goap.model.errors import InputError, Place, unknown
from goap.model.numbers import format_number

if TYPE_CHECKING:
    from collections.abc import Iterable

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")


def read_folder(path: PathLike) -> Tables:
    sheets, unread = [], []
    for file in list_folder(path):
        if file.name.startswith((".", "~")):
            continue
        # Spreadsheets export a sheet as `Workbook - orders.csv`.
        name = file.name.split(".")[0].rpartition(" - ")[2]
        if file.suffix.lower() in _TEXT_SUFFIXES and records.table_named(name, Place(str(file))):
            sheets.append((name, read_csv(file)))
        elif file.suffix.lower() == ".xlsx" and name.lower() in SHOP_TABLES:
            from goap.formats.tables.workbooks import read_workbook

            sheets += [(name, sheet) for sheet in read_workbook(file, bool).values() if sheet.rows]
        elif file.suffix.lower() == ".csv":
            unread.append(file.name)
    return _tables(sheets, unread)


def read_book(path: PathLike) -> Tables:
    from goap.formats.tables.workbooks import read_workbook

    unread: list[str] = []

    def is_wanted(title: str) -> bool:
        table = records.table_named(title, Place(os.fspath(path)))
        unread.extend([] if table else [title])
        return table is not None

    return _tables(read_workbook(path, is_wanted).items(), unread)


def read_document(root: Pairs) -> Tables:
    """Each table is a list of rows, or `{csv: file}`. Settings may also stand at the top."""
    tables = Tables()
    settings = []
    for key, node in root.by_key.values():
        if key.text in SETTINGS:
            settings.append((key, node))
        elif key.text == "settings" and isinstance(node, Pairs) and "csv" not in node.by_key:
            settings += node.by_key.values()
        elif key.text in SHOP_TABLES:
            tables[key.text] = _document_table(key.text, node)
        elif key.text not in ("description", "$schema"):
            raise InputError(unknown("key", key.text, [*SHOP_TABLES, *SETTINGS]), key.place)
    for number, (key, node) in enumerate(settings, 1):
        cells = {"setting": _cell(key), "value": _cell(node, " then ")}
        filled = {column: cell for column, cell in cells.items() if cell.text}
        tables.setdefault("settings", []).append(Record("settings", number, filled, key.place))
    return tables


def _tables(sheets: Iterable[tuple[str, Sheet]], unread: list[str]) -> Tables:
    tables = Tables()
    tables.notes += [f"these are not read: {', '.join(map(repr, unread))}"] if unread else []
    sources: dict[str, str] = {}
    for name, sheet in sheets:
        table = str(records.table_named(name, Place(sheet.file)))
        if table in sources:
            raise InputError(f"the table {table} is also in {sources[table]}", Place(sheet.file))
        sources[table], tables[table] = sheet.file, records.read_sheet(table, sheet, tables.notes)
    return tables


def _document_table(table: str, node: Node) -> list[Record]:
    if isinstance(node, Pairs) and list(node.by_key) == ["csv"]:
        file = node.by_key["csv"][1]
        return records.read_sheet(table, read_csv(path_of(file), named_at=file.place))
    rows = []
    for number, row in enumerate(items_of(node), 1):
        if table == "resources" and isinstance(row, Scalar):
            rows.append(Record(table, number, {"resource": _cell(row)}, row.place))
            continue
        if not isinstance(row, Pairs):
            raise expected(f"a row of {table}, as a mapping of column to value", row)
        cells = {
            records.known_column(table, _cell(key)): _cell(value)
            for key, value in row.by_key.values()
            if not is_empty(value)
        }
        rows.append(Record(table, number, {c: v for c, v in cells.items() if v.text}, row.place))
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
