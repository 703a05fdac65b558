"""Reads a schedule that anyone made: rows from a file, from Python or from an earlier solve."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from goap.core.errors import InputError, Place
from goap.core.frozen import FrozenDict
from goap.core.limits import MAX_CAPACITY
from goap.core.plan import Plan, WrittenStep
from goap.core.schedule import ScheduledStep
from goap.io.notes import listed, note
from goap.io.tables.escapes import unguard
from goap.io.tables.headings import plain
from goap.io.tables.sheets import parse_csv
from goap.io.text import PathLike, read_bytes, text_of
from goap.scheduling.formats import records
from goap.scheduling.formats.cells import CellReader, Edge, Names, step_name
from goap.scheduling.formats.records import Record
from goap.scheduling.model.shop import OperationId, Pin, Shop, Slot

_WORKBOOKS = ".xlsx", ".xlsm"


class WrittenSlot(NamedTuple):
    """One row of a given schedule, with the other numbers that the row states."""

    slot: Slot
    record: Record
    minutes: int | None
    changeover_minutes: int
    as_of: int | None
    added: int | None
    is_marked: bool
    """In the column `pinned`."""


def load_table(path: PathLike, table: str) -> list[Record]:
    """From a CSV file, or from the workbook's sheet of that name or else its only one."""
    file = os.fspath(path)
    if file.lower().endswith((".xls", ".ods", ".numbers")):
        raise InputError("save this workbook as .xlsx, or its sheet as CSV", Place(file))
    if not file.lower().endswith(_WORKBOOKS):
        # Line ends stay as they are, since a quoted name may have any.
        text = text_of(read_bytes(path), Place(file))
        # Under the header that we write, no names can make another delimiter seem likelier.
        sheet = parse_csv(text, file, "," if text.startswith("order,step,") else None)
        rows = [row._replace(cells=list(map(unguard, row.cells))) for row in sheet.rows]
        return records.read_sheet(table, replace(sheet, rows=rows))
    from goap.io.tables.workbooks import read_workbook

    sheets = read_workbook(path, lambda title: plain(title) == table) or read_workbook(path, bool)
    if len(sheets) != 1:
        raise InputError(f"the workbook has no sheet {table!r}", Place(file))
    return records.read_sheet(table, next(iter(sheets.values())))


def load_schedule(path: PathLike) -> Plan:
    """Its cells stay as they are written, since only the shop says what they mean."""
    rows, identifier = load_table(path, "schedule"), ""
    if os.fspath(path).lower().endswith(_WORKBOOKS):
        from goap.io.tables.workbooks import identifier_of

        identifier = identifier_of(path) or ""
    return Plan(
        tuple(WrittenStep("process", fields=FrozenDict({"record": record})) for record in rows),
        problem_digest=identifier if identifier.startswith("sha256:") else None,
    )


def read_slots(shop: Shop, schedule: Any) -> list[WrittenSlot]:
    """Names that the shop lacks are kept as they are, for the checker to object to."""
    rows = _records(schedule)
    reader = CellReader(rows, shop.clock, None, None)
    reader.date_order = reader.date_order or shop.date_order
    jobs, resources = Names("order", shop.jobs), Names("resource", shop.resources)
    slots = []
    for record in rows:
        job, step = record.text("order"), step_name(record.text("step"))
        machine = record.cells["machine"].text if "machine" in record else ""
        start = reader.time(record, "start", "at")
        if start is None:
            raise record.error("start", "this cell is empty")
        slot = Slot(
            OperationId(jobs.find(job) or job, step),
            resources.find(machine) or (None if machine in ("", "-") else machine),
            start,
            reader.time(record, "end", "at"),
            reader.count(record, "unit", MAX_CAPACITY) if "unit" in record else None,
            reader.crew(record, resources) if "crew" in record else None,
            reader.time(record, "changeover_start", "at"),
            reader.time(record, "changeover_end", "at"),
            reader.crew(record, resources, "changeover_crew")
            if "changeover_crew" in record
            else None,
            resources.require(record, "holds") if "holds" in record else None,
        )
        minutes = reader.minutes(record, "minutes") if "minutes" in record else None
        changeover = reader.minutes(record, "changeover_minutes", 0)
        as_of, added = (reader.time(record, column, "at") for column in ("as_of", "added"))
        is_marked = _is_marked(reader, record)
        slots.append(WrittenSlot(slot, record, minutes, changeover, as_of, added, is_marked))
    return slots


