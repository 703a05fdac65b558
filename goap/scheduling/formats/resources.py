"""The tables about the plant's resources: what there is, its groups, and its downtime."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations_with_replacement, islice, product
from math import prod

from goap.core.limits import MAX_CAPACITY, MAX_GROUP_CHOICES, MAX_UNITS
from goap.core.numbers import Exact, format_number
from goap.core.schedule import Crew, format_crew
from goap.core.spelling import slip_of
from goap.io.notes import listed, note
from goap.scheduling.formats.cells import NOTHING, CellReader, Names, items_in
from goap.scheduling.formats.records import Record, Tables
from goap.scheduling.formats.shifts import read_shifts
from goap.scheduling.model.shop import Interval, Outage, Resource

ANY = "*"
_MOST_EFFICIENCY = 10
"""More is likelier to be a percentage that has lost its sign."""


class Resources:
    """A shop's resources. With no table of them, each machine in a routing is one, always open."""

    def __init__(self, tables: Tables, reader: CellReader) -> None:
        self._tables, self._reader = tables, reader
        self.by_name: dict[str, Resource] = {}
        self.efficiency: dict[str, Exact] = {}
        self._groups: dict[str, list[str]] = {}
        calendars = read_shifts(tables.get("shifts", []), reader)
        calendar_names = Names("calendar", calendars)
        for record in tables.get("resources", []):
            has_calendar = "calendar" in record
            shifts = calendars[calendar_names.require(record, "calendar")] if has_calendar else None
            self._add(record, Resource(record.text("resource"), shifts=shifts))
        if not self.by_name:
            self._add_machines()
        self._check_calendars(calendar_names)
        self._read_groups()
        self.names = Names("resource", [*self.by_name, *self._groups])
        for record in tables.get("downtime", []):
            self._add_downtime(record)

    def members(self, name: str) -> list[str]:
        """Those of a group; a resource is its own only member."""
        return self._groups.get(name, [name])

    def crews(self, record: Record, machine: str | None) -> list[Crew]:
        """Each way to fill the row's crew from the members of the groups that it names."""
        wanted = self._reader.crew(record, self.names)
        for name, amount in wanted:
            if name == machine:
                raise record.error("crew", f"{name} is already the machine")
            capacity = sum(self.by_name[member].capacity for member in self.members(name))
            if amount > capacity:
                reason = f"it needs {amount} of {name}, whose capacity is {capacity}"
                raise record.error("crew", reason)
            if batched := [m for m in self.members(name) if self.by_name[m].batch_size]:
                raise record.error("crew", f"{batched[0]} works in batches, so it cannot be a crew")
        if not any(name in self._groups for name, _ in wanted):
            return [wanted]
        picks = [list(islice(self._picks(*need), MAX_GROUP_CHOICES + 1)) for need in wanted]
        if prod(map(len, picks)) > MAX_GROUP_CHOICES:
            reason = f"its groups can fill this crew in more than {MAX_GROUP_CHOICES:,} ways"
            raise record.error("crew", f"{reason}; give those who are alike one row and a capacity")
        totals = (sum(chosen, Counter[str]()) for chosen in product(*picks))
        crews = [
            tuple(sorted(total.items()))
            for total in totals
            if machine not in total and all(n <= self.by_name[r].capacity for r, n in total.items())
        ]
        if not crews:
            reason = f"its groups have too few members to fill {format_crew(wanted)} at once"
            raise record.error("crew", reason)
        return list(dict.fromkeys(crews))

    def _picks(self, name: str, amount: int) -> Iterable[Counter[str]]:
        if name not in self._groups:
            return [Counter({name: amount})]
        return map(Counter, combinations_with_replacement(self._groups[name], amount))

    def _add(self, record: Record, resource: Resource) -> None:
        name, reader = resource.name, self._reader
        if name in self.by_name or name == ANY:
            raise record.error("resource", "this is listed twice" if name != ANY else "not a name")
        capacity = reader.count(record, "capacity", MAX_CAPACITY)
        size = reader.positive(record, "batch_size") if "batch_size" in record else None
        if size and capacity > MAX_UNITS:
            reason = f"a batch machine may have a capacity of at most {MAX_UNITS}"
            raise record.error("capacity", reason)
        self.by_name[name] = resource._replace(capacity=capacity, batch_size=size)
        if "efficiency" in record:
            self.efficiency[name] = efficiency = reader.positive(record, "efficiency")
            if efficiency > _MOST_EFFICIENCY and "%" not in record.text("efficiency"):
                text = format_number(efficiency)
                raise record.error("efficiency", f"if {text} is a percentage, write {text}%")

    def _add_machines(self) -> None:
        spellings: dict[str, str] = {}
        for record in self._tables.get("routings", []):
            name = record.cells["machine"].text if "machine" in record else "-"
            if name.lower() not in NOTHING:
                first = spellings.setdefault(re.sub(r"[\s_-]+", "", name.casefold()), name)
                if first.casefold() != name.casefold():
                    reason = f"is {name!r} the same as {first!r}? If not, list both in `resources`"
                    raise record.error("machine", reason)
                self.by_name.setdefault(first, Resource(first))

    def _check_calendars(self, calendars: Names) -> None:
        shifts = self._tables.get("shifts", [])
        rows = (record for record in self._tables.get("resources", []) if "calendar" in record)
        used = dict.fromkeys(calendars.require(record, "calendar") for record in rows)
        if shifts and not used:
            reason = "no resource works these shifts; name the calendar in the table `resources`"
            raise shifts[0].error("calendar", reason)
        for record in shifts:
            name = calendars.require(record, "calendar")
            if name not in used and (meant := slip_of(name, used)):
                reason = f"no resource works {name!r}; did you mean {meant!r}?"
                raise record.error("calendar", reason)
        if unused := [name for name in calendars.known if name not in used]:
            note(f"no resource works these calendars: {listed(unused)}")
        if overstaffed := [
            name
            for name, resource in self.by_name.items()
            if any((shift.capacity or 0) > resource.capacity for shift in resource.shifts or ())
        ]:
            note(f"a shift's `capacity` counts only up to that of these: {listed(overstaffed)}")

    def _read_groups(self) -> None:
        resources = Names("resource", self.by_name)
        for record in self._tables.get("resources", []):
            for text in _group_names(record):
                if resources.find(text) or text == ANY:
                    raise record.error(
                        "groups", f"a group cannot be named {text!r}, as a resource is"
                    )
                group = Names("group", self._groups).find(text) or text
                self._groups[group] = [
                    *dict.fromkeys([*self._groups.get(group, ()), record.text("resource")])
                ]

    def _add_downtime(self, record: Record) -> None:
        interval, names = _interval(record, self._reader), list(self.by_name)
        if record.text("resource") != ANY:
            names = self.members(self.names.require(record, "resource"))
        amount = self._reader.count(record, "amount", MAX_CAPACITY) if "amount" in record else None
        if amount and len(names) > 1:
            raise record.error("amount", "an amount is of one pool; give each resource a row")
        for name in names:
            old = self.by_name[name]
            if amount and amount > old.capacity:
                raise record.error("amount", f"{name} has a capacity of only {old.capacity}")
            if amount and amount < old.capacity:
                self.by_name[name] = old._replace(outages=(*old.outages, Outage(*interval, amount)))
            else:
                self.by_name[name] = old._replace(downtime=(*old.downtime, interval))


def _group_names(record: Record) -> Iterator[str]:
    texts = items_in(record.text("groups")) if "groups" in record else []
    return (text for text in texts if text and text.lower() not in NOTHING)


def _interval(record: Record, reader: CellReader) -> Interval:
    start, end = reader.time(record, "from", "from"), reader.time(record, "to", "to")
    if start is None or end is None:
        raise record.error("from" if start is None else "to", "this cell is empty")
    if end < start:
        raise record.error("to", "the downtime ends before it starts")
    return start, end
