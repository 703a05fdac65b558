"""A shop's time: whole minutes elapsed since its start, and the dates that they stand for."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from typing import TypeAlias

Moment: TypeAlias = int | datetime

MINUTE = timedelta(minutes=1)
DAY_MINUTES = 24 * 60


@dataclass(frozen=True, slots=True)
class Clock:
    """Converts between a shop's minutes and dates."""

    start: datetime | None = None
    """`None` where times are plain numbers. It has the shop's time zone, if there is one."""

    @property
    def zone(self) -> tzinfo | None:
        return self.start.tzinfo if self.start else None

    def elapsed(self, moment: datetime) -> timedelta:
        assert self.start is not None
        if self.zone is None:
            return moment - self.start
        # Python subtracts two times of one zone by the wall clock, which skips and repeats.
        return moment.astimezone(UTC) - self.start.astimezone(UTC)

    def minute_on_the_wall(self, wall: datetime) -> int:
        """When the shop's clocks first show this time, or jump past it."""
        while self.zone and is_skipped(wall.replace(tzinfo=self.zone)):
            wall += MINUTE
        return self.elapsed(wall.replace(tzinfo=self.zone)) // MINUTE

    def moment(self, minute: int) -> Moment:
        if self.start is None:
            return minute
        if self.zone is None:
            return self.start + minute * MINUTE
        return (self.start.astimezone(UTC) + minute * MINUTE).astimezone(self.zone)

    def text(self, minute: int) -> str:
        return format_moment(self.moment(minute))

    def length(self, minutes: int) -> str:
        return str(minutes) if self.start is None else f"{minutes} min"


def is_skipped(moment: datetime) -> bool:
    """Whether the clocks jump over this time, as they do one night in spring."""
    return _offset(moment, 0) < _offset(moment, 1)


def is_repeated(moment: datetime) -> bool:
    return _offset(moment, 0) > _offset(moment, 1)


def format_moment(moment: Moment) -> str:
    """For people. The offset is shown only in the hour that needs it."""
    if not isinstance(moment, datetime):
        return str(moment)
    shown = moment if is_repeated(moment) else moment.replace(tzinfo=None)
    return shown.isoformat(" ", "minutes")


def _offset(moment: datetime, fold: int) -> timedelta:
    return moment.replace(fold=fold).utcoffset() or timedelta()