def with_marks(shop: Shop, rows: Iterable[WrittenSlot]) -> Shop:
    """The shop with each marked step pinned to its row's machine and start. Its own pins win."""
    pinned = {}
    for slot in (row.slot for row in rows if row.is_marked):
        operation = shop.operations.get(slot.key)
        is_free = operation and operation.pin in (Pin(), Pin(slot.machine))
        if operation and is_free and not operation.is_running:
            pinned[slot.key] = operation._replace(pin=Pin(slot.machine, slot.start))
    return replace(shop, operations=FrozenDict(shop.operations | pinned)) if pinned else shop


def check_marks(shop: Shop, rows: Iterable[WrittenSlot]) -> None:
    """Before solving around them: refuses a wrong machine, and notes marks that have no effect."""
    unknown, overruled = [], []
    for slot, record in ((row.slot, row.record) for row in rows if row.is_marked):
        operation = shop.operations.get(slot.key)
        if operation is None:
            unknown.append(str(slot.key))
        elif operation.is_running:
            continue
        elif any(
            given not in (None, marked)
            for given, marked in zip(operation.pin, (slot.machine, slot.start), strict=True)
        ):
            overruled.append(str(slot.key))
        elif operation.pin.start is None and all(
            mode.machine != slot.machine for mode in operation.modes
        ):
            allowed = ", ".join(dict.fromkeys(mode.machine or "none" for mode in operation.modes))
            reason = f"{slot.key} is pinned to {slot.machine or 'none'}; it may use {allowed}"
            raise record.error("machine", reason)
    if unknown:
        note(f"these are marked as pinned, but the shop has no such work left: {listed(unknown)}")
    if overruled:
        note(f"the shop pins these elsewhere, so their marks are not used: {listed(overruled)}")


def read_time(shop: Shop, name: str, value: object, edge: Edge) -> int | None:
    """An argument that is a time, written as in the shop's own tables."""
    record = records.read_mapping("arguments", 0, {"now": value}, Place())
    try:
        return CellReader([record], shop.clock, ".", shop.date_order).time(record, "now", edge)
    except InputError as error:
        raise InputError(error.reason, Place(path=name)) from None


def _is_marked(reader: CellReader, record: Record) -> bool:
    try:
        return reader.truth(record, "pinned", False)
    except InputError as error:
        # Schedules that were saved before this column was read may have anything in it.
        note(f"{error}; this step is not pinned")
        return False


def _records(schedule: Any) -> list[Record]:
    if isinstance(schedule, Iterable) and not hasattr(schedule, "columns"):
        is_list = not isinstance(schedule, str | bytes | dict)
        schedule = list(map(_fields, schedule)) if is_list else schedule
    rows = []
    for number, row in enumerate(records.rows_of(schedule, "schedule"), 1):
        record = row.get("record")
        is_read = isinstance(record, Record)
        rows.append(record if is_read else records.read_mapping("schedule", number, row, Place()))
    return rows  # type: ignore[return-value]


def _fields(step: object) -> object:
    if isinstance(step, ScheduledStep):
        # An empty cell says nothing, and takes as long to read as any other.
        return {column: value for column, value in step.row().items() if value is not None}
    if isinstance(step, WrittenStep):
        return step.fields
    if hasattr(step, "action") or isinstance(step, str):
        raise InputError(f"a shop's schedule needs an order, a step and a start, unlike {step}")
    return step
