"""Defines shops in Python. Each call adds rows to the tables that a file would have."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any, Self, SupportsFloat, TypeAlias

from goap.core.errors import NOWHERE, InputError, Place, unknown
from goap.io.notes import collecting_notes, with_notes
from goap.io.tables.headings import plain
from goap.io.text import PathLike
from goap.scheduling.formats import records
from goap.scheduling.formats.assembly import assemble
from goap.scheduling.formats.loading import read_shop_tables
from goap.scheduling.formats.records import SHOP_TABLES, Tables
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
        if timezone is None and isinstance(start, datetime):
            timezone = getattr(start.tzinfo, "key", None)
        if isinstance(objective, Iterable) and not isinstance(objective, str | Mapping):
            objective = " then ".join(str(_sum(rank)) for rank in objective)
        settings = {"name": name, "start": start, "objective": _sum(objective)}
        settings["timezone"] = timezone and str(timezone)
        rows = [{"setting": key, "value": value} for key, value in settings.items() if value]
        self.table("settings", rows)

    def include(self, path: PathLike) -> Self:
        """Add the tables of a folder, workbook or YAML file. The builder's settings win."""
        own = {plain(record.text("setting")) for record in self._tables["settings"]}
        with collecting_notes() as notes:
            included = read_shop_tables(path)
        self._notes |= dict.fromkeys(notes)
        for table, rows in included.items():
            kept = (r for r in rows if table != "settings" or plain(r.text("setting")) not in own)
            self._tables.setdefault(table, []).extend(kept)
        return self

    def table(self, name: str, rows: Iterable[Mapping[str, Any]] | Any) -> Self:
        """Add rows to a table, from a list of dicts or a data frame."""
        if name not in SHOP_TABLES:
            raise InputError(unknown("table", str(name), SHOP_TABLES))
        table = self._tables.setdefault(name, [])
        with collecting_notes() as notes:
            for row in records.rows_of(rows, name):
                record = records.read_mapping(name, len(table) + 1, row, Place())
                table += [record] if record.cells else []
        self._notes |= dict.fromkeys(notes)
        return self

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
    ) -> Self:
        """`steps` is a short way to give its product's routing: steps 1, 2 and so on, in a row."""
        product = order if product is None else product
        for number, machines in enumerate(steps, 1):
            self.step(product, number, machines)
        row = {"order": order, "product": product, "quantity": quantity, "weight": weight}
        return self.table("orders", [row | {"release": release, "due": due, "deadline": deadline}])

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
        for machine, minutes in machines.items() if isinstance(machines, Mapping) else [machines]:
            way = {"machine": "-" if machine is None else machine, "minutes_per_unit": minutes}
            self.table("routings", [row | way])
        return self

    def resource(
        self,
        resource: Name,
        capacity: int = 1,
        *,
        calendar: str | None = None,
        set_up_for: Name | None = None,
    ) -> Self:
        return self._row("resources", resource, capacity, calendar, set_up_for)

    def shift(self, calendar: str, days: str, start: str | time, end: str | time) -> Self:
        return self._row("shifts", calendar, days, start, end)

    def downtime(self, resource: Name, start: When, end: When) -> Self:
        return self._row("downtime", resource, start, end)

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
    ) -> Self:
        return self._row("precedences", order, after_order, step, after_step, lag)

    def build(self) -> Shop:
        """Check everything. The builder can be changed and built again."""
        return with_notes(lambda: assemble(self._tables, "shop", NOWHERE), self._notes)

    def _row(self, table: str, *values: object) -> Self:
        return self.table(table, [dict(zip(sum(SHOP_TABLES[table], ()), values, strict=True))])


def _sum(amounts: Any) -> object:
    if isinstance(amounts, Mapping):
        return " + ".join(f"{records.to_text(n)} * {name}" for name, n in amounts.items())
    is_list = isinstance(amounts, Iterable) and not isinstance(amounts, str)
    return " + ".join(map(str, amounts)) if is_list else amounts
