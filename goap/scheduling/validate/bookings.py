"""What the checker makes of a schedule: each operation with the times that it really takes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from goap.core.numbers import Exact, simplest
from goap.core.result import Failure
from goap.scheduling.model.shop import (
    Changeover,
    Interval,
    Measure,
    Mode,
    OperationId,
    Point,
    Shop,
    Slot,
)


@dataclass(slots=True)
class Booking:
    """A row of a schedule, with its mode and the times at which work and changeover go on."""

    number: int
    """Its row in the schedule, counting from 1."""
    slot: Slot
    mode: Mode
    end: int
    segments: list[Interval]
    rule: Changeover | None = None
    changeover: list[Interval] = field(default_factory=list)
    held_until: int | None = None
    """The end of its hold, if it has one."""
    host: Booking | None = None
    """The booking that has taken the machine for it: its cycle's first lot, or its holder."""

    @property
    def key(self) -> OperationId:
        return self.slot.key

    @property
    def start(self) -> int:
        return self.slot.start

    @property
    def done(self) -> int:
        return self.end + self.mode.wait

    @property
    def frees_machine(self) -> int:
        holds_it = self.mode.hold and self.mode.hold.resource == self.mode.machine
        return max(self.end, self.held_until or 0) if holds_it else self.end

    @property
    def shares_cycle(self) -> bool:
        """Its machine and its crew are then counted with its host."""
        return self.host is not None and self.mode.batch is not None

    def at(self, point: Point) -> int:
        return {"start": self.start, "end": self.end, "finish": self.done}[point]


class BrokenRuleError(Exception):
    """A schedule breaks a rule. `failure` says which, and in what row."""

    def __init__(self, rule: str, number: int, message: str) -> None:
        super().__init__(message)
        kind = rule if rule in ("step", "goal") else "constraint"
        constraint = rule if kind == "constraint" else None
        self.failure = Failure(kind=kind, step=number, message=message, constraint=constraint)  # type: ignore[arg-type]


def measure(shop: Shop, finishes: Mapping[str, int], changeover_time: int) -> dict[Measure, Exact]:
    """Of the jobs that have a finish."""
    jobs = [(shop.jobs[name], finish) for name, finish in finishes.items()]
    late = [(job, finish - job.due) for job, finish in jobs if job.due is not None]
    return {
        "makespan": max(finishes.values(), default=0),
        "tardiness": simplest(sum(job.weight * max(0, minutes) for job, minutes in late)),
        "late_orders": sum(minutes > 0 for _, minutes in late),
        "flow_time": sum(max(0, finish - job.release) for job, finish in jobs),
        "changeover_time": changeover_time,
        "earliness": simplest(sum(job.early_weight * max(0, -minutes) for job, minutes in late)),
    }


def weigh(level: Mapping[Measure, Exact], measures: Mapping[Measure, Exact]) -> Exact:
    return simplest(sum(weight * measures[name] for name, weight in level.items()))
