# distutils: language = c++
"""Sets the temperatures of simulated annealing, with no idea of the scale of a shop's costs."""

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.encoding.problem_data import SCORE_SIZE
from cython.cimports.libc.math import exp, exp2, log2
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector

BINS_PER_DOUBLING = cython.declare(cython.int, 2)
BINS = cython.declare(cython.int, 128)
RISES_BETWEEN_ADJUSTMENTS = cython.declare(cython.int, 256)
MEMORY = cython.declare(cython.double, 0.9)
"""What is left of the histogram after each adjustment."""


class Thermostat:
    """Keeps a histogram of how much worse recent moves were, and solves it for the temperature."""

    def __init__(self, meter: Meter) -> None:
        self._meter, self.acceptance_rate = meter, 0
        self.temperatures, self._seen = vector[cython.double](), vector[int64_t]()
        self._histograms = vector[vector[cython.double]](SCORE_SIZE)
        self.reset()

    def reset(self) -> cython.int:
        """Until enough moves have been seen, the search is a descent."""
        self.temperatures.assign(SCORE_SIZE, 0)
        self._seen.assign(SCORE_SIZE, 0)
        for level in range(SCORE_SIZE):
            self._histograms[level].assign(BINS, 0)
        return 0

    def note(self, level: cython.int, rise: cython.double) -> cython.void:
        place = cython.cast(cython.int, BINS_PER_DOUBLING * log2(max(rise, 1)) + 0.5)
        self._histograms[level][min(place, BINS - 1)] += 1
        self._seen[level] += 1
        seen: int64_t = self._seen[level]
        if seen == RISES_BETWEEN_ADJUSTMENTS // 4 or seen % RISES_BETWEEN_ADJUSTMENTS == 0:
            self._adjust(level)

    def _adjust(self, level: cython.int) -> cython.void:
        """Bisection on the logarithm of the temperature."""
        counts = self._histograms[level].data()
        low: cython.double = -4
        high: cython.double = BINS // BINS_PER_DOUBLING
        for _ in range(10):
            middle: cython.double = (low + high) / 2
            surplus: cython.double = 0
            for place in range(BINS):
                if counts[place] > 0.01:
                    ratio = exp2(cython.cast(cython.double, place) / BINS_PER_DOUBLING - middle)
                    surplus += counts[place] * (
                        (exp(-ratio) if ratio < 30 else 0) - self.acceptance_rate
                    )
                    self._meter.work += 4
            if surplus > 0:
                high = middle
            else:
                low = middle
        self.temperatures[level] = exp2(low)
        for place in range(BINS):
            counts[place] = counts[place] * MEMORY if counts[place] > 0.01 else 0
