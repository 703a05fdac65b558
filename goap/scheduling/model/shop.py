"""A scheduling problem: the one form that tables, Python and benchmark files are all read into.

Times are minutes on the shop's clock. An interval includes its start and not its end.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias, get_args

from goap.core.amendments import Amendment
from goap.core.clock import Clock
from goap.core.display import Displayed
from goap.core.frozen import FrozenDict
from goap.core.numbers import Exact, simplest
from goap.core.origin import Origin
from goap.core.schedule import Crew
from goap.scheduling.model.details import Details

Measure: TypeAlias = Literal[
    "makespan", "tardiness", "late_orders", "flow_time", "changeover_time", "earliness"
]
MEASURES: tuple[Measure, ...] = get_args(Measure)
Objective: TypeAlias = tuple[FrozenDict[Measure, Exact], ...]
"""Its levels: weighted sums of measures, the most important first."""
MAKESPAN: Objective = (FrozenDict({"makespan": 1}),)

Interval: TypeAlias = tuple[int, int]
Point: TypeAlias = Literal["start", "end", "finish"]
"""A moment of an operation. Its finish is the end of its work plus its wait."""


class OperationId(NamedTuple):
    """An operation's name: its order, and its step in that order's routing."""

    job: str
    step: str

    def __str__(self) -> str:
        return f"{self.job} step {self.step}"


class Shift(NamedTuple):
    """A shift, by the wall clock. Monday is 0; `end` is past 24:00 for a night."""

    weekday: int
    start: int
    end: int
    capacity: int | None = None
    """How many of the pool work it, if not all. Shifts that overlap add up."""
    day: date | None = None
    """Its one date, if it is not weekly."""


class Outage(NamedTuple):
    """Downtime that takes only part of a pool."""

    start: int
    end: int
    amount: int


class Resource(NamedTuple):
    """A machine, a pool of identical ones, or a crew."""

    name: str
    capacity: int = 1
    shifts: tuple[Shift, ...] | None = None
    """`None` is always open."""
    downtime: tuple[Interval, ...] = ()
    set_up_for: str | None = None
    outages: tuple[Outage, ...] = ()
    batch_size: Exact | None = None
    """The load that one cycle takes, if it is a batch machine."""
    families: tuple[tuple[str, str], ...] = ()
    """Each product's family here, for a set-up that is known only by the product's name."""

    @property
    def has_varying_capacity(self) -> bool:
        """Whether only part of the pool may be there at some time."""
        thin = (shift.capacity for shift in self.shifts or () if shift.capacity is not None)
        return self.capacity > 1 and (bool(self.outages) or any(n < self.capacity for n in thin))


class Hold(NamedTuple):
    """One of a resource is taken from an operation's start to the end of this step of its job."""

    resource: str
    until: str


class BatchLot(NamedTuple):
    """Lots of one family may share a cycle of a batch machine, as far as their loads fit."""

    family: str
    load: Exact


class Pace(NamedTuple):
    """When a step does its pieces: one after another, once `lead` minutes of work are over."""

    lead: Exact
    per_piece: Exact


class Mode(NamedTuple):
    """One way to do an operation. With no minutes it occupies nothing, but for what it holds."""

    machine: str | None
    minutes: int
    crew: Crew = ()
    wait: int = 0
    """On the wall clock, before any later step and before the job counts as finished."""
    pausable: bool = True
    family: str | None = None
    """Given only where changeovers name families."""
    batch: BatchLot | None = None
    hold: Hold | None = None
    held_by: str | None = None
    """An earlier step of its job that may be holding its machine, which is then its to use."""
    pace: Pace | None = None
    """Given at both ends of a transfer."""
    materials: tuple[tuple[str, Exact], ...] = ()
    """Items and amounts that it uses at its start, besides those of its operation."""

    @property
    def needs(self) -> Crew:
        """What must be there for work to go on."""
        needs = self.crew if self.machine is None else ((self.machine, 1), *self.crew)
        if self.hold and self.hold.resource != self.machine:
            return (*needs, (self.hold.resource, 1))
        return needs

    @property
    def resources(self) -> list[str]:
        return [name for name, _ in self.needs]

    @property
    def takes_machine(self) -> bool:
        is_held = self.hold is not None and self.hold.resource == self.machine
        return self.machine is not None and (self.minutes > 0 or is_held)


class Transfer(NamedTuple):
    """A step hands its `pieces` on in lots of `size`. The next has `in_hand` others already."""

    size: Exact
    pieces: Exact
    in_hand: Exact = 0


class Precedence(NamedTuple):
    """An operation that must have finished, and waited, at least `lag` minutes before.

    With a transfer, that holds for each transfer lot, and not for the whole operation.
    """

    key: OperationId
    lag: int = 0
    transfer: Transfer | None = None


class TimeLag(NamedTuple):
    """Bounds the time from point `since` of operation `key` to point `until` of its owner.

    Unlike precedences, time lags may be negative and may form cycles.
    """

    key: OperationId
    since: Point
    until: Point
    least: int | None
    most: int | None


class Material(NamedTuple):
    """How much of an item an operation takes at its start, and gives at its end."""

    item: str
    uses: Exact
    yields: Exact


