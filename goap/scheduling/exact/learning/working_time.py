# distutils: language = c++
"""Propagates the rules that count in working time: the length of work, and transfer lots.

Each is a function that never falls as its argument grows, so one bound implies another.
"""

from typing import Any

import cython
from cython.cimports.goap.scheduling.encoding.calendars import NONE
from cython.cimports.goap.scheduling.encoding.problem_data import ProblemData
from cython.cimports.goap.scheduling.exact.learning.trail import (
    Literal,
    Trail,
    at_least,
    at_most,
    negated,
)


class WorkingTime:
    """The works and feeds of a model. Each method is False at a contradiction."""

    def __init__(self, data: ProblemData, trail: Trail, model: Any) -> None:
        self._data, self._calendars, self._trail = data, data.calendars, trail
        self._works, self._feeds = model.plain(model.works), model.plain(model.feeds)

    def propagate_work(self, number: cython.int) -> cython.bint:
        """It starts in a window that it may start in, and ends when its minutes are worked."""
        work = cython.address(self._works[number])
        if self._trail.is_false(work.when):
            return True
        mode = cython.address(self._data.modes[work.mode])
        calendar, duration = mode.calendar, mode.duration
        self._trail.work += 40
        low = self._trail.low(work.start)
        start = self._calendars.first_start(calendar, low, 1 if mode.pausable else duration)
        end = self._calendars.finish(calendar, start, duration)
        premise = at_least(work.start, low)
        if not self._imply(work.when, premise, at_least(work.start, start)):
            return False
        if not self._imply(work.when, premise, at_least(work.end, end)):
            return False
        high = self._trail.high(work.end)
        start = self._calendars.last_start(calendar, high, duration)
        if not self._imply(work.when, at_most(work.end, high), at_most(work.start, start)):
            return False
        high = self._trail.high(work.start)
        end = self._calendars.finish(calendar, high, duration)
        if not self._imply(work.when, at_most(work.start, high), at_most(work.end, end)):
            return False
        low = self._trail.low(work.end)
        start = self._calendars.last_start(calendar, low - 1, duration) + 1
        return self._imply(work.when, at_least(work.end, low), at_least(work.start, start))

    def propagate_feed(self, number: cython.int) -> cython.bint:
        feed = cython.address(self._feeds[number])
        if not self._trail.is_true(feed.source_when) or self._trail.is_false(feed.when):
            return True
        transfer = cython.address(self._data.transfers[feed.transfer])
        self._trail.work += 10 * transfer.lots
        low = self._trail.low(feed.source_start)
        wanted = at_least(
            feed.start, self._data.fed_from(transfer, feed.source_mode, low, feed.mode)
        )
        is_chosen = self._trail.is_true(feed.when)
        if self._trail.is_true(wanted) or not (is_chosen or self._trail.is_false(wanted)):
            return True
        first = self._trail.mark()
        self._trail.because(feed.source_when)
        if transfer.source != NONE:
            self._trail.because(at_least(feed.source_start, low))
        self._trail.because(feed.when if is_chosen else negated(wanted))
        return self._trail.infer(wanted if is_chosen else negated(feed.when), first)

    def _imply(self, when: Literal, premise: Literal, conclusion: Literal) -> cython.bint:
        """The premise is true, and together with `when` it implies the conclusion."""
        is_chosen = self._trail.is_true(when)
        is_refuted: cython.bint = self._trail.is_false(conclusion) and not self._trail.is_false(
            when
        )
        if self._trail.is_true(conclusion) or not (is_chosen or is_refuted):
            return True
        first = self._trail.mark()
        self._trail.because(premise)
        self._trail.because(when if is_chosen else negated(conclusion))
        return self._trail.infer(conclusion if is_chosen else negated(when), first)
