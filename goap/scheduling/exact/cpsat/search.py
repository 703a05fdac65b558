"""Builds the CP-SAT model of a task up to a horizon, and solves it."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from concurrent.futures import wait
from math import ceil, isfinite
from typing import Any, NamedTuple

from goap.core.errors import InputError
from goap.core.runtime.threads import Threads
from goap.scheduling.encoding.task import NONE, ShopTask
from goap.scheduling.exact.cpsat import cp_model
from goap.scheduling.exact.cpsat.batches import add_batches
from goap.scheduling.exact.cpsat.changeovers import Changeovers
from goap.scheduling.exact.cpsat.objective import Objective
from goap.scheduling.exact.cpsat.operations import Operations
from goap.scheduling.exact.cpsat.resources import add_capacity, uses_of_operations
from goap.scheduling.exact.cpsat.stock import add_stock
from goap.scheduling.exact.cpsat.transfers import add_transfers

_HEARTBEAT_SECONDS = 0.1
_COMPLETING_SHARE = 0.3
"""Of the time, at most, to work out the rest of a hint."""


class Hint(NamedTuple):
    """An operation's place in a known schedule. Of modes that mean the same, it has the first."""

    start: int
    mode: int
    changeover_start: int | None


class Columns(NamedTuple):
    """Each operation's mode and start, and those of a changeover with a crew before it."""

    modes: list[int]
    starts: list[int]
    changeovers: list[tuple[int, int] | None]


class Answer(NamedTuple):
    """CP-SAT's best schedule, if it has any, and what it has proven of those within the horizon."""

    columns: Columns | None
    lower_bound: int
    is_settled: bool
    is_interrupted: bool


class CpSat:
    """The CP-SAT model of all the schedules of a task whose work is over by a horizon."""

    def __init__(
        self,
        task: ShopTask,
        horizon: int,
        check_time: Callable[[], object] = lambda: None,
        heartbeat: Callable[[], object] = lambda: None,
    ) -> None:
        """Every operation has a mode, and the calendars are unrolled as far as the horizon."""
        assert horizon <= task.horizon
        self._task, self._heartbeat, self._is_interrupted = task, heartbeat, False
        self._operations = operations = Operations(task, horizon, check_time)
        self._model = operations.model
        add_transfers(operations)
        add_batches(operations)
        uses = uses_of_operations(operations)
        self._changeovers = Changeovers(operations, uses)
        for resource, its in uses.items():
            add_capacity(operations, resource, its)
        objective = Objective(operations, self._changeovers.minutes)
        add_stock(operations, objective.finishes)
        self._levels = objective.levels

    def solve(self, hints: Mapping[int, Hint], seconds: float, threads: int, seed: int) -> Answer:
        """One level after the other, each held at its optimum for the next."""
        model, deadline = self._model, time.monotonic() + seconds
        columns, lower_bound = None, 0
        if hints:
            self._start_from(hints, seconds * _COMPLETING_SHARE)
        for number, cost in enumerate(self._levels):
            model.minimize(cost)
            solver = _solver(deadline - time.monotonic(), threads, seed)
            if any(mode.calendar for mode in self._task.modes):
                # Probing the Booleans of the windows can take all the time before any search.
                solver.parameters.cp_model_probing_level = 0
            status = self._search(solver)
            if status == cp_model.INFEASIBLE and columns is None:
                return Answer(None, 0, True, self._is_interrupted)
            if status in (cp_model.OPTIMAL, cp_model.FEASIBLE):
                columns, bound = self._columns(solver), solver.best_objective_bound
                if number == 0 and status == cp_model.OPTIMAL:
                    lower_bound = solver.value(cost)
                elif number == 0 and isfinite(bound):
                    # The bound comes as a float, so it is shaded down where that is not exact.
                    lower_bound = ceil(bound * (1 - 2**-50) - 1e-6)
            if status != cp_model.OPTIMAL:
                return Answer(columns, lower_bound, False, self._is_interrupted)
            model.add(cost <= solver.value(cost))
            self._hint_all(solver)
        return Answer(columns, lower_bound, True, self._is_interrupted)

    def _start_from(self, hints: Mapping[int, Hint], seconds: float) -> None:
        """CP-SAT may lose a hint that lacks a variable, so a first solve works out the others."""
        model, operations = self._model, self._operations
        for operation, (start, mode, changeover_start) in hints.items():
            model.add_hint(operations.starts[operation], start)
            if changeover_start is not None and operation in self._changeovers.starts:
                model.add_hint(self._changeovers.starts[operation], changeover_start)
            # Whether it shares its machine is left open: the next mode is the one that does not.
            rules = self._task.mode_rules[mode]
            kept = range(mode, mode + 1 + (rules.follows or rules.holder != NONE))
            for number in operations.modes_of(operation):
                if number not in kept:
                    model.add_hint(operations.chosen[number], False)
        model.minimize(self._levels[0])
        solver = _solver(seconds, 1, 0)
        solver.parameters.fix_variables_to_their_hinted_value = True
        if self._search(solver) in (cp_model.OPTIMAL, cp_model.FEASIBLE):
            self._hint_all(solver)

    def _hint_all(self, solver: Any) -> None:
        values = list(solver.response_proto.solution)
        self._model.clear_hints()
        self._model.proto.solution_hint.vars.extend(range(len(values)))
        self._model.proto.solution_hint.values.extend(values)

    def _search(self, solver: Any) -> Any:
        """In another thread, so that this one can report progress and notice Ctrl-C."""
        if self._is_interrupted:
            return cp_model.UNKNOWN
        searching = Threads(1).submit(solver.solve, self._model)
        try:
            while wait([searching], _HEARTBEAT_SECONDS).not_done:
                self._heartbeat()
        except KeyboardInterrupt:
            self._is_interrupted = True
        finally:
            # A search that has not begun yet misses the first request.
            while not searching.done():
                solver.stop_search()
                wait([searching], _HEARTBEAT_SECONDS)
        if searching.result() == cp_model.MODEL_INVALID:
            raise InputError(f"CP-SAT cannot take this shop: {self._model.validate()}")
        return searching.result()

    def _columns(self, solver: Any) -> Columns:
        operations, changeovers = self._operations, self._changeovers
        before: list[tuple[int, int] | None] = [None] * len(operations.starts)
        for operation, modes in changeovers.crewed.items():
            for number, is_chosen in modes:
                if solver.value(is_chosen):
                    before[operation] = number, solver.value(changeovers.starts[operation])
        return Columns(
            [number for number, chosen in enumerate(operations.chosen) if solver.value(chosen)],
            [solver.value(start) for start in operations.starts],
            before,
        )


def _solver(seconds: float, threads: int, seed: int) -> Any:
    solver: Any = cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.random_seed = threads, seed % 2**31
    solver.parameters.max_time_in_seconds = max(seconds, 0)
    solver.parameters.catch_sigint_signal = False
    # The gap is taken between floats, in which large costs that differ can look equal.
    solver.parameters.absolute_gap_limit = 0
    return solver
