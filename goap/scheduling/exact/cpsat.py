"""OR-Tools CP-SAT as another engine for a shop, started from the best schedule so far."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import wait
from math import ceil, isfinite
from typing import Any, NamedTuple

from goap.core.errors import InputError, InternalError
from goap.core.extras import needing
from goap.core.runtime.threads import Threads
from goap.scheduling.encoding.task import IMPOSSIBLE, NEVER, NONE, ShopTask
from goap.scheduling.features.support import undeclared
from goap.scheduling.features.usage import features_of
from goap.scheduling.model.shop import Shop

with needing("cpsat", "the engine `cpsat`"):
    from ortools.sat.python import cp_model

_HEARTBEAT_SECONDS = 0.1
_MOST_SEQUENCED = 150
"""The model has a variable for each pair of steps on a machine with changeovers."""


class Answer(NamedTuple):
    """CP-SAT's best modes and starts, if it has any, and what it has proven."""

    modes: list[int]
    starts: list[int] | None
    lower_bound: int
    is_settled: bool


def refuse_unmodelled(shop: Shop) -> None:
    steps = Counter(o.machine for operation in shop.operations.values() for o in operation.modes)
    found = undeclared(features_of(shop), "CP-SAT")
    if any(steps[machine] > _MOST_SEQUENCED for machine in shop.changeover_machines):
        found.append(f"changeovers among over {_MOST_SEQUENCED} steps")
    if found:
        raise InputError(f"the engine `cpsat` does not model {' or '.join(found)}; goap's own does")


