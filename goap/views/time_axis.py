"""Round times along the axis of a chart."""

from __future__ import annotations

from datetime import datetime, timedelta

from goap.core.clock import DAY_MINUTES, Clock

_DAYS = (1, 2, 7, 28, 364)
_MINUTES = (1, 5, 15, 30, 60, 120, 240, 360, 720, *(DAY_MINUTES * n for n in _DAYS))
_FEWEST_PERIODS, _MOST_PERIODS = 24, 120


def time_marks(clock: Clock, end: int, most: int) -> dict[int, str]:
    """Round times, each with its label."""
    if clock.start is None:
        steps = (n * 10**power for power in range(10) for n in (1, 2, 5))
        step = next(n for n in steps if end / n <= most)
        return {minute: f"{minute:,}" for minute in range(0, end, step)}
    step = next((n for n in _MINUTES if end / n <= most), end)
    wall, marks = datetime(*clock.start.timetuple()[:3]), dict[int, str]()
    while (minute := clock.minute_on_the_wall(wall)) < end:
        date = f"{wall:%a} {wall.day} {wall:%b}"
        if step >= DAY_MINUTES or (wall.hour, wall.minute) == (0, 0):
            label = date
        else:
            label = f"{wall:%a %H:%M}"
        if minute >= 0:
            marks[minute] = label
        elif step >= DAY_MINUTES and -minute < step / 2:
            marks[0] = label
        wall += timedelta(minutes=step)
    return marks


def midnights(clock: Clock, end: int) -> list[tuple[int, str]] | None:
    """When each day begins, and its name. `None` with no dates, or too many to print."""
    if clock.start is None or end > _MOST_PERIODS * DAY_MINUTES:
        return None
    first = datetime(*clock.start.timetuple()[:3])
    days = (first + timedelta(days=n) for n in range(end // DAY_MINUTES + 2))
    return [(clock.minute_on_the_wall(day), f"{day:%a} {day.day} {day:%b}") for day in days]


def periods(clock: Clock, end: int) -> list[int]:
    """The edges of the periods over which load is added up: days, where that suits the length."""
    days = end // DAY_MINUTES + 1 if clock.start else 0
    most = days if 4 <= days <= _MOST_PERIODS else _MOST_PERIODS if days > 4 else _FEWEST_PERIODS
    return sorted({0, *time_marks(clock, end, most), end})
