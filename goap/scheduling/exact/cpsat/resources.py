"""Capacities. A machine or a hold is taken through pauses, and a crew only while work goes on."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np

from goap.scheduling.encoding.task import NONE
from goap.scheduling.exact.cpsat.operations import Operations


class Use(NamedTuple):
    """An amount of a resource that is taken during an interval, while a calendar is open."""

    interval: Any
    amount: int
    calendar: int = 0
    may_be_empty: bool = False


def uses_of_operations(operations: Operations) -> dict[int, list[Use]]:
    """By resource."""
    uses: dict[int, list[Use]] = defaultdict(list)
    for operation in range(len(operations.starts)):
        operations.check_time()
        _add_work(operations, operation, uses)
        _add_holds(operations, operation, uses)
    return uses


def _add_work(operations: Operations, operation: int, uses: dict[int, list[Use]]) -> None:
    model, task, start = operations.model, operations.task, operations.starts[operation]
    takers: dict[tuple[int, int, int, int], list[int]] = defaultdict(list)
    for number in operations.modes_of(operation):
        mode, amounts = task.modes[number], Counter[tuple[int, int]]()
        if mode.duration and mode.machine not in (NONE, task.mode_rules[number].hold):
            amounts[mode.machine, 0] += 1
        for resource, amount in task.needs[mode.first_need : mode.end_need]:
            amounts[resource, mode.calendar] += amount
        size = mode.duration if operations.is_rigid(number) else NONE
        for (resource, calendar), amount in amounts.items():
            takers[resource, calendar, amount, size].append(number)
    intervals = {}
    for (resource, calendar, amount, size), modes in takers.items():
        if (key := (size, *modes)) not in intervals:
            when, end = operations.is_in(modes), operations.ends[operation]
            intervals[key] = (
                model.new_optional_interval_var(start, operations.spans[operation], end, when, "")
                if size == NONE
                else model.new_optional_fixed_size_interval_var(start, size, when, "")
            )
        uses[resource].append(Use(intervals[key], amount, calendar))


def _add_holds(operations: Operations, operation: int, uses: dict[int, list[Use]]) -> None:
    model, task = operations.model, operations.task
    for held, modes in operations.grouped(operation, lambda n: task.mode_rules[n].hold).items():
        if held != NONE:
            span, end = (model.new_int_var(0, operations.horizon, "") for _ in range(2))
            start, when = operations.starts[operation], operations.is_in(modes)
            model.add_max_equality(end, [start, operations.ends[task.operations[operation].until]])
            model.add(end == start + span)
            interval = model.new_optional_interval_var(start, span, end, when, "")
            is_long = all(task.modes[number].duration for number in modes)
            uses[held].append(Use(interval, 1, may_be_empty=not is_long))
    # A step runs within an earlier step's hold exactly if that hold is of its machine.
    for number in operations.modes_of(operation):
        rules = task.mode_rules[number]
        if rules.holder != NONE:
            holds = operations.grouped(rules.holder, lambda n: task.mode_rules[n].hold)
            is_held = operations.is_in(holds.get(rules.shared, []))
            is_within = task.modes[number].machine == NONE
            model.add_implication(operations.chosen[number], is_held if is_within else ~is_held)


def add_capacity(operations: Operations, resource: int, uses: list[Use]) -> None:
    """An interval covers its work's pauses, so it counts only where its calendar is open.

    Uses with one calendar pause together, and all that share a pause go on in the minute after it.
    So among them the capacity holds at all times. For each set of calendars that are open together,
    there is one more cumulative, which has room for everything outside those times.
    """
    model, capacity = operations.model, operations.task.resources[resource].capacity
    by_calendar: dict[int, list[Use]] = defaultdict(list)
    for use in uses:
        by_calendar[use.calendar].append(use)
    for alike in by_calendar.values():
        intervals, amounts = [use.interval for use in alike], [use.amount for use in alike]
        # To a no-overlap, even an empty interval may not lie within another.
        if capacity == max(amounts) == 1 and not any(use.may_be_empty for use in alike):
            model.add_no_overlap(intervals)
        else:
            model.add_cumulative(intervals, amounts, capacity)
    for calendars, stretches in _stretches(operations, resource, list(by_calendar)).items():
        operations.check_time()
        if len(calendars) == 1 and not any(absent for *_, absent in stretches):
            continue
        working = [use for calendar in calendars for use in by_calendar[calendar]]
        intervals, amounts = [use.interval for use in working], [use.amount for use in working]
        is_throughout = sum(length for _, length, _ in stretches) == operations.horizon
        spare = 0 if is_throughout else max(0, sum(amounts) - capacity)
        for start, length, absent in stretches:
            intervals.append(model.new_fixed_size_interval_var(start, length, ""))
            amounts.append(spare + absent)
        model.add_cumulative(intervals, amounts, capacity + spare)


def _stretches(
    operations: Operations, resource: int, calendars: list[int]
) -> dict[tuple[int, ...], list[tuple[int, int, int]]]:
    """By the calendars that are open: each stretch's start and length, and how many are away."""
    changes, absent = np.array(operations.task.absences.get(resource, [(0, 0)])).T
    edges = [operations.calendars.edges(calendar) for calendar in calendars]
    times = np.unique(np.concatenate([changes, *edges, [operations.horizon]]))
    times = times[times <= operations.horizon]
    starts = times[:-1]
    away = absent[changes.searchsorted(starts, "right") - 1]
    are_open = [its.searchsorted(starts, "right") % 2 for its in edges]
    stretches = defaultdict(list)
    for row in np.column_stack([starts, np.diff(times), away, *are_open]).tolist():
        if key := tuple(c for c, is_open in zip(calendars, row[3:], strict=True) if is_open):
            stretches[key].append((row[0], row[1], row[2]))
    return stretches
