"""Dispatch (priority) rules: activity lists for the serial SGS, for a first schedule at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from goap.scheduling.construct.late_orders import fewest_late
from goap.scheduling.construct.list_order import ListOrder
from goap.scheduling.encoding.network import TemporalNetwork
from goap.scheduling.encoding.task import NEVER, NONE, ShopTask
from goap.scheduling.model.shop import MEASURES

_LATE_ORDERS = MEASURES.index("late_orders")


class DispatchRules:
    """The activity lists that the rules give. In each, an operation follows its predecessors."""

    def __init__(self, task: ShopTask, network: TemporalNetwork) -> None:
        self._task = task
        is_plain = not (network.has_lags or task.stock.materials)
        self._list_order = None if is_plain else ListOrder(task, network)
        self._arcs_from_last = sorted(task.precedences, reverse=True)
        choices = [task.modes[row.first_mode : row.end_mode] for row in task.operations]
        self._spans = [min([mode.duration + mode.wait for mode in modes]) for modes in choices]
        self._fixed = [modes[0].fixed for modes in choices]
        self.work_left = list(self._spans)
        """The longest chain from each operation's start to the end."""
        for earlier, later, lag in self._arcs_from_last:
            chain = self._spans[earlier] + max(lag, 0) + self.work_left[later]
            self.work_left[earlier] = max(self.work_left[earlier], chain)

    @cached_property
    def by_due_date(self) -> list[int]:
        """Whole orders, the one due first going first."""
        return self.by_job([min(job.due, job.deadline) for job in self._task.jobs])

    def after(self, placed: dict[int, tuple[int, int]]) -> list[int]:
        """These operations by their start, and then the others by due date."""
        keys = [0] * len(self._spans)
        for position, operation in enumerate(self.by_due_date):
            keys[operation] = placed[operation][0] if operation in placed else NEVER + position
        return self._ordered(keys)

    def as_planned(self) -> list[int]:
        """What has lost its place, or is new, goes last."""
        return self._ordered([NEVER if fixed == NONE else fixed for fixed in self._fixed])

    def just_in_time(self) -> list[int]:
        """For each operation, the time to finish by; 0 where nothing is gained by waiting."""
        task = self._task
        inner = {
            a for a, b, _ in task.precedences if task.operations[a].job == task.operations[b].job
        }
        return [
            max(0, task.jobs[row.job].due) if task.early_weights[row.job] and n not in inner else 0
            for n, row in enumerate(task.operations)
        ]

    def left_shifts(self) -> Iterator[list[int]]:
        """Modes with which steps keep their machines and give up their planned starts.

        A gain often needs a whole chain of steps to move, which local search, moving one at a time
        and paying for each, does not find. First all steps, then those of late orders alone.
        """
        task = self._task
        shifted, finishes = [NONE] * len(task.operations), [0] * len(task.jobs)
        for number, mode in enumerate(task.modes):
            if mode.baseline == number:
                job = task.operations[mode.operation].job
                finishes[job] = max(finishes[job], mode.fixed + mode.duration + mode.wait)
            elif mode.baseline != NONE:
                shifted[mode.operation] = number
        if max(shifted, default=NONE) != NONE:
            yield shifted
            is_late = [finish > job.due for finish, job in zip(finishes, task.jobs, strict=True)]
            pairs = zip(shifted, task.operations, strict=True)
            yield [mode if is_late[row.job] else NONE for mode, row in pairs]

    def all(self, able_to_stay: Callable[[list[int]], list[int]]) -> Iterator[list[int]]:
        """The list of each rule that suits the shop."""
        task, jobs = self._task, self._task.jobs
        if any(row.is_planned for row in task.operations):
            # The displaced fill the gaps, or push the others along, or go before them all.
            staying = set(able_to_stay(self.as_planned()))
            staying.update(n for n, row in enumerate(task.operations) if row.is_pinned)
            yield self._ordered([t + NEVER * (n not in staying) for n, t in enumerate(self._fixed)])
            yield self.as_planned()
            yield self._ordered(self._fixed)
        has_dates = any(min(job.due, job.deadline) < NEVER for job in jobs)
        if has_dates:
            # Earliest due date comes first, in case there is time for only one rule.
            yield self.by_due_date
        # Most work remaining.
        yield self._ordered([-left for left in self.work_left])
        if any(row.is_pinned for row in task.operations):
            pinned = zip(self._fixed, task.operations, strict=True)
            yield self._ordered([fixed if row.is_pinned else NEVER for fixed, row in pinned])
        if any(job.deadline < NEVER for job in jobs):
            # Earliest deadline.
            yield self.by_job([job.deadline * NEVER + job.due for job in jobs])
        if has_dates:
            # Least slack.
            due = [min(jobs[row.job].due, jobs[row.job].deadline) for row in task.operations]
            yield self._ordered(
                [time - left for time, left in zip(due, self.work_left, strict=True)]
            )
        if has_dates and any(level[_LATE_ORDERS] for level in task.levels):
            # Under calendars, only some of the time up to a due date is for work.
            is_open = task.features.isdisjoint(["shifts", "dated shifts", "downtime"])
            for share in (1,) if is_open else (1, 0.7, 0.5, 0.35, 0.25):
                yield self.by_job(fewest_late(task, self._lengths(), share))
        if any(any(level[1:]) for level in task.levels):
            # Weighted shortest processing time.
            work = [0] * len(jobs)
            for row, span in zip(task.operations, self._spans, strict=True):
                work[row.job] += span
            yield self.by_job([w / max(n, 0.5) for w, n in zip(work, task.weights, strict=True)])

    def _lengths(self) -> list[int]:
        """Of each job, from its first start to its end."""
        lengths = [0] * len(self._task.jobs)
        for row, left in zip(self._task.operations, self.work_left, strict=True):
            lengths[row.job] = max(lengths[row.job], left)
        return lengths

    def by_start(
        self, modes: list[int], starts: list[int]
    ) -> tuple[list[int], list[tuple[int, ...]]]:
        """A list and choices that give a schedule again, or nearly."""
        task, keys, choices = self._task, [], list[tuple[int, ...]]()
        for row, number, start in zip(task.operations, modes, starts, strict=True):
            mode, rules = task.modes[number], task.mode_rules[number]
            # A cycle may have waited for a lot that joins it.
            leads = rules.cycle != NONE and not rules.follows
            choices.append((number, False, (start + mode.duration + mode.wait) * leads, 0))
            keys.append(4 * start + 2 * (not row.is_running) + rules.follows)
        for earlier, later, _ in reversed(self._arcs_from_last):
            keys[later] = max(keys[later], keys[earlier])
        return sorted(range(len(keys)), key=keys.__getitem__), choices

    def by_job(self, keys: Sequence[float]) -> list[int]:
        places = {job: n for n, job in enumerate(sorted(range(len(keys)), key=keys.__getitem__))}
        return self._ordered([places[row.job] for row in self._task.operations])

    def _ordered(self, keys: list[int]) -> list[int]:
        """An operation is as urgent as any that waits for it."""
        if self._list_order:
            return self._list_order.ordered(keys)
        keys = list(keys)
        for earlier, later, _ in self._arcs_from_last:
            keys[earlier] = min(keys[earlier], keys[later])
        return sorted(range(len(keys)), key=keys.__getitem__)
