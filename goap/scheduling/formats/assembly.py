"""Puts a shop together from its tables."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from goap.core.errors import InputError, Place, unknown
from goap.core.frozen import FrozenDict
from goap.core.limits import MAX_OPERATIONS, MAX_UNITS
from goap.core.numbers import Exact, is_decimal
from goap.io.tables.cells import rounding_error
from goap.scheduling.formats.cells import NOTHING, Names, items_in, step_name
from goap.scheduling.formats.doubts import note_doubts
from goap.scheduling.formats.names import product_spellings
from goap.scheduling.formats.ordering import CycleError, in_order
from goap.scheduling.formats.records import Record, Tables
from goap.scheduling.formats.resources import read_changeovers, read_crew, read_resources
from goap.scheduling.formats.settings import read_settings
from goap.scheduling.model.shop import Job, Mode, Operation, OperationId, Pin, Precedence, Shop


class _RoutingMode(NamedTuple):
    """One row of the routings: a mode of a step, before an order's quantity gives it a length."""

    record: Record
    option: Mode
    minutes_per_unit: Exact
    error: Exact
    """What rounding may have done to the minutes per unit."""

    def length(self, quantity: Exact, quantity_error: Exact) -> tuple[Exact, Exact]:
        """The minutes, and how far off they may be."""
        rate = self.minutes_per_unit
        return rate * quantity, self.error * quantity + rate * quantity_error


class _RoutingStep(NamedTuple):
    """One step of a product's routing, with its modes and the steps that it follows."""

    modes: list[_RoutingMode]
    after: list[str]


def assemble(tables: Tables, default_name: str, place: Place) -> Shop:
    for table in "orders", "routings":
        if table not in tables:
            raise InputError(f"the shop has no table {table!r}", place)
    if not tables["orders"]:
        raise InputError("the shop has no orders", place)
    return _Assembler(tables).shop(default_name)


