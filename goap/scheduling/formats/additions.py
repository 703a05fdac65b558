"""Makes a shop from another and a few more rows, such as a Saturday shift or a rush order."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

from goap.core.errors import InputError, Place, unknown
from goap.core.frozen import FrozenDict
from goap.core.limits import MAX_YAML_BYTES
from goap.io.documents import DOCUMENT_SUFFIXES
from goap.io.documents.nodes import Pairs, expected
from goap.io.documents.parsing import parse_document
from goap.io.notes import with_notes
from goap.io.text import PathLike, as_path, is_folder, read_text
from goap.scheduling.formats import records, sources
from goap.scheduling.formats.assembly import reassemble
from goap.scheduling.formats.cells import step_name
from goap.scheduling.formats.loading import read_shop_tables
from goap.scheduling.formats.records import Cell, Record, Tables
from goap.scheduling.formats.requests import read_change, with_changes
from goap.scheduling.formats.schema import SHOP_TABLES
from goap.scheduling.model.shop import Shop

_KEYS = {
    "settings": ("setting",),
    "orders": ("order",),
    "resources": ("resource",),
    "routings": ("product", "step", "machine"),
    "changeovers": ("machine", "from", "to"),
    "pins": ("order", "step"),
    "progress": ("order", "step"),
}
"""A row with the same cells here as one of the shop's changes that one."""


def read_addition(source: Mapping[str, Any] | PathLike) -> Tables:
    """Any of a shop's tables: rows by the table's name, or a folder, a workbook or a YAML file."""
    if isinstance(source, Mapping):
        for table in source.keys() - SHOP_TABLES.keys():
            raise InputError(unknown("table", str(table), SHOP_TABLES))
        return {
            table: [
                records.read_mapping(table, number, row, Place())
                for number, row in enumerate(records.rows_of(rows, table), 1)
            ]
            for table, rows in source.items()
        }
    if as_path(source).suffix.lower() in DOCUMENT_SUFFIXES and not is_folder(source):
        root = parse_document(read_text(source, MAX_YAML_BYTES), os.fspath(source))
        if not isinstance(root, Pairs):
            raise expected("a mapping from a shop's tables to their rows", root)
        tables = sources.read_document(root, [])
    else:
        tables = read_shop_tables(source, [])
    if not any(tables.values()):
        raise InputError("this has no rows of any of a shop's tables", Place(os.fspath(source)))
    return tables


def with_rows(shop: Shop, addition: Tables) -> Shop:
    tables = _tables_of(shop)
    if addition.get("resources") and not tables.get("resources"):
        # Once one resource is listed, all must be.
        tables |= read_addition({"resources": [{"resource": name} for name in shop.resources]})
    for table, rows in addition.items():
        own = tables.setdefault(table, [])
        places: dict[tuple[str, ...], list[int]] = {}
        for place, record in enumerate(own if table in _KEYS else ()):
            places.setdefault(_key(record), []).append(place)
        for row in (row for row in rows if row.cells):
            matches = places.get(_key(row), []) if places else []
            own += [] if matches else [row]
            for place in matches:
                # The shop's own spelling of the names stays.
                cells = {c: cell for c, cell in row.cells.items() if c not in _KEYS[table]}
                old = own[place]
                own[place] = replace(
                    old, cells=old.cells | cells, others={**old.others, **row.others}
                )
    larger = with_notes(lambda: reassemble(tables, shop.name))
    if shop.amendment is None:
        return larger
    changes = [read_change(larger, text) for text in shop.amendment.statements]
    return replace(with_changes(larger, changes), amendment=shop.amendment)


def with_new_order(shop: Shop, name: object, product: object, quantity: object) -> tuple[Shop, str]:
    """The shop with that order, and its name. With no name given, it gets one that is free."""
    orders = _tables_of(shop)["orders"]
    taken = {_key(record) for record in orders}
    names = ["new", *(f"new {n + 2}" for n in range(len(orders)))] if name is None else [name]
    for candidate in names:
        row: Any = {"order": candidate, "product": product, "quantity": quantity}
        record = records.read_mapping("orders", len(orders) + 1, row, Place())
        if _key(record) not in taken:
            break
    else:
        raise InputError(f"the shop has an order {record.text('order')!r} already")
    try:
        larger = with_rows(shop, {"orders": [record]})
    except InputError as error:
        # The row is in none of the user's tables.
        row_label = f"orders row {record.number} ({record.text('order')}), "
        raise InputError(error.reason.replace(row_label, "the new order's "), error.place) from None
    if not larger.jobs[record.text("order")].quantity:
        raise InputError("the new order's quantity: this must be more than 0")
    return larger, record.text("order")


def with_last_order_due(shop: Shop, due: int) -> Shop:
    """The same as one more cell in its row would give, without reading all the rows again."""
    *orders, last = _tables_of(shop)["orders"]
    cell = Cell(records.to_text(shop.clock.moment(due)), last.place)
    orders.append(replace(last, cells=last.cells | {"due": cell}))
    job = shop.jobs[last.text("order")]._replace(due=due)
    tables = FrozenDict(shop.tables | {"orders": tuple(orders)})
    return replace(shop, jobs=FrozenDict(shop.jobs | {job.name: job}), tables=tables)


def _tables_of(shop: Shop) -> Tables:
    if not shop.tables:
        raise InputError(f"{shop.name} is from a benchmark file, so it has no tables to add to")
    return cast(Tables, {table: list(rows) for table, rows in shop.tables.items()})


def _key(record: Record) -> tuple[str, ...]:
    texts = {c: record.text(c).casefold() if c in record else "" for c in _KEYS[record.table]}
    return tuple(step_name(text) if column == "step" else text for column, text in texts.items())
