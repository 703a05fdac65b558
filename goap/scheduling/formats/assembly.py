"""Puts a shop together from its tables."""

from __future__ import annotations

from dataclasses import replace

from goap.core.errors import InputError, Place
from goap.core.frozen import FrozenDict
from goap.core.limits import MAX_OPERATIONS, MAX_TRANSFER_LOTS
from goap.io.notes import listed, note
from goap.io.tables.cells import unrounded
from goap.scheduling.formats import changeovers
from goap.scheduling.formats.cells import Names, step_name
from goap.scheduling.formats.details import read_details
from goap.scheduling.formats.doubts import note_doubts, note_dropped_waits
from goap.scheduling.formats.holds import resolve_holds
from goap.scheduling.formats.materials import Materials
from goap.scheduling.formats.ordering import CycleError, in_order
from goap.scheduling.formats.orders import Order, is_left_out, read_job
from goap.scheduling.formats.precedences import Steps, add_precedence
from goap.scheduling.formats.progress import Progress
from goap.scheduling.formats.records import Record, Tables
from goap.scheduling.formats.resources import Resources
from goap.scheduling.formats.routings import Routing, Routings
from goap.scheduling.formats.settings import read_settings
from goap.scheduling.formats.versions import read_with_newer_parts
from goap.scheduling.model.remainder import operations_left
from goap.scheduling.model.shop import Job, Operation, OperationId, Pin, Shop


def assemble(tables: Tables, default_name: str, place: Place) -> Shop:
    for table in "orders", "routings":
        if table not in tables:
            advice = "if yours has another name, give that in a table `columns`"
            raise InputError(f"the shop has no table {table!r}; {advice}", place)
    if not tables["orders"]:
        raise InputError("the shop has no orders", place)
    return read_with_newer_parts(tables, lambda read: _Assembler(read).shop(default_name, place))


def reassemble(tables: Tables, name: str) -> Shop:
    """From a shop's own `tables`, with more rows. No faulty part is passed over this time."""
    return _Assembler(tables).shop(name, Place())