class Receipt(NamedTuple):
    """Stock that is there from some time on."""

    item: str
    quantity: Exact
    available: int = 0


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
    lags: tuple[TimeLag, ...] = ()
    materials: tuple[Material, ...] = ()
    is_running: bool = False
    """It is on its machine and set up when the schedule begins, and goes on from then."""
    pieces_done: Exact = 0
    """Before the schedule begins. Its modes are for the rest."""


class Job(NamedTuple):
    """An order. Its due date may be missed at a cost, and its deadline may not."""

    name: str
    product: str
    quantity: Exact = 1
    release: int = 0
    due: int | None = None
    deadline: int | None = None
    weight: Exact = 1
    early_weight: Exact = 1
    yields: Exact = 0
    """What its finish adds to the stock of its product, if any operation uses that."""


class SetUpClass(NamedTuple):
    """What a machine is set up for. On a batch machine, a family stands as the product."""

    product: str
    family: str | None = None


class Changeover(NamedTuple):
    """A machine's set-up between two products. `None` stands for any. It may always pause."""

    machine: str | None
    before: str | None
    after: str | None
    minutes: int
    crew: Crew = ()
    other_crews: tuple[Crew, ...] = ()
    """Any one of these may do it in place of `crew`."""
    families: int = 0
    """How many of `before` and `after` are families and not products."""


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
    changeover_crew: Crew | None = None
    holds: str | None = None


class StartedOperation(NamedTuple):
    """Work that started before now. It is a fact, so no rule applies to its past."""

    slot: Slot
    mode: Mode
    remaining: int
    """Working minutes; 0 if it is finished, and then the slot has its end."""
    lots_done: tuple[int, ...] = ()
    """When each of its transfer lots was, or will be, done."""


class SetUp(NamedTuple):
    """The state of a machine's set-up."""

    current: SetUpClass | None
    unfinished: Changeover | None = None
    """What is left of a changeover to that class."""
    started: tuple[str | None, Interval] | None = None
    """That changeover's earlier product and its time so far, if no work has followed it yet."""
    is_used: bool = False
    """A lot has run since, so that it may need cleaning before another of the same."""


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
    stock: tuple[Receipt, ...] = ()
    rescheduling: ReschedulingState | None = None
    notes: tuple[str, ...] = field(default=(), compare=False)
    """What was passed over, or looks unintended."""
    origin: Origin | None = field(default=None, compare=False)
    amendment: Amendment | None = field(default=None, compare=False)
    passed_over: tuple[str, ...] = field(default=(), compare=False)
    """The columns and tables with rules that were not read, because of a fault in them."""
    states_progress: bool = field(default=False, compare=False)
    """It has a table of progress, so no other work had begun when it starts."""
    details: Details = field(default=Details(), compare=False)
    tables: FrozenDict[str, tuple[object, ...]] = field(default_factory=FrozenDict, compare=False)
    """The rows that it was made from, so that more can be added. A benchmark file has none."""
    is_numbered: bool = False
    """Set for benchmark files, whose jobs and machines are shown as numbers."""

    def __repr__(self) -> str:
        return f"<Shop {self.name!r}: {len(self.jobs)} orders, {len(self.operations)} operations>"

    @cached_property
    def changeover_machines(self) -> frozenset[str]:
        named = {rule.machine for rule in self.changeovers}
        used = {mode.machine for op in self.operations.values() for mode in op.modes}
        return frozenset(m for m in used if m is not None and (m in named or None in named))

    @cached_property
    def _names_families(self) -> bool:
        return any(rule.families for rule in self.changeovers)

    def rank(self, rule: Changeover) -> tuple[int, int, int, Crew]:
        """The most specific row wins, and of equally specific ones the longest.

        Where rows name families, a product's own row wins first of all.
        """
        products = 2 - (rule.before, rule.after).count(None) - rule.families
        named = 3 - rule[:3].count(None)
        return products if self._names_families else 0, named, rule.minutes, rule.crew

    def units(self, machine: str | None) -> list[int | None]:
        """Identical machines need telling apart only where each has its own set-up or cycles."""
        if machine is None or (resource := self.resources.get(machine)) is None:
            return [None]
        is_told_apart = machine in self.changeover_machines or resource.batch_size is not None
        if is_told_apart and resource.capacity > 1:
            return list(range(1, resource.capacity + 1))
        return [None]

    def set_up_class(self, key: OperationId, mode: Mode) -> SetUpClass:
        product = self.jobs[key.job].product
        if mode.batch:
            return SetUpClass(mode.family or product)
        return SetUpClass(product, mode.family)

    def set_up_class_of(self, machine: str, product: str) -> SetUpClass:
        resource = self.resources[machine]
        family = dict(resource.families).get(product)
        return SetUpClass(family or product) if resource.batch_size else SetUpClass(product, family)

    def set_up(self, machine: str, unit: int | None) -> SetUp:
        if self.rescheduling and (machine, unit) in self.rescheduling.set_ups:
            return self.rescheduling.set_ups[machine, unit]
        product = self.resources[machine].set_up_for
        return SetUp(None if product is None else self.set_up_class_of(machine, product))
