"""Numbers a shop's resources and modes, with the changeovers between those on each machine."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from goap.core.errors import InputError
from goap.core.limits import MAX_CHANGEOVER_CELLS
from goap.core.ndarrays import Ints
from goap.scheduling.encoding.scales import whole
from goap.scheduling.encoding.task import (
    IMPOSSIBLE,
    NEVER,
    NONE,
    ModeRow,
    ModeRulesRow,
    ResourceRow,
)
from goap.scheduling.encoding.unrolling import CalendarTable
from goap.scheduling.model.shop import Changeover, Mode, SetUpClass, Shop

_NO_RULES = ModeRulesRow()


class Meaning(NamedTuple):
    """What a mode's number stands for. Several numbers may stand for the same."""

    mode: Mode
    unit: int | None


class Lot(NamedTuple):
    """What an operation's modes need to know of it."""

    operation: int
    set_up: SetUpClass | None = None
    running_since: int | None = None
    """When it started, if it is on its machine already."""
    holder: int = NONE
    """The operation that may be holding its machine."""


class ModeTable:
    """The rows of the modes and resources of a task, as they are added."""

    def __init__(self, shop: Shop, calendars: CalendarTable) -> None:
        self._shop, self._calendars = shop, calendars
        self.rows: list[ModeRow] = []
        self.rules: list[ModeRulesRow] = []
        self.meanings: list[Meaning] = []
        self.needs: list[tuple[int, int]] = []
        units = [(name, unit) for name in shop.resources for unit in shop.units(name)]
        self._ids = {unit: number for number, unit in enumerate(units)}
        self._columns: dict[int, dict[tuple[SetUpClass, bool], int]] = {
            number: {}
            for (name, _), number in self._ids.items()
            if name in shop.changeover_machines
        }
        """For each machine with changeovers: each set-up class, and whether its lot is running."""
        self._at_work = dict(self._varying_pools())
        """Where the number that are there varies: the resource that counts those at work."""
        self._holds: dict[int, set[int]] = {}
        """By operation, what each of its modes holds."""
        self._cycles: dict[tuple[object, ...], int] = {}
        self._load_scales = self._scale_loads()

    def add(
        self, lot: Lot, mode: Mode, unit: int | None, fixed: int = NONE, hint: int = NONE
    ) -> list[int]:
        """The numbers of the new modes. There are none if no window could ever hold the work."""
        machine, calendar, column, first_need = NONE, 0, 0, len(self.needs)
        if mode.minutes:
            calendar = self._calendars.calendar(mode.needs)
            if self._calendars.longest[calendar] < (1 if mode.pausable else mode.minutes):
                return []
            self._add_needs(mode)
        taken = self._ids[mode.machine, unit] if mode.machine and mode.takes_machine else NONE
        if mode.minutes or taken in self._columns:
            machine = taken
        if machine in self._columns and lot.set_up is not None:
            columns = self._columns[machine]
            column = columns.setdefault((lot.set_up, lot.running_since is not None), len(columns))
        times = mode.minutes, mode.wait, mode.pausable, fixed, hint, NONE
        row = ModeRow(lot.operation, machine, calendar, *times, column, first_need, len(self.needs))
        first = len(self.rows)
        for variant, rules in self._variants(lot, mode, row, taken):
            self.rows.append(variant)
            self.rules.append(rules)
            self.meanings.append(Meaning(mode, unit))
        return list(range(first, len(self.rows)))

    def opens(self, mode: Mode, start: int) -> bool:
        if not mode.minutes:
            return True
        windows = self._calendars.windows[self._calendars.calendar(mode.needs)]
        opens, closes = windows[max(0, int(windows[:, 0].searchsorted(start, "right")) - 1)]
        return bool(opens <= start and start + (1 if mode.pausable else mode.minutes) <= closes)

    def resources(self) -> tuple[list[ResourceRow], Ints]:
        """With the tables of changeovers, whose modes this adds."""
        if sum(len(columns) ** 2 for columns in self._columns.values()) > MAX_CHANGEOVER_CELLS:
            raise InputError(
                f"the shop is too large: its machines have more than the limit of "
                f"{MAX_CHANGEOVER_CELLS:,} pairs of products to change between"
            )
        tables: list[Ints] = [np.zeros(0, np.int32)]
        rows, cells = [], 0
        extra = [(name, None) for name, n in self._at_work.items() if n >= len(self._ids)]
        for number, (name, unit) in enumerate([*self._ids, *extra]):
            capacity = 1 if unit else self._shop.resources[name].capacity
            rows.append(ResourceRow(capacity, self._calendars.calendar([(name, 1)])))
            if columns := self._columns.get(number):
                rows[-1] = rows[-1]._replace(table=cells, width=len(columns))
                tables.append(self._changeover_table(name, unit, list(columns)).ravel())
                cells += len(tables[-1])
        return rows, np.concatenate(tables)

    def absences(self) -> dict[int, list[tuple[int, int]]]:
        return {number: self._calendars.absences(name) for name, number in self._at_work.items()}

    def _varying_pools(self) -> Iterator[tuple[str, int]]:
        """A pool that is held through pauses needs a second resource, for those at work."""
        varying = [name for name, r in self._shop.resources.items() if r.has_varying_capacity]
        modes = (mode for op in self._shop.operations.values() for mode in op.modes if varying)
        held = {name for m in modes for name in (m.machine, m.hold and m.hold.resource)}
        next_id = len(self._ids)
        for name in varying:
            is_apart = name in held or (name, None) not in self._ids
            yield name, next_id if is_apart else self._ids[name, None]
            next_id += is_apart

    def _add_needs(self, mode: Mode) -> None:
        self.needs += [(self._ids[name, None], amount) for name, amount in mode.crew]
        for name, amount in ((mode.machine, 1), *mode.crew) if self._at_work else ():
            if self._at_work.get(name or "", NONE) >= len(self._ids):
                self.needs.append((self._at_work[name or ""], amount))

    def _variants(
        self, lot: Lot, mode: Mode, row: ModeRow, taken: int
    ) -> Iterator[tuple[ModeRow, ModeRulesRow]]:
        """Work may have its machine to itself, or share one that another step has taken."""
        rules = _NO_RULES
        if mode.hold:
            is_own = mode.hold.resource == mode.machine
            rules = rules._replace(hold=taken if is_own else self._ids[mode.hold.resource, None])
        self._holds.setdefault(lot.operation, set()).add(rules.hold)
        if mode.batch:
            scale, machine = self._load_scales[str(mode.machine)], str(mode.machine)
            key = (
                taken,
                mode.batch.family,
                mode.crew,
                mode.pausable,
                row.calendar,
                lot.running_since,
            )
            rules = rules._replace(
                cycle=self._cycles.setdefault(key, len(self._cycles)),
                # What is in a machine already has fitted.
                load=0 if self._has_started(lot) else int(mode.batch.load * scale),
                room=int((self._shop.resources[machine].batch_size or 0) * scale),
            )
            yield row._replace(machine=NONE, end_need=row.first_need), rules._replace(follows=True)
        elif mode.minutes and taken in (holds := self._holds.get(lot.holder, ())) and mode.held_by:
            rules = rules._replace(holder=lot.holder, shared=taken)
            yield row._replace(machine=NONE), rules
            if len(holds) == 1:
                return
        yield row, rules

    def _has_started(self, lot: Lot) -> bool:
        return lot.running_since is not None and lot.running_since != NEVER

    def _scale_loads(self) -> dict[str, int]:
        loads = {n: [r.batch_size] for n, r in self._shop.resources.items() if r.batch_size}
        for operation in self._shop.operations.values() if loads else ():
            for mode in operation.modes:
                if mode.batch:
                    loads[str(mode.machine)].append(mode.batch.load)
        scales = {}
        for name, numbers in loads.items():
            (size, *_), scales[name] = whole(numbers)
            if size > NEVER:
                reason = f"the loads on {name} are too large, or have too many decimal places"
                raise InputError(f"overflow: {reason}, to add exactly; round them")
        return scales

    def _changeover_table(
        self, machine: str, unit: int | None, columns: list[tuple[SetUpClass, bool]]
    ) -> Ints:
        set_up, width = self._shop.set_up(machine, unit), len(columns)
        befores = [*(column[0] for column in columns), *filter(None, [set_up.current])]
        table = np.full((width + 1, width), NONE, np.int32)
        numbers: dict[tuple[object, ...], int] = {}
        named: dict[str | None, list[int]] = {None: list(range(len(befores)))}
        equals: dict[SetUpClass, list[int]] = {}
        for index, set_up_class in enumerate(befores):
            equals.setdefault(set_up_class, []).append(index)
            for name in {*set_up_class} - {None}:
                named.setdefault(name, []).append(index)

        def encode(rule: Changeover | None) -> int:
            if rule is None or not rule.minutes:
                return NONE
            if rule[3:6] not in numbers:
                modes = (
                    Mode(machine, rule.minutes, crew) for crew in (rule.crew, *rule.other_crews)
                )
                added = [number for mode in modes for number in self.add(Lot(NONE), mode, unit)]
                numbers[rule[3:6]] = added[0] if added else IMPOSSIBLE
                if len(added) > 1:
                    self.rules[added[0]] = ModeRulesRow(variants=len(added))
            return numbers[rule[3:6]]

        def fill(rows: list[int], afters: list[int], rule: Changeover | None) -> None:
            if rows and (afters := [after for after in afters if after < width]):
                cells = (
                    (rows[0], afters[0]) if len(rows) == len(afters) == 1 else np.ix_(rows, afters)
                )
                table[cells] = encode(rule)

        rules = [rule for rule in self._shop.changeovers if rule.machine in (None, machine)]
        rules.sort(key=self._shop.rank)
        for rule in rules:
            fill(named.get(rule.before, []), named.get(rule.after, []), rule)
        cleanings = {rule.before: rule for rule in rules if rule.before == rule.after}
        for set_up_class, indices in equals.items():
            fill(indices, indices, cleanings.get(set_up_class.product))
        if set_up.current and not set_up.is_used:
            fill([width], equals[set_up.current], set_up.unfinished)
        table[:, [is_running for _, is_running in columns]] = NONE
        return table
