"""When a shop's resources are open, worked out a day at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta

from goap.core.clock import DAY_MINUTES, MINUTE
from goap.scheduling.model.shop import Interval, Resource, Shift, Shop

_A_YEAR_AND_MORE = 400 * DAY_MINUTES
_FOR_EVER = 2**62


class Hours:
    """The checker's own calendar arithmetic, which shares nothing with the search's."""

    def __init__(self, shop: Shop) -> None:
        self._shop = shop
        self._days: dict[tuple[tuple[Shift, ...], date], tuple[list[Interval], int]] = {}
        self._restricted = {
            name for name, r in shop.resources.items() if r.shifts is not None or r.downtime
        }

    def windows(self, names: Sequence[str], start: int, end: int) -> Iterator[Interval]:
        """The longest stretches between two times in which all these resources are open."""
        resources = [self._shop.resources[name] for name in names if name in self._restricted]
        time, opened = start, None
        while time < end:
            states = [self._state(resource, time) for resource in resources]
            if all(is_open for is_open, _ in states):
                opened = time if opened is None else opened
            elif opened is not None:
                yield opened, time
                opened = None
            time = min([end, *(until for _, until in states)])
        if opened is not None:
            yield opened, end

    def open_minutes(self, names: Sequence[str], start: int, end: int) -> int:
        if self._restricted.isdisjoint(names):
            return max(0, end - start)
        return sum(closes - opens for opens, closes in self.windows(names, start, end))

    def work(self, names: Sequence[str], start: int, minutes: int) -> list[Interval] | None:
        """When work goes on if it starts as soon as it can. `None` if it could never be done."""
        if self._restricted.isdisjoint(names):
            return [(start, start + minutes)]
        repairs = [end for name in names for _, end in self._shop.resources[name].downtime]
        segments: list[Interval] = []
        time = start
        while minutes:
            if time > max([start, *repairs, *(end for _, end in segments[-1:])]) + _A_YEAR_AND_MORE:
                return None
            until = time + max(minutes, DAY_MINUTES)
            for opens, closes in self.windows(names, time, until):
                taken = min(minutes, closes - opens)
                minutes -= taken
                if taken and segments and segments[-1][1] == opens:
                    segments[-1] = segments[-1][0], opens + taken
                elif taken:
                    segments.append((opens, opens + taken))
            time = until
        return segments

    def _state(self, resource: Resource, time: int) -> tuple[bool, int]:
        """Whether it is open, and a later time until which that does not change."""
        is_open, until = True, _FOR_EVER
        intervals = list(resource.downtime)
        if resource.shifts is not None:
            moment = self._shop.clock.moment(time)
            assert isinstance(moment, datetime)
            shifts, until = self._shifts_around(resource.shifts, moment.date())
            is_open = any(start <= time < end for start, end in shifts)
            intervals += shifts
        is_open &= not any(start <= time < end for start, end in resource.downtime)
        edges = (edge for interval in intervals for edge in interval if edge > time)
        return is_open, min([max(until, time + 1), *edges])

    def _shifts_around(self, shifts: tuple[Shift, ...], day: date) -> tuple[list[Interval], int]:
        """Those that could touch the day, and when the day ends."""
        if (shifts, day) not in self._days:
            minute = self._shop.clock.minute_on_the_wall
            today = datetime(day.year, day.month, day.day)
            intervals = [
                (minute(midnight + shift.start * MINUTE), minute(midnight + shift.end * MINUTE))
                for midnight in (today + timedelta(days=n) for n in (-1, 0, 1))
                for shift in shifts
                if shift.weekday == midnight.weekday()
            ]
            self._days[shifts, day] = intervals, minute(today + timedelta(days=1))
        return self._days[shifts, day]
