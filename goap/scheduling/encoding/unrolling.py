"""Unrolls weekly shifts and downtime into the windows in which a set of resources is open."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, timedelta

import numpy as np

from goap.core.clock import DAY_MINUTES, MINUTE
from goap.core.ndarrays import Ints
from goap.scheduling.model.shop import Interval, Shift, Shop

ENDLESS = 2**31 - 1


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
        self._numbers: dict[frozenset[object], int] = {frozenset(): 0}
        self._by_resources: dict[tuple[str, ...], int] = {}
        self._closed_by_shifts: dict[tuple[Shift, ...], Ints] = {}

    def calendar(self, names: Iterable[str]) -> int:
        """The calendar in which all these resources are open."""
        names = tuple(names)
        if names not in self._by_resources:
            resources = [self._shop.resources[name] for name in names]
            patterns = {r.shifts for r in resources if r.shifts is not None}
            downtime = {interval for r in resources for interval in r.downtime}
            identity: frozenset[object] = frozenset([*patterns, *downtime])
            if identity not in self._numbers:
                self._numbers[identity] = len(self.windows)
                self._add(patterns, downtime)
            self._by_resources[names] = self._numbers[identity]
        return self._by_resources[names]

    def _add(self, patterns: set[tuple[Shift, ...]], downtime: set[Interval]) -> None:
        closed = [self._closed(shifts) for shifts in patterns]
        all_closed = np.vstack([*closed, np.array(list(downtime), np.int64).reshape(-1, 2)])
        windows = _gaps(all_closed.clip(0, self._horizon), ENDLESS)
        real = windows.clip(0, self._horizon) if any(map(len, closed)) else windows
        self.windows.append(windows)
        self.longest.append(int((real[:, 1] - real[:, 0]).max()))

    def _closed(self, shifts: tuple[Shift, ...]) -> Ints:
        if shifts not in self._closed_by_shifts:
            clock = self._shop.clock
            assert clock.start is not None
            midnight = datetime.combine(clock.start.date(), datetime.min.time())
            # From the week before, whose last shift may run past midnight.
            monday = midnight - timedelta(days=midnight.weekday() + 7)
            weeks = np.arange(self._horizon // (7 * DAY_MINUTES) + 4) * 7 * DAY_MINUTES
            weekly = np.array(shifts, np.int64).reshape(-1, 3)
            walls = weeks[:, None, None] + weekly[:, :1] * DAY_MINUTES + weekly[:, 1:]
            if clock.zone is None:
                minutes = walls + clock.minute_on_the_wall(monday)
            else:
                flat: list[int] = walls.ravel().tolist()
                minutes = np.array([clock.minute_on_the_wall(monday + n * MINUTE) for n in flat])
            opened = minutes.reshape(-1, 2).clip(0, self._horizon)
            self._closed_by_shifts[shifts] = _gaps(opened, self._horizon)
        return self._closed_by_shifts[shifts]


def _gaps(intervals: Ints, end: int) -> Ints:
    """What lies between 0 and `end` and in none of the intervals, which may overlap."""
    intervals = intervals[intervals[:, 0] < intervals[:, 1]]
    intervals = intervals[intervals[:, 0].argsort()]
    opens = np.concatenate([[0], np.maximum.accumulate(intervals[:, 1])])
    closes = np.concatenate([intervals[:, 0], [end]])
    return np.column_stack([opens, closes])[opens < closes].astype(np.int64)
