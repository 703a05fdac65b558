"""The rows of a table that is written in a YAML or JSON file."""

from __future__ import annotations

from goap.core.numbers import format_number
from goap.io.documents.nodes import Node, Pairs, Scalar, expected, is_empty, items_of
from goap.io.tables.sheets import Native
from goap.scheduling.formats import records
from goap.scheduling.formats.records import Cell, Record


def read_rows(table: str, node: Node) -> list[Record]:
    rows = []
    for number, row in enumerate(items_of(node), 1):
        if table == "resources" and isinstance(row, Scalar):
            rows.append(Record(table, number, {"resource": cell_of(row)}, row.place))
            continue
        if not isinstance(row, Pairs):
            raise expected(f"a row of {table}, as a mapping of column to value", row)
        cells, others = {}, {}
        for key, value in row.by_key.values():
            if is_empty(value):
                continue
            if (column := records.known_column(table, cell_of(key))) is None:
                others[key.text] = cell_of(value).text
            elif (cell := cell_of(value)).text:
                cells[column] = cell
        rows.append(Record(table, number, cells, row.place, others=others))
    records.note_unread_columns(table, [heading for row in rows for heading in row.others])
    return rows


def cell_of(node: Node, separator: str = ", ") -> Cell:
    if isinstance(node, Pairs):
        # A crew, or the weights of an objective.
        terms = (f"{cell_of(amount).text} * {name.text}" for name, amount in node.by_key.values())
        return Cell(" + ".join(terms), node.place)
    if not isinstance(node, Scalar):
        return Cell(separator.join(cell_of(item).text for item in items_of(node)), node.place)
    if node.value is None:
        return Cell("", node.place)
    is_number = not isinstance(node.value, str | bool)
    if is_number and not isinstance(node.value, str) and format_number(node.value) == node.text:
        return Cell(Native(node.text), node.place)
    return Cell(records.to_text(node.text), node.place)


def texts_of(node: Node) -> list[tuple[int, dict[str, str]]]:
    """Each row's line, and its cells by whatever headings it has."""
    rows = []
    for row in items_of(node):
        if not isinstance(row, Pairs):
            raise expected("a row, as a mapping of heading to value", row)
        rows.append((row.place.line, {k.text: cell_of(v).text for k, v in row.by_key.values()}))
    return rows
