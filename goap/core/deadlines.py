"""One time limit that many short pieces of work share."""

from __future__ import annotations

import math
import time
from numbers import Real
from typing import Self

from goap.core.options import check_number
from goap.core.runtime.meter import LimitError, Meter


class Deadline:
    """A number of seconds from when it is made, or no limit."""

    def __init__(self, seconds: float | None) -> None:
        check_number("the time limit", seconds, Real, 0)
        self.seconds = math.inf if seconds is None else float(seconds)
        self._deadline = time.monotonic() + self.seconds

    @classmethod
    def until(cls, other: Deadline) -> Self:
        same = cls(other.seconds)
        same._deadline = other._deadline
        return same

    @property
    def left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def part(self, share: float) -> Self:
        return type(self)(self.left * share)

    def effort(self, each_second: int) -> int | None:
        """A limit that grows with the time limit, and is the same on every machine."""
        return None if self.seconds == math.inf else round(each_second * max(self.seconds, 1))

    def meter(self, share: float = 1) -> Meter:
        return Meter(self.left * share)

    def check(self) -> None:
        if time.monotonic() >= self._deadline:
            raise LimitError("time")