class _Assembler:
    """Builds a shop from the records of its tables, and checks them against each other."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._name, self._objective, self._reader = read_settings(tables)
        self._resources = Resources(tables, self._reader)
        self._routings = Routings(tables, self._reader, self._resources)
        self._changeovers = changeovers.read_changeovers(
            tables.get("changeovers", []), self._reader, self._resources, self._routings
        )
        self._materials = Materials(tables, self._reader, self._routings)
        self._jobs: dict[str, Job] = {}
        self._orders = Names("order", ())
        self._operations: dict[OperationId, Operation] = {}
        self._done: set[OperationId] = set()
        self._set_ups: dict[str, str] = {}
        """Of the machines on which a running step waits for its pieces."""

    def shop(self, default_name: str, place: Place) -> Shop:
        tables = self._tables
        self._add_orders()
        for record in tables.get("pins", []):
            self._add_pin(record)
        operations = self._in_order()
        jobs = {name: self._jobs[name] for name in self._with_work_left(operations, place)}
        resources = changeovers.with_set_ups(
            tables, self._resources, self._routings, bool(self._changeovers)
        )
        for machine, product in self._set_ups.items() if self._changeovers else ():
            resources[machine] = resources[machine]._replace(set_up_for=product)
        shop = Shop(
            name=self._name or default_name,
            clock=self._reader.clock,
            date_order=self._reader.date_order,
            resources=FrozenDict(resources),
            jobs=FrozenDict(jobs),
            operations=operations,
            changeovers=self._changeovers,
            objective=self._objective,
            tables=FrozenDict({name: tuple(rows) for name, rows in tables.items()}),
            states_progress=bool(tables.get("progress")),
            details=read_details(tables, self._routings),
        )
        changeovers.check_changeover_machines(shop, tables, self._reader, self._resources)
        note_doubts(shop, tables, self._routings, self._resources)
        return self._with_stock(shop)

    def _routing(self, job: str) -> Routing:
        return self._routings.by_product[self._jobs[job].product]

    def _add_orders(self) -> None:
        records: dict[str, Record] = {}
        for record in self._tables["orders"]:
            if records.setdefault(record.text("order"), record) is not record:
                raise record.error("order", "this order is listed twice")
            if not is_left_out(record):
                job = read_job(record, self._reader, self._routings.products)
                self._jobs[job.name] = job
        self._orders = Names("order", records)
        named = {rule.machine for rule in self._changeovers}
        machines = {m for m in self._routings.machines if m in named or None in named}
        for routing in self._routings.by_product.values():
            resolve_holds(routing, machines)

        rows, progress = self._progress_rows(), Progress(self._reader, self._resources.by_name)
        size = lots = 0
        for name, job in self._jobs.items():
            steps = self._routing(name)
            made = progress.of_order(job, steps, rows[name]) if name in rows else {}
            self._done.update(OperationId(name, step) for step in made if made[step].is_done)
            for step in made.values():
                if step.machine and step.is_set_up and not step.is_running:
                    self._set_ups[step.machine] = job.product
            for operation in Order(records[name], job, steps, made).operations(
                self._reader, self._resources.by_name, self._materials
            ):
                self._operations[operation.key] = operation
                size += len(operation.modes)
                for key, _, transfer in operation.after:
                    ends = len(operation.modes) + len(steps[key.step].modes)
                    lots += ends * (transfer.pieces // transfer.size) if transfer else 0
            if size > MAX_OPERATIONS:
                reason = f"here the shop passes the limit of {MAX_OPERATIONS:,} operations"
                raise records[name].error("order", reason)
            if lots > MAX_TRANSFER_LOTS:
                reason = f"here the shop passes the limit of {MAX_TRANSFER_LOTS:,} transfer lots"
                raise records[name].error("quantity", f"{reason}; raise `transfer_quantity`")
        progress.note_assumptions()

    def _progress_rows(self) -> dict[str, dict[str, Record]]:
        """By order and step."""
        rows: dict[str, dict[str, Record]] = {}
        for record in self._tables.get("progress", []):
            if key := self._key(record):
                if key.step in rows.setdefault(key.job, {}):
                    raise record.error("step", "this step is listed twice")
                rows[key.job][key.step] = record
        return rows

    def _key(self, record: Record, order: str = "order", step: str = "step") -> OperationId | None:
        """`None` if its order is left out."""
        job = self._orders.require(record, order)
        if job not in self._jobs:
            return None
        steps = Names("step", self._routing(job))
        return OperationId(job, steps.require(record, step, step_name(record.text(step))))

    def _steps(self, record: Record, order: str, step: str) -> Steps | None:
        if step in record:
            key = self._key(record, order, step)
            return Steps([key], [key]) if key else None
        job = self._orders.require(record, order)
        if job not in self._jobs:
            return None
        keys = [OperationId(job, name) for name in self._routing(job)]
        links = [(a.key, k) for k in keys for a in self._operations[k].after if a.key.job == job]
        earlier, later = ({link[end] for link in links} for end in (0, 1))
        first, last = ([key for key in keys if key not in inner] for inner in (later, earlier))
        return Steps(first or keys[:1], last or keys[-1:])

    def _add_pin(self, record: Record) -> None:
        if (key := self._key(record)) is None:
            return
        operation = self._operations[key]
        if operation.pin != Pin():
            raise record.error("step", "this step is pinned twice")
        allowed = (way.mode.machine for way in self._routing(key.job)[key.step].modes)
        machines = Names("machine for this step", filter(None, allowed))
        machine = machines.require(record, "machine") if "machine" in record else None
        pin = Pin(machine, self._reader.time(record, "start", "at"))
        if pin == Pin():
            raise record.error("start", "a pin needs a machine, a start or both")
        if operation.is_running or key in self._done:
            note("the pin of a step that is running or done is ignored")
        else:
            self._operations[key] = operation._replace(pin=pin)

    def _in_order(self) -> FrozenDict[OperationId, Operation]:
        """The operations that are left, with their precedences."""
        sources: dict[OperationId, Record] = {}
        for record in self._tables.get("precedences", []):
            earlier = self._steps(record, "after_order", "after_step")
            later = self._steps(record, "order", "step")
            if earlier and later:
                add_precedence(record, self._reader, earlier, later, self._operations)
                sources |= dict.fromkeys(later.first, record)
            elif later:
                note("a precedence after an order that is cancelled or finished is taken as met")
        try:
            operations = in_order(self._operations)
        except CycleError as error:
            row = self._routing(error.keys[0].job)[error.keys[0].step].rows[0]
            record = next((sources[key] for key in error.keys if key in sources), row)
            column = "after" if record.table == "routings" else "after_order"
            raise record.error(column, str(error)) from None
        if not self._tables.get("progress"):
            return operations
        begun = {key for key, operation in operations.items() if operation.is_running} | self._done
        facts = dict(operations)
        for key in begun:
            # What has begun waits for no other order any more.
            own = tuple(link for link in operations[key].after if link.key.job == key.job)
            facts[key] = operations[key]._replace(after=own)
        left = operations_left(facts, self._done)
        note_dropped_waits(operations, left, self._done)
        return FrozenDict(left)

    def _with_work_left(
        self, operations: FrozenDict[OperationId, Operation], place: Place
    ) -> list[str]:
        unfinished = {key.job for key in operations}
        if not unfinished:
            raise InputError("all the shop's orders are cancelled or finished", place)
        if over := [name for name in self._jobs if name not in unfinished]:
            note(f"by `progress`, these orders are finished, and so left out: {listed(over)}")
        return [name for name in self._jobs if name in unfinished]

    def _with_stock(self, shop: Shop) -> Shop:
        """An item that no step uses bounds nothing, and is left out."""
        if not any(operation.materials for operation in shop.operations.values()):
            return shop
        used = {m.item for op in shop.operations.values() for m in op.materials if m.uses}
        operations = {
            key: operation._replace(
                materials=tuple(m for m in operation.materials if m.item in used and any(m[1:]))
            )
            for key, operation in shop.operations.items()
        }
        jobs = {
            name: job._replace(yields=unrounded(job.quantity)) if job.product in used else job
            for name, job in shop.jobs.items()
        }
        stock = self._materials.stock_of(used)
        return replace(shop, operations=FrozenDict(operations), jobs=FrozenDict(jobs), stock=stock)
