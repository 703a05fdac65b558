"""Finds a shop's tables in a folder of CSV files, a workbook or one YAML or JSON file."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from goap.core.errors import InputError, Place, closest, unknown
from goap.io.documents.nodes import Node, Pairs, path_of
from goap.io.notes import collecting_notes, note
from goap.io.tables.headings import plain
from goap.io.tables.sheets import Sheet, read_csv, sheet_of
from goap.io.text import PathLike, list_folder
from goap.scheduling.formats import column_files, records
from goap.scheduling.formats.columns import Layout, read_layouts
from goap.scheduling.formats.documents import cell_of, read_rows, texts_of
from goap.scheduling.formats.exports import TEXT_SUFFIXES, Export, Source
from goap.scheduling.formats.layouts import read_by_layouts
from goap.scheduling.formats.records import Record, Tables
from goap.scheduling.formats.schema import NEWER_TABLES, SHOP_TABLES, table_named
from goap.scheduling.formats.settings import FORMAT_VERSION, SETTINGS, read_encoding, read_version

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

_ANY_BYTES = "latin_1"


def read_folder(path: PathLike, layouts: list[Layout]) -> Tables:
    export = Export(Path(path))
    return _read(export, layouts, lambda: _folder_tables(path, export.encoding))


def read_book(path: PathLike, layouts: list[Layout]) -> Tables:
    book = Path(path)
    export = Export(book.parent, book)

    def by_our_names() -> Tables:
        place = Place(os.fspath(path))
        tables = {title: table_named(title, place) for title in export.titles(book)}
        sheets = [(title, export.sheet(Source(book, title))) for title in tables if tables[title]]
        return _tables(sheets, [title for title in tables if not tables[title]])

    return _read(export, layouts, by_our_names)


def read_document(root: Pairs, given: list[Layout]) -> Tables:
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
    settings, columns = [], None
    for number, (key, node) in enumerate(pairs, 1):
        if key.text == "columns":
            columns = node
            continue
        cells = {"setting": cell_of(key), "value": cell_of(node, " then ")}
        filled = {column: cell for column, cell in cells.items() if cell.text}
        settings.append(Record("settings", number, filled, key.place))
    export = Export(Path(root.place.file).parent)
    first_look = list(settings)
    if "settings" in nodes:
        with collecting_notes():
            first_look += _document_table("settings", nodes["settings"], _ANY_BYTES)
    export.encoding = encoding = read_encoding(first_look)
    if given:
        layouts = given
    elif columns is not None:
        layouts = read_layouts(column_files.read_columns_key(columns, encoding))
    else:
        layouts = read_layouts(_named_columns(first_look, export))

    tables: Tables = {}
    within = [layout for layout in layouts if layout.table in nodes and not layout.sheet]
    for table, node in nodes.items():
        if own := [layout for layout in within if layout.table == table]:
            tables |= read_by_layouts(_document_sheet(node, encoding), own)
        else:
            tables[table] = _document_table(table, node, encoding)
    tables.setdefault("settings", []).extend(settings)
    found = _find(export, [x for x in layouts if x not in within], are_all_here=not given)
    for table, rows in export.read(found, with_files=False, given=tables).items():
        tables.setdefault(table, []).extend(rows)
    return _of_version_2(tables) if layouts else tables


def _read(export: Export, given: list[Layout], by_our_names: Callable[[], Tables]) -> Tables:
    """By the builder's layouts, or else the setting `columns`, or else a table of that name."""

    def by(layouts: list[Layout]) -> Tables:
        found = _find(export, layouts, are_all_here=not given)
        return export.read(found, with_files=True, given={})

    settings = _first_look_at_settings(export)
    if layouts := given or read_layouts(_named_columns(settings, export)):
        return _of_version_2(by(layouts))
    is_meant = read_version({"settings": settings}) >= FORMAT_VERSION
    tables = None
    try:
        source = export.own("columns")
        if source is None and export.book and not export.has_our_names():
            source = export.beside("columns")
        with collecting_notes() as notes:
            if source:
                sheet = export.sheet(source)
                is_meant = is_meant or column_files.is_evidently_ours(sheet)
                rows = records.read_sheet("columns", sheet)
                if any(row.cells.keys() - {"table", "column", "note"} for row in rows):
                    tables = by(read_layouts(rows))
    except InputError as error:
        if is_meant or not export.has_our_names():
            raise
        note(f"the table `columns`: not read, because of this fault: {error}")
    if tables is None:
        return by_our_names()
    for text in notes:
        note(text)
    if is_meant or not export.has_our_names():
        return _of_version_2(tables)
    note("the table `columns` is now read, though format version 1 passed it over")
    return tables


