"""Finds the files and sheets that `columns` names, whose names may change from week to week."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from goap.core.errors import InputError, Place
from goap.io.notes import listed, note
from goap.io.tables.headings import plain
from goap.io.tables.sheets import Sheet, read_csv
from goap.io.text import is_folder, list_folder
from goap.scheduling.formats import records
from goap.scheduling.formats.columns import Layout, table_spelt
from goap.scheduling.formats.layouts import matches, read_by_layouts
from goap.scheduling.formats.records import Tables
from goap.scheduling.formats.schema import table_named, table_near

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_SHEET_OF_FILE = re.compile(r"(.+\.xls[xm])\s*(?:\[(.+)\]|[!:]\s*(.+))", re.IGNORECASE)
_DATE = re.compile(
    r"(?<!\d)20\d\d([-_.]?)(?:0[1-9]|1[0-2])\1[0-3]\d(?:[-_ T]?(?:[-_.:]?\d\d){2,3})?"
)


class Source(NamedTuple):
    """A CSV file, or one sheet of a workbook."""

    file: Path
    title: str | None = None

    @property
    def name(self) -> str:
        """Spreadsheets export a sheet as `Workbook - orders.csv`."""
        return self.title or self.file.name.split(".")[0].rpartition(" - ")[2]

    def __str__(self) -> str:
        return self.file.name + (f"[{self.title}]" if self.title else "")


class Export:
    """The user's files: those of a folder, or one workbook and whatever is named beside it."""

    def __init__(self, folder: Path, book: Path | None = None) -> None:
        self.encoding: str | None = None
        self.columns_file: Path | None = None
        self.folder, self.book = folder, book
        self._titles: dict[Path, list[str]] = {}
        self._sheets: dict[Source, Sheet] = {}

    def titles(self, book: Path) -> list[str]:
        """A sheet with the name of a table is read at once, since opening a workbook is slow."""
        if book not in self._titles:
            self._titles[book] = titles = []

            def is_wanted(title: str) -> bool:
                titles.append(title)
                return book == self.book and bool(table_spelt(title) or is_columns(title))

            self._read_book(book, is_wanted)
        return self._titles[book]

    def sheet(self, source: Source) -> Sheet:
        if source.title is None:
            return read_csv(source.file, encoding=self.encoding)
        if source not in self._sheets:
            self._read_book(source.file, source.title.__eq__)
        return self._sheets[source]

    def own(self, table: str) -> Source | None:
        """The sheet or the file with that name, without opening any other."""
        if not self.book:
            return self.beside(table)
        return next((s for s in self._all(with_books=False) if _is_named(s.name, table)), None)

    def has_our_names(self) -> bool:
        """Whether it could be a shop without a `columns` table."""
        return bool(self.own("orders") and self.own("routings"))

    def beside(self, table: str) -> Source | None:
        for file in _files(self.folder):
            if _is_named(Source(file).name, table):
                is_text = file.suffix.lower() in TEXT_SUFFIXES
                return Source(file) if is_text else next(iter(self._sheets_of(file)), None)
        return None

    def find(self, layout: Layout) -> Source | None:
        """Of several that differ only in a date in their names, the latest."""
        found = list(self._matching(layout.sheet) if layout.sheet else self._named(layout.table))
        if len(found) > 1 and len({_DATE.sub("", str(source)) for source in found}) == 1:
            latest = max(found, key=lambda source: re.sub(r"\D", "", str(source)))
            note(f"{str(latest)!r} is read, as the latest of {listed(sorted(map(str, found)))}")
            return latest
        if len(found) > 1:
            reason = f"it could be any of {listed(map(str, found))}; keep one, or say which"
            raise layout.row.error("sheet", reason)
        return found[0] if found else None

    def missing(self, layout: Layout) -> InputError:
        there = listed(map(str, self._all(with_books=True))) or "none"
        reason = f"no file or sheet is named {layout.sheet or layout.table!r}; there are {there}"
        return layout.row.error("sheet", reason)

    def read(
        self, found: list[tuple[Source, Layout]], *, with_files: bool, given: Tables
    ) -> Tables:
        """The mapped tables, and any other that has our name for it and is not in `given`.

        Those are looked for in the workbooks that are in use and, `with_files`, in the folder.
        """
        layouts: dict[Source, list[Layout]] = {}
        for source, layout in found:
            layouts.setdefault(source, []).append(layout)
            layout.is_used = True
        books = dict.fromkeys(source.file for source in layouts if source.title)
        loose = list(self._all(with_books=False)) if with_files else []
        rest = dict.fromkeys([*loose, *(Source(b, t) for b in books for t in self.titles(b))])
        mapped = {*filter(given.get, given), *(layout.table for _, layout in found)}
        tables: Tables = {}
        own: dict[str, Source] = {}
        unread = []
        for source in rest:
            table, uses = self._table(source), layouts.get(source, [])
            if table is None and not uses:
                near = table_near(source.name)
                if near and near not in mapped:
                    table_named(source.name, Place(os.fspath(source.file)))
            if table is None or table in mapped or any(use.table is None for use in uses):
                is_noted = not (uses or is_columns(source.name) or source.file == self.columns_file)
                unread += [source] if is_noted else []
            elif own.setdefault(table, source) != source:
                reason = f"the table {table} is also in {own[table]}"
                raise InputError(reason, Place(os.fspath(source.file)))
            elif uses:
                uses.append(Layout(table, None, uses[0].row))
            else:
                tables[table] = records.read_sheet(table, self.sheet(source))
        for source, uses in layouts.items():
            if any(use.table for use in uses):
                for table, rows in read_by_layouts(self.sheet(source), uses):
                    tables.setdefault(table, []).extend(rows)
        names = [str(source) for source in unread if source.file.suffix.lower() != ".txt"]
        if with_files and not self.book:
            used = {self.columns_file, *(source.file for source in (*layouts, *rest))}
            others = (file for file in _files(self.folder) if file not in used)
            names += (file.name for file in others if not is_columns(file.stem))
        if names:
            note(f"these are not read: {listed(names)}")
        return tables

    def _read_book(self, book: Path, is_wanted: Callable[[str], object]) -> None:
        from goap.io.tables.workbooks import read_workbook

        sheets = read_workbook(book, is_wanted)
        self._sheets |= {Source(book, title): sheet for title, sheet in sheets.items()}

    def _all(self, *, with_books: bool) -> Iterator[Source]:
        if self.book:
            yield from (Source(self.book, title) for title in self.titles(self.book))
            return
        for file in _files(self.folder):
            if file.suffix.lower() in TEXT_SUFFIXES:
                yield Source(file)
            elif table_spelt(file.stem):
                yield from self._sheets_of(file)
            elif with_books:
                yield from (Source(file, title) for title in self.titles(file))

    def _table(self, source: Source) -> str | None:
        """The one that it is named for, or else that its workbook in the folder is."""
        return table_spelt(source.name) or (None if self.book else table_spelt(source.file.stem))

    def _named(self, table: str | None) -> Iterator[Source]:
        for with_books in False, True:
            if found := [s for s in self._all(with_books=with_books) if self._table(s) == table]:
                yield from found
                return

    def _matching(self, written: str) -> Iterator[Source]:
        pattern = _fold(written.replace("\\", "/"))
        if both := _SHEET_OF_FILE.fullmatch(written.replace("\\", "/")):
            title = _fold(both[2] or both[3])
            for file in self._files_matching(both[1]):
                yield from (Source(file, t) for t in self.titles(file) if matches(title, _fold(t)))
            return
        has_suffix = pattern.endswith((*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES))
        # Beside a workbook that has lost a sheet, a file of that name may be an old one.
        files = self._files_matching(written) if has_suffix or not self.book else []
        for file in files:
            yield from (
                [Source(file)] if file.suffix.lower() in TEXT_SUFFIXES else self._sheets_of(file)
            )
        if not files:
            everything = self._all(with_books=True)
            yield from (source for source in everything if matches(pattern, _fold(source.name)))

    def _files_matching(self, written: str) -> list[Path]:
        parent, _, name = written.replace("\\", "/").rpartition("/")
        files, name = _files(self.folder / parent), _fold(name)
        if self.book and self.book in files and matches(name, _fold(self.book.name)):
            return [self.book]
        return [f for f in files if matches(name, _fold(f.name)) or matches(name, _fold(f.stem))]

    def _sheets_of(self, book: Path) -> list[Source]:
        sources = [Source(book, title) for title in self.titles(book)]
        return [source for source in sources if len(sources) == 1 or self.sheet(source).rows]


def is_columns(name: str) -> bool:
    return plain(name) == "columns"


def _is_named(name: str, table: str) -> bool:
    return is_columns(name) if table == "columns" else table_spelt(name) == table


def _files(folder: Path) -> list[Path]:
    return [
        file
        for file in (list_folder(folder) if is_folder(folder) else ())
        if file.suffix.lower() in (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES)
        and not file.name.startswith((".", "~"))
    ]


def _fold(name: str) -> str:
    return records.tidy(name).casefold().strip()
