"""The flat task: all that the compiled search sees of a shop. `problem_data.pxd` repeats it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from goap.core.ndarrays import Ints

NONE = -1
IMPOSSIBLE = -2
"""A changeover whose machine and crew are never open together."""
NEVER = 2**30
START, END, FINISH = range(3)
"""The points of an operation. Its finish is its end plus its wait."""
OVERLAPPING = -(2**29)
"""The lag of a precedence that only orders lists, since a transfer bounds the times."""


class OperationRow(NamedTuple):
    """An operation still to be done. Each is numbered after its predecessors."""

    job: int
    release: int
    first_mode: int
    end_mode: int
    is_planned: int
    """The earlier schedule has it, so it counts as moved unless it keeps its baseline."""
    baseline: int
    """Its baseline mode: its machine, crew and start in the earlier schedule. Or NONE."""
    is_pinned: int
    """Every mode has a fixed start."""
    is_running: int
    """It is on its machine already."""
    until: int
    """The operation with whose end its hold ends, or NONE."""


class ModeRow(NamedTuple):
    """One way to do an operation; or a changeover, whose `operation` is NONE."""

    operation: int
    machine: int
    calendar: int
    duration: int
    wait: int
    pausable: int
    fixed: int
    """The only start allowed, or NONE."""
    hint: int
    """When its changeover started in the earlier schedule."""
    baseline: int
    """The operation's baseline mode, if that differs from this one in its start at most."""
    product: int
    """The column in its machine's table of changeovers."""
    first_need: int
    end_need: int


class ModeRulesRow(NamedTuple):
    """What few modes have. It stands apart, so that the common row stays small."""

    hold: int = NONE
    """The resource that it holds."""
    holder: int = NONE
    shared: int = NONE
    """If `holder` holds resource `shared`, this mode may run only if it has no machine of its own.
    Otherwise only if it has."""
    cycle: int = NONE
    """Modes with the same number may share a cycle of a batch machine."""
    follows: int = False
    """It books nothing, and joins the cycle of a lot that is no shorter. The next mode leads."""
    load: int = 0
    room: int = 0
    variants: int = 1
    """A changeover may be done in any of so many modes, from this one on."""


class LagRow(NamedTuple):
    """The target's point is at least `lag` after the source's. NONE stands for time 0."""

    source: int
    source_point: int
    target: int
    target_point: int
    lag: int


class TransferRow(NamedTuple):
    """Transfer lots between two operations. `lot_minutes` has a row for each mode of either."""

    source: int
    """If NONE it has started, and its one row has the times at which the lots arrive."""
    target: int
    lots: int
    made: int
    """Where the minutes of the source's work after which each lot is done begin."""
    needed: int
    """Where the minutes of the target's work after which it needs each lot begin."""


class StockRows(NamedTuple):
    """The items, whose amounts are scaled to whole numbers."""

    receipts: list[list[tuple[int, int]]]
    """For each item, times and amounts in order of time. The first is its level now."""
    materials: list[list[tuple[int, int, int]]]
    """For each operation: an item, what it uses and what it yields."""
    by_mode: dict[int, list[tuple[int, int]]]
    """For the modes that use more than their operation does: an item and an amount."""
    products: list[tuple[int, int]]
    """For each job: the item that its finish yields, or NONE, and the amount."""


class JobRow(NamedTuple):
    """An order's dates. One that it lacks is NEVER."""

    release: int
    due: int
    deadline: int
    finished: int
    """By its operations that are over and so not in the task."""


class ResourceRow(NamedTuple):
    """A resource, or one unit of a machine that has changeovers."""

    capacity: int
    calendar: int
    table: int = NONE
    """Where its changeovers start: a row for each product, then one for its first set-up."""
    width: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class ShopTask:
    """What is left to schedule of a shop, with every part numbered and every cost whole."""

    features: frozenset[str]
    """Those of the shop that still matter. Only an engine that declares them all may run."""
    operations: list[OperationRow]
    modes: list[ModeRow]
    mode_rules: list[ModeRulesRow]
    needs: list[tuple[int, int]]
    """A resource and an amount."""
    precedences: list[tuple[int, int, int]]
    """The predecessor, the successor, and the lag."""
    lags: list[LagRow]
    transfers: list[TransferRow]
    lot_minutes: list[int]
    stock: StockRows
    jobs: list[JobRow]
    weights: list[int]
    early_weights: list[int]
    resources: list[ResourceRow]
    absences: dict[int, list[tuple[int, int]]]
    """By resource: times from 0 on, and how many of it are not there from each."""
    changeovers: Ints
    """A mode, NONE or IMPOSSIBLE."""
    windows: list[Ints]
    now: int
    horizon: int
    last_date: int
    """After it, nothing that the shop states depends on the time, but for its weekly shifts."""
    are_weeks_alike: bool
    """Not so where the clocks change."""
    levels: list[list[int]]
    """The weights of the six measures and of a move, at each level of the objective."""
    promised: int
    """Taken off the first level, though not off its moves, nor below zero."""
