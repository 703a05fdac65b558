"""Searches that can run side by side, and one round of their turns.

A worker owns all that its search writes to, and learns the others' results only between rounds.
Turns are measured in work, and their results are read in a fixed order. So threads change how long
a solve takes, and nothing else about it.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, TypeAlias

from goap.core.runtime.meter import Meter
from goap.planning.grounding.symmetry import Symmetries
from goap.planning.grounding.task import Task
from goap.planning.search.base import Search, UndefinedStepError
from goap.planning.search.space import StateSpace
from goap.planning.search.symmetry import Symmetry

_SLICE = 2_000_000
"""The work after which a worker may prepare again."""
_SECONDS_BETWEEN_LOOKS = 0.05


class SharedBounds(NamedTuple):
    """What all workers know as a round begins."""

    bound: tuple[int, int] | None
    symmetries: Symmetries | None
    plan: list[int] | None = None


class SearchWorker:
    """One search with a state space and a meter of its own, run in turns."""

    def __init__(self, task: Task, meter: Meter) -> None:
        self.task, self.meter = task, meter.fork()
        self.search: Search | None = None
        self.credit = 0
        """The work of its next turn. Preparation cannot be cut short, and so leaves a debt."""
        self.found: list[int] | None = None
        self.undefined: UndefinedStepError | None = None
        self._symmetry: Symmetry | None = None

    @cached_property
    def space(self) -> StateSpace:
        return StateSpace(self.task, self.meter)

    def take_turn(self, shared: SharedBounds) -> None:
        """Ends early with a plan, a proof or an undefined step."""
        until = self.meter.work + self.credit
        if shared.symmetries and self._symmetry is None:
            self._symmetry = Symmetry(shared.symmetries, self.space.evaluator, self.meter)
        try:
            while self.found is None and self.meter.work < until:
                search = self.search = self.prepare()
                if search is None or search.exhausted:
                    break
                search.symmetry = self._symmetry
                if shared.bound is not None:
                    search.tighten(*shared.bound)
                self.found = search.run(min(_SLICE, max(until - self.meter.work, 1)))
        except UndefinedStepError as error:
            self.undefined = error.with_traceback(None)
        self.credit = min(until - self.meter.work, 0)

    def prepare(self) -> Search | None:
        """The search to go on with, after any preparation that is due."""
        raise NotImplementedError


Collect: TypeAlias = Callable[[SearchWorker], bool]
"""Takes a worker's results, and ends the round by returning true."""


def run_in_turn(
    workers: list[SearchWorker], shared: SharedBounds, meter: Meter, collect: Collect
) -> None:
    for worker in workers:
        meter.lend(worker.meter, beats=True)
        try:
            worker.take_turn(shared)
        finally:
            meter.absorb(worker.meter)
            is_over = collect(worker)
        if is_over:
            return


def run_together(
    workers: list[SearchWorker], shared: SharedBounds, meter: Meter, collect: Collect, threads: int
) -> None:
    """Like `run_in_turn`. This thread only waits: for results, for Ctrl-C and for the clock."""
    from concurrent.futures import wait

    from goap.core.runtime.threads import Threads

    meter.check()
    pool = Threads(threads)
    for worker in workers:
        meter.lend(worker.meter, beats=False)
    turns, pending = {}, list(workers)
    try:
        for worker in sorted(workers, key=lambda worker: -worker.credit):
            turns[worker] = pool.submit(worker.take_turn, shared)
        while pending:
            while wait([turns[pending[0]]], _SECONDS_BETWEEN_LOOKS).not_done:
                meter.check()
            turns[pending[0]].result()
            worker, later, pending = pending[0], pending[1:], []
            meter.absorb(worker.meter)
            # If this ends the round, the later workers count as never having run.
            if not collect(worker):
                pending = later
    finally:
        if not all(turn.done() for turn in turns.values()):
            for worker in workers:
                worker.meter.cancel()
            wait(turns.values())
        # Their errors lead back to this frame, which would keep the searches alive.
        turns.clear()
        # A limit came. What the workers had found by then still counts.
        for worker in pending:
            meter.absorb(worker.meter)
            if collect(worker):
                break
