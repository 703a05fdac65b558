"""The `settings` table: the clock, the objective, and how numbers and dates are written."""

from __future__ import annotations

from datetime import datetime, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from goap.core.clock import MINUTE, Clock
from goap.core.errors import unknown
from goap.core.frozen import FrozenDict
from goap.io.objectives import read_ranks
from goap.io.tables import dates
from goap.io.tables.headings import plain
from goap.io.text import encoding_named
from goap.scheduling.formats.cells import CellReader, Names, blaming, localise, step_name
from goap.scheduling.formats.records import Record, Tables
from goap.scheduling.model.shop import MAKESPAN, MEASURES, Measure, Objective

FORMAT_VERSION = 2
SETTINGS = (
    *("start", "objective", "timezone"),
    *("date_order", "decimal", "encoding", "name", "version", "columns"),
)
MOST_LEVELS = 4

_MEASURES: dict[str, Measure] = {plain(name): name for name in MEASURES}
_MEASURES |= dict.fromkeys(["weightedtardiness", "lateness"], "tardiness")
_MEASURES |= dict.fromkeys(["changeover", "changeovers"], "changeover_time")
_DATE_ORDERS: dict[str, dates.DateOrder] = {"dmy": "dmy", "mdy": "mdy"}
_DECIMAL_MARKS = {".": ".", ",": ",", "point": ".", "comma": ","}


class Settings(NamedTuple):
    """A shop's name and objective, and the reader for its cells."""

    name: str | None
    objective: Objective
    reader: CellReader


def read_settings(tables: Tables) -> Settings:
    given = _by_name(tables.get("settings", []))
    read_version(tables)
    read_encoding(tables.get("settings", []))
    order = _choice(given.get("date_order"), "date order", list(_DATE_ORDERS))
    mark = _choice(given.get("decimal"), "decimal mark", list(_DECIMAL_MARKS))
    records = [record for table in tables.values() for record in table]
    reader = CellReader(records, Clock(), _DECIMAL_MARKS.get(mark), _DATE_ORDERS.get(order))
    reader.clock = _clock(given, reader.date_order)
    objective = MAKESPAN
    if "objective" in given:
        with blaming(given["objective"], "value"):
            objective = parse_objective(given["objective"].text("value"))
    return Settings(given["name"].text("value") if "name" in given else None, objective, reader)


def read_version(tables: Tables) -> int:
    record = _by_name(tables.get("settings", [])).get("version")
    version = step_name(record.text("value")) if record else "1"
    if record and version not in map(str, range(1, FORMAT_VERSION + 1)):
        reason = f"this release of goap reads shops up to format version {FORMAT_VERSION}"
        raise record.error("value", f"{reason}; upgrade goap")
    return int(version)


def read_encoding(settings: list[Record]) -> str | None:
    for record in settings:
        if "value" in record and plain(record.text("setting")) == "encoding":
            with blaming(record, "value"):
                return encoding_named(record.text("value"))
    return None


def parse_objective(text: str) -> Objective:
    """`tardiness then 2 * changeover_time + makespan`. Raises `ValueError`."""
    ranks = [FrozenDict(rank) for rank in read_ranks(text, _MEASURES)]
    if len(ranks) > MOST_LEVELS:
        raise ValueError(f"an objective may have at most {MOST_LEVELS} ranks")
    return tuple(ranks)


def _by_name(records: list[Record]) -> dict[str, Record]:
    known, given = {plain(name): name for name in SETTINGS}, {}
    for record in records:
        name = known.get(plain(record.text("setting")))
        if name is None:
            raise record.error("setting", unknown("setting", record.text("setting"), SETTINGS))
        if name in given:
            raise record.error("setting", "this setting is given twice")
        if "value" in record:
            given[name] = record
    return given


def _choice(record: Record | None, kind: str, choices: list[str]) -> str:
    return Names(kind, choices).require(record, "value") if record else ""


def _clock(given: dict[str, Record], order: dates.DateOrder | None) -> Clock:
    zone = _zone(given["timezone"]) if "timezone" in given else None
    record = given.get("start")
    if record is None or record.text("value") == "0":
        if zone:
            raise given["timezone"].error("value", "a time zone needs the setting `start`")
        return Clock()
    with blaming(record, "value"):
        start = dates.read_moment(record.text("value"), order, record.epoch)
        if not 1900 < start.year < 9000:
            raise ValueError(f"the year {start.year} is out of range")
        if not isinstance(start, datetime):
            start = datetime(start.year, start.month, start.day)
        start += MINUTE * bool(start.second)
        start = start.replace(second=0)
        if zone:
            in_zone = Clock(start.replace(tzinfo=zone))
            start = localise(start, in_zone, record.text("value")).astimezone(zone)
    return Clock(start)


def _zone(record: Record) -> tzinfo:
    try:
        return ZoneInfo(record.text("value"))
    except (KeyError, ValueError, OSError):
        return ZoneInfo(Names("time zone", sorted(available_timezones())).require(record, "value"))
