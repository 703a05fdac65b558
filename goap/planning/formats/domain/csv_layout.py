"""Works out which rows and columns of a sheet hold a state table.

A guess may never drop data. So a row above the header counts as a title only if it names no
object, and where two columns could serve, the reader asks.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import dropwhile
from typing import NamedTuple

from goap.core.errors import InputError, Place, closest
from goap.io.tables import headings
from goap.io.tables.cells import is_number, is_truth
from goap.io.tables.sheets import Sheet, SheetRow
from goap.planning.formats.domain.csv_names import CellNames
from goap.planning.model.problem import BOOL, is_object_type

_ENDS = (("from", "to"), ("source", "target"), ("origin", "destination"), ("start", "end"))
_SAMPLE_ROWS = 200
_ROW_NUMBERS = ("id", "#", "no", "nr", "row", "index")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_AMOUNT = re.compile(r"\W*\d")


class Long(NamedTuple):
    """A row for each entry."""

    rows: list[SheetRow]
    keys: list[int]
    value: int | None
    """`None` where each row lists a true entry."""


class Matrix(NamedTuple):
    """First subscripts down the column `side`, and second ones along the header."""

    rows: list[SheetRow]
    header: SheetRow
    side: int
    columns: list[int]


class LayoutOptions(NamedTuple):
    """What a domain file says about the layout of a CSV file."""

    layout: str | None
    columns: list[str]
    value: str | None
    lists_truths: bool


class LayoutFinder:
    """Finds the cells of a sheet that hold the subscripts and values of one state table."""

    def __init__(self, sheet: Sheet, name: str, names: CellNames, options: LayoutOptions) -> None:
        self._sheet = sheet
        self._name = name
        self._names = names
        self._options = options
        self._subscripts, self._value_type, _ = names.vocabulary.signatures[name]

    def find(self) -> Long | Matrix:
        rows, options = self._sheet.rows, self._options
        first = next((n for n, row in enumerate(rows) if self._is_data(row)), len(rows))
        is_long = options.layout == "long" or options.columns or options.value
        if options.layout == "matrix":
            return self._matrix(first if first < len(rows) else 0)
        if not is_long and first < len(rows) and self._is_matrix(rows[first:]):
            return self._matrix(first)
        if named := [*options.columns, *filter(None, [options.value])]:
            index = headings.find_header(self._sheet, named)
            for heading in named:
                headings.require_column(self._sheet, rows[index], heading)
            return self._long(rows[index], headings.rows_below(self._sheet, index), rows[:index])
        return self._long_with_unknown_header(first)

    def _is_data(self, row: SheetRow) -> bool:
        may_be_title = len(self._subscripts) > 1 and sum(map(bool, row.cells)) == 1
        return not may_be_title and self._names_objects(row)

    def _names_objects(self, row: SheetRow) -> bool:
        types = [*self._subscripts, *filter(is_object_type, [self._value_type])]
        cells = [cell for cell in row.cells if cell.casefold() not in (self._name, *types)]
        return any(self._holds(type_name, cell) for type_name in types for cell in cells)

    def _holds(self, type_name: str, cell: str) -> bool:
        return self._names.find(type_name, cell) is not None

    def _side(self, rows: list[SheetRow]) -> int:
        """The column of a matrix's first subscripts."""
        header, *below = rows[:_SAMPLE_ROWS]
        across = self._subscripts[1]
        corners = [n for n, cell in enumerate(header.cells) if not self._holds(across, cell)]
        labelled = self._columns_of(self._subscripts[0], corners, below)
        return (labelled or corners or [0])[0]

    def _is_matrix(self, rows: list[SheetRow]) -> bool:
        if len(self._subscripts) != 2:
            return False
        side = self._side(rows)
        corner, filled = rows[0].cell(side), sum(map(bool, rows[0].cells))
        objects = sum(self._holds(self._subscripts[1], cell) for cell in rows[0].cells)
        if not self._columns_of(self._subscripts[0], [side], rows[1:_SAMPLE_ROWS]):
            return not corner and objects == filled
        if not corner:
            return objects >= filled / 2
        return objects > max(1, (filled - 1) / 2) and not self._resembles_object(corner)

    def _matrix(self, index: int) -> Matrix:
        header, rows = self._sheet.rows[index], headings.rows_below(self._sheet, index)
        side = self._side(self._sheet.rows[index:])
        # A column of remarks is passed over; one with values must have an object at its head.
        columns = [
            column
            for column, cell in enumerate(header.cells)
            if self._holds(self._subscripts[1], cell)
            or any(self._is_value(row.cell(column)) for row in rows)
        ]
        return Matrix(rows, header, side, [column for column in columns if column != side])

    def _is_value(self, cell: str) -> bool:
        if is_object_type(self._value_type):
            return self._holds(self._value_type, cell)
        return is_truth(cell) if self._value_type == BOOL else is_number(cell)

    def _resembles_object(self, cell: str) -> bool:
        if cell.casefold() in (self._name, *self._subscripts):
            return False
        types = self._names.vocabulary.types
        objects = (name for type_name in self._subscripts for name in types[type_name].objects)
        return closest(cell, objects, 0.8) is not None

    def _long_with_unknown_header(self, first: int) -> Long:
        rows = self._sheet.rows
        needed = len(self._subscripts) + (self._value_type != BOOL)
        above = [n for n in range(first) if sum(map(bool, rows[n].cells)) >= needed]
        # A title is narrower than the header, and a misspelt row comes after it.
        index = max(
            above[: headings.MOST_TITLE_ROWS],
            key=lambda n: (self._familiar_headings(rows[n]), sum(map(bool, rows[n].cells))),
            default=None,
        )
        if index is not None and self._is_header(rows[index]):
            return self._long(rows[index], headings.rows_below(self._sheet, index), rows[:index])
        data = list(dropwhile(lambda row: self._is_title(row, needed), rows))
        if not data:
            reason = f"no row has the {needed} cells that {self._name!r} needs; check `delimiter`"
            raise InputError(reason, Place(self._sheet.file))
        headings.refuse_wide_rows(self._sheet, data, len(data[0].cells))
        return self._long(None, data, [])

    def _is_title(self, row: SheetRow, needed: int) -> bool:
        return sum(map(bool, row.cells)) < needed and not self._names_objects(row)

    def _familiar_headings(self, row: SheetRow) -> int:
        words = {self._name, self._value_type, "value", "name", "id", *sum(_ENDS, ())}
        words.update(name + plural for name in self._subscripts for plural in ("", "s"))
        return sum(bool(headings.columns_headed(row, word)) for word in words)

    def _is_header(self, row: SheetRow) -> bool:
        """As opposed to a first row of data in which every name is wrong."""
        if self._familiar_headings(row):
            return True
        cells = list(filter(None, row.cells))
        return len(cells) > 1 and not any(
            is_number(cell) or self._resembles_object(cell) or cell.lower() in ("true", "false")
            for cell in cells
        )

    def _long(self, header: SheetRow | None, rows: list[SheetRow], titles: list[SheetRow]) -> Long:
        if not rows:
            return Long([], [0] * len(self._subscripts), None)
        sample = rows[:_SAMPLE_ROWS]
        # A column with no heading is a margin, or the row numbers that pandas adds.
        free = [n for n, cell in enumerate((header or rows[0]).cells) if cell]
        named_keys, value = self._named_keys(header), self._named_value(header)
        value = None if value in named_keys else value
        free = [column for column in free if column != value and column not in named_keys]
        keys = [
            self._take_key(type_name, free, sample) if column is None else column
            for column, type_name in zip(named_keys, self._subscripts, strict=True)
        ]
        if value is None and not self._options.lists_truths:
            value = self._value_by_content(header, free, sample)
        for column, type_name in zip(named_keys, self._subscripts, strict=True):
            rivals = self._columns_of(type_name, [n for n in free if n != value], sample)
            if column is None and rivals:
                reason = f"too many columns hold objects of type {type_name}; choose with `columns`"
                raise InputError(reason, self._sheet.place(header or rows[0], rivals[0]))
        for row in titles:
            if all(map(self._holds, self._subscripts, map(row.cell, keys))):
                raise InputError("this row of data is above the header", self._sheet.place(row, 0))
        return Long(rows, keys, value)

    def _named_keys(self, header: SheetRow | None) -> list[int | None]:
        if header is None:
            return [None] * len(self._subscripts)
        for names in [self._options.columns or self._subscripts, *_ENDS]:
            columns = [headings.find_column(self._sheet, header, name) for name in names]
            if len(set(columns) - {None}) == len(columns) == len(self._subscripts):
                return columns
        words = [{word.lower() for word in _WORD.findall(cell)} for cell in header.cells]
        for names in _ENDS if len(self._subscripts) == 2 else ():
            firsts, seconds = ([n for n, used in enumerate(words) if end in used] for end in names)
            if len(firsts) == len(seconds) == 1 and firsts != seconds:
                return [*firsts, *seconds]
        return [
            headings.find_column(self._sheet, header, name)
            if self._subscripts.count(name) == 1
            else None
            for name in self._subscripts
        ]

    def _named_value(self, header: SheetRow | None) -> int | None:
        if header is None or self._options.lists_truths:
            return None
        names = [self._options.value] if self._options.value else [self._name, "value"]
        columns = (headings.find_column(self._sheet, header, name) for name in names)
        return next((column for column in columns if column is not None), None)

    def _columns_of(self, type_name: str, free: list[int], sample: list[SheetRow]) -> list[int]:
        return _mostly(lambda cell: self._holds(type_name, cell), free, sample)

    def _take_key(self, type_name: str, free: list[int], sample: list[SheetRow]) -> int:
        """The leftmost column that fits, or else any, so that its cells get the blame."""
        if not free:
            reason = f"there is no column for the {type_name} of {self._name!r}"
            raise InputError(reason, Place(self._sheet.file, sample[0].line))
        has_any = (n for n in free if any(self._holds(type_name, row.cell(n)) for row in sample))
        fitting = self._columns_of(type_name, free, sample)
        others = self._subscripts.count(type_name) - 1
        column = fitting[0] if len(fitting) > others else next(has_any, free[0])
        free.remove(column)
        return column

    def _value_by_content(
        self, header: SheetRow | None, free: list[int], sample: list[SheetRow]
    ) -> int | None:
        if header is not None:
            free = [n for n in free if headings.plain(header.cells[n]) not in _ROW_NUMBERS]
        fitting = _mostly(self._is_value, free, sample)
        if self._value_type == BOOL:
            # Words such as open and closed may well be the values.
            if not fitting and not any(_is_two_words(column, sample) for column in free):
                return None
        elif len(free) == 1:
            fitting = free
        elif not is_object_type(self._value_type):
            # `30 km` is no number, but its column may well be the one that is meant.
            fitting = _mostly(lambda cell: _AMOUNT.match(cell) is not None, free, sample)
        # Under another heading, `yes` may mean the opposite: think of `closed` for a road.
        if len(fitting) == 1 and (header is None or self._value_type != BOOL):
            return fitting[0]
        reason = f"there is no column for the values of {self._name!r}"
        if free:
            choices = ", ".join(header.cells[n] if header else str(n + 1) for n in fitting or free)
            how = "name it with `value`" if header else "add a header, and name it with `value`"
            listed = ", or write `value: true` if each row is a true entry"
            reason = f"cannot tell which column ({choices}) has the values of {self._name!r}; {how}"
            reason += listed if self._value_type == BOOL else ""
        raise InputError(reason, Place(self._sheet.file, (header or sample[0]).line))


def _mostly(fits: Callable[[str], bool], columns: list[int], sample: list[SheetRow]) -> list[int]:
    """The columns in which at least half of the filled cells fit."""
    filled = {n: [row.cell(n) for row in sample if row.cell(n)] for n in columns}
    return [n for n, cells in filled.items() if cells and 2 * sum(map(fits, cells)) >= len(cells)]


def _is_two_words(column: int, sample: list[SheetRow]) -> bool:
    words = {row.cell(column).casefold() for row in sample} - {""}
    return 0 < len(words) <= 2 and not any(map(is_number, words))
