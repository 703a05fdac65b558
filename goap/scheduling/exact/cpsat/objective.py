"""The finishes of the jobs, and the cost at each level of the objective.

A measure is only bounded from below, so it is exact wherever its level is at its least.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from goap.scheduling.encoding.task import NEVER, NONE
from goap.scheduling.exact.cpsat import cp_model
from goap.scheduling.exact.cpsat.operations import Operations


class Objective:
    """The measures that count, as expressions, and their weighted sums."""

    def __init__(self, operations: Operations, changeover_minutes: list[Any]) -> None:
        self._operations, self._model, self._task = operations, operations.model, operations.task
        self._last = operations.last_finish
        self.finishes = list(self._finishes())
        """By job."""
        terms = (
            *(self._makespan(), self._tardiness(), self._late_orders(), self._flow_time()),
            *(changeover_minutes, self._earliness(), self._moves()),
        )
        *measures, moves = (
            cp_model.LinearExpr.sum(list(its) if any(weights) else [])
            for its, *weights in zip(terms, *self._task.levels, strict=True)
        )
        self.levels = [
            cp_model.LinearExpr.weighted_sum(measures, weights[:-1])
            for weights in self._task.levels
        ]
        if self._task.promised:
            self.levels[0] = self._excess(self.levels[0] - self._task.promised, self._most_cost())
        self.levels[0] += self._task.levels[0][-1] * moves

    def _excess(self, expression: Any, most: int) -> Any:
        """At least the expression, and at least 0."""
        excess = self._model.new_int_var(0, max(0, most), "")
        self._model.add(excess >= expression)
        return excess

    def _most_cost(self) -> int:
        """No schedule's first level is higher, without its moves."""
        task, last, count = self._task, self._last, len(self._task.jobs)
        late = sum(
            w * max(0, last - job.due) for w, job in zip(task.weights, task.jobs, strict=True)
        )
        early = sum(
            w * max(0, job.due) for w, job in zip(task.early_weights, task.jobs, strict=True)
        )
        flow = sum(max(0, last - job.release) for job in task.jobs)
        most = last, late, count, flow, last * len(task.resources), early
        return sum(map(int.__mul__, most, task.levels[0]))

    def _finishes(self) -> Iterator[Any]:
        model, task = self._model, self._task
        times: list[list[Any]] = [[] for _ in task.jobs]
        for row, finish in zip(task.operations, self._operations.finishes, strict=True):
            times[row.job].append(finish)
        for job, early_weight, its in zip(task.jobs, task.early_weights, times, strict=True):
            finish = model.new_int_var(job.finished, self._last, "")
            model.add(finish <= job.deadline)
            # Only earliness gains from a finish that is later than the work's.
            if early_weight:
                model.add_max_equality(finish, [job.finished, *its])
            else:
                for time in its:
                    model.add(finish >= time)
            yield finish

    def _makespan(self) -> Iterator[Any]:
        makespan = self._model.new_int_var(0, self._last, "")
        for finish in self.finishes:
            self._model.add(makespan >= finish)
        yield makespan

    def _tardiness(self) -> Iterator[Any]:
        task = self._task
        for job, weight, finish in zip(task.jobs, task.weights, self.finishes, strict=True):
            if job.due != NEVER:
                yield weight * self._excess(finish - job.due, self._last - job.due)

    def _late_orders(self) -> Iterator[Any]:
        for job, finish in zip(self._task.jobs, self.finishes, strict=True):
            if job.due != NEVER:
                is_late = self._model.new_bool_var("")
                self._model.add(finish <= job.due).only_enforce_if(~is_late)
                yield is_late

    def _flow_time(self) -> Iterator[Any]:
        for job, finish in zip(self._task.jobs, self.finishes, strict=True):
            yield self._excess(finish - job.release, self._last - job.release)

    def _earliness(self) -> Iterator[Any]:
        task = self._task
        for job, weight, finish in zip(task.jobs, task.early_weights, self.finishes, strict=True):
            if weight:
                yield weight * self._excess(job.due - finish, job.due)

    def _moves(self) -> Iterator[Any]:
        """To keep its place, an operation takes a mode with its baseline's start."""
        operations, modes = self._operations, self._task.modes
        for operation, row in enumerate(self._task.operations):
            if row.is_planned:
                numbers = operations.modes_of(operation)
                stays = [n for n in numbers if NONE not in (modes[n].baseline, modes[n].fixed)]
                yield 1 - operations.is_in(stays)