class _Assembler:
    """Builds a shop from the records of its tables, and checks them against each other."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._name, self._objective, self._reader = read_settings(tables)
        self._spellings = product_spellings(tables)
        self._products = Names("product", self._spellings.values())
        self._resources = read_resources(tables, self._reader, self._products)
        self._resource_names = Names("resource", self._resources)
        self._routings = self._read_routings()
        self._jobs: dict[str, Job] = {}
        self._operations: dict[OperationId, Operation] = {}
        self._size = 0

    def shop(self, default_name: str) -> Shop:
        tables = self._tables
        for record in tables["orders"]:
            self._add_order(record)
        orders = Names("order", self._jobs)
        for record in tables.get("pins", []):
            self._add_pin(record, orders)
        sources: dict[OperationId, Record] = {}
        for record in tables.get("precedences", []):
            sources |= dict.fromkeys(self._add_precedence(record, orders), record)
        try:
            operations = in_order(self._operations)
        except CycleError as error:
            stage = self._routings[self._jobs[error.keys[0].job].product][error.keys[0].step]
            record = next((sources[k] for k in error.keys if k in sources), stage.modes[0].record)
            column = "after" if record.table == "routings" else "after_order"
            raise record.error(column, str(error)) from None
        rules = tables.get("changeovers", [])
        shop = Shop(
            name=self._name or default_name,
            clock=self._reader.clock,
            date_order=self._reader.date_order,
            resources=FrozenDict(self._resources),
            jobs=FrozenDict(self._jobs),
            operations=operations,
            changeovers=tuple(
                read_changeovers(rules, self._reader, self._resources, self._products)
            ),
            objective=self._objective,
        )
        self._check_changeover_machines(shop)
        note_doubts(shop, tables, self._products)
        return shop

    def _read_routings(self) -> dict[str, dict[str, _RoutingStep]]:
        routings: dict[str, dict[str, _RoutingStep]] = {}
        for record in self._tables["routings"]:
            stages = routings.setdefault(self._spellings[record.text("product")], {})
            modes = stages.setdefault(step_name(record.text("step")), _RoutingStep([], [])).modes
            mode = self._read_mode(record)
            for other in modes:
                if other.option[:3] == mode.option[:3] and other[1:] != mode[1:]:
                    reason = (
                        f"row {other.record.number} gives this step on this machine differently"
                    )
                    raise record.error("machine", reason)
            if all(other[1:] != mode[1:] for other in modes):
                modes.append(mode)
        for product, stages in routings.items():
            if all(map(is_decimal, stages)):
                stages = routings[product] = dict(sorted(stages.items(), key=lambda s: float(s[0])))
            for previous, stage in zip([None, *stages], stages.values(), strict=False):
                stage.after.extend(self._read_after(stage, stages, previous))
        return routings

    def _read_mode(self, record: Record) -> _RoutingMode:
        reader, names = self._reader, self._resource_names
        text = record.cells["machine"].text if "machine" in record else ""
        machine = None
        if names.find(text) or text.lower() not in ("", *NOTHING):
            machine = names.require(record, "machine")
        crew = read_crew(record, reader, self._resources, names, machine)
        if not text and not crew:
            raise record.error("machine", "this cell is empty; write - if the step needs none")
        wait = reader.minutes(record, "wait_after_minutes", 0)
        option = Mode(machine, 0, crew, wait, reader.truth(record, "pausable", True))
        minutes = reader.number(record, "minutes_per_unit")
        return _RoutingMode(record, option, minutes, rounding_error(minutes))

    def _read_after(
        self, stage: _RoutingStep, stages: dict[str, _RoutingStep], previous: str | None
    ) -> Iterator[str]:
        records = [mode.record for mode in stage.modes if "after" in mode.record]
        if not records:
            yield from [] if previous is None else [previous]
            return
        text = records[0].text("after")
        for record in records:
            if record.text("after") != text:
                raise record.error("after", f"row {records[0].number} of this step differs")
        if step_name(text) in stages or text.lower() not in NOTHING:
            parts = [text] if step_name(text) in stages else items_in(text)
            for step in map(step_name, parts):
                if step not in stages:
                    raise records[0].error("after", unknown("step", step, stages))
                yield step

    def _add_order(self, record: Record) -> None:
        reader, name = self._reader, record.text("order")
        if name in self._jobs:
            raise record.error("order", "this order is listed twice")
        if self._products.find(record.text("product")) is None:
            reason = unknown("product", record.text("product"), self._products.known)
            raise record.error("product", reason.replace(";", ", with no routing;", 1))
        job = self._jobs[name] = Job(
            name,
            self._products.require(record, "product"),
            reader.number(record, "quantity"),
            max(0, reader.time(record, "release", "from") or 0),
            reader.time(record, "due", "by"),
            reader.time(record, "deadline", "by"),
            reader.number(record, "weight", 1),
        )
        error = rounding_error(job.quantity)
        for step, (modes, after) in self._routings[job.product].items():
            lengths = (mode.length(job.quantity, error) for mode in modes)
            minutes = [reader.whole_minutes(record, "quantity", *length) for length in lengths]
            options = (m.option._replace(minutes=n) for m, n in zip(modes, minutes, strict=True))
            links = tuple(Precedence(OperationId(name, earlier)) for earlier in after)
            self._operations[OperationId(name, step)] = Operation(
                OperationId(name, step), tuple(options), links
            )
            self._size += len(modes)
        if self._size > MAX_OPERATIONS:
            reason = f"here the shop passes the limit of {MAX_OPERATIONS:,} operations"
            raise record.error("order", reason)

    def _keys(self, record: Record, order: str, step: str, orders: Names) -> list[OperationId]:
        """With no step, all of the order's."""
        job = orders.require(record, order)
        steps = self._routings[self._jobs[job].product]
        if step not in record:
            return [OperationId(job, name) for name in steps]
        return [
            OperationId(
                job, Names("step", steps).require(record, step, step_name(record.text(step)))
            )
        ]

    def _add_pin(self, record: Record, orders: Names) -> None:
        record.text("step")
        operation = self._operations[self._keys(record, "order", "step", orders)[0]]
        if operation.pin != Pin():
            raise record.error("step", "this step is pinned twice")
        machines = Names("machine for this step", (o.machine for o in operation.modes if o.machine))
        machine = machines.require(record, "machine") if "machine" in record else None
        pin = Pin(machine, self._reader.time(record, "start", "at"))
        if pin == Pin():
            raise record.error("start", "a pin needs a machine, a start or both")
        self._operations[operation.key] = operation._replace(pin=pin)

    def _add_precedence(self, record: Record, orders: Names) -> list[OperationId]:
        lag = self._reader.minutes(record, "lag_minutes", 0)
        earlier = self._keys(record, "after_order", "after_step", orders)
        later = self._keys(record, "order", "step", orders)
        inner = {link.key for key in earlier for link in self._operations[key].after}
        links = tuple(
            Precedence(key, lag) for key in earlier if key not in inner or len(earlier) == 1
        )
        for key in later:
            operation = self._operations[key]
            if len(later) == 1 or all(link.key.job != key.job for link in operation.after):
                self._operations[key] = operation._replace(after=operation.after + links)
        return later

    def _check_changeover_machines(self, shop: Shop) -> None:
        records = [*self._tables["routings"], *self._tables.get("changeovers", [])]
        for record in records if shop.changeovers else ():
            for name, _ in self._reader.crew(record, self._resource_names):
                if name in shop.changeover_machines:
                    raise record.error("crew", f"{name} has changeovers, so it cannot be a crew")
        for record in self._tables.get("resources", []):
            name = record.text("resource")
            if name in shop.changeover_machines and shop.resources[name].capacity > MAX_UNITS:
                reason = f"a machine with changeovers may have a capacity of at most {MAX_UNITS}"
                raise record.error("capacity", reason)
