"""Gathers the columns that are copied to the schedule, and names them apart from its own."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from goap.core.errors import shorten
from goap.core.frozen import FrozenDict
from goap.io.tables.escapes import FORMULA_STARTS
from goap.io.tables.headings import plain
from goap.scheduling.formats.records import Record, Tables
from goap.scheduling.formats.routings import Routings
from goap.scheduling.formats.schema import column_headed
from goap.scheduling.model.details import Details, Texts

_OF_ORDERS = (
    *("order", "product", "quantity", "start", "finish", "due", "deadline", "minutes_late"),
    *("held_up_by", "held_up_minutes", "held_up_behind", "waits_for", "utilisation"),
)
_OF_STEPS = (
    *("critical", "held_until", "pinned", "activity", "quantity", "due", "day", "utilisation"),
    *("action", "args", "segments", "after", "record"),
)
"""Besides those that are read back from a schedule."""
_LONGEST_TEXT = 4000
"""A workbook's cell holds that much, even if all of it must be escaped."""


def read_details(tables: Tables, routings: Routings) -> Details:
    orders = {record.text("order"): _with_status(record) for record in tables["orders"]}
    of_orders = _headings(orders.values())
    of_routings = _headings(record.others for record in tables["routings"])
    by_mode = {
        (product, name, way.mode.machine): _texts(of_routings, way.record.others)
        for product, steps in (routings.by_product.items() if of_routings else ())
        for name, step in steps.items()
        for way in step.modes
    }
    in_steps = _names(of_orders, "order", _OF_STEPS, is_read_back=True)
    in_steps += _names(of_routings, "routing", (*_OF_STEPS, *in_steps), is_read_back=True)
    return Details(
        _names(of_orders, "order", _OF_ORDERS, is_read_back=False),
        in_steps,
        FrozenDict({name: _texts(of_orders, row) for name, row in orders.items() if row}),
        FrozenDict(by_mode),
    )


def _with_status(order: Record) -> Mapping[str, str]:
    if "status" not in order or "status" in order.others:
        return order.others
    return {"status": order.cells["status"].text, **order.others}


def _headings(rows: Iterable[Mapping[str, str]]) -> list[str]:
    return list(dict.fromkeys(heading for row in rows for heading in row))


def _texts(headings: list[str], row: Mapping[str, str]) -> Texts:
    return tuple([_text(row.get(heading, "")) or None for heading in headings])


def _text(cell: str) -> str:
    """Something that every output can hold, since such a cell must not keep it from being saved."""
    return shorten(cell.replace("\0", "").encode(errors="replace").decode(), _LONGEST_TEXT)


def _names(
    headings: list[str], prefix: str, own: Collection[str], *, is_read_back: bool
) -> tuple[str, ...]:
    names, taken = [], set(map(plain, own))
    for name in map(_text, headings):
        while (
            plain(name) in taken
            or name.lstrip("'").startswith(FORMULA_STARTS)
            or (is_read_back and column_headed("schedule", name))
        ):
            name = f"{prefix}_{name}"
        names.append(name)
        taken.add(plain(name))
    return tuple(names)
