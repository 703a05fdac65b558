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
from goap.io.tables.escapes import unguard
from goap.io.tables.headings import plain
from goap.io.tables.sheets import parse_csv
from goap.io.text import PathLike, read_bytes, text_of
from goap.scheduling.formats import records
from goap.scheduling.formats.cells import CellReader, Names, step_name
from goap.scheduling.formats.records import Record
from goap.scheduling.model.shop import OperationId, Shop, Slot

_WORKBOOKS = ".xlsx", ".xlsm"


class WrittenSlot(NamedTuple):
    """One row of a given schedule, with the other numbers that the row states."""

    slot: Slot
    record: Record
    minutes: int | None
    changeover_minutes: int
    as_of: int | None
    added: int | None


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
        slots.append(WrittenSlot(slot, record, minutes, changeover, as_of, added))
    return slots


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
        return step.row()
    if isinstance(step, WrittenStep):
        return step.fields
    if hasattr(step, "action") or isinstance(step, str):
        raise InputError(f"a shop's schedule needs an order, a step and a start, unlike {step}")
    return step
