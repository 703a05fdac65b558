"""The flat task: all that the compiled search sees of a shop. `plant.pxd` repeats the rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from goap.core.ndarrays import Ints

NONE = -1
IMPOSSIBLE = -2
"""A changeover whose machine and crew are never open together."""
NEVER = 2**30


class OperationRow(NamedTuple):
    """Operations are numbered so that each comes after those that it waits for."""

    job: int
    release: int
    first_option: int
    end_option: int
    is_planned: int
    """It counts as moved unless it keeps the place that the option `stay` has."""
    stay: int
    is_pinned: int
    """Every option has a fixed start."""


class ModeRow(NamedTuple):
    """One way to do an operation, or a changeover."""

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
    stay: int
    """The operation's `stay`, if that is this same way of doing it."""
    product: int
    """The column in its machine's table of changeovers."""
    first_need: int
    end_need: int


class JobRow(NamedTuple):
    release: int
    due: int
    deadline: int
    finished: int
    """By its operations that are over and so not in the task."""


class ResourceRow(NamedTuple):
    capacity: int
    calendar: int
    table: int = NONE
    """Where its changeovers start: a row for each product, then one for its first set-up."""
    width: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class ShopTask:
    operations: list[OperationRow]
    options: list[ModeRow]
    needs: list[tuple[int, int]]
    """A resource and an amount."""
    links: list[tuple[int, int, int]]
    """The earlier operation, the later one, and the lag."""
    jobs: list[JobRow]
    weights: list[int]
    resources: list[ResourceRow]
    changeovers: Ints
    """An option, NONE or IMPOSSIBLE."""
    windows: list[Ints]
    now: int
    horizon: int
    ranks: list[list[int]]
    """The weights of the five measures and of a move, the most important sum first."""
    promised: int
    """Taken off the first sum, though not off its moves, nor below zero."""
