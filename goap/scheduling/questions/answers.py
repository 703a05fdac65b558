"""What `promise`, `compare` and `bottlenecks` return."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from goap.core.display import Displayed
from goap.core.errors import InputError, unknown
from goap.core.frozen import FrozenDict
from goap.core.result import Result, Status
from goap.core.schedule import Row, Schedule, json_row, to_json
from goap.scheduling.model.shop import Shop
from goap.scheduling.validate.schedule import Checked

_MOST_ORDERS_SHOWN = 15


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer(Displayed):
    """The answer to a question about a shop: a status, a sentence or two, and some tables."""

    status: Status
    explanation: str
    _rows: Sequence[Mapping[str, Any]] = field(default=(), repr=False)

    def __str__(self) -> str:
        return f"{self.status}: {self.explanation}"

    def __bool__(self) -> bool:
        return self.status in ("optimal", "feasible")

    def _tables(self) -> Iterator[tuple[str, list[Row]]]:
        """For people: each with its heading. None is empty."""
        raise NotImplementedError


@dataclass(frozen=True, slots=True, kw_only=True)
class Promise(Answer):
    """When a new order can be finished. It is true in an `if` when there is such a date, and any
    wanted date can be kept without making another order late.

    The `status` is `optimal` if `earliest` is proven to be so, `feasible` if it is the best that
    was found, `unsolvable` if there is no such date, and `unknown` if the time ran out.
    """

    order: str
    earliest: datetime | int | None = None
    """The earliest finish that makes no other order late, nor a late one later."""
    lower_bound: datetime | int | None = None
    """No such finish is earlier."""
    wanted: datetime | int | None = None
    wanted_status: Status | None = None
    """`optimal` if no way to keep the wanted date adds less tardiness, `feasible` if there may be
    one, `unsolvable` if that date cannot be kept at all, or `unknown`."""
    added_tardiness: int | float | None = None
    """What the wanted date costs the others: their added minutes late, times their weights."""
    shop: Shop | None = None
    """With the new order, which is due at the date that `plan` keeps."""
    plan: Schedule | None = field(default=None, repr=False)
    """Verified for `shop`. It keeps the wanted date if it can, and otherwise the earliest."""

    def __bool__(self) -> bool:
        is_harmless = not any(row["added_minutes_late"] for row in self._rows)
        is_kept = self.wanted_status in (None, "optimal", "feasible")
        return self.earliest is not None and is_kept and is_harmless

    def rows(self) -> list[Row]:
        """The other orders that finish at another time in `plan`. Those that it harms are first."""
        return [dict(row) for row in self._rows]

    def to_dict(self) -> dict[str, Any]:
        """The object that `goap promise --json` prints."""
        names = "status", "order", "earliest", "lower_bound", "wanted", "wanted_status"
        return {
            **{name: to_json(getattr(self, name)) for name in names},
            "added_tardiness": self.added_tardiness,
            "explanation": self.explanation,
            "verified": self.plan is not None,
            "changed_orders": list(map(json_row, self._rows)),
            "measures": dict(self.plan.measures) if self.plan else None,
            "steps": [step.to_dict() for step in self.plan or ()],
        }

    def _tables(self) -> Iterator[tuple[str, list[Row]]]:
        columns = "step", "machine", "crew", "start", "end", "minutes"
        steps = self.plan.scheduled if self.plan else []
        if own := [step.row() for step in steps if step.job == self.order]:
            yield f"Order {self.order}", [{name: row[name] for name in columns} for row in own]
        yield from _first_orders("Other orders that change", self.rows())


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison(Answer):
    """Scenarios side by side. The first is the base.

    The `status` is the first of `unknown`, `unsolvable`, `feasible` and `optimal` that any has.
    """

    shops: FrozenDict[str, Shop] = field(repr=False)
    results: FrozenDict[str, Result] = field(repr=False)
    _orders: Sequence[Mapping[str, Any]] = field(repr=False)

    def rows(self, table: Literal["scenarios", "orders"] = "scenarios") -> list[Row]:
        """Each scenario with its measures, or the orders that differ from the base."""
        tables = {"scenarios": self._rows, "orders": self._orders}
        if table not in tables:
            raise InputError(unknown("table", str(table), tables))
        return [dict(row) for row in tables[table]]

    def to_dict(self) -> dict[str, Any]:
        """The object that `goap compare --json` prints."""
        scenarios = [
            {**row, "explanation": self.results[row["scenario"]].explanation} for row in self._rows
        ]
        return {
            "status": self.status,
            "explanation": self.explanation,
            "scenarios": scenarios,
            "changed_orders": list(map(json_row, self._orders)),
        }

    def _tables(self) -> Iterator[tuple[str, list[Row]]]:
        yield "Scenarios", self.rows()
        for name in self.results:
            rows = [row for row in self.rows("orders") if row.pop("scenario") == name]
            yield from _first_orders(f"Orders that change in {name}", rows)


@dataclass(frozen=True, slots=True, kw_only=True)
class Bottlenecks(Answer):
    """What more of each resource or material would gain.

    The `status` is `optimal` if all the gains are proven, and `feasible` if some are only the best
    that was found. If the shop itself has no schedule, it is `unsolvable` or `unknown`.
    """

    bottleneck: str | None = None
    """The resource or item that gains most; `None` if none gains anything."""
    cost: int | float | None = None
    """Of the shop as it is."""

    def rows(self) -> list[Row]:
        """One for each change that was tried, the greatest gain first."""
        return [dict(row) for row in self._rows]

    def to_dict(self) -> dict[str, Any]:
        """The object that `goap bottlenecks --json` prints."""
        names = "status", "explanation", "bottleneck", "cost"
        return {**{name: getattr(self, name) for name in names}, "changes": self.rows()}

    def _tables(self) -> Iterator[tuple[str, list[Row]]]:
        hidden = "kind", "flow_time", "changeover_time"
        if rows := [{c: v for c, v in row.items() if c not in hidden} for row in self._rows]:
            yield "Changes that were tried", rows


def changed_orders(before: Checked, after: Checked) -> list[Row]:
    """Those whose finish or lateness differs, by how much later than due they have become."""

    def lateness(checked: Checked, name: str) -> int | None:
        job = checked.shop.jobs.get(name)
        return None if job is None or job.due is None else max(0, checked.finishes[name] - job.due)

    rows, moment = [], after.shop.clock.moment
    for name, job in (before.shop.jobs | after.shop.jobs).items():
        old, new = before.finishes.get(name), after.finishes.get(name)
        was_late, is_late = lateness(before, name), lateness(after, name)
        if (old, was_late) == (new, is_late):
            continue
        if old is None or new is None:
            change = "new" if old is None else "removed"
        else:
            change = "later" if new > old else "earlier" if new < old else "due date"
        rows.append(
            {
                "order": name,
                "change": change,
                "due": None if job.due is None else moment(job.due),
                "old_finish": None if old is None else moment(old),
                "finish": None if new is None else moment(new),
                "minutes_late": is_late,
                "added_minutes_late": (is_late or 0) - (was_late or 0),
            }
        )
    return sorted(rows, key=lambda row: -row["added_minutes_late"])


def _first_orders(heading: str, rows: list[Row]) -> Iterator[tuple[str, list[Row]]]:
    if len(rows) > _MOST_ORDERS_SHOWN:
        heading += f": the first {_MOST_ORDERS_SHOWN} of {len(rows):,}"
    if rows:
        yield heading, rows[:_MOST_ORDERS_SHOWN]
