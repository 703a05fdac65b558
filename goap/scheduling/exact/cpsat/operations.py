"""The variables of the operations, with their lengths, precedences and time lags."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

from goap.scheduling.encoding.task import NONE, OVERLAPPING, ShopTask
from goap.scheduling.exact.cpsat import cp_model
from goap.scheduling.exact.cpsat.calendars import Calendars

_Key = TypeVar("_Key", bound=Hashable)


class Operations:
    """A CP-SAT model with a mode, a start and an end for each operation, all over by a horizon."""

    def __init__(self, task: ShopTask, horizon: int, check_time: Callable[[], object]) -> None:
        self.task, self.horizon, self.check_time = task, horizon, check_time
        self.model: Any = cp_model.CpModel()
        self.calendars = Calendars(self.model, task.windows, horizon)
        self.always = self.model.new_bool_var("")
        self.model.add_bool_or([self.always])
        self.chosen: list[Any] = []
        """By mode, for those of operations."""
        self.starts: list[Any] = []
        self.spans: list[Any] = []
        self.ends: list[Any] = []
        self.finishes: list[Any] = []
        self.last_finish = max(
            [horizon + max((mode.wait for mode in task.modes), default=0)]
            + [job.finished for job in task.jobs]
        )
        self._unions: dict[tuple[int, ...], Any] = {}
        for operation in range(len(task.operations)):
            check_time()
            self._add_operation(operation)
        self._add_order()

    def modes_of(self, operation: int) -> range:
        row = self.task.operations[operation]
        return range(row.first_mode, row.end_mode)

    def grouped(self, operation: int, key: Callable[[int], _Key]) -> dict[_Key, list[int]]:
        """Its modes, by what `key` says of each."""
        groups = defaultdict(list)
        for number in self.modes_of(operation):
            groups[key(number)].append(number)
        return groups

    def is_in(self, modes: Sequence[int]) -> Any:
        """The literal that one of these modes is chosen. They are of one operation."""
        if len(modes) == 1:
            return self.chosen[modes[0]]
        if modes and len(modes) == len(self.modes_of(self.task.modes[modes[0]].operation)):
            return self.always
        if (key := tuple(modes)) not in self._unions:
            union = self._unions[key] = self.model.new_bool_var("")
            self.model.add_exactly_one([~union, *(self.chosen[number] for number in modes)])
        return self._unions[key]

    def is_rigid(self, number: int) -> bool:
        """Whether the mode's span is always its duration."""
        mode = self.task.modes[number]
        may_pause = mode.calendar and (mode.pausable or mode.fixed != NONE)
        return not (may_pause or self.task.mode_rules[number].follows)

    def span_until(self, modes: Sequence[int], minutes: int) -> Any:
        """From the start until so many minutes are worked. The modes are timed alike."""
        mode = self.task.modes[modes[0]]
        if mode.fixed != NONE:
            return self.calendars.fixed_span(mode.calendar, mode.fixed, minutes)
        start, when = self.starts[mode.operation], self.is_in(modes)
        return self.calendars.span(mode.calendar, start, minutes, when, bool(mode.pausable))

    def timing(self, number: int) -> tuple[int, ...]:
        """It is the same for modes that are timed alike."""
        mode, follows = self.task.modes[number], self.task.mode_rules[number].follows
        return mode.fixed, mode.calendar, mode.duration, mode.pausable, follows

    def _add_operation(self, operation: int) -> None:
        model, task, numbers = self.model, self.task, self.modes_of(operation)
        release, modes = task.operations[operation].release, [task.modes[n] for n in numbers]
        chosen = [model.new_bool_var("") for _ in modes] if len(modes) != 1 else [self.always]
        model.add_exactly_one(chosen)
        self.chosen += chosen

        def of_the_chosen(values: list[int]) -> Any:
            is_one = len(set(values)) == 1
            return values[0] if is_one else cp_model.LinearExpr.weighted_sum(chosen, values)

        start = model.new_int_var(release, max(release, self.horizon), "")
        self.starts.append(start)
        durations = [mode.duration for mode in modes]
        is_rigid = all(map(self.is_rigid, numbers))
        if is_rigid and len(set(durations)) == 1:
            span, end = durations[0], start + durations[0]
        else:
            span = model.new_int_var(min(durations), max(self.horizon, *durations), "")
            end = model.new_int_var(release, max(release, self.horizon), "")
            model.add(end == start + span)
            least = of_the_chosen(durations)
            model.add(span == least if is_rigid else span >= least)
        model.add(end <= self.horizon)
        self.spans.append(span)
        self.ends.append(end)
        self.finishes.append(end + of_the_chosen([mode.wait for mode in modes]))
        for alike in self.grouped(operation, self.timing).values():
            mode = task.modes[alike[0]]
            if mode.fixed != NONE:
                model.add(start == mode.fixed).only_enforce_if(self.is_in(alike))
            # A lot that follows gets its times from its cycle.
            if (mode.calendar or not is_rigid) and not task.mode_rules[alike[0]].follows:
                lasts = self.span_until(alike, mode.duration)
                if not is_rigid:
                    model.add(span == lasts).only_enforce_if(self.is_in(alike))

    def _add_order(self) -> None:
        for earlier, later, lag in self.task.precedences:
            if lag == OVERLAPPING:
                self.model.add(self.ends[later] >= self.finishes[earlier])
            else:
                self.model.add(self.starts[later] >= self.finishes[earlier] + lag)
        points = self.starts, self.ends, self.finishes
        for source, since, target, until, lag in self.task.lags:
            first = 0 if source == NONE else points[since][source]
            self.model.add((0 if target == NONE else points[until][target]) >= first + lag)
