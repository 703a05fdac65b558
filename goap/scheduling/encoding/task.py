"""The flat task: all that the compiled search sees of a shop. `problem_data.pxd` repeats it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from goap.core.ndarrays import Ints

NONE = -1
IMPOSSIBLE = -2
"""A changeover whose machine and crew are never open together."""
NEVER = 2**30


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
    needs: list[tuple[int, int]]
    """A resource and an amount."""
    precedences: list[tuple[int, int, int]]
    """The predecessor, the successor, and the lag."""
    jobs: list[JobRow]
    weights: list[int]
    resources: list[ResourceRow]
    changeovers: Ints
    """A mode, NONE or IMPOSSIBLE."""
    windows: list[Ints]
    now: int
    horizon: int
    levels: list[list[int]]
    """The weights of the five measures and of a move, at each level of the objective."""
    promised: int
    """Taken off the first level, though not off its moves, nor below zero."""
