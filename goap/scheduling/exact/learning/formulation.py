"""States a task as a constraint model, up to a horizon.

Every rule becomes a constraint, and no choice is ruled out by an argument about when work may as
well start. So the model has exactly the schedules that end by the horizon.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable
from itertools import product
from typing import TypeVar

from goap.scheduling.encoding.task import NEVER, NONE, OVERLAPPING, ShopTask
from goap.scheduling.exact.learning.model import (
    TRUE,
    ZERO,
    Charge,
    Event,
    Feed,
    Literal,
    Model,
    Work,
    at_most,
    negated,
)
from goap.scheduling.model.shop import MEASURES

_Trait = TypeVar("_Trait", bound=Hashable)
_MOVES = len(MEASURES)


class Formulation:
    """The variables of each operation, with the rules of time, stock and cost.

    `resources.py` adds the rules of machines and crews.
    """

    def __init__(self, task: ShopTask, horizon: int) -> None:
        self.task, self.horizon, self.model = task, horizon, Model()
        self.chosen: dict[int, Literal] = {}
        """By mode, for those of operations."""
        self.starts: list[int] = []
        self.ends: list[int] = []
        self._finishes: list[int] = []
        self._unions: dict[tuple[int, ...], Literal] = {}
        self._goes_early = not any(task.early_weights)
        for operation in range(len(task.operations)):
            self._add_operation(operation)
        self._add_order()
        self._add_jobs()
        self._add_stock()

    def modes_of(self, operation: int) -> range:
        row = self.task.operations[operation]
        return range(row.first_mode, row.end_mode)

    def any_mode(self, modes: list[int]) -> Literal:
        """They are of one operation."""
        if modes and len(modes) == len(self.modes_of(self.task.modes[modes[0]].operation)):
            return TRUE
        if tuple(modes) not in self._unions:
            self._unions[tuple(modes)] = self.model.any_of([self.chosen[mode] for mode in modes])
        return self._unions[tuple(modes)]

    def by_trait(self, operation: int, trait: Callable[[int], _Trait]) -> dict[_Trait, Literal]:
        """For each value that the operation's modes have, whether the chosen one has it."""
        modes: dict[_Trait, list[int]] = defaultdict(list)
        for mode in self.modes_of(operation):
            modes[trait(mode)].append(mode)
        return {value: self.any_mode(numbers) for value, numbers in modes.items()}

    def add_work(self, mode_id: int, when: Literal, start: int, end: int) -> None:
        """The work of a mode that may start at any time."""
        mode = self.task.modes[mode_id]
        self.model.require_lag(start, end, mode.duration, when)
        if not (mode.calendar and mode.pausable):
            self.model.require_lag(end, start, -mode.duration, when)
        if mode.calendar:
            self.model.works.append(Work(when, start, end, mode_id))

    def _add_operation(self, operation: int) -> None:
        model, task, row = self.model, self.task, self.task.operations[operation]
        numbers = self.modes_of(operation)
        self.chosen |= zip(numbers, model.one_of(len(numbers)), strict=True)
        start = model.variable(row.release, self.horizon, goes_early=self._goes_early)
        end = model.variable(row.release, self.horizon, goes_early=self._goes_early)
        self.starts.append(start)
        self.ends.append(end)
        model.require_lag(start, end, min(task.modes[number].duration for number in numbers))

        def timing(number: int) -> tuple[int, ...]:
            mode = task.modes[number]
            return mode.fixed, task.mode_rules[number].follows, *mode[2:4], mode.pausable

        examples = {timing(number): number for number in numbers}
        for key, when in self.by_trait(operation, timing).items():
            mode, follows = task.modes[examples[key]], task.mode_rules[examples[key]].follows
            if mode.fixed != NONE:
                model.require_value(start, mode.fixed, when)
            # A lot that follows gets its times from its cycle.
            if mode.fixed != NONE and not follows:
                model.require_value(end, self._fixed_end(examples[key]), when)
            elif not follows:
                self.add_work(examples[key], when, start, end)
        waits, finish = self.by_trait(operation, lambda number: task.modes[number].wait), end
        if any(waits):
            finish = model.variable(row.release, self.horizon + max(waits))
            model.require_lag(end, finish, min(waits))
            for wait, when in waits.items():
                model.require_equal(end, finish, wait, when)
        self._finishes.append(finish)
        if row.is_planned:
            stays = [n for n in numbers if task.modes[n].baseline != NONE != task.modes[n].fixed]
            model.charges.append(Charge(negated(self.any_mode(stays)), _MOVES, 1))

    def _fixed_end(self, mode_id: int) -> int:
        mode = self.task.modes[mode_id]
        windows = self.task.windows[mode.calendar].clip(mode.fixed)
        worked = (windows[:, 1] - windows[:, 0]).cumsum()
        last = worked.searchsorted(mode.duration)
        return int(windows[last, 1] - (worked[last] - mode.duration))

    def _add_order(self) -> None:
        model, task = self.model, self.task
        points = self.starts, self.ends, self._finishes
        for earlier, later, lag in task.precedences:
            if lag == OVERLAPPING:
                model.require_lag(self._finishes[earlier], self.ends[later], 0)
            else:
                model.require_lag(self._finishes[earlier], self.starts[later], lag)
        for source, since, target, until, lag in task.lags:
            first = ZERO if source == NONE else points[since][source]
            model.require_lag(first, ZERO if target == NONE else points[until][target], lag)
        for number, (source, target, *_) in enumerate(task.transfers):
            makers = [NONE] if source == NONE else self.modes_of(source)
            starts = ZERO if source == NONE else self.starts[source], self.starts[target]
            for maker, taker in product(makers, self.modes_of(target)):
                whens = self.chosen.get(maker, TRUE), self.chosen[taker]
                model.feeds.append(Feed(*whens, *starts, maker, taker, number))

    def _add_jobs(self) -> None:
        """A job's finish is exactly the latest of its operations', since earliness may count."""
        model, task = self.model, self.task
        jobs = [row.job for row in task.operations]
        inner = {earlier for earlier, later, _ in task.precedences if jobs[earlier] == jobs[later]}
        lasts: list[list[int]] = [[] for _ in task.jobs]
        for operation in (n for n in range(len(jobs)) if n not in inner):
            lasts[jobs[operation]].append(self._finishes[operation])
        for job, finishes in zip(task.jobs, lasts, strict=True):
            high = max([job.finished, *(-model.bounds[view ^ 1] for view in finishes)])
            finish = model.variable(job.finished, high, goes_early=self._goes_early)
            model.finishes.append(finish)
            if job.deadline != NEVER:
                model.require(at_most(finish, job.deadline))
            is_past = [at_most(finish, job.finished)] if job.finished or not finishes else []
            is_last = (
                [TRUE]
                if len(finishes) == 1 and not is_past
                else [model.boolean() for _ in finishes]
            )
            model.require_any([*is_past, *is_last])
            for view, when in zip(finishes, is_last, strict=True):
                model.require_lag(view, finish, 0)
                model.require_lag(finish, view, 0, when)

    def _add_stock(self) -> None:
        stock = self.task.stock
        events = [[Event(ZERO, *receipt) for receipt in receipts] for receipts in stock.receipts]
        for operation, materials in enumerate(stock.materials):
            for item, uses, yields in materials:
                events[item] += [Event(self.starts[operation], 0, -uses)] if uses else []
                events[item] += [Event(self.ends[operation], 0, yields)] if yields else []
        for mode, uses_by_item in stock.by_mode.items():
            start = self.starts[self.task.modes[mode].operation]
            for item, uses in uses_by_item:
                events[item].append(Event(start, 0, -uses, self.chosen[mode]))
        for finish, (item, amount) in zip(self.model.finishes, stock.products, strict=False):
            if item != NONE:
                events[item].append(Event(finish, 0, amount))
        self.model.reservoirs += events
