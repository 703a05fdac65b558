"""The rules of machines and crews in a constraint model: capacities, holds, cycles, changeovers."""

from __future__ import annotations

from collections import defaultdict
from itertools import combinations
from typing import NamedTuple

from goap.scheduling.encoding.task import IMPOSSIBLE, NONE, ShopTask
from goap.scheduling.exact.learning.formulation import Formulation
from goap.scheduling.exact.learning.model import (
    TRUE,
    ZERO,
    Charge,
    Cumulative,
    Literal,
    Use,
    negated,
)
from goap.scheduling.model.shop import MEASURES

_CHANGEOVER_TIME = MEASURES.index("changeover_time")
_MOST_ORDERED_PAIRS = 20_000
"""Past this, no Boolean says which of two rivals comes first, and timetabling alone parts them."""
_MOST_NEEDED_PAIRS = 40_000
_MOST_MODES = 5_000


class _Visit(NamedTuple):
    """An operation's time on a machine that has changeovers, if it runs there."""

    operation: int
    when: Literal
    frees: int
    mode: int
    """Any of its modes there."""


def is_small_enough(task: ShopTask) -> bool:
    """Sequences and cycles need a Boolean for each pair, and transfers a constraint."""
    sharing: dict[tuple[int, int], set[int]] = defaultdict(set)
    for mode, rules in zip(task.modes, task.mode_rules, strict=True):
        if mode.machine != NONE and task.resources[mode.machine].table != NONE:
            sharing[mode.machine, NONE].add(mode.operation)
        if rules.cycle != NONE:
            sharing[NONE, rules.cycle].add(mode.operation)
    counts = [row.end_mode - row.first_mode for row in task.operations]
    pairs = sum(len(operations) ** 2 for operations in sharing.values())
    pairs += sum(counts[row.source] * counts[row.target] for row in task.transfers)
    return len(task.modes) <= _MOST_MODES and pairs <= _MOST_NEEDED_PAIRS


