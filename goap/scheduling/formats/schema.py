"""The names of a shop's tables and columns, and the ways in which they may be spelt."""

from __future__ import annotations

import re
from typing import NamedTuple

from goap.core.errors import InputError, Place, closest
from goap.io.tables import headings


class Columns(NamedTuple):
    """The names of a table's columns."""

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    newer: tuple[str, ...] = ()
    """Optional too. Format version 1 passed them over, so they may hold anything."""


LENGTHS = ("minutes_per_unit", "setup_minutes", "fixed_minutes")
"""A step needs one of these."""
SHOP_TABLES = {
    "settings": Columns(("setting", "value")),
    "orders": Columns(
        ("order", "product", "quantity"),
        ("release", "due", "deadline", "weight"),
        ("status", "early_weight"),
    ),
    "routings": Columns(
        ("product", "step", "machine"),
        ("minutes_per_unit", "crew", "wait_after_minutes", "pausable", "after"),
        (
            *("setup_minutes", "fixed_minutes", "family", "transfer_quantity"),
            *("max_wait_minutes", "holds", "until_step", "load_per_unit"),
        ),
    ),
    "resources": Columns(
        ("resource",),
        ("capacity", "calendar", "set_up_for"),
        ("efficiency", "batch_size", "groups"),
    ),
    "shifts": Columns(("calendar", "days", "from", "to"), (), ("capacity",)),
    "downtime": Columns(("resource", "from", "to"), (), ("amount",)),
    "changeovers": Columns(("machine", "from", "to", "minutes"), ("crew",)),
    "pins": Columns(("order", "step"), ("machine", "start")),
    "precedences": Columns(
        ("order", "after_order"),
        ("step", "after_step", "lag_minutes"),
        ("kind", "max_lag_minutes"),
    ),
    "progress": Columns(("order", "step"), ("quantity_done", "machine", "status")),
    "materials": Columns(("product", "step", "item"), ("uses", "yields")),
    "stock": Columns(("item", "quantity"), ("available",)),
}
NEWER_TABLES = ("progress", "materials", "stock")
"""Format version 1 passed these over."""
COPYING_TABLES = ("orders", "routings")
"""Their other columns are copied to the schedule."""
TABLES = SHOP_TABLES | {
    "schedule": Columns(
        ("order", "step", "start"),
        (
            *("machine", "end", "unit", "crew", "product", "minutes"),
            *("changeover_start", "changeover_end", "changeover_minutes"),
            *("changeover_from", "changeover_crew", "holds", "status", "as_of", "added", "pinned"),
        ),
    ),
    "columns": Columns(
        ("table",), ("sheet", "column", "heading", "unit", "values", "default", "note")
    ),
    "arguments": Columns(("now", "freeze", "move_cost")),
    "actuals": Columns(
        ("order", "step", "status"), ("machine", "unit", "start", "end", "remaining_minutes")
    ),
}

_OTHER_HEADINGS = {
    "order": ("job", "order no", "order number", "order id"),
    "quantity": ("qty",),
    "release": ("release date", "release time"),
    "due": ("due date", "due time"),
    "deadline": ("deadline date",),
    "wait_after_minutes": ("wait after", "wait"),
    "minutes_per_unit": ("min per unit", "minutes/unit", "min/unit"),
    "lag_minutes": ("lag",),
    "remaining_minutes": ("remaining",),
    "quantity_done": ("qty done",),
    "table": ("our table", "goap table"),
    "sheet": (
        "file",
        "source",
        "tab",
        "file or sheet",
        "sheet or file",
        "your sheet",
        "sheet name",
    ),
    "column": ("field", "our column", "goap column", "ours"),
    "heading": (
        "header",
        "your heading",
        "their heading",
        "your column",
        "source column",
        "theirs",
    ),
    "values": ("words", "codes"),
    "note": ("notes", "comment", "comments"),
}
_HARMLESS_UNIT = re.compile(r"[(\[](?:min|mins|minutes|pcs|units|optional)\.?[)\]]$", re.I)
SPELLINGS = {
    table: {
        headings.plain(spelling): column
        for column in sum(columns, ())
        for spelling in (column, *_OTHER_HEADINGS.get(column, ()))
    }
    for table, columns in TABLES.items()
}


def table_named(name: str, place: Place) -> str | None:
    """The table that a file or a sheet holds. One that is nearly so named is not passed over."""
    word = headings.plain(name)
    for table in SHOP_TABLES:
        if word.removesuffix("s") == table.removesuffix("s"):
            return table
    if meant := table_near(name):
        raise InputError(f"{name!r} is not a table of a shop; did you mean {meant!r}?", place)
    return None


def table_near(name: str) -> str | None:
    return closest(headings.plain(name), [t for t in SHOP_TABLES if t not in NEWER_TABLES], 0.82)


def column_headed(table: str, heading: str) -> str | None:
    word = headings.plain(_HARMLESS_UNIT.sub("", heading))
    return SPELLINGS[table].get(word)
