"""The `routings` table: each product's steps, the ways to do them, and what follows what."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from goap.core.errors import unknown
from goap.core.numbers import Exact, format_number, is_decimal, simplest
from goap.io.notes import note
from goap.io.tables.cells import rounding_error, unrounded
from goap.scheduling.formats.cells import NOTHING, CellReader, Names, folded, items_in, step_name
from goap.scheduling.formats.names import product_spellings
from goap.scheduling.formats.records import Record, Tables
from goap.scheduling.formats.resources import Resources
from goap.scheduling.formats.schema import LENGTHS
from goap.scheduling.model.shop import BatchLot, Hold, Mode, Pace


class RoutingMode(NamedTuple):
    """One way to do a step, before an order's quantity gives it a length."""

    record: Record
    mode: Mode
    """Its batch has the load of one unit."""
    setup: Exact
    fixed: Exact
    per_unit: Exact
    error: Exact
    """What rounding may have done to the minutes per unit."""

    def length(self, quantity: Exact, *, is_set_up: bool = False) -> tuple[Exact, Exact]:
        """The minutes, and how far off they may be."""
        error = self.error * quantity + self.per_unit * rounding_error(quantity)
        return self._lead(is_set_up) + self.per_unit * quantity, error

    def pace(self, *, is_set_up: bool) -> Pace:
        return Pace(self._lead(is_set_up), unrounded(self.per_unit))

    def _lead(self, is_set_up: bool) -> Exact:
        return self.fixed if is_set_up else self.setup + self.fixed


@dataclass(slots=True)
class RoutingStep:
    """One step of a product's routing."""

    rows: list[Record] = field(default_factory=list)
    modes: list[RoutingMode] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    transfer_size: Exact | None = None
    max_wait: int | None = None

    def row_with(self, column: str) -> Record | None:
        """What is said of the whole step may be left out of some of its rows, but not differ."""
        rows = [row for row in self.rows if column in row]
        for row in rows:
            if row.text(column) != rows[0].text(column):
                raise row.error(column, f"row {rows[0].number} of this step differs")
        return rows[0] if rows else None


Routing = dict[str, RoutingStep]


