"""Changeovers: a circuit through the steps of each machine that has them."""

from __future__ import annotations

from collections import defaultdict
from typing import Any, NamedTuple

from goap.scheduling.encoding.task import IMPOSSIBLE, NONE
from goap.scheduling.exact.cpsat.operations import Operations
from goap.scheduling.exact.cpsat.resources import Use


class _Visit(NamedTuple):
    """An operation's time on a machine, if it runs there."""

    operation: int
    product: int
    when: Any
    frees: Any
    """The time from which the machine can be changed over again."""
    turn: tuple[int, ...]
    """No visit comes after one with a later turn."""


class Changeovers:
    """The sequences of the machines. A changeover with a calendar or a crew has its own start."""

    def __init__(self, operations: Operations, uses: dict[int, list[Use]]) -> None:
        """It adds the crews' work to `uses`."""
        self._operations, self._uses = operations, uses
        self._model, self._task = operations.model, operations.task
        self.minutes: list[Any] = []
        """The terms of the changeover time."""
        self.starts: dict[int, Any] = {}
        """By operation, for the changeover before it."""
        self.crewed: dict[int, list[tuple[int, Any]]] = defaultdict(list)
        """By operation: each mode with a crew that its changeover may have, and whether it does."""
        for machine, visits in self._visits().items():
            self._add_circuit(machine, visits)

    def _visits(self) -> dict[int, list[_Visit]]:
        operations, task, visits = self._operations, self._task, defaultdict(list)

        def place(number: int) -> tuple[int, int, bool, int]:
            mode = task.modes[number]
            is_held = task.mode_rules[number].hold == mode.machine
            return mode.machine, mode.product, is_held, mode.duration

        for operation, row in enumerate(task.operations):
            places = operations.grouped(operation, place)
            for (machine, product, is_held, duration), modes in places.items():
                if machine == NONE or task.resources[machine].table == NONE:
                    continue
                frees = operations.ends[row.until if is_held else operation]
                if not is_held and all(map(operations.is_rigid, modes)):
                    frees = operations.starts[operation] + duration
                # Running work comes first, and of that, what only holds the machine.
                turn = (0, duration, operation) if row.is_running else (1,)
                when = operations.is_in(modes)
                visits[machine].append(_Visit(operation, product, when, frees, turn))
        return visits

    def _add_circuit(self, machine: int, visits: list[_Visit]) -> None:
        """Node 0 is the machine's first set-up."""
        model, task, row = self._model, self._task, self._task.resources[machine]
        is_idle = model.new_bool_var("")
        arcs = [(0, 0, is_idle)]
        first = _Visit(NONE, row.width, self._operations.always, task.now, ())
        for node, visit in enumerate(visits, 1):
            self._operations.check_time()
            arcs += [(node, node, ~visit.when), (node, 0, model.new_bool_var(""))]
            model.add_implication(is_idle, ~visit.when)
            start, timed = self._operations.starts[visit.operation], defaultdict(list)
            for source, before in enumerate([first, *visits]):
                rule = int(task.changeovers[row.table + before.product * row.width + visit.product])
                if before.operation == visit.operation or before.turn > visit.turn:
                    continue
                if rule == IMPOSSIBLE:
                    continue
                arcs.append((source, node, follows := model.new_bool_var("")))
                minutes = 0 if rule == NONE else task.modes[rule].duration
                model.add(start >= before.frees + minutes).only_enforce_if(follows)
                self.minutes.append(minutes * follows)
                if rule != NONE and self._needs_a_time(rule):
                    timed[rule].append(follows)
                    is_free = self._start_of(visit.operation) >= before.frees
                    model.add(is_free).only_enforce_if(follows)
            for rule, literals in timed.items():
                self._add_work(visit.operation, rule, literals)
        model.add_circuit(arcs)

    def _needs_a_time(self, rule: int) -> bool:
        mode = self._task.modes[rule]
        return bool(mode.calendar) or mode.first_need < mode.end_need

    def _start_of(self, operation: int) -> Any:
        if operation not in self.starts:
            self.starts[operation] = self._model.new_int_var(0, self._operations.horizon, "")
        return self.starts[operation]

    def _add_work(self, operation: int, rule: int, arcs: list[Any]) -> None:
        """If one of the arcs is taken, the changeover is done in one of its modes."""
        operations, model, task = self._operations, self._model, self._task
        start, numbers = self.starts[operation], range(rule, rule + task.mode_rules[rule].variants)
        chosen = [model.new_bool_var("") for _ in numbers]
        model.add(sum(chosen) == sum(arcs))
        for number, when in zip(numbers, chosen, strict=True):
            mode = task.modes[number]
            lasts = operations.calendars.span(mode.calendar, start, mode.duration, when, True)
            model.add(operations.starts[operation] >= start + lasts).only_enforce_if(when)
            if mode.first_need == mode.end_need:
                continue
            self.crewed[operation].append((number, when))
            if mode.calendar:
                longest = max(mode.duration, operations.horizon)
                span = model.new_int_var(mode.duration, longest, "")
                end = model.new_int_var(0, 2 * longest, "")
                model.add(span == lasts)
                model.add(end == start + span)
                interval = model.new_optional_interval_var(start, span, end, when, "")
            else:
                interval = model.new_optional_fixed_size_interval_var(start, lasts, when, "")
            for resource, amount in task.needs[mode.first_need : mode.end_need]:
                self._uses[resource].append(Use(interval, amount, mode.calendar))
