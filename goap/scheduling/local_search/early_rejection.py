# distutils: language = c++
"""Early rejection: most moves are plainly bad long before their list is decoded to its end.

Past the change, the new list and the old have placed the same operations. The rise in cost is then
estimated as that of the prefix, plus what the rest would cost if it were as much delayed as the
last few operations are. A wrong estimate can only lose a move, since one that is accepted is
decoded in full. Some moves always are, and those set how cautious the others' estimates are.
"""

import cython
from cython.cimports.goap.scheduling.construct.decoder import Decoder
from cython.cimports.goap.scheduling.encoding.engine import Solution
from cython.cimports.goap.scheduling.encoding.problem_data import (
    FLOW_TIME,
    MAKESPAN,
    TARDINESS,
    VIOLATION,
)
from cython.cimports.goap.scheduling.local_search.early_rejection import (
    BROKEN,
    DECODED,
    DROPPED,
    UNCHANGED,
)
from cython.cimports.libc.math import INFINITY, sqrt
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libcpp.vector import vector

LOST = cython.declare(cython.double, 0.1)
"""The share of acceptable moves that may be dropped."""
ONE_IN_FULL_IN = cython.declare(cython.int, 32)
ADAPTATION = cython.declare(cython.double, 0.05)
MOST_CAUTION = cython.declare(cython.double, 20)


class EarlyRejection:
    """Decodes a changed list in parts, and drops it once it looks too costly to be accepted."""

    def __init__(self, decoder: Decoder, current: Solution) -> None:
        data = self._data = decoder.data
        self._decoder, self._current = decoder, current
        self._prefix_costs = vector[cython.double](data.size + 1, 0)
        self._fingerprints = vector[uint64_t](data.size + 1, 0)
        self._slopes = vector[cython.double](data.size + 1, 0)
        self._width = max(8, data.resources.size(), data.size // max(data.jobs.size(), 1))
        self._count, self._caution, self._needed = 0, 0.5, 0

    def follow(self, first: cython.int) -> cython.int:
        """The decoder's list is now the current one. It is new from this position on."""
        weights, order = self._data.levels[0], self._decoder.order.data()
        slope: cython.double = weights.of[MAKESPAN]
        self.keep_prefixes(first, self._data.size)
        for position in range(self._data.size - 1, first - 1, -1):
            job = self._data.operations[order[position]].job
            if self._data.last_of_job[job] == order[position]:
                slope += weights.of[FLOW_TIME]
                late = self._current.finishes[job] - self._data.jobs[job].due
                if late > 0:
                    rate = weights.of[TARDINESS] * self._data.weights[job]
                    slope += rate * (1 + 2 * self._decoder.convexity * late)
            self._slopes[position] = slope
        return self._decoder.meter.spend(self._data.size - first)

    def keep_prefixes(self, first: cython.int, last: cython.int) -> cython.int:
        for length in range(first, last + 1):
            self._prefix_costs[length] = self._decoder.prefix_costs[length]
            self._fingerprints[length] = self._decoder.fingerprints[length]
        return 0

    def run(self, end: cython.int, allowance: cython.double) -> cython.int:
        """The list has changed up to `end`, and its first level may rise by the allowance."""
        self._count += 1
        self._needed = -INFINITY
        self._decoder.rewind()
        if not self._decoder.looks_ahead and not self._current.score.level[VIOLATION]:
            self._decoder.extend(end)
            self._decoder.settle()
            if self._decoder.is_broken():
                return BROKEN
            if self._is_unchanged(self._decoder.position):
                return UNCHANGED
            stride = self._width
            while self._decoder.position + stride < self._data.size:
                self._decoder.extend(self._decoder.position + stride)
                stride += stride // 2
                self._needed = max(
                    self._needed, self._deviations(self._decoder.position, allowance)
                )
                if self._needed > self._caution and self._count % ONE_IN_FULL_IN:
                    return DROPPED
        self._decoder.extend(self._data.size)
        self._decoder.conclude()
        return DECODED

    def note_accepted(self) -> cython.void:
        if self._count % ONE_IN_FULL_IN == 0 and self._needed > -INFINITY:
            self._caution += ADAPTATION * ((self._needed > self._caution) - LOST)
            self._caution = min(max(self._caution, 0), MOST_CAUTION)

    def _is_unchanged(self, end: cython.int) -> cython.bint:
        new, old = self._decoder.solution.placed.data(), self._current.placed.data()
        for position in range(self._decoder.fixed, end):
            operation = self._decoder.order[position]
            if (
                new[operation].end != old[operation].end
                or new[operation].mode != old[operation].mode
            ):
                return False
        return self._fingerprints[end] == self._decoder.fingerprints[end]

    def _deviations(self, end: cython.int, allowance: cython.double) -> cython.double:
        """By how many deviations the rest must be less delayed than the last few, to pass."""
        new, old = self._decoder.solution.placed.data(), self._current.placed.data()
        total: cython.double = 0
        squares: cython.double = 0
        for position in range(end - self._width, end):
            operation = self._decoder.order[position]
            delay: cython.double = new[operation].end - old[operation].end
            total += delay
            squares += delay * delay
        self._decoder.meter.work += 10 + self._width // 2
        mean, slope = total / self._width, self._slopes[end]
        deviation = sqrt(max(squares / self._width - mean * mean, 0))
        self.rise = self._decoder.prefix_costs[end] - self._prefix_costs[end] + slope * mean
        return (self.rise - allowance) / (slope * deviation + 1e-9)
