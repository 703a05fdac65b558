"""Turns the rows of a CSV file into a type's objects or a table's entries."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import TypeAlias

from goap.core.errors import InputError, Place
from goap.core.numbers import Value, fits
from goap.io.documents.nodes import Scalar, expected, items_of, name_of, path_of
from goap.io.notes import listed, note
from goap.io.tables import headings
from goap.io.tables.cells import detect_decimal_mark, read_number, read_truth
from goap.io.tables.sheets import Sheet, SheetRow, error_cell, is_error, read_csv
from goap.io.text import encoding_named
from goap.planning.formats.domain.csv_layout import LayoutFinder, LayoutOptions, Long, Matrix
from goap.planning.formats.domain.csv_names import CellNames
from goap.planning.formats.domain.documents import CsvColumnSection, CsvSection, CsvTableSection
from goap.planning.formats.domain.vocabulary import Vocabulary
from goap.planning.model.problem import BOOL, INT, is_object_type

_CellReader: TypeAlias = Callable[[SheetRow, int], Value]


def read_objects(section: CsvColumnSection, type_name: str) -> list[str]:
    """The distinct names in a column, in order."""
    sheet = _open(section)
    choices = [section.column.text] if section.column else [type_name, f"{type_name}s", "name"]
    index = headings.find_header(sheet, choices)
    header = sheet.rows[index]
    heading = next((name for name in choices if headings.columns_headed(header, name)), None)
    if heading is None and not section.column:
        reason = f"no column is headed {type_name!r}; name the one to use with `column`"
        raise InputError(reason, Place(sheet.file, header.line))
    column = headings.require_column(sheet, header, heading or choices[0])
    rows = headings.rows_below(sheet, index)
    names = [unicodedata.normalize("NFC", row.cell(column)) for row in rows if row.cell(column)]
    if rows and not names:
        raise InputError("this column is empty", sheet.place(header, column))
    if rows and headings.is_total(rows[-1], column):
        reason = f"this looks like a row of totals, not a {type_name}; remove it"
        raise InputError(reason, sheet.place(rows[-1], column))
    if rows and rows[-1].cell(column) and headings.ends_in_a_note(rows):
        reason = f"this looks like a note, not a {type_name}; remove it or the empty row above it"
        raise InputError(reason, sheet.place(rows[-1], column))
    for row in rows:
        if is_error(row.cell(column)):
            raise InputError(error_cell(row.cell(column)).reason, sheet.place(row, column))
    if lines := [row.line for row in rows if not row.cell(column)]:
        note(f"these rows name no {type_name}, and add none: {listed(lines)}", Place(sheet.file))
    return list(dict.fromkeys(names))


def read_entries(
    section: CsvTableSection, name: str, vocabulary: Vocabulary
) -> Iterator[tuple[tuple[str, ...], Value, Place]]:
    subscripts, value_type, _ = vocabulary.signatures[name]
    options = _options(section, name, vocabulary)
    mark = _choice(section.decimal, ".", ",")
    sheet = _open(section)
    if not sheet.rows:
        raise InputError("the file is empty", Place(sheet.file))
    names = CellNames(vocabulary)
    layout = LayoutFinder(sheet, name, names, options).find()
    if value_type == BOOL:
        convert: Callable[[str], Value] = read_truth
    elif is_object_type(value_type):
        convert = partial(names.require, value_type)
    else:
        mark = mark or detect_decimal_mark(_value_texts(layout), sheet.delimiter)
        convert = partial(_number, mark, name if value_type == INT else None)
    keys = [_cell_reader(sheet, partial(names.require, type_name)) for type_name in subscripts]
    values = _cell_reader(sheet, convert)
    if isinstance(layout, Matrix):
        return _matrix_entries(sheet, layout, keys, values)
    return _long_entries(sheet, layout, keys, values)


def _cell_reader(sheet: Sheet, convert: Callable[[str], Value]) -> _CellReader:
    """Converts each distinct text once, as large tables repeat themselves."""
    cached = cache(convert)

    def read(row: SheetRow, column: int) -> Value:
        try:
            return cached(row.cell(column))
        except ValueError as error:
            raise InputError(str(error), sheet.place(row, column)) from None

    return read


def _long_entries(
    sheet: Sheet, layout: Long, keys: list[_CellReader], values: _CellReader
) -> Iterator[tuple[tuple[str, ...], Value, Place]]:
    columns = list(zip(keys, layout.keys, strict=True))
    for row in layout.rows:
        args = tuple([str(read(row, column)) for read, column in columns])
        if layout.value is None:
            yield args, True, sheet.place(row, layout.keys[0])
        elif row.cell(layout.value):
            yield args, values(row, layout.value), sheet.place(row, layout.keys[0])


def _matrix_entries(
    sheet: Sheet, layout: Matrix, keys: list[_CellReader], values: _CellReader
) -> Iterator[tuple[tuple[str, ...], Value, Place]]:
    rows, header, side, columns = layout
    across = {column: str(keys[1](header, column)) for column in columns}
    for row in rows:
        first = str(keys[0](row, side))
        for column, second in across.items():
            if row.cell(column):
                yield (first, second), values(row, column), sheet.place(row, column)


def _value_texts(layout: Long | Matrix) -> Iterator[str]:
    for row in layout.rows:
        if isinstance(layout, Matrix):
            yield from map(row.cell, layout.columns)
        elif layout.value is not None:
            yield row.cell(layout.value)


def _number(decimal_mark: str | None, whole_for: str | None, text: str) -> Value:
    number = read_number(text, decimal_mark)
    if whole_for and number.denominator != 1:
        may_group = text[-4:-3] in ".,"
        hint = "; if the mark groups thousands, say so with `decimal`" if may_group else ""
        raise ValueError(f"{whole_for!r} must be a whole number, not {text}{hint}")
    if not fits(number):
        raise ValueError(f"overflow: {text} does not fit an exact 64-bit number")
    return number


def _open(section: CsvSection) -> Sheet:
    delimiter = None
    if section.delimiter:
        text = section.delimiter.text
        delimiter = "\t" if text in ("tab", "\\t") else text
        if len(delimiter) != 1 or delimiter in '"\r\n ':
            raise expected('one character such as ";", or `tab`', section.delimiter)
    encoding = None
    if section.encoding:
        try:
            encoding = encoding_named(section.encoding.text)
        except ValueError as error:
            raise InputError(str(error), section.encoding.place) from None
    return read_csv(path_of(section.csv), delimiter, section.csv.place, encoding)


def _options(section: CsvTableSection, name: str, vocabulary: Vocabulary) -> LayoutOptions:
    subscripts, value_type, _ = vocabulary.signatures[name]
    layout = _choice(section.layout, "long", "matrix")
    columns = [name_of(node, "a column's heading") for node in items_of(section.columns)]
    if section.columns and not len(columns) == len(set(columns)) == len(subscripts):
        table = f"{name}[{', '.join(subscripts)}]"
        reason = f"`columns` needs one heading for each subscript of {table}"
        raise InputError(reason, section.columns.place)
    if section.layout and layout == "matrix" and (len(subscripts) != 2 or columns or section.value):
        reason = "a matrix is for two subscripts, and takes no `columns` or `value`"
        raise InputError(reason, section.layout.place)
    if section.value and section.value.value is True and value_type == BOOL:
        return LayoutOptions("long", columns, None, lists_truths=True)
    value = section.value.text if section.value else None
    if section.value and value in columns:
        raise InputError("this column already holds a subscript", section.value.place)
    return LayoutOptions(layout, columns, value, lists_truths=False)


def _choice(option: Scalar | None, *choices: str) -> str | None:
    if option and option.text not in choices:
        raise expected(" or ".join(map(repr, choices)), option)
    return option.text if option else None
