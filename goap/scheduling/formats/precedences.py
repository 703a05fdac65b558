"""The `precedences` table: rows that tie a step, or a whole order, to another."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from goap.io.tables.headings import plain
from goap.scheduling.formats.cells import CellReader, Names
from goap.scheduling.formats.records import Record
from goap.scheduling.model.shop import Operation, OperationId, Point, Precedence, TimeLag

_KINDS: dict[str, tuple[Point, Point]] = {
    "finish-start": ("finish", "start"),
    "start-start": ("start", "start"),
    "finish-finish": ("finish", "finish"),
    "start-finish": ("start", "finish"),
}
_SPELLINGS = {
    plain(spelling): kind
    for kind, (since, until) in _KINDS.items()
    for spelling in (kind, since[0] + until[0], f"{since} to {until}")
}


class Steps(NamedTuple):
    """What one side of a row names: a step, or all those of an order."""

    first: Sequence[OperationId]
    last: Sequence[OperationId]

    def at(self, point: Point) -> Sequence[OperationId]:
        return self.first if point == "start" else self.last


def add_precedence(
    record: Record,
    reader: CellReader,
    earlier: Steps,
    later: Steps,
    operations: dict[OperationId, Operation],
) -> None:
    """An order starts with the soonest of its first steps, and finishes with the latest last."""
    kind = "finish-start"
    if "kind" in record:
        spelt = _SPELLINGS.get(plain(record.text("kind")).replace("end", "finish"))
        kind = Names("kind", _KINDS).require(record, "kind", spelt)
    since, until = _KINDS[kind]
    least = reader.lag(record, "lag_minutes") if "lag_minutes" in record else 0
    most = None
    if "max_lag_minutes" in record:
        most = reader.lag(record, "max_lag_minutes", is_maximum=True)
        if most < least:
            raise record.error("max_lag_minutes", f"this is less than `lag_minutes`, {least}")
    sides = (earlier, since, "after_step", "finish"), (later, until, "step", "start")
    for steps, point, column, binds_all in sides:
        # Only a minimum from a finish, or to a start, binds each of several steps alike.
        if len(steps.at(point)) > 1 and (point != binds_all or most is not None):
            end = "first" if point == "start" else "last"
            reason = f"order {steps.first[0].job} has several {end} steps; say which is meant"
            raise record.error(column, reason)
    is_plain = kind == "finish-start" and least >= 0
    links = tuple(Precedence(key, least) for key in earlier.last if is_plain)
    lags = tuple(
        TimeLag(key, since, until, None if is_plain else least, most)
        for key in earlier.at(since)
        if not is_plain or most is not None
    )
    for key in later.at(until):
        old = operations[key]
        operations[key] = old._replace(after=old.after + links, lags=old.lags + lags)
