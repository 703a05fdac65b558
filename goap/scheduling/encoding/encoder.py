"""Numbers a shop's parts for the search, and puts the search's answers back in the shop's words."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from goap.core.errors import InputError
from goap.core.limits import MAX_CHANGEOVER_CELLS, MAX_SHOP_MINUTES
from goap.core.ndarrays import Ints
from goap.core.numbers import Exact, simplest
from goap.scheduling.encoding.scales import scale_objective
from goap.scheduling.encoding.task import (
    IMPOSSIBLE,
    NEVER,
    NONE,
    JobRow,
    ModeRow,
    OperationRow,
    ResourceRow,
    ShopTask,
)
from goap.scheduling.encoding.unrolling import CalendarTable
from goap.scheduling.features.usage import Feature, features_of
from goap.scheduling.model.shop import Changeover, Mode, Operation, OperationId, Shop, Slot

ResourceUnit = tuple[str, int | None]
"""A resource, or one unit of it."""


class EncodedShop:
    """A shop's `task` up to a horizon, and the way back from its numbers to slots."""

    def __init__(self, shop: Shop, horizon: int) -> None:
        self.shop = shop
        self._rescheduling = rescheduling = shop.rescheduling
        self._now = rescheduling.now if rescheduling else 0
        self._started = rescheduling.started if rescheduling else {}
        self._calendars = CalendarTable(shop, horizon)
        resource_units = [(name, unit) for name in shop.resources for unit in shop.units(name)]
        self._resource_ids = {
            resource_unit: number for number, resource_unit in enumerate(resource_units)
        }
        self._products: dict[int, dict[str, int]] = {
            number: {}
            for (m, _), number in self._resource_ids.items()
            if m in shop.changeover_machines
        }
        self._modes: list[ModeRow] = []
        self._meanings: list[tuple[Mode, int | None]] = []
        self._needs: list[tuple[int, int]] = []
        self.keys: list[OperationId] = []
        """Of the operations that are still to be done."""

        operations, precedences, finished = self._encode_operations()
        resources, changeovers = self._encode_resources()
        self._check_span(operations, precedences)
        weights, levels, promised, self._cost_scale, self._cost_offset = scale_objective(shop)
        jobs = self._encode_jobs(finished)
        self.task = ShopTask(
            features=features_of(shop) - self._idle_features(jobs, resources, changeovers),
            operations=operations,
            modes=self._modes,
            needs=self._needs,
            precedences=precedences,
            jobs=jobs,
            weights=weights,
            resources=resources,
            changeovers=changeovers,
            windows=self._calendars.windows,
            now=self._now,
            horizon=horizon,
            levels=levels,
            promised=promised,
        )

    @property
    def lacks_a_mode(self) -> bool:
        """Some operation fits in no window, or cannot start where it is pinned."""
        return any(row.first_mode == row.end_mode for row in self.task.operations)

    def cost(self, first_level: int) -> Exact:
        return simplest(Fraction(first_level, self._cost_scale) + self._cost_offset)

    def slots(
        self, modes: Sequence[int], starts: Sequence[int], changeover_starts: Sequence[int]
    ) -> list[Slot]:
        slots = [work.slot for key, work in self._started.items() if key in self.shop.operations]
        for key, number, start, set_up in zip(
            self.keys, modes, starts, changeover_starts, strict=True
        ):
            if key not in self._started:
                mode, unit = self._meanings[number]
                changeover = None if set_up == NONE else set_up
                slots.append(Slot(key, mode.machine, start, None, unit, mode.crew, changeover))
        return slots

    def numbered(self, slots: Sequence[Slot]) -> dict[int, tuple[int, int]]:
        """Each slot's operation, with its start and mode."""
        numbers, placed = {key: number for number, key in enumerate(self.keys)}, {}
        for slot in (slot for slot in slots if slot.key in numbers):
            row = self.task.operations[numbers[slot.key]]
            for number in range(row.first_mode, row.end_mode):
                mode, unit = self._meanings[number]
                is_same = (mode.machine, mode.crew, unit) == (
                    slot.machine,
                    slot.crew,
                    slot.unit,
                )
                if is_same and self._modes[number].fixed in (NONE, slot.start):
                    placed[numbers[slot.key]] = slot.start, number
                    break
        return placed

    def _idle_features(
        self, jobs: list[JobRow], resources: list[ResourceRow], changeovers: Ints
    ) -> set[Feature]:
        """Those that leave no trace in the task, like the shifts of a machine that has no work."""
        modes = self._modes
        has_calendars = any(mode.calendar for mode in modes)
        has_changeovers = any(mode.operation == NONE for mode in modes) or IMPOSSIBLE in changeovers
        matters: dict[Feature, object] = {
            "alternatives": len(modes) != len(self.keys),
            "pools": max((row.capacity for row in resources), default=1) != 1,
            "crews": self._needs,
            "shifts": has_calendars,
            "downtime": has_calendars,
            "changeovers": has_changeovers,
            "changeovers that need a crew": has_changeovers,
            "deadlines": any(job.deadline != NEVER for job in jobs),
        }
        return {feature for feature, does_matter in matters.items() if not does_matter}

    def _encode_operations(
        self,
    ) -> tuple[list[OperationRow], list[tuple[int, int, int]], dict[str, int]]:
        shop, rows, precedences = self.shop, [], []
        job_numbers = {name: number for number, name in enumerate(shop.jobs)}
        numbers: dict[OperationId, int] = {}
        over: dict[OperationId, int] = {}
        finished = dict.fromkeys(shop.jobs, 0)
        for key, operation in shop.operations.items():
            started = self._started.get(key)
            if started and started.slot.end is not None:
                over[key] = started.slot.end + started.mode.wait
                finished[key.job] = max(finished[key.job], over[key])
                continue
            number = numbers[key] = len(self.keys)
            self.keys.append(key)
            release = self._now if started else max(self._now, shop.jobs[key.job].release)
            for earlier, lag in () if started else operation.after:
                if earlier in over:
                    release = max(release, over[earlier] + lag)
                else:
                    precedences.append((numbers[earlier], number, lag))
            first = len(self._modes)
            is_planned, baseline = self._encode_modes(number, operation)
            is_pinned = all(mode.fixed != NONE for mode in self._modes[first:])
            job, end = job_numbers[key.job], len(self._modes)
            rows.append(OperationRow(job, release, first, end, is_planned, baseline, is_pinned))
        return rows, precedences, finished

    def _encode_modes(self, number: int, operation: Operation) -> tuple[bool, int]:
        """Whether the operation was planned before, and its baseline mode."""
        key, pin, rescheduling = operation.key, operation.pin, self._rescheduling
        product = self.shop.jobs[key.job].product
        if started := self._started.get(key):
            rest = started.mode._replace(minutes=started.remaining, pausable=True)
            self._add_mode(number, rest, started.slot.unit, product, self._now)
            return False, NONE
        planned = rescheduling.planned.get(key) if rescheduling else None
        allowed = [
            (mode, unit)
            for mode in operation.modes
            if pin.machine in (None, mode.machine)
            for unit in (self.shop.units(mode.machine) if mode.minutes else [None])
        ]
        baselines = []
        if planned and planned.start >= self._now and pin.start in (None, planned.start):
            for mode, unit in allowed:
                is_same = (mode.machine, unit) == (planned.machine, planned.unit)
                if is_same and planned.crew == mode.crew and self._opens(mode, planned.start):
                    hint = NONE if planned.changeover_start is None else planned.changeover_start
                    baselines += self._add_mode(number, mode, unit, product, planned.start, hint)
        for mode, unit in () if rescheduling and key in rescheduling.frozen else allowed:
            if pin.start is None:
                self._add_mode(number, mode, unit, product)
            elif pin.start >= self._now and self._opens(mode, pin.start):
                self._add_mode(number, mode, unit, product, pin.start)
        for baseline in baselines:
            for other in range(baseline, len(self._modes)):
                if self._meanings[other] == self._meanings[baseline]:
                    self._modes[other] = self._modes[other]._replace(baseline=baseline)
        return planned is not None, baselines[0] if baselines else NONE

    def _opens(self, mode: Mode, start: int) -> bool:
        if not mode.minutes:
            return True
        windows = self._calendars.windows[self._calendars.calendar(mode.resources)]
        end = start + (1 if mode.pausable else mode.minutes)
        return bool(((windows[:, 0] <= start) & (end <= windows[:, 1])).any())

    def _add_mode(
        self,
        operation: int,
        mode: Mode,
        unit: int | None,
        product: str | None,
        fixed: int = NONE,
        hint: int = NONE,
    ) -> list[int]:
        """The new mode's number, unless no window could ever hold it."""
        machine, calendar, column, first_need = NONE, 0, 0, len(self._needs)
        if mode.minutes:
            calendar = self._calendars.calendar(mode.resources)
            if self._calendars.longest[calendar] < (1 if mode.pausable else mode.minutes):
                return []
            self._needs += [(self._resource_ids[name, None], amount) for name, amount in mode.crew]
            machine = NONE if mode.machine is None else self._resource_ids[mode.machine, unit]
            if machine in self._products and product is not None:
                column = self._products[machine].setdefault(product, len(self._products[machine]))
        times = mode.minutes, mode.wait, mode.pausable, fixed, hint, NONE
        needs = first_need, len(self._needs)
        self._modes.append(ModeRow(operation, machine, calendar, *times, column, *needs))
        self._meanings.append((mode, unit))
        return [len(self._modes) - 1]

    def _encode_resources(self) -> tuple[list[ResourceRow], Ints]:
        if sum(len(products) ** 2 for products in self._products.values()) > MAX_CHANGEOVER_CELLS:
            raise InputError(
                f"the shop is too large: its machines have more than the limit of "
                f"{MAX_CHANGEOVER_CELLS:,} pairs of products to change between"
            )
        tables: list[Ints] = [np.zeros(0, np.int32)]
        rows, cells = [], 0
        for (name, unit), number in self._resource_ids.items():
            capacity = 1 if unit else self.shop.resources[name].capacity
            rows.append(ResourceRow(capacity, self._calendars.calendar([name])))
            if products := self._products.get(number):
                rows[-1] = rows[-1]._replace(table=cells, width=len(products))
                tables.append(self._changeover_table(name, unit, products).ravel())
                cells += len(tables[-1])
        return rows, np.concatenate(tables)

    def _changeover_table(self, machine: str, unit: int | None, products: dict[str, int]) -> Ints:
        set_up = self.shop.set_up(machine, unit)
        width = len(products)
        table = np.full((width + 1, width), NONE, np.int32)
        modes: dict[Mode, int] = {}

        def encode(rule: Changeover) -> int:
            mode = Mode(machine, rule.minutes, rule.crew)
            if rule.minutes and mode not in modes:
                modes[mode] = [*self._add_mode(NONE, mode, unit, None), IMPOSSIBLE][0]
            return modes.get(mode, NONE)

        rules = [rule for rule in self.shop.changeovers if rule.machine in (None, machine)]
        for rule in sorted(rules, key=lambda rule: rule.precedence):
            if rule.after is None or rule.after in products:
                columns = slice(None) if rule.after is None else products[rule.after]
                if rule.before is None or rule.before in products:
                    rows = slice(width) if rule.before is None else products[rule.before]
                    table[rows, columns] = encode(rule)
                if set_up.product is not None and rule.before in (None, set_up.product):
                    table[width, columns] = encode(rule)
        np.fill_diagonal(table[:width], NONE)
        if set_up.product is not None and set_up.product in products:
            rest = NONE if set_up.unfinished is None else encode(set_up.unfinished)
            table[width, products[set_up.product]] = rest
        return table

    def _encode_jobs(self, finished: dict[str, int]) -> list[JobRow]:
        unfinished = {key.job for key in self.keys}
        return [
            JobRow(
                job.release,
                NEVER if job.due is None else job.due,
                job.deadline if job.deadline is not None and name in unfinished else NEVER,
                finished[name],
            )
            for name, job in self.shop.jobs.items()
        ]

    def _check_span(
        self, rows: list[OperationRow], precedences: list[tuple[int, int, int]]
    ) -> None:
        longest = [0] * len(rows)
        for mode in self._modes:
            if mode.operation != NONE:
                span = mode.duration + mode.wait
                longest[mode.operation] = max(longest[mode.operation], span)
        changeover = max((o.duration for o in self._modes if o.operation == NONE), default=0)
        latest = max([0, *(row.release for row in rows), *(o.fixed for o in self._modes)])
        closures = (end for r in self.shop.resources.values() for _, end in r.downtime)
        total = sum(longest) + sum(lag for *_, lag in precedences) + changeover * len(rows)
        if max([latest, *closures]) + total > MAX_SHOP_MINUTES:
            raise InputError(
                f"the shop is too large: end to end, its work and waits last longer than the "
                f"limit of {MAX_SHOP_MINUTES:,}; use a coarser unit of time"
            )
