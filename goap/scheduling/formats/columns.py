"""The `columns` table, which says how the user's own sheets, headings and units map to ours."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from goap.core.errors import closest, unknown
from goap.io.tables.headings import plain
from goap.io.tables.units import Unit, read_unit
from goap.scheduling.formats.cells import NOTHING, blaming, step_name
from goap.scheduling.formats.orders import LEFT_OUT
from goap.scheduling.formats.records import Cell, Record, known_column
from goap.scheduling.formats.schema import COPYING_TABLES, SHOP_TABLES, column_headed

_TIMES = ("release", "due", "deadline", "from", "to", "start", "available")
_PER_PIECE = ("uses", "yields", "load_per_unit")
_AMOUNTS = ("quantity", "quantity_done", "transfer_quantity", "batch_size", *_PER_PIECE)
_FRACTIONS = ("efficiency", "quantity_done", "weight", "early_weight", *_PER_PIECE)
_SHORT_NAMES = {
    **dict.fromkeys(["setup", "setuptime"], "setup_minutes"),
    **dict.fromkeys(["fixed", "fixedtime"], "fixed_minutes"),
    **dict.fromkeys(["runtime", "timeperunit", "rate"], "minutes_per_unit"),
    "maxwait": "max_wait_minutes",
    "maxlag": "max_lag_minutes",
}
_ARROW = r"\s*(?:=>|->|=|\u2192)\s*"


@dataclass
class MappedColumn:
    """Where one of our columns is in the user's sheet, and how its cells are written."""

    row: Record
    heading: str | None = None
    """`-` if the sheet lacks it. If none is given, it has one of our own headings."""
    unit: str | None = None
    """It may name other headings in braces, whose cells then differ from row to row."""
    default: Cell | None = None
    values: dict[str, str] = field(default_factory=dict)
    """Our word for each of the user's, which are folded and may have wildcards."""


@dataclass(eq=False)
class Layout:
    """How one of the user's sheets holds one of our tables."""

    table: str | None
    """`None` for a sheet that is not the table that its name suggests."""
    sheet: str | None
    row: Record
    """The first row about it, or the one that names its sheet."""
    columns: dict[str, MappedColumn] = field(default_factory=dict)
    copied: dict[str, tuple[str, Record]] = field(default_factory=dict)
    """The headings that are none of our columns, and the name that each gets in the schedule."""
    is_used: bool = False
    """Its sheet has been found."""


def read_layouts(rows: list[Record]) -> list[Layout]:
    """An empty `table` is that of the row above, and an empty `sheet` the table's last one."""
    layouts: list[Layout] = []
    last: dict[str | None, Layout] = {}
    table = None
    for number, row in enumerate(rows):
        table = _table(row) if "table" in row or not number else table
        sheet = row.text("sheet") if "sheet" in row else None
        if table is None and (sheet is None or row.cells.keys() - {"table", "sheet", "note"}):
            raise row.error("sheet", "a row whose table is - names a sheet, and nothing else")
        layout = last.get(table)
        if layout and sheet and layout.sheet is None:
            layout.sheet, layout.row = sheet, row
        elif sheet:
            same = (x for x in layouts if (x.table, fold(x.sheet or "")) == (table, fold(sheet)))
            layout = next(same, None)
        if layout is None:
            layouts.append(layout := Layout(table, sheet, row))
        last[table] = layout
        if table:
            _add(row, table, layout)
    return layouts


def unit_for(table: str, column: str, text: str) -> Unit:
    """Raises `ValueError` for a unit that is unknown, or that the column cannot be in."""
    if not fits(unit := read_unit(text), table, column):
        raise ValueError(f"`{column}` cannot be in {text!r}")
    return unit


def fits(unit: Unit, table: str, column: str) -> bool:
    if column == "minutes_per_unit":
        return unit.kind in ("time", "rate")
    if unit.kind == "time":
        return unit.per is None and (
            "minutes" in column or (column in _TIMES and table != "shifts")
        )
    if unit.kind == "amount":
        return column in (_AMOUNTS if unit.per is None else _PER_PIECE)
    return unit.kind == "percent" and column in _FRACTIONS


def fold(word: str) -> str:
    return step_name(" ".join(word.casefold().split()))


def table_spelt(text: str) -> str | None:
    word = plain(text).removesuffix("s")
    return next((table for table in SHOP_TABLES if word == table.removesuffix("s")), None)


def _table(row: Record) -> str | None:
    text = row.text("table")
    if (table := table_spelt(text)) is None and not _is_nothing(text):
        raise row.error("table", unknown("table", text, SHOP_TABLES))
    return table


def _add(row: Record, table: str, layout: Layout) -> None:
    said = row.cells.keys() & {"unit", "values", "default"}
    if "column" not in row and not said and "heading" not in row:
        return
    name, known = row.text("column"), sum(SHOP_TABLES[table], ())
    column = column_headed(table, name) or _SHORT_NAMES.get(plain(name))
    if column is None or column not in known:
        is_ignored = _is_nothing(name)
        if said or not (is_ignored or table in COPYING_TABLES):
            raise row.error("column", unknown(f"column of {table}", name, known))
        if not is_ignored:
            known_column(table, row.cells["column"])
        heading = row.text("heading") if is_ignored or "heading" in row else name
        layout.copied[heading] = heading if is_ignored else name, row
        return
    mapped = layout.columns.setdefault(column, MappedColumn(row))
    for part, old in ("heading", mapped.heading), ("unit", mapped.unit):
        if part in row and old not in (None, row.text(part)):
            raise row.error(part, f"row {mapped.row.number} gives `{column}` as {old!r}")
    if "heading" in row:
        mapped.heading, mapped.row = row.text("heading"), row
    if "unit" in row:
        mapped.unit = row.text("unit")
        if "{" not in mapped.unit:
            with blaming(row, "unit"):
                unit_for(table, column, mapped.unit)
    if "default" in row:
        mapped.default = Cell(row.text("default"), row.cells["default"].place)
    if "values" in row:
        _add_values(row, mapped, is_status=(table, column) == ("orders", "status"))


def _add_values(row: Record, mapped: MappedColumn, *, is_status: bool) -> None:
    """`A, B = open; C = done`, or `A = open, C = done`."""
    for pair in _pairs(row.text("values")):
        sides = re.split(_ARROW, pair.strip())
        if len(sides) != 2 or not sides[0]:
            raise row.error("values", f"{pair.strip()!r} is not a pair such as `TECO = finished`")
        theirs, ours = sides
        # Any other status keeps its order in the plan, so a slip would do that too.
        if is_status and plain(ours) not in LEFT_OUT and (meant := closest(ours, LEFT_OUT)):
            raise row.error("values", f"unknown status {ours!r}; did you mean {meant!r}?")
        for word in (theirs, *re.split(r",\s|(?<!\d),|,(?!\d)", theirs)):
            if mapped.values.setdefault(fold(word), ours) != ours:
                raise row.error("values", f"{word!r} is given two meanings")


def _pairs(text: str) -> list[str]:
    """Commas part the pairs only where nothing else does."""
    pairs = [pair for pair in re.split(r"[;\n]", text) if pair.strip()]
    is_one = len(pairs) == 1 and len(re.findall(_ARROW, text)) > 1
    return text.split(",") if is_one else pairs


def _is_nothing(text: str) -> bool:
    return text.lower() in (*NOTHING, "ignore", "skip")
