"""Unrolls shifts and downtime into the windows in which enough of some resources are there."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import lru_cache

import numpy as np

from goap.core.clock import DAY_MINUTES, MINUTE, Clock
from goap.core.ndarrays import Ints
from goap.scheduling.encoding.task import ModeRow
from goap.scheduling.model.shop import Resource, Shift, Shop

ENDLESS = 2**31 - 1
WEEK = 7 * DAY_MINUTES
YEAR = 52 * WEEK


class CalendarTable:
    """The distinct calendars of a shop, numbered. Number 0 is always open.

    Past the horizon every calendar is open. Bounds stay valid under that relaxation, and a
    schedule that reaches there is thrown away for a longer horizon.
    """

    def __init__(self, shop: Shop, horizon: int) -> None:
        self._shop = shop
        self._horizon = horizon
        self.windows: list[Ints] = [np.array([[0, ENDLESS]])]
        self.longest = [ENDLESS]
        """Each calendar's longest window that does not rest on the relaxation."""
        self._longest_lasting = [ENDLESS]
        """The same, of the windows that come again after the shop's last date."""
        self._numbers: dict[frozenset[int], int] = {frozenset(): 0}
        self._by_needs: dict[tuple[tuple[str, int], ...], int] = {}
        self._patterns: dict[tuple[object, ...], int] = {}
        self._by_need: dict[tuple[str, int], int | None] = {}
        self._closed: list[Ints] = []
        """By pattern."""

    def calendar(self, needs: Iterable[tuple[str, int]]) -> int:
        """The calendar in which these amounts of all these resources are there."""
        needs = tuple(needs)
        if needs not in self._by_needs:
            identity = frozenset(n for need in needs if (n := self._pattern(need)) is not None)
            if identity not in self._numbers:
                self._numbers[identity] = len(self.windows)
                has_shifts = any(self._shop.resources[name].shifts is not None for name, _ in needs)
                self._add([self._closed[pattern] for pattern in identity], has_shifts)
            self._by_needs[needs] = self._numbers[identity]
        return self._by_needs[needs]

    def ends_for(self, mode: ModeRow) -> bool:
        """Whether only dated shifts have room for the mode, so that it has a last chance."""
        return self._longest_lasting[mode.calendar] < (1 if mode.pausable else mode.duration)

    def absences(self, name: str) -> list[tuple[int, int]]:
        """Times, and how many of the pool are not there from each. Neighbours differ."""
        resource = self._shop.resources[name]
        times, present = self._presence(resource)
        is_new = np.concatenate([[True], present[1:] != present[:-1]])
        absent = resource.capacity - present[is_new]
        return list(zip(times[is_new].tolist(), absent.tolist(), strict=True))

    def _pattern(self, need: tuple[str, int]) -> int | None:
        """Resources with the same hours share one. `None` is always open."""
        if need not in self._by_need:
            resource = self._shop.resources[need[0]]
            varying = resource.has_varying_capacity and (resource.capacity, need[1])
            pattern = resource.shifts, frozenset(resource.downtime), resource.outages, varying
            is_restricted = resource.shifts is not None or resource.downtime or resource.outages
            if is_restricted and pattern not in self._patterns:
                self._patterns[pattern] = len(self._closed)
                times, present = self._presence(resource)
                self._closed.append(
                    np.column_stack([times[:-1], times[1:]])[present[:-1] < need[1]]
                )
            self._by_need[need] = self._patterns.get(pattern)
        return self._by_need[need]

    def _add(self, closed: list[Ints], has_shifts: bool) -> None:
        windows = _gaps(np.vstack(closed), ENDLESS)
        real = windows.clip(0, self._horizon) if has_shifts else windows
        lasting = real.clip(self._horizon - YEAR - WEEK) if has_shifts else real
        self._longest_lasting.append(int((lasting[:, 1] - lasting[:, 0]).max()))
        self.windows.append(windows)
        self.longest.append(int((real[:, 1] - real[:, 0]).max()))

    def _presence(self, resource: Resource) -> tuple[Ints, Ints]:
        """Times from 0 to the horizon, and how many are there from each."""
        capacity, horizon = resource.capacity, self._horizon
        shifts = np.array([[0, horizon, capacity]])
        if resource.shifts is not None:
            shifts = _unrolled(self._shop.clock, resource.shifts, horizon).copy()
            shifts[shifts[:, 2] == 0, 2] = capacity
        away = [*resource.outages, *((start, end, capacity) for start, end in resource.downtime)]
        outages = np.array(away, np.int64).reshape(-1, 3)
        edges = np.concatenate([[0, horizon], shifts[:, :2].ravel(), outages[:, :2].ravel()])
        times = np.unique(edges.clip(0, horizon))
        present = (np.minimum(_sums(shifts, times), capacity) - _sums(outages, times)).clip(0)
        present[-1] = capacity
        return times, present


def shift_times(clock: Clock, shift: Shift) -> tuple[int, int]:
    """Of a dated shift."""
    assert shift.day is not None
    midnight = datetime.combine(shift.day, datetime.min.time())
    start, end = (clock.minute_on_the_wall(midnight + n * MINUTE) for n in (shift.start, shift.end))
    return start, end


def _unrolled(clock: Clock, shifts: tuple[Shift, ...], horizon: int) -> Ints:
    # Clocks in different zones are equal if they start at the same instant.
    return _unrolled_in(clock, clock.zone, shifts, horizon)


@lru_cache(maxsize=64)
def _unrolled_in(clock: Clock, zone: object, shifts: tuple[Shift, ...], horizon: int) -> Ints:
    """A row for each shift that is worked: its start, its end, and its capacity or 0 for all."""
    assert clock.start is not None
    midnight = datetime.combine(clock.start.date(), datetime.min.time())
    # From the week before, whose last shift may run past midnight.
    monday = midnight - timedelta(days=midnight.weekday() + 7)
    weeks = np.arange(horizon // WEEK + 4) * WEEK
    rows = [(*shift[:3], shift.capacity or 0) for shift in shifts if shift.day is None]
    weekly = np.array(rows, np.int64).reshape(-1, 4)
    walls = weeks[:, None, None] + weekly[:, :1] * DAY_MINUTES + weekly[:, 1:3]
    if zone is None:
        minutes = walls + clock.minute_on_the_wall(monday)
    else:
        flat: list[int] = walls.ravel().tolist()
        minutes = np.array([clock.minute_on_the_wall(monday + n * MINUTE) for n in flat], np.int64)
    dated = [(*shift_times(clock, shift), shift.capacity or 0) for shift in shifts if shift.day]
    repeated = np.column_stack([minutes.reshape(-1, 2), np.tile(weekly[:, 3], len(weeks))])
    return np.vstack([repeated, np.array(dated, np.int64).reshape(-1, 3)])


def _sums(stretches: Ints, times: Ints) -> Ints:
    """At each time, the total amount of the stretches that hold then."""
    changes = np.zeros(len(times) + 1, np.int64)
    np.add.at(changes, times.searchsorted(stretches[:, 0]), stretches[:, 2])
    np.add.at(changes, times.searchsorted(stretches[:, 1]), -stretches[:, 2])
    return changes.cumsum()[:-1]


def _gaps(intervals: Ints, end: int) -> Ints:
    """What lies between 0 and `end` and in none of the intervals, which may overlap."""
    intervals = intervals[intervals[:, 0].argsort()]
    opens = np.concatenate([[0], np.maximum.accumulate(intervals[:, 1])])
    closes = np.concatenate([intervals[:, 0], [end]])
    return np.column_stack([opens, closes])[opens < closes].astype(np.int64)