class CpSat:
    """A task as a CP-SAT model: a start for each operation, an optional interval for each mode."""

    def __init__(
        self,
        task: ShopTask,
        check_time: Callable[[], object] = lambda: None,
        heartbeat: Callable[[], object] = lambda: None,
    ) -> None:
        self._task, self._check_time, self._heartbeat = task, check_time, heartbeat
        self._model: Any = cp_model.CpModel()
        model, modes = self._model, [o for o in task.modes if o.operation != NONE]
        changeover = max((o.duration for o in task.modes if o.operation == NONE), default=0)
        horizon = max([0, *(row.release for row in task.operations), *(o.fixed for o in modes)])
        horizon += sum(o.duration + o.wait + changeover for o in modes)
        self._horizon = horizon = horizon + sum(lag for *_, lag in task.precedences)
        self._starts = [model.new_int_var(row.release, horizon, "") for row in task.operations]
        self._chosen = [model.new_bool_var("") for _ in modes]
        done = []
        for row, start in zip(task.operations, self._starts, strict=True):
            numbers = range(row.first_mode, row.end_mode)
            model.add_exactly_one(self._chosen[n] for n in numbers)
            done.append(
                start + sum(self._chosen[n] * (modes[n].duration + modes[n].wait) for n in numbers)
            )
            if row.is_pinned:
                model.add(start == modes[row.first_mode].fixed)
        for earlier, later, lag in task.precedences:
            model.add(self._starts[later] >= done[earlier] + lag)
        self._measures = [*self._job_measures(done), self._add_resources()]

    def solve(
        self, hint: tuple[list[int], list[int]] | None, seconds: float, threads: int, seed: int
    ) -> Answer:
        """One level after the other, each held at its optimum for the next."""
        model, deadline = self._model, time.monotonic() + seconds
        mode_ids, starts = hint or ([], None)
        lower_bound = 0
        for number, weights in enumerate(self._task.levels):
            model.clear_hints()
            for variable, start in zip(self._starts, starts or (), strict=False):
                model.add_hint(variable, start)
            chosen = set(mode_ids)
            for mode_id, variable in enumerate(self._chosen if starts else ()):
                model.add_hint(variable, mode_id in chosen)
            cost = sum(w * measure for w, measure in zip(weights, self._measures, strict=False))
            model.minimize(cost)
            solver = cp_model.CpSolver()
            solver.parameters.num_workers, solver.parameters.random_seed = threads, seed % 2**31
            solver.parameters.max_time_in_seconds = max(deadline - time.monotonic(), 0)
            status, is_interrupted = self._search(solver)
            if status == cp_model.MODEL_INVALID:
                raise InputError(f"CP-SAT cannot take this shop: {model.validate()}")
            if status == cp_model.INFEASIBLE:
                if starts is not None:
                    raise InternalError("CP-SAT calls a shop impossible that has a schedule")
                return Answer([], None, 0, is_settled=True)
            if status != cp_model.UNKNOWN:
                starts = [solver.value(start) for start in self._starts]
                mode_ids = [n for n, chosen in enumerate(self._chosen) if solver.value(chosen)]
            if number == 0 and status != cp_model.UNKNOWN and isfinite(solver.best_objective_bound):
                # The bound comes as a float, so it is shaded down where that is not exact.
                lower_bound = ceil(solver.best_objective_bound * (1 - 2**-50) - 1e-6)
            if status != cp_model.OPTIMAL or is_interrupted:
                return Answer(mode_ids, starts, lower_bound, is_settled=False)
            model.add(cost <= solver.value(cost))
        return Answer(mode_ids, starts, lower_bound, is_settled=True)

    def _search(self, solver: Any) -> tuple[Any, bool]:
        """In another thread, so that this one can report progress and notice Ctrl-C."""
        solver.parameters.catch_sigint_signal = False
        searching, is_interrupted = Threads(1).submit(solver.solve, self._model), False
        try:
            while wait([searching], _HEARTBEAT_SECONDS).not_done:
                self._heartbeat()
        except KeyboardInterrupt:
            is_interrupted = True
        finally:
            # A search that has not begun yet misses the first request.
            while not searching.done():
                solver.stop_search()
                wait([searching], _HEARTBEAT_SECONDS)
        return searching.result(), is_interrupted

    def _job_measures(self, done: list[Any]) -> list[Any]:
        model, task, horizon = self._model, self._task, self._horizon
        finishes = [model.new_int_var(0, horizon, "") for _ in task.jobs]
        for row, time_done in zip(task.operations, done, strict=True):
            model.add(finishes[row.job] >= time_done)
        makespan = model.new_int_var(0, horizon, "")
        tardiness, late_orders, flow_time = [], [], []
        for job, weight, finish in zip(task.jobs, task.weights, finishes, strict=True):
            model.add(makespan >= finish)
            model.add(finish <= job.deadline)
            flow_time.append(finish - job.release)
            if job.due != NEVER:
                minutes = model.new_int_var(0, max(0, horizon - job.due), "")
                is_late = model.new_bool_var("")
                model.add(minutes >= finish - job.due)
                model.add(finish <= job.due).only_enforce_if(~is_late)
                tardiness.append(weight * minutes)
                late_orders.append(is_late)
        return [makespan, sum(tardiness), sum(late_orders), sum(flow_time)]

    def _add_resources(self) -> Any:
        """Returns the changeover time."""
        model, task = self._model, self._task
        users: list[list[tuple[int, Any, int]]] = [[] for _ in task.resources]
        for number, chosen in enumerate(self._chosen):
            self._check_time()
            mode = task.modes[number]
            interval = model.new_optional_fixed_size_interval_var(
                self._starts[mode.operation], mode.duration, chosen, ""
            )
            machine = [(mode.machine, 1)] if mode.machine != NONE else []
            for resource, amount in machine + task.needs[mode.first_need : mode.end_need]:
                users[resource].append((number, interval, amount))
        minutes = []
        for machine_number, (row, uses) in enumerate(zip(task.resources, users, strict=True)):
            intervals = [interval for _, interval, _ in uses]
            if row.capacity == 1:
                model.add_no_overlap(intervals)
            else:
                model.add_cumulative(intervals, [amount for *_, amount in uses], row.capacity)
            if row.table != NONE and uses:
                minutes += self._add_sequence(machine_number, [number for number, *_ in uses])
        return sum(minutes)

    def _add_sequence(self, machine: int, numbers: list[int]) -> list[Any]:
        """A circuit through the machine's operations, with node 0 for its first set-up."""
        model, task, row = self._model, self._task, self._task.resources[machine]
        arcs, minutes = [(0, 0, model.new_bool_var(""))], []
        for node, number in enumerate(numbers, 1):
            self._check_time()
            mode = task.modes[number]
            arcs += [(node, node, ~self._chosen[number]), (node, 0, model.new_bool_var(""))]
            model.add_implication(arcs[0][2], ~self._chosen[number])
            for source in range(len(numbers) + 1):
                before = task.modes[numbers[source - 1]] if source else None
                cell = row.table + (before.product if before else row.width) * row.width
                rule = int(task.changeovers[cell + mode.product])
                if source == node or rule == IMPOSSIBLE:
                    continue
                follows = model.new_bool_var("")
                length = 0 if rule == NONE else task.modes[rule].duration
                free = self._starts[before.operation] + before.duration if before else 0
                model.add(self._starts[mode.operation] >= free + length).only_enforce_if(follows)
                arcs.append((source, node, follows))
                minutes.append(length * follows)
        model.add_circuit(arcs)
        return minutes
