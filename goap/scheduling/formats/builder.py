"""Defines shops in Python. Each call adds rows to the tables that a file would have."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date, datetime, time, timedelta, tzinfo
from pathlib import Path
from typing import Any, Self, SupportsFloat, TypeAlias

from goap.core.errors import NOWHERE, InputError, Place, unknown
from goap.io.notes import collecting_notes, with_notes
from goap.io.tables.headings import plain
from goap.io.tables.sheets import sheet_of
from goap.io.text import PathLike
from goap.scheduling.formats import records
from goap.scheduling.formats.assembly import assemble
from goap.scheduling.formats.column_files import read_columns_file
from goap.scheduling.formats.columns import Layout, fold, read_layouts
from goap.scheduling.formats.layouts import matches, read_by_layouts
from goap.scheduling.formats.loading import read_shop_tables
from goap.scheduling.formats.records import Tables
from goap.scheduling.formats.schema import NEWER_TABLES, SHOP_TABLES
from goap.scheduling.model.shop import Shop

Name: TypeAlias = str | int
When: TypeAlias = str | int | date | datetime
Minutes: TypeAlias = SupportsFloat | timedelta
Machines: TypeAlias = Mapping[Any, Minutes] | tuple[Name | None, Minutes]
Amounts: TypeAlias = str | Iterable[str] | Mapping[str, SupportsFloat]


class ShopBuilder:
    """Says in Python all that a shop's tables can. Each method but `build` returns the builder."""

    def __init__(
        self,
        name: str | None = None,
        *,
        start: When | None = None,
        timezone: str | tzinfo | None = None,
        objective: Amounts | Iterable[Amounts] | None = None,
    ) -> None:
        """With no `start`, times are plain numbers. A list as `objective` ranks its items."""
        self._tables: Tables = {}
        self._notes: dict[str, None] = {}
        self._layouts: list[Layout] = []
        if timezone is None and isinstance(start, datetime):
            timezone = getattr(start.tzinfo, "key", None)
        if isinstance(objective, Iterable) and not isinstance(objective, str | Mapping):
            objective = " then ".join(str(_sum(rank)) for rank in objective)
        settings = {"name": name, "start": start, "objective": _sum(objective)}
        settings["timezone"] = timezone and str(timezone)
        rows = [{"setting": key, "value": value} for key, value in settings.items() if value]
        self.table("settings", rows)

    def columns(self, columns: PathLike | Iterable[Mapping[str, Any]] | Any) -> Self:
        """Map your own sheets, headings and units to ours, for each later `include` and `table`.

        Give the rows of a `columns` table, or the path of its file.
        """
        with collecting_notes() as notes:
            if isinstance(columns, str | os.PathLike):
                rows = read_columns_file(Path(columns), None, None)
            else:
                rows = [
                    records.read_mapping("columns", number, _with_pairs(row), Place())
                    for number, row in enumerate(records.rows_of(columns, "columns"), 1)
                ]
        self._layouts += read_layouts([row for row in rows if row.cells])
        self._notes |= dict.fromkeys(notes)
        return self

    def include(self, path: PathLike) -> Self:
        """Add the tables of a folder, workbook or YAML file. The builder's settings win."""
        own = {plain(record.text("setting")) for record in self._tables["settings"]}
        with collecting_notes() as notes:
            included = read_shop_tables(path, self._layouts)
        self._notes |= dict.fromkeys(notes)
        for table, rows in included.items():
            kept = (r for r in rows if table != "settings" or plain(r.text("setting")) not in own)
            self._tables.setdefault(table, []).extend(kept)
        return self

    def table(self, name: str, rows: Iterable[Mapping[str, Any]] | Any) -> Self:
        """Add rows to a table, from a list of dicts or a data frame."""
        if name == "columns":
            return self.columns(rows)
        own = [x for x in self._layouts if x.sheet and matches(fold(x.sheet), fold(str(name)))]
        if layouts := own or [layout for layout in self._layouts if layout.table == name][:1]:
            return self._add_mapped(name, rows, layouts)
        if name not in SHOP_TABLES:
            raise InputError(unknown("table", str(name), SHOP_TABLES))
        return self._add(name, rows, may_be_older=name not in NEWER_TABLES)

    def order(
        self,
        order: Name,
        steps: Iterable[Machines] = (),
        *,
        product: Name | None = None,
        quantity: SupportsFloat = 1,
        release: When | None = None,
        due: When | None = None,
        deadline: When | None = None,
        weight: SupportsFloat = 1,
        early_weight: SupportsFloat | None = None,
        status: str | None = None,
    ) -> Self:
        """`steps` is a short way to give its product's routing: steps 1, 2 and so on, in a row."""
        product = order if product is None else product
        for number, machines in enumerate(steps, 1):
            self.step(product, number, machines)
        dates = release, due, deadline
        return self._row("orders", order, product, quantity, *dates, weight, status, early_weight)

    def step(
        self,
        product: Name,
        step: Name,
        machines: Machines,
        *,
        crew: Amounts | None = None,
        after: Name | Iterable[Name] | None = None,
        wait_after: Minutes = 0,
        pausable: bool = True,
        setup: Minutes | None = None,
        fixed: Minutes | None = None,
        family: Name | None = None,
        transfer_quantity: SupportsFloat | None = None,
        max_wait: Minutes | None = None,
        holds: Name | None = None,
        until_step: Name | None = None,
        load_per_unit: SupportsFloat | None = None,
    ) -> Self:
        """`machines` is `(machine, minutes per unit)`, or a dict of such alternatives."""
        is_pair = isinstance(machines, tuple | list) and len(machines) == 2
        if not is_pair and not (isinstance(machines, Mapping) and machines):
            reason = f"expected (machine, minutes) or a dict of those, not {machines!r:.60}"
            raise InputError(reason, Place(path=f"{product} step {step}"))
        if isinstance(after, Iterable) and not isinstance(after, str):
            after = ", ".join(map(str, after)) or "-"
        row = {"product": product, "step": step, "crew": _sum(crew), "after": after}
        row |= {"wait_after_minutes": wait_after, "pausable": pausable}
        row |= {"setup_minutes": setup, "fixed_minutes": fixed, "family": family}
        row |= {"transfer_quantity": transfer_quantity, "max_wait_minutes": max_wait}
        row |= {"holds": holds, "until_step": until_step, "load_per_unit": load_per_unit}
        for machine, minutes in machines.items() if isinstance(machines, Mapping) else [machines]:
            way = {"machine": "-" if machine is None else machine, "minutes_per_unit": minutes}
            self._add("routings", [row | way])
        return self

    def resource(
        self,
        resource: Name,
        capacity: int = 1,
        *,
        calendar: str | None = None,
        set_up_for: Name | None = None,
        efficiency: SupportsFloat | str | None = None,
        batch_size: SupportsFloat | None = None,
        groups: str | Iterable[str] | None = None,
    ) -> Self:
        newer = efficiency, batch_size, _sum(groups)
        return self._row("resources", resource, capacity, calendar, set_up_for, *newer)

    def shift(
        self,
        calendar: str,
        days: str | date,
        start: str | time,
        end: str | time,
        *,
        capacity: int | None = None,
    ) -> Self:
        """`days` are weekdays, or a date, or a range of dates."""
        return self._row("shifts", calendar, days, start, end, capacity)

    def downtime(
        self, resource: Name, start: When, end: When, *, amount: int | None = None
    ) -> Self:
        return self._row("downtime", resource, start, end, amount)

    def changeover(
        self,
        machine: Name,
        before: Name,
        after: Name,
        minutes: Minutes,
        *,
        crew: Amounts | None = None,
    ) -> Self:
        return self._row("changeovers", machine, before, after, minutes, _sum(crew))

    def pin(
        self, order: Name, step: Name, *, machine: Name | None = None, start: When | None = None
    ) -> Self:
        return self._row("pins", order, step, machine, start)

    def precedence(
        self,
        order: Name,
        after_order: Name,
        *,
        step: Name | None = None,
        after_step: Name | None = None,
        lag: Minutes = 0,
        kind: str | None = None,
        max_lag: Minutes | None = None,
    ) -> Self:
        return self._row("precedences", order, after_order, step, after_step, lag, kind, max_lag)

    def progress(
        self,
        order: Name,
        step: Name,
        quantity_done: SupportsFloat | None = None,
        *,
        machine: Name | None = None,
        status: str | None = None,
    ) -> Self:
        return self._row("progress", order, step, quantity_done, machine, status)

    def material(
        self,
        product: Name,
        step: Name,
        item: Name,
        *,
        uses: SupportsFloat | None = None,
        yields: SupportsFloat | None = None,
    ) -> Self:
        """Both amounts are for one unit of the product."""
        return self._row("materials", product, step, item, uses, yields)

    def stock(self, item: Name, quantity: SupportsFloat, *, available: When | None = None) -> Self:
        return self._row("stock", item, quantity, available)

    def build(self) -> Shop:
        """Check everything. The builder can be changed and built again."""
        for layout in self._layouts:
            if not layout.is_used:
                reason = f"no later `include` or `table` gave {layout.sheet or layout.table!r}"
                raise layout.row.error("sheet", reason)
        return with_notes(lambda: assemble(self._tables, "shop", NOWHERE), self._notes)

    def _row(self, table: str, *values: object) -> Self:
        return self._add(table, [dict(zip(sum(SHOP_TABLES[table], ()), values, strict=True))])

    def _add_mapped(self, name: str, rows: object, layouts: list[Layout]) -> Self:
        dates = [
            mapped.heading
            for layout in layouts
            for column, mapped in layout.columns.items()
            if column in ("due", "deadline") and mapped.heading
        ]
        texts = [
            (number, {str(heading): records.any_text(value) for heading, value in row.items()})
            for number, row in enumerate(records.rows_of(rows, "orders", dates), 1)
        ]
        with collecting_notes() as notes:
            for table, found in read_by_layouts(sheet_of(name, texts), layouts):
                self._tables.setdefault(table, []).extend(found)
        self._notes |= dict.fromkeys(notes)
        return self

    def _add(self, name: str, rows: object, *, may_be_older: bool = False) -> Self:
        table = self._tables.setdefault(name, [])
        with collecting_notes() as notes:
            for row in records.rows_of(rows, name):
                record = records.read_mapping(name, len(table) + 1, row, Place())
                table += [replace(record, may_be_older=may_be_older)] if record.cells else []
        self._notes |= dict.fromkeys(notes)
        return self


def _with_pairs(row: Mapping[object, object]) -> Mapping[object, object]:
    if isinstance(values := row.get("values"), Mapping):
        return {**row, "values": " ".join(f"{word} = {ours};" for word, ours in values.items())}
    return row


def _sum(amounts: Any) -> object:
    if isinstance(amounts, Mapping):
        return " + ".join(f"{records.to_text(n)} * {name}" for name, n in amounts.items())
    is_list = isinstance(amounts, Iterable) and not isinstance(amounts, str)
    return " + ".join(map(str, amounts)) if is_list else amounts
