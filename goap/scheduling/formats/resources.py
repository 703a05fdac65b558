"""The tables about the plant: resources, shifts, downtime and changeovers."""

from __future__ import annotations

import re

from goap.core.clock import DAY_MINUTES
from goap.core.limits import MAX_CAPACITY
from goap.core.schedule import Crew
from goap.core.spelling import slip_of
from goap.io.notes import listed, note
from goap.io.tables import dates
from goap.scheduling.formats.cells import NOTHING, CellReader, Names, blaming
from goap.scheduling.formats.records import Record, Tables
from goap.scheduling.model.shop import Changeover, Interval, Resource, Shift

ANY = "*"


def read_resources(tables: Tables, reader: CellReader, products: Names) -> dict[str, Resource]:
    """With no `resources` table, each machine that a routing names is one, always open."""
    calendars = _read_shifts(tables.get("shifts", []), reader)
    calendar_names = Names("calendar", calendars)
    resources: dict[str, Resource] = {}
    for record in tables.get("resources", []):
        name = record.text("resource")
        if name in resources or name == ANY:
            raise record.error("resource", "this is listed twice" if name != ANY else "not a name")
        shifts = None
        if "calendar" in record:
            shifts = calendars[calendar_names.require(record, "calendar")]
        capacity = reader.count(record, "capacity", MAX_CAPACITY)
        product = _product(record, "set_up_for", products) if "set_up_for" in record else None
        resources[name] = Resource(name, capacity, shifts, (), product)
    if not resources:
        spellings: dict[str, str] = {}
        for record in tables.get("routings", []):
            name = record.cells["machine"].text if "machine" in record else "-"
            if name.lower() not in NOTHING:
                first = spellings.setdefault(re.sub(r"[\s_-]+", "", name.casefold()), name)
                if first.casefold() != name.casefold():
                    reason = f"is {name!r} the same as {first!r}? If not, list both in `resources`"
                    raise record.error("machine", reason)
                resources.setdefault(first, Resource(first))
    if calendars and all(resource.shifts is None for resource in resources.values()):
        reason = "no resource works these shifts; name the calendar in the table `resources`"
        raise tables["shifts"][0].error("calendar", reason)
    used = dict.fromkeys(
        calendar_names.require(r, "calendar")
        for r in tables.get("resources", [])
        if "calendar" in r
    )
    for record in tables.get("shifts", []):
        name = calendar_names.require(record, "calendar")
        if name not in used and (meant := slip_of(name, used)):
            raise record.error("calendar", f"no resource works {name!r}; did you mean {meant!r}?")
    if unused := [name for name in calendars if name not in used]:
        note(f"no resource works these calendars: {listed(unused)}")

    names = Names("resource", resources)
    for record in tables.get("downtime", []):
        interval = _interval(record, reader)
        is_all = record.text("resource") == ANY
        for name in list(resources) if is_all else [names.require(record, "resource")]:
            resources[name] = resources[name]._replace(
                downtime=(*resources[name].downtime, interval)
            )
    return resources


def read_changeovers(
    records: list[Record], reader: CellReader, resources: dict[str, Resource], products: Names
) -> list[Changeover]:
    names = Names("resource", resources)
    rules: dict[tuple[str | None, ...], Changeover] = {}
    for record in records:
        machine = None if record.text("machine") == ANY else names.require(record, "machine")
        before, after = (
            None if record.text(column) == ANY else _product(record, column, products)
            for column in ("from", "to")
        )
        crew = read_crew(record, reader, resources, names, machine)
        rule = Changeover(machine, before, after, reader.minutes(record, "minutes"), crew)
        if rules.setdefault(rule[:3], rule) != rule:
            raise record.error("minutes", "an earlier row gives this changeover differently")
    return list(rules.values())


def read_crew(
    record: Record,
    reader: CellReader,
    resources: dict[str, Resource],
    names: Names,
    machine: str | None,
) -> Crew:
    crew = reader.crew(record, names)
    for name, amount in crew:
        if name == machine:
            raise record.error("crew", f"{name} is already the machine")
        if amount > resources[name].capacity:
            reason = f"it needs {amount} of {name}, whose capacity is {resources[name].capacity}"
            raise record.error("crew", reason)
    return crew


def _product(record: Record, column: str, products: Names) -> str:
    """It may be one that is no longer made, but not a slip for one that is."""
    text = record.text(column)
    if products.find(text) is None and (meant := slip_of(text, products.known)):
        raise record.error(column, f"unknown product {text!r}; did you mean {meant!r}?")
    return products.find(text) or text


def _read_shifts(records: list[Record], reader: CellReader) -> dict[str, tuple[Shift, ...]]:
    calendars: dict[str, set[Shift]] = {}
    for record in records:
        if reader.clock.start is None:
            raise record.error("days", "shifts need a date in the setting `start`")
        with blaming(record, "days"):
            days = dates.read_weekdays(record.text("days"))
        with blaming(record, "from"):
            start = dates.read_time_of_day(record.text("from"))
        with blaming(record, "to"):
            end = dates.read_time_of_day(record.text("to"))
        end += DAY_MINUTES if end <= start else 0
        name = Names("calendar", calendars).find(record.text("calendar")) or record.text("calendar")
        calendars.setdefault(name, set()).update(Shift(day, start, end) for day in days)
    return {name: tuple(sorted(shifts)) for name, shifts in calendars.items()}


def _interval(record: Record, reader: CellReader) -> Interval:
    start, end = reader.time(record, "from", "from"), reader.time(record, "to", "to")
    if start is None or end is None:
        raise record.error("from" if start is None else "to", "this cell is empty")
    if end < start:
        raise record.error("to", "the downtime ends before it starts")
    return start, end
