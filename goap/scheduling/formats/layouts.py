"""Reads one of the user's own sheets as the tables that `columns` says it holds."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase

from goap.core.errors import InputError, Place, unknown
from goap.io.notes import listed, note
from goap.io.tables import headings
from goap.io.tables.sheets import Sheet, SheetRow, UnreadableCell, error_cell, is_error
from goap.io.tables.units import Unit, hints_at_a_unit, unit_in
from goap.scheduling.formats import records
from goap.scheduling.formats.cells import NOTHING, blaming
from goap.scheduling.formats.columns import Layout, MappedColumn, fits, fold, unit_for
from goap.scheduling.formats.records import Cell, Record
from goap.scheduling.formats.schema import COPYING_TABLES, LENGTHS, TABLES, column_headed

_IN_BRACES = re.compile(r"\{([^{}]*)\}")
_LISTS = ("orders", "routings", "resources", "shifts", "settings")
"""Each row of a shared sheet counts for these, even if it fills no column that is theirs alone."""


def matches(pattern: str, name: str) -> bool:
    """Only `*` and `?` are wildcards, since names and headings have brackets of their own."""
    return fnmatchcase(name, pattern.replace("[", "[[]"))


def read_by_layouts(sheet: Sheet, layouts: list[Layout]) -> Iterator[tuple[str, list[Record]]]:
    """The records of each table that the sheet feeds."""
    for layout in layouts:
        layout.is_used = True
    if not (layouts := [layout for layout in layouts if layout.table]):
        return
    if [(layout.table, layout.columns) for layout in layouts] == [("settings", {})]:
        # They need no headings.
        yield "settings", records.read_sheet("settings", sheet)
        return
    if not sheet.rows:
        note("this is empty", Place(sheet.file))
        yield from ((str(layout.table), []) for layout in layouts)
        return
    index = _header_index(sheet, layouts)
    header, rows = sheet.rows[index], headings.rows_below(sheet, index)
    readers = [_Reader(sheet, header, layout) for layout in layouts]
    claimed = {number for reader in readers for number in reader.positions.values()}
    for reader in readers:
        reader.find_own_headings(claimed)
    read = {number for reader in readers for number in reader.read}
    others = records.other_headings(header.cells, read)
    if rows and any(headings.is_total(rows[-1], n) for n in range(len(rows[-1].cells))):
        note("this row of totals is not read", Place(sheet.file, rows.pop().line))
    for reader in sorted(readers, key=lambda reader: reader.table != "orders"):
        shared = {number for other in readers if other is not reader for number in other.read}
        yield reader.table, reader.records(rows, others, shared if len(readers) > 1 else None)
        if reader.table in COPYING_TABLES:
            others = {text: n for text, n in others.items() if n not in reader.copied.values()}
    declared = {number for reader in readers for number in reader.declared}
    if unread := [text for text, number in others.items() if number not in declared]:
        note(f"these columns are not read: {listed(unread)}", Place(sheet.file))
    first = readers[0]
    records.note_stray_cells(first.table, first.positions, header, sheet.rows[:index], rows)


def _header_index(sheet: Sheet, layouts: list[Layout]) -> int:
    wanted = {c.heading for layout in layouts for c in layout.columns.values() if c.heading}

    def fit(index: int) -> tuple[int, int]:
        row = sheet.rows[index]
        found = {n for heading in wanted for n in _headed(row, heading)[:1]}
        for layout in layouts:
            ours = (column_headed(str(layout.table), cell) for cell in row.cells)
            found.update(number for number, column in enumerate(ours) if column)
        return len(found), sum(map(bool, row.cells))

    return max(range(min(len(sheet.rows), headings.MOST_TITLE_ROWS)), key=fit)


def _headed(header: SheetRow, heading: str) -> list[int]:
    """`Datum#2` is the second column that is headed `Datum`."""
    if "*" in heading.strip("*") or (heading.strip("*") != heading and heading not in header.cells):
        return [n for n, cell in enumerate(header.cells) if matches(fold(heading), fold(cell))]
    if heading not in header.cells and (nth := re.fullmatch(r"(.+?)\s*#([1-9]\d?)", heading)):
        return headings.columns_headed(header, nth[1])[int(nth[2]) - 1 : int(nth[2])]
    return headings.columns_headed(header, heading)


class _Reader:
    """Reads one table from a sheet, by its layout."""

    def __init__(self, sheet: Sheet, header: SheetRow, layout: Layout) -> None:
        self._sheet, self._header, self._layout = sheet, header, layout
        self.table = str(layout.table)
        self.positions = {
            column: self._find(mapped.heading, mapped.row)
            for column, mapped in layout.columns.items()
            if mapped.heading and mapped.heading.lower() not in NOTHING
        }
        self._unit_positions = {
            heading: self._find(heading, mapped.row)
            for mapped in layout.columns.values()
            for heading in _IN_BRACES.findall(mapped.unit or "")
        }
        self.declared = {self._find(h, row): name for h, (name, row) in layout.copied.items()}
        self.copied: dict[str, int] = {}
        self._units: dict[str, Unit | None] = {}
        self._used: dict[str, set[str]] = {column: set() for column in layout.columns}
        self._unmapped: dict[str, None] = {}

    @property
    def read(self) -> set[int]:
        return {*self.positions.values(), *self._unit_positions.values()}

    def find_own_headings(self, claimed: Collection[int]) -> None:
        """A column that `columns` gives no heading has ours, unless that stands for another."""
        table, columns, required = self.table, self._layout.columns, TABLES[self.table].required
        given = [column for column, mapped in columns.items() if mapped.heading]
        cells = []
        for number, text in enumerate(self._header.cells):
            column = column_headed(table, text)
            is_wanted = column in (*required, *columns) and number not in self.read
            is_taken = number in self.declared or number in self.read
            is_free = not is_taken and column not in given and (is_wanted or number not in claimed)
            cells.append(Cell(text if is_free else "", self._sheet.place(self._header, number)))
        try:
            named = records.name_columns(table, cells, given)
        except InputError as error:
            advice = "Or say in `columns` which column it is, or - for none"
            raise InputError(f"{error.reason}. {advice}", error.place) from None
        self.positions |= {column: number for number, column in named.items()}
        for column, mapped in columns.items():
            if not mapped.heading and column not in self.positions and not mapped.default:
                self.positions[column] = self._find(column, mapped.row)
        present = {*self.positions, *(c for c, mapped in columns.items() if mapped.default)}
        if table == "routings" and present.isdisjoint(LENGTHS):
            required += LENGTHS[:1]
        for column in required:
            if column not in present:
                among = listed(filter(None, self._header.cells))
                reason = f"{table} needs `{column}`; say in `columns` which heading it has: {among}"
                raise InputError(reason, Place(self._sheet.file, self._header.line))
        self._units = {column: self._unit(column, mapped) for column, mapped in columns.items()}

    def records(
        self, rows: list[SheetRow], others: dict[str, int], shared: set[int] | None
    ) -> list[Record]:
        """`shared` are the columns that other tables read, if the sheet feeds any."""
        rows = [row for row in rows if any(row.cell(n) for n in self.positions.values())]
        rows = [row for row in rows if not records.only_continues(row, self.positions.values())]
        if self.table in COPYING_TABLES:
            self.copied = {self.declared.get(n, text): n for text, n in others.items()}
        if shared is not None:
            rows = self._distinct(rows, self.read - shared)
        if self.table in COPYING_TABLES:
            unnamed = [text for text, n in self.copied.items() if n not in self.declared]
            records.note_unread_columns(self.table, unnamed)
        labels = {column: self._header.cell(n) for column, n in self.positions.items()}
        found = [self._record(row, labels) for row in rows]
        self._note_values()
        return found

    def _find(self, heading: str, row: Record) -> int:
        found, place = _headed(self._header, heading), Place(self._sheet.file, self._header.line)
        if len(found) == 1:
            return found[0]
        reason = unknown("heading", heading, filter(None, self._header.cells))
        if found:
            first = self._header.cell(found[0])
            reason = f"{len(found)} columns are headed {heading!r}; write {first}#1 for the first"
        asked = ", ".join(filter(None, [f"row {row.number} of `columns`", row.place.file]))
        raise InputError(f"{reason} ({asked})", place)

    def _unit(self, column: str, mapped: MappedColumn) -> Unit | None:
        """A unit in the heading counts too, since hours that are read as minutes look right."""
        heading = self._header.cell(self.positions[column]) if column in self.positions else ""
        own = unit_in(heading)
        if mapped.unit and "{" in mapped.unit:
            return None
        if mapped.unit:
            unit = unit_for(self.table, column, mapped.unit)
            is_telling = own and own.kind != "amount" and fits(own, self.table, column)
            # `(min)` may be short for minutes per 100.
            if own and is_telling and (own[:2] != unit[:2] or own.per not in (None, unit.per or 1)):
                reason = f"{self._sheet.file} has the heading {heading!r}, which says otherwise"
                raise mapped.row.error("unit", reason)
            return unit
        if own and fits(own, self.table, column) and (own.kind != "time" or "minutes" in column):
            return own
        if "minutes" in column and ((own and own.kind != "amount") or hints_at_a_unit(heading)):
            raise mapped.row.error("unit", f"say which unit {heading!r} is in")
        return None

    def _distinct(self, rows: list[SheetRow], own: set[int]) -> list[SheetRow]:
        """A sheet that feeds several tables repeats what it says of one for each row of another."""
        if own and self.table not in _LISTS:
            rows = [row for row in rows if any(row.cell(number) for number in own)]
        read, alike = sorted(self.read), dict[tuple[str, ...], list[SheetRow]]()
        for row in rows:
            alike.setdefault(tuple(row.cell(number) for number in read), []).append(row)
        self.copied = {
            text: number
            for text, number in self.copied.items()
            if all(len({row.cell(number) for row in same}) == 1 for same in alike.values())
        }
        lines = [row.line for same in alike.values() for row in same[1:]]
        if lines and self.table in ("materials", "stock"):
            reason = f"for {self.table}, these rows repeat earlier ones, and are not added to them"
            note(f"{reason}: {listed(lines)}", Place(self._sheet.file))
        return [same[0] for same in alike.values()]

    def _record(self, row: SheetRow, labels: dict[str, str]) -> Record:
        sheet, cells = self._sheet, {}
        others = {text: row.cell(number) for text, number in self.copied.items()}
        for column, number in self.positions.items():
            text = row.cell(number)
            if sheet.delimiter and is_error(text):
                text = error_cell(text)
            if text and column in self._layout.columns:
                if (self.table, column) == ("orders", "status"):
                    others = {"status": text, **others} if "status" not in others else others
                text = self._translated(column, text)
            if text or isinstance(text, UnreadableCell):
                text = text if isinstance(text, UnreadableCell) else records.tidy(text)
                cells[column] = Cell(text, sheet.place(row, number))
        place = Place(sheet.file, row.line)
        record = Record(
            self.table, row.line, cells, place, sheet.delimiter, sheet.epoch, False, others, labels
        )
        for column in cells:
            record.text(column)
        for column, mapped in self._layout.columns.items():
            if cell := cells.get(column, mapped.default):
                with blaming(record, column):
                    cells[column] = cell._replace(unit=self._unit_in_row(column, cell, row))
        return record

    def _unit_in_row(self, column: str, cell: Cell, row: SheetRow) -> Unit | None:
        template = self._layout.columns[column].unit or ""
        # Exports leave the unit out where the number is 0.
        if "{" not in template or not cell.text.strip("0.,"):
            return self._units[column]

        def filled(match: re.Match[str]) -> str:
            text = row.cell(self._unit_positions[match[1]])
            if not text:
                raise ValueError(f"its unit is not known, since {match[1]!r} is empty")
            if re.fullmatch(r"\d+[.,]\d{3}", text):
                raise ValueError(f"its {match[1]!r}, {text}, could be a decimal or a whole number")
            return text

        return unit_for(self.table, column, _IN_BRACES.sub(filled, template))

    def _translated(self, column: str, text: str) -> str:
        """The word itself wins over a pattern, and of patterns the first."""
        values, word = self._layout.columns[column].values, fold(text)
        if not values or isinstance(text, UnreadableCell):
            return text
        key = word if word in values else next((p for p in values if matches(p, word)), None)
        if key is None:
            if (self.table, column) == ("orders", "status"):
                self._unmapped[text] = None
            return text
        self._used[column].add(key)
        return values[key]

    def _note_values(self) -> None:
        place = Place(self._sheet.file)
        for column, mapped in self._layout.columns.items():
            if mapped.values and not self._used[column]:
                heading = mapped.heading or column
                note(f"no cell of {heading!r} has one of its `values` in `columns`", place)
        if self._unmapped:
            reason = "these statuses are not among the `values` in `columns`, and stay as they are"
            note(f"{reason}: {listed(self._unmapped)}", place)
