"""What the checker makes of a schedule: each operation with the times that it really takes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from goap.core.numbers import Exact, simplest
from goap.core.result import Failure
from goap.core.schedule import Crew
from goap.scheduling.model.shop import Changeover, Interval, Measure, Mode, OperationId, Shop, Slot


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

    @property
    def key(self) -> OperationId:
        return self.slot.key

    @property
    def start(self) -> int:
        return self.slot.start

    @property
    def done(self) -> int:
        return self.end + self.mode.wait


class BrokenRuleError(Exception):
    """A schedule breaks a rule. `failure` says which, and in what row."""

    def __init__(self, rule: str, number: int, message: str) -> None:
        super().__init__(message)
        kind = rule if rule in ("step", "goal") else "constraint"
        constraint = rule if kind == "constraint" else None
        self.failure = Failure(kind=kind, step=number, message=message, constraint=constraint)  # type: ignore[arg-type]


class ResourceUse(NamedTuple):
    """An amount of a resource that is taken for an interval."""

    start: int
    end: int
    amount: int
    number: int
    """The row of the booking that it is for."""


def crew_uses(
    crew: Crew, segments: Iterable[Interval], number: int
) -> Iterator[tuple[str, ResourceUse]]:
    for start, end in segments:
        for name, amount in crew:
            yield name, ResourceUse(start, end, amount, number)


def first_overload(uses: list[ResourceUse], capacity: int) -> tuple[int, list[ResourceUse]] | None:
    """The first time at which the uses exceed the capacity, and those at work then."""
    changes = [(u.start, u.amount) for u in uses] + [(u.end, -u.amount) for u in uses]
    load = 0
    for time, change in sorted(changes):
        load += change
        if load > capacity:
            return time, [use for use in uses if use.start <= time < use.end]
    return None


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
    }


def weigh(level: Mapping[Measure, Exact], measures: Mapping[Measure, Exact]) -> Exact:
    return simplest(sum(weight * measures[name] for name, weight in level.items()))