def _find(
    export: Export, layouts: list[Layout], *, are_all_here: bool
) -> list[tuple[Source, Layout]]:
    found = []
    for layout in layouts:
        if source := export.find(layout):
            found.append((source, layout))
        elif are_all_here:
            raise export.missing(layout)
    return found


def _of_version_2(tables: Tables) -> Tables:
    """A shop with a `columns` table is no older than that, so any fault in it is an error."""
    return {
        table: [replace(row, may_be_older=False) if row.may_be_older else row for row in rows]
        for table, rows in tables.items()
    }


def _first_look_at_settings(export: Export) -> list[Record]:
    """They name their own encoding. The notes of this look do not count."""
    if (source := export.own("settings")) is None:
        return []
    with collecting_notes():
        export.encoding = _ANY_BYTES
        export.encoding = read_encoding(records.read_sheet("settings", export.sheet(source)))
        return records.read_sheet("settings", export.sheet(source))


def _named_columns(settings: list[Record], export: Export) -> list[Record]:
    for record in settings:
        if "value" in record and plain(record.text("setting")) == "columns":
            file = export.folder / record.text("value").replace("\\", "/")
            export.columns_file = file
            return column_files.read_columns_file(file, export.encoding, record.place)
    return []


def _folder_tables(path: PathLike, encoding: str | None) -> Tables:
    files, unread = [], []
    for file in list_folder(path):
        if file.name.startswith((".", "~")):
            continue
        name, suffix = Source(file).name, file.suffix.lower()
        if suffix in TEXT_SUFFIXES and (table := table_named(name, Place(str(file)))):
            files.append((table, file))
        elif suffix == ".xlsx" and name.lower() in SHOP_TABLES:
            files.append((name.lower(), file))
        elif suffix in (".csv", ".tsv") or closest(name, SHOP_TABLES, 0.82):
            unread.append(file.name)
    sheets, unreadable = list[tuple[str, Sheet]](), {}
    for table, file in files:
        try:
            sheets += [(table, sheet) for sheet in _sheets_in(file, encoding)]
        except InputError as error:
            if table not in NEWER_TABLES:
                raise
            unreadable[table] = records.unreadable_table(table, error)
    return _tables(sheets, unread) | unreadable


def _sheets_in(file: Path, encoding: str | None) -> list[Sheet]:
    if file.suffix.lower() in TEXT_SUFFIXES:
        return [read_csv(file, encoding=encoding)]
    from goap.io.tables.workbooks import read_workbook

    return [sheet for sheet in read_workbook(file, bool).values() if sheet.rows]


def _tables(sheets: Iterable[tuple[str, Sheet]], unread: list[str]) -> Tables:
    if unread:
        note(f"these are not read: {', '.join(map(repr, unread))}")
    tables: Tables = {}
    sources: dict[str, str] = {}
    for name, sheet in sheets:
        table = str(table_named(name, Place(sheet.file)))
        if table in sources and table in NEWER_TABLES:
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
    if not _names_a_file(node):
        return read_rows(table, node)
    read = records.read_sheet(table, _document_sheet(node, encoding))
    # Format version 1 refused a document that named one of the newer tables.
    return [replace(r, may_be_older=table not in NEWER_TABLES) for r in read]


def _document_sheet(node: Node, encoding: str | None) -> Sheet:
    if isinstance(node, Pairs) and _names_a_file(node):
        file = node.by_key["csv"][1]
        return read_csv(path_of(file), None, file.place, encoding)
    return sheet_of(node.place.file, texts_of(node))


def _names_a_file(node: Node) -> bool:
    return isinstance(node, Pairs) and list(node.by_key) == ["csv"]