class Routings:
    """The routing of each product, whether or not it is on order."""

    def __init__(self, tables: Tables, reader: CellReader, resources: Resources) -> None:
        self._reader, self._resources = reader, resources
        self.by_product: dict[str, Routing] = {}
        spellings = product_spellings(tables)
        self.products = Names("product", spellings.values())
        families: dict[str, str] = {}
        for record in tables["routings"]:
            steps = self.by_product.setdefault(spellings[record.text("product")], {})
            steps.setdefault(step_name(record.text("step")), RoutingStep()).rows.append(record)
            if "family" in record:
                families.setdefault(folded(record.text("family")), record.text("family"))
        self.families = Names("family", families.values())
        named = (row.cells.get(c) for row in tables.get("changeovers", []) for c in ("from", "to"))
        self._changes_by_family = any(cell and self.families.find(cell.text) for cell in named)
        self._has_changeovers = bool(tables.get("changeovers"))
        self._by_machine: dict[str, dict[str, str]] = {}
        for product, steps in self.by_product.items():
            if all(map(is_decimal, steps)):
                steps = dict(sorted(steps.items(), key=lambda pair: float(pair[0])))
                self.by_product[product] = steps
            for previous, (name, step) in zip([None, *steps], steps.items(), strict=False):
                step.after += _read_after(step, steps, previous)
                self._read_modes(product, name, steps)
            for name in steps:
                self._read_hand_over(name, steps)
        self.machines = {
            way.mode.machine
            for steps in self.by_product.values()
            for step in steps.values()
            for way in step.modes
            if way.mode.machine
        }
        batched = any(resource.batch_size for resource in resources.by_name.values())
        if families and not (batched or self._changes_by_family):
            note("`family` is ignored, since no changeover names one and no machine has batches")

    def is_only_a_family(self, name: str | None) -> bool:
        return name in self.families.known and name not in self.products.known

    def families_by_machine(self) -> dict[str, dict[str, str]]:
        """Each product's first family on each machine, where changeovers go by family."""
        return self._by_machine

    def _read_modes(self, product: str, name: str, steps: Routing) -> None:
        """A machine's own row wins over that of a group which it is in."""
        step, row = steps[name], steps[name].row_with("family")
        family = self.families.require(row, "family") if row else None
        found: dict[tuple[object, ...], tuple[bool, RoutingMode]] = {}
        for record in step.rows:
            for is_own, way in self._ways(record, steps, family, f"{product} step {name}"):
                key = way.mode.machine, way.mode.crew, way.mode.hold and way.mode.hold.resource
                was_own, other = found.setdefault(key, (is_own, way))
                if was_own == is_own and other[1:] != way[1:]:
                    number = other.record.number
                    reason = f"row {number} gives this step on this machine differently"
                    raise record.error("machine", reason)
                if is_own and not was_own:
                    found[key] = True, way
        step.modes += (way for _, way in found.values())
        for _, mode, *_ in step.modes:
            if mode.family and mode.machine:
                self._by_machine.setdefault(mode.machine, {}).setdefault(product, mode.family)

    def _ways(
        self, record: Record, steps: Routing, family: str | None, own_family: str
    ) -> Iterator[tuple[bool, RoutingMode]]:
        """One for each member of the groups that the row names, and whether it names none."""
        reader, resources = self._reader, self._resources
        text = record.cells["machine"].text if "machine" in record else ""
        name = None
        if resources.names.find(text) or text.lower() not in ("", *NOTHING):
            name = resources.names.require(record, "machine")
        if not text and not reader.crew(record, resources.names):
            raise record.error("machine", "this cell is empty; write - if the step needs none")
        if not any(column in record for column in LENGTHS):
            record.text(LENGTHS[0])
        rate = reader.number(record, "minutes_per_unit", 0)
        setup, fixed = (reader.amount(record, column, 0) for column in LENGTHS[1:])
        wait = reader.minutes(record, "wait_after_minutes", 0)
        pausable = reader.truth(record, "pausable", True)
        machines: list[str | None] = [None] if name is None else [*resources.members(name)]
        is_batched = [bool(m and resources.by_name[m].batch_size) for m in machines]
        if "load_per_unit" in record and not any(is_batched):
            note("`load_per_unit` is ignored in the rows of machines that have no `batch_size`")
        for machine, has_batches in zip(machines, is_batched, strict=True):
            batch = None
            if has_batches:
                batch = BatchLot(family or own_family, reader.amount(record, "load_per_unit", 1))
            is_by_family = self._has_changeovers if has_batches else self._changes_by_family
            times = rate, rounding_error(rate)
            if (efficiency := resources.efficiency.get(machine or "", 1)) != 1:
                times = simplest(Fraction(rate, efficiency)), Fraction(times[1], efficiency)
            for crew in resources.crews(record, machine):
                mode = Mode(
                    machine, 0, crew, wait, pausable, family if is_by_family else None, batch
                )
                for hold in self._holds(record, steps, name, mode):
                    way = RoutingMode(record, mode._replace(hold=hold), setup, fixed, *times)
                    yield machine == name, way

    def _holds(
        self, record: Record, steps: Routing, machine_cell: str | None, mode: Mode
    ) -> list[Hold | None]:
        names = self._resources.names
        text = record.text("holds") if "holds" in record else ""
        if not text or (text.lower() in NOTHING and not names.find(text)):
            if "until_step" in record and record.text("until_step").lower() not in NOTHING:
                raise record.error("holds", "this cell is empty, though there is an `until_step`")
            return [None]
        name = names.require(record, "holds")
        until = Names("step", steps).require(
            record, "until_step", step_name(record.text("until_step"))
        )
        # A row that names one group twice holds the very machine that it runs on.
        members = [str(mode.machine)] if name == machine_cell else self._resources.members(name)
        for member in members:
            if self._resources.by_name[member].batch_size:
                raise record.error("holds", f"{member} works in batches, so it cannot be held")
        free = [member for member in members if member not in dict(mode.crew)]
        if not free:
            raise record.error("crew", f"the step holds {name}, so leave that out of its crew")
        return [Hold(member, until) for member in free]

    def _read_hand_over(self, name: str, steps: Routing) -> None:
        step, reader = steps[name], self._reader
        is_last = all(name not in other.after for other in steps.values())
        for column in "transfer_quantity", "max_wait_minutes":
            if (row := step.row_with(column)) is None:
                continue
            reader.number(row, column)
            if is_last:
                note(f"`{column}` is ignored on a routing's last step")
            elif column == "transfer_quantity":
                # Exports write 0 for no overlap.
                step.transfer_size = reader.amount(row, column) or None
                if step.transfer_size and any(way.mode.batch for way in step.modes):
                    raise row.error(column, "a batch ends all at once, so it has no transfer lots")
            else:
                step.max_wait = reader.lag(row, column, is_maximum=True)
                if (least := min(way.mode.wait for way in step.modes)) > step.max_wait:
                    reason = f"this is less than its `wait_after_minutes`, {format_number(least)}"
                    raise row.error(column, reason)


def _read_after(step: RoutingStep, steps: Routing, previous: str | None) -> Iterator[str]:
    row = step.row_with("after")
    if row is None:
        yield from [] if previous is None else [previous]
        return
    text = row.text("after")
    if step_name(text) in steps or text.lower() not in NOTHING:
        for name in map(step_name, [text] if step_name(text) in steps else items_in(text)):
            if name not in steps:
                raise row.error("after", unknown("step", name, steps))
            yield name
