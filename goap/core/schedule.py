"""A schedule is a plan whose steps have times."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, TypeAlias

from goap.core.clock import format_moment
from goap.core.frozen import FrozenDict
from goap.core.plan import Plan, Step

Crew: TypeAlias = tuple[tuple[str, int], ...]
"""Resources and their amounts, in order of name. They are in use only while work goes on."""
Time: TypeAlias = int | float | datetime
Span: TypeAlias = tuple[Time, Time]
Row: TypeAlias = dict[str, Any]
TableName: TypeAlias = Literal["steps", "orders", "machines", "dispatch", "changes", "stock"]

_NOT_DISPATCHED = frozenset({"activity", "quantity", "due", "changeover_crew", "pinned"})
"""Details that a dispatch row says in its own way, or that only the steps' table takes back."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ScheduledStep(Step):
    """Times are datetimes in a dated shop, and numbers otherwise."""

    job: str | int
    step: str | int
    machine: str | int | None
    start: Time
    end: Time
    minutes: int | float
    """Of work, without pauses."""
    product: str | None = None
    unit: int | None = None
    crew: Crew = ()
    segments: tuple[Span, ...] = ()
    """When work goes on."""
    changeover: tuple[Span, ...] = ()
    """When the machine is changed over for it."""
    changeover_minutes: int = 0
    changeover_from: str | None = None
    """What the machine was set up for before."""
    critical: bool = False
    pinned: bool = False
    """The shop pins its start, or its row was marked."""
    status: Literal["done", "running"] | None = None
    as_of: Time | None = None
    """After rescheduling: whether it had begun by then."""
    added: Time | None = None
    """The time of the rescheduling that it joined the schedule in, if it was not in the first."""
    after: tuple[int, ...] | None = None
    """In a domain's plan, the steps that must be over first, counting from 1."""
    quantity: int | float | None = None
    """The order's, less what the shop's `progress` says is done."""
    due: Time | None = None
    """The order's due date, or else its deadline."""
    changeover_crew: Crew = ()
    details: FrozenDict[str, Any] = field(default_factory=FrozenDict)
    """The columns that only some shops have, such as `holds`. Each step has them all."""

    def row(self) -> Row:
        if self.after is not None:
            times = {"start": self.start, "end": self.end, "resources": format_crew(self.crew)}
            return {
                "step": self.step,
                **Step.row(self),
                **times,
                "after": self.after,
                **self.details,
            }
        past = {"status": self.status, "as_of": self.as_of, "added": self.added}
        return {
            "order": self.job,
            "step": self.step,
            "product": self.product,
            "machine": self.machine,
            "unit": self.unit,
            "crew": format_crew(self.crew),
            "start": self.start,
            "end": self.end,
            "minutes": self.minutes,
            "changeover_start": self.changeover[0][0] if self.changeover else None,
            "changeover_end": self.changeover[-1][1] if self.changeover else None,
            "changeover_minutes": self.changeover_minutes,
            "changeover_from": self.changeover_from,
            "critical": self.critical,
            **({} if self.as_of is None else past),
            "pinned": self.pinned,
            **self.details,
        }

    def to_dict(self) -> dict[str, Any]:
        row = self.row()
        if self.after is not None:
            return json_row(row) | {"args": list(self.args), "after": list(self.after)}
        named = {"action": self.action, "args": list(self.args), "job": row.pop("order")}
        if not isinstance(self.start, datetime):
            return named | row | {"segments": list(map(list, self.segments))}
        segments = [[to_json(start), to_json(end)] for start, end in self.segments]
        return named | json_row(row) | {"segments": segments}


@dataclass(frozen=True, slots=True, kw_only=True)
class Schedule(Plan):
    """Its steps are `ScheduledStep`s, in order of their start. A result's `rows` has the rest."""

    measures: FrozenDict[str, int | float] = field(compare=False)
    tables: FrozenDict[str, tuple[Mapping[str, Any], ...]] = field(compare=False, repr=False)

    @property
    def scheduled(self) -> list[ScheduledStep]:
        return [step for step in self.steps if isinstance(step, ScheduledStep)]

    def rows(self, table: TableName = "steps") -> list[Row]:
        if table == "dispatch":
            steps = [step for step in self.scheduled if step.machine is not None]
            steps.sort(key=lambda step: (step.machine, step.unit or 0))
            return [row for step in steps for row in _activities(step)]
        if table != "steps":
            return [dict(row) for row in self.tables.get(table, ())]
        return [step.row() for step in self.scheduled]

    def figures(self) -> dict[str, Any]:
        """What JSON output has besides the steps."""
        tables = {name: list(map(json_row, rows)) for name, rows in self.tables.items()}
        return {"measures": dict(self.measures), **tables}


def format_crew(crew: Crew) -> str | None:
    return " + ".join(name if n == 1 else f"{n} x {name}" for name, n in crew) or None


def format_cell(column: str, value: Any) -> str:
    """For people."""
    if value is None:
        return ""
    return f"{value:.0%}" if column == "utilisation" else format_moment(value)


def json_row(row: Mapping[str, Any]) -> Row:
    return {column: to_json(value) for column, value in row.items()}


def to_json(value: object) -> object:
    return value.isoformat() if isinstance(value, datetime) else value


def _activities(step: ScheduledStep) -> Iterator[Row]:
    crews = {"work": step.crew, "changeover": step.changeover_crew, "pause": ()}
    for activity, spans in ("changeover", step.changeover), ("work", step.segments):
        for number, span in enumerate(spans):
            pause = [("pause", (spans[number - 1][1], span[0]))] if number else []
            for name, (start, end) in [*pause, (activity, span)]:
                row = {
                    "machine": step.machine,
                    "unit": step.unit,
                    "activity": name,
                    "start": start,
                    "end": end,
                    "order": step.job,
                    "step": step.step,
                    "product": step.product,
                    "quantity": step.quantity,
                    "crew": format_crew(crews[name]),
                    "due": step.due,
                }
                yield row | {k: v for k, v in step.details.items() if k not in _NOT_DISPATCHED}
