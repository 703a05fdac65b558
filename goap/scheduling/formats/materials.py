"""The `materials` and `stock` tables."""

from __future__ import annotations

from collections.abc import Collection
from itertools import chain

from goap.core.numbers import Exact, simplest
from goap.core.spelling import slip_of
from goap.io.notes import listed, note
from goap.scheduling.formats.cells import CellReader, Names, folded, step_name
from goap.scheduling.formats.records import Record, Tables
from goap.scheduling.formats.routings import Routings
from goap.scheduling.model.shop import Material, Receipt


class Materials:
    """What each step of a routing uses and yields for one unit, and the stock to draw on."""

    def __init__(self, tables: Tables, reader: CellReader, routings: Routings) -> None:
        rows, stock = tables.get("materials", []), tables.get("stock", [])
        spellings = {folded(product): product for product in routings.products.known}
        for record in chain(stock, rows):
            spellings.setdefault(folded(record.text("item")), record.text("item"))
        self._items = Names("item", [*routings.products.known, *spellings.values()])
        self._per_unit: dict[tuple[str, str], list[Material]] = {}
        self._receipts = [
            Receipt(
                self._items.require(record, "item"),
                reader.amount(record, "quantity"),
                max(0, reader.time(record, "available", "from") or 0),
            )
            for record in stock
        ]
        unrouted = [row.text("product") for row in rows if not self._add(row, reader, routings)]
        if unrouted:
            note(f"`materials` has rows for these, which have no routing: {listed(unrouted)}")
        self._check_items(rows, routings)

    def of_step(self, product: str, step: str, quantity: Exact, is_drawn: bool) -> list[Material]:
        return [
            Material(item, 0 if is_drawn else simplest(uses * quantity), simplest(made * quantity))
            for item, uses, made in self._per_unit.get((product, step), ())
        ]

    def stock_of(self, items: Collection[str]) -> tuple[Receipt, ...]:
        return tuple(r for r in self._receipts if r.item in items and r.quantity)

    def _add(self, row: Record, reader: CellReader, routings: Routings) -> bool:
        """Whether its product has a routing. Rows for one step and item add up."""
        product = routings.products.find(row.text("product"))
        if product is None:
            if meant := slip_of(row.text("product"), routings.products.known):
                reason = f"unknown product {row.text('product')!r}; did you mean {meant!r}?"
                raise row.error("product", reason)
            return False
        steps = Names("step", routings.by_product[product])
        step = steps.require(row, "step", step_name(row.text("step")))
        if "uses" not in row and "yields" not in row:
            raise row.error("uses", "this cell is empty, and so is `yields`")
        item, listing = (
            self._items.require(row, "item"),
            self._per_unit.setdefault((product, step), []),
        )
        uses, yields = (reader.amount(row, column, 0) for column in ("uses", "yields"))
        for old in [old for old in listing if old.item == item]:
            listing.remove(old)
            uses, yields = uses + old.uses, yields + old.yields
        listing.append(Material(item, uses, yields))
        return True

    def _check_items(self, rows: list[Record], routings: Routings) -> None:
        materials = [material for listing in self._per_unit.values() for material in listing]
        used = {material.item for material in materials if material.uses}
        supplies = [*(r.item for r in self._receipts), *(m.item for m in materials if m.yields)]
        unused = [item for item in dict.fromkeys(supplies) if item not in used]
        lacking = used - {*supplies, *routings.products.known}
        for row in rows if lacking else ():
            item = self._items.require(row, "item")
            if item in lacking and (meant := slip_of(item, [*unused, *routings.products.known])):
                raise row.error("item", f"nothing supplies {item!r}; did you mean {meant!r}?")
        if unused:
            note(f"no step uses these items: {listed(unused)}")
