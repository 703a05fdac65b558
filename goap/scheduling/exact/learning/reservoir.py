# distutils: language = c++
"""Timetabling for stock (Laborie, 2003).

An item's level is highest if all that yields it comes as early as it can, and all that uses it as
late. Where even that level has no room for a use, the use must come later. Where it would be below
zero without a yield, the yield must have come.
"""

from typing import Any

import cython
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.goap.scheduling.exact.learning.reservoir import Level
from cython.cimports.goap.scheduling.exact.learning.trail import Trail, at_least, at_most, negated
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.algorithm import sort
from cython.cimports.libcpp.vector import vector


class Reservoirs:
    """The items of a model."""

    def __init__(self, trail: Trail, model: Any) -> None:
        self._trail, self._events = trail, [model.plain(events) for events in model.reservoirs]
        self._levels, self._times = vector[Level](), vector[cython.int]()

    def propagate(self, item: cython.int) -> cython.bint:
        """False at a contradiction."""
        self._levels.clear()
        self._times.clear()
        for event in self._events[item]:
            time = self._trail.low(event.time) if event.amount > 0 else self._trail.high(event.time)
            is_certain = self._trail.is_true(event.when)
            self._times.push_back(time + event.offset if is_certain else NEVER)
            if is_certain:
                self._levels.push_back(Level(time + event.offset, event.amount))
        sort(self._levels.begin(), self._levels.end())
        size: cython.int = 0
        level: int64_t = 0
        for i in range(self._levels.size()):
            time = self._levels[i].first
            level += self._levels[i].second
            size += size == 0 or self._levels[size - 1].first != time
            self._levels[size - 1] = Level(time, level)
        self._levels.resize(size)
        self._levels.push_back(Level(NEVER, level))
        self._trail.work += self._times.size() * (10 + size // 2)
        levels = self._levels.data()
        for i in range(size):
            if levels[i].second < 0:
                slack = -levels[i].second - 1
                return self._trail.fail(self._explain(item, NONE, levels[i].first, slack))

        for number in range(self._times.size()):
            event, counted = self._events[item][number], self._times[number]
            low = self._trail.low(event.time) + event.offset
            high = self._trail.high(event.time) + event.offset
            if counted == NEVER:
                self._rule_out(item, number, high)
                continue
            # For a use, the last minute before it counts that has no room for it. For a yield, the
            # first minute after it counts that cannot do without it.
            for step in range(size if low < high else 0):
                i = size - 1 - step if event.amount < 0 else step
                first, last = max(levels[i].first, low), min(levels[i + 1].first, high) - 1
                shortfall: int64_t = max(event.amount, -event.amount) - levels[i].second
                time = last if event.amount < 0 else first
                if first <= last and shortfall > 0 and (time < counted) == (event.amount < 0):
                    bound = at_most(event.time, time - event.offset)
                    if event.amount < 0:
                        bound = at_least(event.time, time + 1 - event.offset)
                    first = self._explain(item, number, time, shortfall - 1)
                    self._trail.because(event.when)
                    if not self._trail.infer(bound, first):
                        return False
                    break
        return True

    def _rule_out(self, item: cython.int, number: cython.int, high: cython.int) -> cython.void:
        """A use that is still a choice is out if the level, once it must count, is too low."""
        event, levels = self._events[item][number], self._levels.data()
        is_open: cython.bint = not (
            self._trail.is_false(event.when) or self._trail.is_true(event.when)
        )
        for i in range(self._levels.size() - 1 if is_open else 0):
            shortfall: int64_t = -event.amount - levels[i].second
            if levels[i + 1].first > high and shortfall > 0:
                time = max(levels[i].first, high)
                first = self._explain(item, number, time, shortfall - 1)
                self._trail.because(at_most(event.time, time - event.offset))
                self._trail.infer(negated(event.when), first)
                return

    def _explain(
        self, item: cython.int, skipped: cython.int, time: cython.int, slack: int64_t
    ) -> cython.int:
        """Begin a reason with the uses by that time and the yields after it, but for the slack."""
        first = self._trail.mark()
        for number in range(self._times.size()):
            event = self._events[item][number]
            is_against: cython.bint = (self._times[number] <= time) == (event.amount < 0)
            if number == skipped or not is_against or not event.time:
                continue
            amount = max(event.amount, -event.amount)
            if amount <= slack:
                slack -= amount
            elif event.amount < 0:
                self._trail.because(event.when)
                self._trail.because(at_most(event.time, time - event.offset))
            else:
                self._trail.because(at_least(event.time, time + 1 - event.offset))
        return first
