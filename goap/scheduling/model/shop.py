"""A scheduling problem: the one form that tables, Python and benchmark files are all read into.

Times are minutes on the shop's clock. An interval includes its start and not its end.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias, get_args

from goap.core.amendments import Amendment
from goap.core.clock import Clock
from goap.core.display import Displayed
from goap.core.frozen import FrozenDict
from goap.core.numbers import Exact, simplest
from goap.core.origin import Origin
from goap.core.schedule import Crew

Measure: TypeAlias = Literal["makespan", "tardiness", "late_orders", "flow_time", "changeover_time"]
MEASURES: tuple[Measure, ...] = get_args(Measure)
Objective: TypeAlias = tuple[FrozenDict[Measure, Exact], ...]
"""Its levels: weighted sums of measures, the most important first."""
MAKESPAN: Objective = (FrozenDict({"makespan": 1}),)

Interval: TypeAlias = tuple[int, int]


class OperationId(NamedTuple):
    """An operation's name: its order, and its step in that order's routing."""

    job: str
    step: str

    def __str__(self) -> str:
        return f"{self.job} step {self.step}"


class Shift(NamedTuple):
    """A weekly shift, by the wall clock. Monday is 0; `end` is past 24:00 for a night."""

    weekday: int
    start: int
    end: int


class Resource(NamedTuple):
    """A machine, a pool of identical ones, or a crew."""

    name: str
    capacity: int = 1
    shifts: tuple[Shift, ...] | None = None
    """`None` is always open."""
    downtime: tuple[Interval, ...] = ()
    set_up_for: str | None = None


class Mode(NamedTuple):
    """One way to do an operation. With no minutes it occupies nothing."""

    machine: str | None
    minutes: int
    crew: Crew = ()
    wait: int = 0
    """On the wall clock, before any later step and before the job counts as finished."""
    pausable: bool = True

    @property
    def resources(self) -> list[str]:
        names = [name for name, _ in self.crew] if self.crew else []
        return names if self.machine is None else [self.machine, *names]


class Precedence(NamedTuple):
    """An operation that must have finished, and waited, at least `lag` minutes before."""

    key: OperationId
    lag: int = 0


class Pin(NamedTuple):
    """The machine or the start, or both, that an operation must have."""

    machine: str | None = None
    start: int | None = None


class Operation(NamedTuple):
    """One step of one job, done in exactly one of its modes."""

    key: OperationId
    modes: tuple[Mode, ...]
    after: tuple[Precedence, ...] = ()
    pin: Pin = Pin()


class Job(NamedTuple):
    """An order. Its due date may be missed at a cost, and its deadline may not."""

    name: str
    product: str
    quantity: Exact = 1
    release: int = 0
    due: int | None = None
    deadline: int | None = None
    weight: Exact = 1


class Changeover(NamedTuple):
    """A machine's set-up between two products. `None` stands for any. It may always pause."""

    machine: str | None
    before: str | None
    after: str | None
    minutes: int
    crew: Crew = ()

    @property
    def precedence(self) -> tuple[int, int, Crew]:
        """The most specific row wins, and of equally specific ones the longest."""
        return 3 - (self.machine, self.before, self.after).count(None), self.minutes, self.crew


class Slot(NamedTuple):
    """Where and when a schedule puts an operation. What is `None` is left to be worked out."""

    key: OperationId
    machine: str | None
    start: int
    end: int | None = None
    unit: int | None = None
    """Which one, counting from 1, of a machine that has changeovers and a capacity above 1."""
    crew: Crew | None = None
    changeover_start: int | None = None
    changeover_end: int | None = None


class StartedOperation(NamedTuple):
    """Work that started before now. It is a fact, so no rule applies to its past."""

    slot: Slot
    mode: Mode
    remaining: int
    """Working minutes; 0 if it is finished, and then the slot has its end."""


class SetUp(NamedTuple):
    """The product that a machine is set up for."""

    product: str | None
    unfinished: Changeover | None = None
    """What is left of a changeover to that product."""
    started: tuple[str | None, Interval] | None = None
    """That changeover's earlier product and its time so far, if no work has followed it yet."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ReschedulingState:
    """How far an earlier schedule has got, and what it promised."""

    now: int
    started: FrozenDict[OperationId, StartedOperation]
    set_ups: FrozenDict[tuple[str, int | None], SetUp]
    """By machine and unit."""
    planned: FrozenDict[OperationId, Slot]
    frozen: frozenset[OperationId] = frozenset()
    promised: Exact = 0
    """The earlier schedule's objective, from which a loss or a gain is measured."""
    move_cost: Exact = 0
    counts_gains: bool = True
    """If not, doing better than was promised is worth nothing, and so no move."""
    added: FrozenDict[OperationId, int] = field(default_factory=FrozenDict)
    """When each step that the first schedule lacked was first scheduled."""

    def cost(self, objective: Exact, moves: int) -> Exact:
        loss = objective - self.promised
        return simplest((loss if self.counts_gains else max(0, loss)) + self.move_cost * moves)


@dataclass(frozen=True, repr=False, kw_only=True)
class Shop(Displayed):
    """An immutable scheduling problem. Get one from `goap.load` or `goap.ShopBuilder`.

    Only `name` and `notes` are public.
    """

    name: str
    resources: FrozenDict[str, Resource]
    jobs: FrozenDict[str, Job]
    operations: FrozenDict[OperationId, Operation]
    """Each comes after those that it waits for."""
    clock: Clock = field(default_factory=Clock)
    date_order: Literal["dmy", "mdy"] | None = field(default=None, compare=False)
    """How its tables write dates, and so how its schedules are taken to."""
    changeovers: tuple[Changeover, ...] = ()
    objective: Objective = MAKESPAN
    rescheduling: ReschedulingState | None = None
    notes: tuple[str, ...] = field(default=(), compare=False)
    """What was passed over, or looks unintended."""
    origin: Origin | None = field(default=None, compare=False)
    amendment: Amendment | None = field(default=None, compare=False)
    is_numbered: bool = False
    """Set for benchmark files, whose jobs and machines are shown as numbers."""

    def __repr__(self) -> str:
        return f"<Shop {self.name!r}: {len(self.jobs)} orders, {len(self.operations)} operations>"

    @cached_property
    def changeover_machines(self) -> frozenset[str]:
        named = {rule.machine for rule in self.changeovers}
        used = {mode.machine for op in self.operations.values() for mode in op.modes}
        return frozenset(m for m in used if m is not None and (m in named or None in named))

    def units(self, machine: str | None) -> list[int | None]:
        """Identical machines need telling apart only where each has a set-up of its own."""
        if machine in self.changeover_machines and self.resources[machine].capacity > 1:
            return list(range(1, self.resources[machine].capacity + 1))
        return [None]

    def set_up(self, machine: str, unit: int | None) -> SetUp:
        at_start = SetUp(self.resources[machine].set_up_for)
        return (
            self.rescheduling.set_ups.get((machine, unit), at_start)
            if self.rescheduling
            else at_start
        )