class Resources:
    """Adds the rules to a formulation's model, and knows each operation's changeovers."""

    def __init__(self, formulation: Formulation) -> None:
        self._of, self._task, self._model = formulation, formulation.task, formulation.model
        self.changeovers: list[list[tuple[Literal, int, int]]] = [[] for _ in formulation.starts]
        """By operation, each that may come before it: whether it does, its mode, and its start."""
        self._uses: dict[int, list[Use]] = defaultdict(list)
        self._solid: dict[int, list[Use]] = defaultdict(list)
        """Those that have a length and no pause, so that of two rivals one must come first."""
        visits: dict[int, list[_Visit]] = defaultdict(list)
        for operation in range(len(formulation.starts)):
            for machine, visit in self._add_uses(operation).items():
                if self._task.resources[machine].table != NONE:
                    visits[machine].append(visit)
            self._add_shared_machines(operation)
        self._add_cycles()
        for machine, of_machine in visits.items():
            self._add_sequence(machine, of_machine)
        for resource, uses in self._uses.items():
            absences = self._task.absences.get(resource, [(0, 0)])
            capacity = self._task.resources[resource].capacity
            if sum(use.amount for use in uses) + max(n for _, n in absences) > capacity:
                self._model.cumulatives.append(Cumulative(uses, capacity, absences))
        self._add_orders()

    def _add_uses(self, operation: int) -> dict[int, _Visit]:
        """Returns its visit to each machine that it may take."""
        task, of, model = self._task, self._of, self._model
        start, end, until = (
            of.starts[operation],
            of.ends[operation],
            task.operations[operation].until,
        )
        modes_by_use: dict[tuple[int, ...], list[int]] = defaultdict(list)
        on_machine: dict[int, list[int]] = defaultdict(list)
        for number in of.modes_of(operation):
            mode, hold = task.modes[number], task.mode_rules[number].hold
            is_long = int(mode.duration > 0)
            if mode.machine != NONE:
                on_machine[mode.machine].append(number)
            if mode.machine not in (NONE, hold):
                modes_by_use[mode.machine, end, 0, 1, is_long].append(number)
            if hold != NONE:
                modes_by_use[hold, of.ends[until], 0, 1, is_long].append(number)
            for resource, amount in task.needs[mode.first_need : mode.end_need]:
                calendar = mode.calendar if mode.pausable else 0
                modes_by_use[resource, end, calendar, amount, not calendar].append(number)
        for (resource, last, calendar, amount, is_solid), modes in modes_by_use.items():
            self._uses[resource].append(Use(of.any_mode(modes), start, last, calendar, amount))
            self._solid[resource] += self._uses[resource][-1:] if is_solid else []
        visits = {}
        for machine, modes in on_machine.items():
            holding = [number for number in modes if task.mode_rules[number].hold == machine]
            frees = of.ends[until] if holding else end
            if 0 < len(holding) < len(modes):
                frees = model.variable(0, of.horizon)
                model.require_lag(end, frees, 0)
                model.require_lag(of.ends[until], frees, 0, of.any_mode(holding))
            visits[machine] = _Visit(operation, of.any_mode(modes), frees, modes[0])
        return visits

    def _add_shared_machines(self, operation: int) -> None:
        """It runs within a hold exactly if that hold is of its machine."""
        task, of = self._task, self._of
        for number in of.modes_of(operation):
            rules = task.mode_rules[number]
            if rules.holder != NONE:
                holding = [
                    n for n in of.modes_of(rules.holder) if task.mode_rules[n].hold == rules.shared
                ]
                is_held = of.any_mode(holding)
                is_within = task.modes[number].machine == NONE
                self._model.require(is_held if is_within else negated(is_held), of.chosen[number])

    def _add_cycles(self) -> None:
        """A lot that follows joins one that leads. Of two equally long, the first leads."""
        task, of, model = self._task, self._of, self._model
        kinds: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for number, rules in enumerate(task.mode_rules):
            if rules.follows:
                kinds[rules.cycle][task.modes[number].operation].append(number)
        one = model.variable(1, 1) if kinds else ZERO
        for lots in kinds.values():
            ranked = sorted(lots, key=lambda lot: (-task.modes[lots[lot][0]].duration, lot))
            joins: dict[int, list[Literal]] = defaultdict(list)
            for place, leader in enumerate(ranked):
                leads = of.any_mode([number + 1 for number in lots[leader]])
                rules, loads = task.mode_rules[lots[leader][0]], []
                for lot in ranked[place + 1 :]:
                    joins[lot].append(together := model.boolean())
                    model.require(leads, together)
                    model.require(of.any_mode(lots[lot]), together)
                    model.require_equal(of.starts[leader], of.starts[lot], 0, together)
                    model.require_equal(of.ends[leader], of.ends[lot], 0, together)
                    loads.append(Use(together, ZERO, one, 0, task.mode_rules[lots[lot][0]].load))
                model.require_any(joins[leader], of.any_mode(lots[leader]))
                if sum(use.amount for use in loads) > rules.room - rules.load:
                    model.cumulatives.append(Cumulative(loads, rules.room - rules.load, [(0, 0)]))

    def _add_sequence(self, machine: int, visits: list[_Visit]) -> None:
        """Each visit follows one other, or the machine's first set-up, and none is followed twice.

        Time rises along the way, so the visits form a single path.
        """
        task, model, row = self._task, self._model, self._task.resources[machine]
        followers: dict[_Visit | None, list[Literal]] = defaultdict(list)
        for visit in visits:
            ways: dict[int, list[tuple[_Visit | None, Literal]]] = defaultdict(list)
            for before in (None, *(other for other in visits if self._may_precede(other, visit))):
                product = row.width if before is None else task.modes[before.mode].product
                cell = row.table + product * row.width + task.modes[visit.mode].product
                if (changeover := int(task.changeovers[cell])) != IMPOSSIBLE:
                    ways[changeover].append((before, follows := model.boolean()))
                    followers[before].append(follows)
                    model.require(visit.when, follows)
                    model.require(before.when if before else TRUE, follows)
            model.require_any([follows for way in ways.values() for _, follows in way], visit.when)
            start = ready = self._of.starts[visit.operation]
            if ways.keys() - {NONE}:
                ready, end = (model.variable(task.now, self._of.horizon) for _ in range(2))
                model.require_lag(end, start, 0)
            for changeover, way in ways.items():
                for before, follows in way:
                    if before:
                        model.require_lag(
                            before.frees, start if changeover == NONE else ready, 0, follows
                        )
                if changeover != NONE:
                    is_needed = model.any_of([follows for _, follows in way])
                    self._add_changeover(visit.operation, changeover, is_needed, ready, end)
        for literals in followers.values():
            model.require_at_most_one(literals)

    def _may_precede(self, first: _Visit, second: _Visit) -> bool:
        """Running work comes first, and of that, what only holds the machine."""
        turns = [
            (
                not self._task.operations[v.operation].is_running,
                self._task.modes[v.mode].duration,
                v.operation,
            )
            for v in (first, second)
        ]
        return first is not second and (turns[1][0] or turns[0] < turns[1])

    def _add_changeover(
        self, operation: int, first: int, when: Literal, start: int, end: int
    ) -> None:
        task, model = self._task, self._model
        model.charges.append(Charge(when, _CHANGEOVER_TIME, task.modes[first].duration))
        for number, is_chosen in enumerate(
            model.one_of(task.mode_rules[first].variants, when), first
        ):
            mode = task.modes[number]
            self.changeovers[operation].append((is_chosen, number, start))
            self._of.add_work(number, is_chosen, start, end)
            for resource, amount in task.needs[mode.first_need : mode.end_need]:
                self._uses[resource].append(Use(is_chosen, start, end, mode.calendar, amount))

    def _add_orders(self) -> None:
        """What is learnt about an order of two rivals holds at every time, and so goes further."""
        model, orders = self._model, dict[tuple[int, ...], tuple[Literal, Literal]]()
        if sum(len(uses) ** 2 for uses in self._solid.values()) > 2 * _MOST_ORDERED_PAIRS:
            return
        for resource, uses in self._solid.items():
            for a, b in combinations(uses, 2):
                if (
                    a.start == b.start
                    or a.amount + b.amount <= self._task.resources[resource].capacity
                ):
                    continue
                is_certain = a.when == b.when == TRUE
                if (key := (a.start, a.end, b.start, b.end)) not in orders:
                    a_first = model.boolean()
                    orders[key] = a_first, negated(a_first) if is_certain else model.boolean()
                    model.require_lag(a.end, b.start, 0, orders[key][0])
                    model.require_lag(b.end, a.start, 0, orders[key][1])
                if orders[key][1] != negated(orders[key][0]):
                    model.require_any(orders[key], a.when, b.when)
