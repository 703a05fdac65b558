"""Numbers a shop's parts for the search, and puts the search's answers back in the shop's words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction

from goap.core.errors import InputError
from goap.core.limits import MAX_SHOP_MINUTES
from goap.core.ndarrays import Ints
from goap.core.numbers import Exact, simplest
from goap.scheduling.encoding.items import encode_stock, is_short_for_good
from goap.scheduling.encoding.modes import Lot, ModeTable
from goap.scheduling.encoding.network import TemporalNetwork
from goap.scheduling.encoding.scales import scale_objective
from goap.scheduling.encoding.task import (
    END,
    FINISH,
    IMPOSSIBLE,
    NEVER,
    NONE,
    OVERLAPPING,
    START,
    JobRow,
    LagRow,
    OperationRow,
    ResourceRow,
    ShopTask,
    TransferRow,
)
from goap.scheduling.encoding.transfers import lots_of, minutes_until_made, minutes_until_needed
from goap.scheduling.encoding.unrolling import CalendarTable, shift_times
from goap.scheduling.features.usage import Feature, features_of
from goap.scheduling.model.shop import Mode, Operation, OperationId, Point, Shop, Slot, Transfer

_POINTS: dict[Point, int] = {"start": START, "end": END, "finish": FINISH}


class EncodedShop:
    """A shop's `task` up to a horizon, and the way back from its numbers to slots."""

    def __init__(self, shop: Shop, horizon: int) -> None:
        self.shop = shop
        self._rescheduling = rescheduling = shop.rescheduling
        self._now = rescheduling.now if rescheduling else 0
        self._started = rescheduling.started if rescheduling else {}
        calendars = CalendarTable(shop, horizon)
        self._modes = modes = ModeTable(shop, calendars)
        self.keys = [key for key in shop.operations if self._is_in_task(key)]
        """Of the operations that are still to be done, or that still hold a resource."""
        self._numbers = {key: number for number, key in enumerate(self.keys)}
        self._operations: list[OperationRow] = []
        self._precedences: list[tuple[int, int, int]] = []
        self._transfers: list[TransferRow] = []
        self._lot_minutes: list[int] = []

        finished = self._encode_operations()
        resources, changeovers = modes.resources()
        objective = scale_objective(shop)
        self._cost_scale, self._cost_offset = objective.scale, objective.offset
        jobs = self._encode_jobs(finished)
        features = features_of(shop) - self._idle_features(jobs, resources, changeovers)
        if "dated shifts" in features and any(map(calendars.ends_for, modes.rows)):
            features |= {"calendars that end"}
        self.task = ShopTask(
            features=features,
            operations=self._operations,
            modes=modes.rows,
            mode_rules=modes.rules,
            needs=modes.needs,
            precedences=self._precedences,
            lags=list(dict.fromkeys(self._lags())),
            transfers=self._transfers,
            lot_minutes=self._lot_minutes,
            stock=encode_stock(shop, self.keys, finished, modes.meanings),
            jobs=jobs,
            weights=objective.weights,
            early_weights=objective.early_weights,
            resources=resources,
            absences=modes.absences(),
            changeovers=changeovers,
            windows=calendars.windows,
            now=self._now,
            horizon=horizon,
            last_date=last_date(shop),
            are_weeks_alike=shop.clock.zone is None,
            levels=objective.levels,
            promised=objective.promised,
        )
        self._check_span()
        self.network = TemporalNetwork(self.task)

    @property
    def is_evidently_impossible(self) -> bool:
        """Some operation fits nowhere, the lags contradict each other, or an item runs out."""
        lacks_a_mode = any(row.first_mode == row.end_mode for row in self.task.operations)
        return lacks_a_mode or self.network.is_contradictory or is_short_for_good(self.task.stock)

    def cost(self, first_level: int) -> Exact:
        return simplest(Fraction(first_level, self._cost_scale) + self._cost_offset)

    def slots(
        self,
        modes: Sequence[int],
        starts: Sequence[int],
        changeovers: Sequence[tuple[int, int] | None],
    ) -> list[Slot]:
        """`changeovers` has the mode and the start of the one before each operation."""
        slots = [work.slot for key, work in self._started.items() if key in self.shop.operations]
        for key, number, start, changeover in zip(
            self.keys, modes, starts, changeovers, strict=True
        ):
            if key not in self._started:
                mode, unit = self._modes.meanings[number]
                slot = Slot(key, mode.machine, start, None, unit, mode.crew, holds=_held(mode))
                if changeover:
                    crew = self._modes.meanings[changeover[0]].mode.crew
                    slot = slot._replace(changeover_start=changeover[1], changeover_crew=crew)
                slots.append(slot)
        return slots

    def numbered(self, slots: Sequence[Slot]) -> dict[int, tuple[int, int]]:
        """Each slot's operation, with its start and mode."""
        placed = {}
        for slot in (slot for slot in slots if slot.key in self._numbers):
            row = self.task.operations[self._numbers[slot.key]]
            for number in range(row.first_mode, row.end_mode):
                is_same = _is_in(slot, *self._modes.meanings[number])
                if is_same and self._modes.rows[number].fixed in (NONE, slot.start):
                    placed[self._numbers[slot.key]] = slot.start, number
                    break
        return placed

    def _is_over(self, key: OperationId) -> bool:
        return key in self._started and self._started[key].slot.end is not None

    def _is_in_task(self, key: OperationId) -> bool:
        if not self._is_over(key):
            return True
        hold = self._started[key].mode.hold
        return hold is not None and not self._is_over(OperationId(key.job, hold.until))

    def _idle_features(
        self, jobs: list[JobRow], resources: list[ResourceRow], changeovers: Ints
    ) -> set[Feature]:
        """Those that leave no trace in the task, like the shifts of a machine that has no work."""
        modes = self._modes.rows
        has_calendars = any(mode.calendar for mode in modes)
        has_changeovers = any(mode.operation == NONE for mode in modes) or IMPOSSIBLE in changeovers
        matters: dict[Feature, object] = {
            "alternatives": len(modes) != len(self.keys),
            "pools": max((row.capacity for row in resources), default=1) != 1,
            "crews": self._modes.needs,
            "shifts": has_calendars,
            "dated shifts": has_calendars,
            "downtime": has_calendars,
            "changeovers": has_changeovers,
            "changeovers that need a crew": has_changeovers,
            "changeovers with a choice of crew": has_changeovers,
            "changeovers between equal lots": has_changeovers,
            "families": has_changeovers,
            "deadlines": any(job.deadline != NEVER for job in jobs),
        }
        return {feature for feature, does_matter in matters.items() if not does_matter}

    def _encode_operations(self) -> dict[str, int]:
        """Returns when each job's operations that are over are finished."""
        shop, rows = self.shop, self._modes.rows
        job_numbers = {name: number for number, name in enumerate(shop.jobs)}
        finished = dict.fromkeys(shop.jobs, 0)
        for key, operation in shop.operations.items():
            if self._is_over(key):
                finished[key.job] = max(finished[key.job], self._point(key, "finish")[2])
            if key not in self._numbers:
                continue
            number, first = self._numbers[key], len(rows)
            is_running = key in self._started or operation.is_running
            release = self._now if is_running else max(self._now, shop.jobs[key.job].release)
            is_planned, baseline = self._encode_modes(number, operation)
            for earlier, lag, transfer in () if key in self._started else operation.after:
                if transfer:
                    self._add_transfer(earlier, number, transfer, first)
                elif self._is_over(earlier):
                    release = max(release, self._point(earlier, "finish")[2] + lag)
                else:
                    self._precedences.append((self._numbers[earlier], number, lag))
            holds = [mode.hold for mode, _ in self._modes.meanings[first:] if mode.hold]
            # If the step that was to end its hold is over, the hold ends with the holder.
            until = OperationId(key.job, holds[0].until) if holds else None
            self._operations.append(
                OperationRow(
                    *(job_numbers[key.job], release, first, len(rows), is_planned, baseline),
                    is_pinned=all(mode.fixed != NONE for mode in rows[first:]),
                    is_running=is_running,
                    until=NONE if until is None else self._numbers.get(until, number),
                )
            )
        return finished

    def _encode_modes(self, number: int, operation: Operation) -> tuple[bool, int]:
        """Whether the operation was planned before, and its baseline mode."""
        key, pin, rescheduling, table = (
            operation.key,
            operation.pin,
            self._rescheduling,
            self._modes,
        )
        started = self._started.get(key)
        # One that is running by the shop's own tables started at a time that is not known.
        since = started.slot.start if started else NEVER if operation.is_running else None

        def add(mode: Mode, unit: int | None, fixed: int = NONE, hint: int = NONE) -> list[int]:
            holder = self._numbers.get(OperationId(key.job, mode.held_by)) if mode.held_by else None
            set_up = self.shop.set_up_class(key, mode) if self.shop.changeovers else None
            lot = Lot(number, set_up, since, NONE if holder is None else holder)
            return table.add(lot, mode, unit, fixed, hint)

        if started:
            rest = started.mode._replace(minutes=started.remaining, pausable=True, materials=())
            add(
                rest if started.remaining else rest._replace(wait=0, batch=None),
                started.slot.unit,
                self._now,
            )
            return False, NONE
        planned = rescheduling.planned.get(key) if rescheduling else None
        allowed = [
            (mode, unit)
            for mode in operation.modes
            if pin.machine in (None, mode.machine)
            for unit in (self.shop.units(mode.machine) if mode.takes_machine else [None])
        ]
        fixed = self._now if operation.is_running else pin.start
        baselines = []
        if planned and planned.start >= self._now and fixed in (None, planned.start):
            for mode, unit in allowed:
                is_open = operation.is_running or table.opens(mode, planned.start)
                if _is_in(planned, mode, unit) and is_open:
                    hint = NONE if planned.changeover_start is None else planned.changeover_start
                    baselines += add(mode, unit, planned.start, hint)
        for mode, unit in () if rescheduling and key in rescheduling.frozen else allowed:
            if fixed is None:
                add(mode, unit)
            elif fixed >= self._now and (operation.is_running or table.opens(mode, fixed)):
                add(mode, unit, fixed)
        for other in range(baselines[0], len(table.rows)) if baselines else ():
            if table.meanings[other] == table.meanings[baselines[0]]:
                table.rows[other] = table.rows[other]._replace(baseline=baselines[0])
        return planned is not None, baselines[0] if baselines else NONE

    def _add_transfer(
        self, earlier: OperationId, target: int, transfer: Transfer, first_mode: int
    ) -> None:
        minutes, meanings, made = self._lot_minutes, self._modes.meanings, len(self._lot_minutes)
        source = NONE
        if started := self._started.get(earlier):
            minutes += (time + started.mode.wait for time in started.lots_done)
        else:
            source = self._numbers[earlier]
            self._precedences.append((source, target, OVERLAPPING))
            row = self._operations[source]
            for mode, _ in meanings[row.first_mode : row.end_mode]:
                minutes += minutes_until_made(mode, transfer)
        self._transfers.append(TransferRow(source, target, lots_of(transfer), made, len(minutes)))
        for mode, _ in meanings[first_mode:]:
            minutes += minutes_until_needed(mode, transfer)

    def _lags(self) -> Iterator[LagRow]:
        for key, operation in self.shop.operations.items():
            for lag in operation.lags:
                if key in self._started and lag.key in self._started:
                    continue
                *since, since_offset = self._point(lag.key, lag.since)
                *until, until_offset = self._point(key, lag.until)
                if lag.least is not None:
                    yield LagRow._make([*since, *until, lag.least + since_offset - until_offset])
                if lag.most is not None:
                    yield LagRow._make([*until, *since, until_offset - since_offset - lag.most])

    def _point(self, key: OperationId, point: Point) -> tuple[int, int, int]:
        """An operation, its point and an offset. A point that is a fact is an offset from 0."""
        started = self._started.get(key)
        if started and point == "start":
            return NONE, START, started.slot.start
        if started and started.slot.end is not None:
            return NONE, START, started.slot.end + started.mode.wait * (point == "finish")
        return self._numbers[key], _POINTS[point], 0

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

    def _check_span(self) -> None:
        task = self.task
        longest = [0] * len(task.operations)
        for mode in task.modes:
            if mode.operation != NONE:
                span = mode.duration + mode.wait
                longest[mode.operation] = max(longest[mode.operation], span)
        changeover = max(
            (mode.duration for mode in task.modes if mode.operation == NONE), default=0
        )
        lags = sum(max(0, row[-1]) for row in [*task.precedences, *task.lags])
        latest = max([task.last_date, *(row.release for row in task.operations)])
        if latest + sum(longest) + lags + changeover * len(longest) > MAX_SHOP_MINUTES:
            raise InputError(
                f"the shop is too large: end to end, its work and waits last longer than the "
                f"limit of {MAX_SHOP_MINUTES:,}; use a coarser unit of time"
            )


def last_date(shop: Shop) -> int:
    """The last time that the shop names, and that could be a reason to wait."""
    dates = [0, *(job.release for job in shop.jobs.values())]
    dates += (operation.pin.start or 0 for operation in shop.operations.values())
    dates += (receipt.available for receipt in shop.stock)
    for resource in shop.resources.values():
        dates += (end for _, end, *_ in (*resource.downtime, *resource.outages))
        dates += (shift_times(shop.clock, shift)[1] for shift in resource.shifts or () if shift.day)
    if any(level.get("earliness") for level in shop.objective):
        dates += (job.due or 0 for job in shop.jobs.values())
    if state := shop.rescheduling:
        dates += state.now, *(slot.start for slot in state.planned.values())
        dates += (max([state.now, *w.lots_done]) + w.mode.wait for w in state.started.values())
    return max(dates)


def _held(mode: Mode) -> str | None:
    return mode.hold.resource if mode.hold else None


def _is_in(slot: Slot, mode: Mode, unit: int | None) -> bool:
    return (slot.machine, slot.unit, slot.crew, slot.holds) == (
        mode.machine,
        unit,
        mode.crew,
        _held(mode),
    )
