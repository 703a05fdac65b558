"""When a shop's resources are there, and how many, worked out a day at a time."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from typing import TypeAlias

from goap.core.clock import DAY_MINUTES, MINUTE
from goap.scheduling.model.shop import Interval, Outage, Resource, Shift, Shop

Needs: TypeAlias = Sequence[tuple[str, int]]
"""Resources, and how many of each must be there."""

_A_YEAR_AND_MORE = 400 * DAY_MINUTES
_FOR_EVER = 2**62


class Hours:
    """The checker's own calendar arithmetic, which shares nothing with the search's."""

    def __init__(self, shop: Shop) -> None:
        self._shop = shop
        self._restricted = {
            name: _Availability(shop, resource)
            for name, resource in shop.resources.items()
            if resource.shifts is not None or resource.downtime or resource.outages
        }

    def windows(self, needs: Needs, start: int, end: int) -> Iterator[Interval]:
        """The longest stretches between two times in which enough of all these are there."""
        wanted = [(self._restricted[name], n) for name, n in needs if name in self._restricted]
        time, opened = start, None
        while time < end:
            is_open, change = True, end
            for availability, amount in wanted:
                present, until = availability.at(time)
                is_open, change = is_open and present >= amount, min(change, until)
            if is_open:
                opened = time if opened is None else opened
            elif opened is not None:
                yield opened, time
                opened = None
            time = change
        if opened is not None:
            yield opened, end

    def open_minutes(self, needs: Needs, start: int, end: int) -> int:
        return sum(closes - opens for opens, closes in self.windows(needs, start, end))

    def absences(self, name: str, start: int, end: int) -> Iterator[Outage]:
        """How many of a pool are not there, for each stretch in which any are not."""
        time, capacity = start, self._shop.resources[name].capacity
        while time < end and name in self._restricted:
            present, until = self._restricted[name].at(time)
            if present < capacity:
                yield Outage(time, min(until, end), capacity - present)
            time = until

    def work(self, needs: Needs, start: int, minutes: int) -> list[Interval] | None:
        """When work goes on if it starts as soon as it can. `None` if it could never be done."""
        dates = [self._restricted[name].last_date for name, _ in needs if name in self._restricted]
        if not dates:
            return [(start, start + minutes)]
        segments: list[Interval] = []
        time, settled = start, max(start, *dates)
        while minutes:
            if time > max(settled, segments[-1][1] if segments else 0) + _A_YEAR_AND_MORE:
                return None
            until = time + max(minutes, DAY_MINUTES)
            for opens, closes in self.windows(needs, time, until):
                taken = min(minutes, closes - opens)
                minutes -= taken
                if segments and segments[-1][1] == opens:
                    segments[-1] = segments[-1][0], opens + taken
                else:
                    segments.append((opens, opens + taken))
                if not minutes:
                    break
            time = until
        return segments


class _Availability:
    """How many of one resource are there at each time."""

    def __init__(self, shop: Shop, resource: Resource) -> None:
        self._clock, self._resource = shop.clock, resource
        self._outages = [*resource.outages, *(Outage(*t, _FOR_EVER) for t in resource.downtime)]
        self._shifts: dict[int | date, list[Shift]] = defaultdict(list)
        """By weekday or by date."""
        for shift in resource.shifts or ():
            self._shifts[shift.day or shift.weekday].append(shift)
        self._steps: dict[int, tuple[list[int], list[int]]] = {}
        self._period = _FOR_EVER if resource.shifts is None else DAY_MINUTES
        days = [day for day in self._shifts if isinstance(day, date)]
        ends = [end for _, end, _ in self._outages]
        ends += (end for _, end, _ in self._shifts_on(max(days))) if days else ()
        self.last_date = max(ends, default=0)
        """From then on, every week is alike."""

    def at(self, time: int) -> tuple[int, int]:
        """How many are there, and a later time until which that does not change."""
        period = time // self._period
        if period not in self._steps:
            self._steps[period] = self._steps_in(period * self._period)
        times, present = self._steps[period]
        index = bisect_right(times, time)
        return present[index - 1], times[index]

    def _steps_in(self, first: int) -> tuple[list[int], list[int]]:
        """The times in one period at which anything changes, and how many are there from each."""
        last, capacity = first + self._period, self._resource.capacity
        shifts = [(first, last, capacity)]
        if self._resource.shifts is not None:
            moment = self._clock.moment(first)
            assert isinstance(moment, datetime)
            days = (moment.date() + timedelta(days=n) for n in range(-1, 3))
            shifts = [shift for day in days for shift in self._shifts_on(day)]
        outages = [outage for outage in self._outages if outage.start < last and first < outage.end]
        edges = {edge for start, end, _ in [*shifts, *outages] for edge in (start, end)}
        times = [first, *sorted(edge for edge in edges if first < edge < last)]

        def total(stretches: Sequence[tuple[int, int, int]], time: int) -> int:
            return sum(amount for start, end, amount in stretches if start <= time < end)

        present = [max(0, min(capacity, total(shifts, t)) - total(outages, t)) for t in times]
        return [*times, last], present

    def _shifts_on(self, day: date) -> Iterator[tuple[int, int, int]]:
        midnight, minute = datetime(day.year, day.month, day.day), self._clock.minute_on_the_wall
        for shift in (*self._shifts.get(day.weekday(), ()), *self._shifts.get(day, ())):
            start, end = (minute(midnight + time * MINUTE) for time in (shift.start, shift.end))
            yield start, end, self._resource.capacity if shift.capacity is None else shift.capacity
