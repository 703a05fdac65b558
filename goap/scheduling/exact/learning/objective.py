# distutils: language = c++
"""Propagates that a schedule must beat the best one so far.

Each job costs at least what its earliest finish makes it late, and what its latest finish makes it
early. The cost that is left to spend on the first level then bounds each job's finish.
"""

from typing import Any

import cython
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.goap.scheduling.encoding.problem_data import (
    EARLINESS,
    FIRST_LEVEL,
    FLOW_TIME,
    LATE_ORDERS,
    MAKESPAN,
    MEASURE_COUNT,
    TARDINESS,
    VIOLATION,
    Measures,
    ProblemData,
    is_better,
    no_measures,
    worst_score,
)
from cython.cimports.goap.scheduling.exact.learning.trail import Trail, at_least, at_most, negated
from cython.cimports.libc.stdint import int64_t

PLENTY = cython.declare(int64_t, 2**62)


class Objective:
    """The finishes of a model's jobs, and the choices that cost something."""

    def __init__(self, data: ProblemData, trail: Trail, model: Any) -> None:
        self._data, self._trail = data, trail
        self._finishes, self._charges = model.finishes, model.plain(model.charges)
        self.bound = self.least = worst_score()
        self.bound.level[VIOLATION] = 0
        self._counts = no_measures()
        for level in data.levels:
            for measure in range(MEASURE_COUNT):
                self._counts.of[measure] |= level.of[measure] > 0

    def propagate(self) -> cython.bint:
        """False if nothing that is left can beat the bound."""
        measures = no_measures()
        self._trail.work += 10 * self._finishes.size() + 2 * self._charges.size()
        for job in range(self._finishes.size()):
            earliness = measures.of[EARLINESS]
            self._data.count_job(
                cython.address(measures), job, self._trail.low(self._finishes[job])
            )
            early = max(0, self._data.jobs[job].due - self._trail.high(self._finishes[job]))
            measures.of[EARLINESS] = earliness + self._data.early_weights[job] * early
        for charge in self._charges:
            measures.of[charge.measure] += charge.amount * self._trail.is_true(charge.when)
        self.least = self._data.score(cython.address(measures))
        if not is_better(cython.address(self.least), cython.address(self.bound)):
            return self._trail.fail(self._explain(cython.address(measures)))

        # `slack` is what the first level may still rise by. It may equal the bound's only if a
        # later level could then win.
        slack: int64_t = min(self.bound.level[FIRST_LEVEL] - self.least.level[FIRST_LEVEL], PLENTY)
        slack -= self._data.levels.size() == 1
        slack += max(0, self._data.promised - self._data.weigh(cython.address(measures), 0))
        # All that follows has the same reason, which is written when it is first needed.
        first: cython.int = NONE
        for job in range(self._finishes.size()):
            if not self._bound_job(job, cython.address(measures), slack, cython.address(first)):
                return False
        for charge in self._charges:
            is_open: cython.bint = not (
                self._trail.is_true(charge.when) or self._trail.is_false(charge.when)
            )
            if is_open and self._data.levels[0].of[charge.measure] * charge.amount > slack:
                first = self._explain(cython.address(measures)) if first == NONE else first
                self._trail.infer(negated(charge.when), first)
        return True

    def _bound_job(
        self,
        job: cython.int,
        measures: cython.pointer[Measures],
        slack: int64_t,
        first_reason: cython.p_int,
    ) -> cython.bint:
        """It may use all the slack on each measure, which errs on the safe side."""
        view, row, weights = self._finishes[job], self._data.jobs[job], self._data.levels[0].of
        low, high = self._trail.low(view), self._trail.high(view)
        latest: int64_t = NEVER
        soonest: int64_t = 0
        if weights[MAKESPAN]:
            latest = min(latest, measures.of[MAKESPAN] + slack // weights[MAKESPAN])
        if weights[FLOW_TIME]:
            latest = min(latest, max(low, row.release) + slack // weights[FLOW_TIME])
        rate: int64_t = weights[TARDINESS] * self._data.weights[job]
        if rate:
            latest = min(latest, max(low, row.due) + slack // rate)
        if weights[LATE_ORDERS] > slack and low <= row.due:
            latest = min(latest, row.due)
        rate = weights[EARLINESS] * self._data.early_weights[job]
        if rate:
            soonest = max(soonest, min(high, row.due) - slack // rate)
        if latest >= high and soonest <= low:
            return True
        if first_reason[0] == NONE:
            first_reason[0] = self._explain(measures)
        return self._trail.infer(at_most(view, latest), first_reason[0]) and self._trail.infer(
            at_least(view, soonest), first_reason[0]
        )

    def _explain(self, measures: cython.pointer[Measures]) -> cython.int:
        """Begin a reason with all that the measures which count were worked out from."""
        first, counts = self._trail.mark(), self._counts.of
        has_makespan: cython.bint = not counts[MAKESPAN]
        for job in range(self._finishes.size()):
            view, due = self._finishes[job], self._data.jobs[job].due
            low, high = self._trail.low(view), self._trail.high(view)
            is_last: cython.bint = not has_makespan and low == measures.of[MAKESPAN]
            has_makespan |= is_last
            if is_last or counts[FLOW_TIME] or (low > due and self._data.weights[job]):
                self._trail.because(at_least(view, low))
            elif low > due and counts[LATE_ORDERS]:
                self._trail.because(at_least(view, due + 1))
            if high < due and self._data.early_weights[job]:
                self._trail.because(at_most(view, high))
        for charge in self._charges:
            if self._trail.is_true(charge.when):
                self._trail.because(charge.when)
        return first
