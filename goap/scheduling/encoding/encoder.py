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
from goap.scheduling.encoding.unrolling import Openings
from goap.scheduling.model.shop import Changeover, Mode, Operation, OperationId, Shop, Slot

Lane = tuple[str, int | None]
"""A resource, or one unit of it."""


class Encoded:
    def __init__(self, shop: Shop, horizon: int) -> None:
        self.shop = shop
        self._situation = situation = shop.situation
        self._now = situation.now if situation else 0
        self._begun = situation.begun if situation else {}
        self._openings = Openings(shop, horizon)
        lanes = [(name, unit) for name in shop.resources for unit in shop.units(name)]
        self._lanes = {lane: number for number, lane in enumerate(lanes)}
        self._products: dict[int, dict[str, int]] = {
            number: {} for (m, _), number in self._lanes.items() if m in shop.changeover_machines
        }
        self._options: list[ModeRow] = []
        self._meanings: list[tuple[Mode, int | None]] = []
        self._needs: list[tuple[int, int]] = []
        self.keys: list[OperationId] = []
        """Of the operations that are still to be done."""

        operations, links, finished = self._encode_operations()
        resources, changeovers = self._encode_resources()
        self._check_span(operations, links)
        weights, ranks, promised, self._cost_scale, self._cost_offset = scale_objective(shop)
        self.task = ShopTask(
            operations=operations,
            options=self._options,
            needs=self._needs,
            links=links,
            jobs=self._encode_jobs(finished),
            weights=weights,
            resources=resources,
            changeovers=changeovers,
            windows=self._openings.windows,
            now=self._now,
            horizon=horizon,
            ranks=ranks,
            promised=promised,
        )

    @property
    def is_hopeless(self) -> bool:
        """Some operation fits in no window, or cannot start where it is pinned."""
        return any(row.first_option == row.end_option for row in self.task.operations)

    def cost(self, first_rank: int) -> Exact:
        return simplest(Fraction(first_rank, self._cost_scale) + self._cost_offset)

    def slots(
        self, options: Sequence[int], starts: Sequence[int], changeover_starts: Sequence[int]
    ) -> list[Slot]:
        slots = [its.slot for key, its in self._begun.items() if key in self.shop.operations]
        for key, number, start, set_up in zip(
            self.keys, options, starts, changeover_starts, strict=True
        ):
            if key not in self._begun:
                option, unit = self._meanings[number]
                changeover = None if set_up == NONE else set_up
                slots.append(Slot(key, option.machine, start, None, unit, option.crew, changeover))
        return slots

    def numbered(self, slots: Sequence[Slot]) -> dict[int, tuple[int, int]]:
        """Each slot's operation, with its start and option."""
        numbers, placed = {key: number for number, key in enumerate(self.keys)}, {}
        for slot in (slot for slot in slots if slot.key in numbers):
            row = self.task.operations[numbers[slot.key]]
            for number in range(row.first_option, row.end_option):
                option, unit = self._meanings[number]
                is_same = (option.machine, option.crew, unit) == (
                    slot.machine,
                    slot.crew,
                    slot.unit,
                )
                if is_same and self._options[number].fixed in (NONE, slot.start):
                    placed[numbers[slot.key]] = slot.start, number
                    break
        return placed

    def _encode_operations(
        self,
    ) -> tuple[list[OperationRow], list[tuple[int, int, int]], dict[str, int]]:
        shop, rows, links = self.shop, [], []
        job_numbers = {name: number for number, name in enumerate(shop.jobs)}
        numbers: dict[OperationId, int] = {}
        over: dict[OperationId, int] = {}
        finished = dict.fromkeys(shop.jobs, 0)
        for key, operation in shop.operations.items():
            begun = self._begun.get(key)
            if begun and begun.slot.end is not None:
                over[key] = begun.slot.end + begun.option.wait
                finished[key.job] = max(finished[key.job], over[key])
                continue
            number = numbers[key] = len(self.keys)
            self.keys.append(key)
            release = self._now if begun else max(self._now, shop.jobs[key.job].release)
            for earlier, lag in () if begun else operation.after:
                if earlier in over:
                    release = max(release, over[earlier] + lag)
                else:
                    links.append((numbers[earlier], number, lag))
            first = len(self._options)
            is_planned, stay = self._encode_options(number, operation)
            is_pinned = all(option.fixed != NONE for option in self._options[first:])
            job, end = job_numbers[key.job], len(self._options)
            rows.append(OperationRow(job, release, first, end, is_planned, stay, is_pinned))
        return rows, links, finished

    def _encode_options(self, number: int, operation: Operation) -> tuple[bool, int]:
        """Whether the operation was planned before, and the option that keeps it there."""
        key, pin, situation = operation.key, operation.pin, self._situation
        product = self.shop.jobs[key.job].product
        if begun := self._begun.get(key):
            rest = begun.option._replace(minutes=begun.remaining, pausable=True)
            self._add_option(number, rest, begun.slot.unit, product, self._now)
            return False, NONE
        planned = situation.planned.get(key) if situation else None
        ways = [
            (option, unit)
            for option in operation.options
            if pin.machine in (None, option.machine)
            for unit in (self.shop.units(option.machine) if option.minutes else [None])
        ]
        stays = []
        if planned and planned.start >= self._now and pin.start in (None, planned.start):
            for option, unit in ways:
                is_same = (option.machine, unit) == (planned.machine, planned.unit)
                if is_same and planned.crew == option.crew and self._opens(option, planned.start):
                    hint = NONE if planned.changeover_start is None else planned.changeover_start
                    stays += self._add_option(number, option, unit, product, planned.start, hint)
        for option, unit in () if situation and key in situation.frozen else ways:
            if pin.start is None:
                self._add_option(number, option, unit, product)
            elif pin.start >= self._now and self._opens(option, pin.start):
                self._add_option(number, option, unit, product, pin.start)
        for stay in stays:
            for other in range(stay, len(self._options)):
                if self._meanings[other] == self._meanings[stay]:
                    self._options[other] = self._options[other]._replace(stay=stay)
        return planned is not None, stays[0] if stays else NONE

    def _opens(self, option: Mode, start: int) -> bool:
        if not option.minutes:
            return True
        windows = self._openings.windows[self._openings.calendar(option.resources)]
        end = start + (1 if option.pausable else option.minutes)
        return bool(((windows[:, 0] <= start) & (end <= windows[:, 1])).any())

    def _add_option(
        self,
        operation: int,
        option: Mode,
        unit: int | None,
        product: str | None,
        fixed: int = NONE,
        hint: int = NONE,
    ) -> list[int]:
        """The new option's number, unless no window could ever hold it."""
        machine, calendar, column, first_need = NONE, 0, 0, len(self._needs)
        if option.minutes:
            calendar = self._openings.calendar(option.resources)
            if self._openings.longest[calendar] < (1 if option.pausable else option.minutes):
                return []
            self._needs += [(self._lanes[name, None], amount) for name, amount in option.crew]
            machine = NONE if option.machine is None else self._lanes[option.machine, unit]
            if machine in self._products and product is not None:
                column = self._products[machine].setdefault(product, len(self._products[machine]))
        times = option.minutes, option.wait, option.pausable, fixed, hint, NONE
        needs = first_need, len(self._needs)
        self._options.append(ModeRow(operation, machine, calendar, *times, column, *needs))
        self._meanings.append((option, unit))
        return [len(self._options) - 1]

    def _encode_resources(self) -> tuple[list[ResourceRow], Ints]:
        if sum(len(products) ** 2 for products in self._products.values()) > MAX_CHANGEOVER_CELLS:
            raise InputError(
                f"the shop is too large: its machines have more than the limit of "
                f"{MAX_CHANGEOVER_CELLS:,} pairs of products to change between"
            )
        tables: list[Ints] = [np.zeros(0, np.int32)]
        rows, cells = [], 0
        for (name, unit), number in self._lanes.items():
            capacity = 1 if unit else self.shop.resources[name].capacity
            rows.append(ResourceRow(capacity, self._openings.calendar([name])))
            if products := self._products.get(number):
                rows[-1] = rows[-1]._replace(table=cells, width=len(products))
                tables.append(self._changeover_table(name, unit, products).ravel())
                cells += len(tables[-1])
        return rows, np.concatenate(tables)

    def _changeover_table(self, machine: str, unit: int | None, products: dict[str, int]) -> Ints:
        set_up = self.shop.set_up(machine, unit)
        width = len(products)
        table = np.full((width + 1, width), NONE, np.int32)
        options: dict[Mode, int] = {}

        def encode(rule: Changeover) -> int:
            option = Mode(machine, rule.minutes, rule.crew)
            if rule.minutes and option not in options:
                options[option] = [*self._add_option(NONE, option, unit, None), IMPOSSIBLE][0]
            return options.get(option, NONE)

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

    def _check_span(self, rows: list[OperationRow], links: list[tuple[int, int, int]]) -> None:
        longest = [0] * len(rows)
        for option in self._options:
            if option.operation != NONE:
                span = option.duration + option.wait
                longest[option.operation] = max(longest[option.operation], span)
        changeover = max((o.duration for o in self._options if o.operation == NONE), default=0)
        latest = max([0, *(row.release for row in rows), *(o.fixed for o in self._options)])
        closures = (end for r in self.shop.resources.values() for _, end in r.downtime)
        total = sum(longest) + sum(lag for *_, lag in links) + changeover * len(rows)
        if max([latest, *closures]) + total > MAX_SHOP_MINUTES:
            raise InputError(
                f"the shop is too large: end to end, its work and waits last longer than the "
                f"limit of {MAX_SHOP_MINUTES:,}; use a coarser unit of time"
            )
