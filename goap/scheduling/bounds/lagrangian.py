# distutils: language = c++
"""Lagrangian relaxation of the capacities and of stock (Fisher, 1973; Luh and Hoitomt, 1993).

Put any prices on the resources' minutes. A schedule takes no more than there is, so its cost is at
least its cost plus what it pays, less the worth of all there is. That sum splits by order, and its
least value is a lower bound.

The prices come from an incremental subgradient method (Nedić and Bertsekas, 2001). They move after
each block of orders, since orders that all see the same prices all rush to the same cheap period.
It runs on a few long periods first, and then on halves of them until that gains nothing. On periods
of each length, a closing pass works out the bound at the mean of the later prices.

Floats only choose the prices. Each bound is then worked out in integers, from whole prices.
"""

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.bounds.first_bounds import FirstBounds
from cython.cimports.goap.scheduling.bounds.prices import Prices
from cython.cimports.goap.scheduling.bounds.subproblems import INFINITE_BITS, Subproblems
from cython.cimports.goap.scheduling.encoding.calendars import NEVER
from cython.cimports.goap.scheduling.encoding.engine import Engine, Solution
from cython.cimports.goap.scheduling.encoding.problem_data import FIRST_LEVEL
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector

LARGEST_SUM = cython.declare(int64_t, 2**58)
"""Of all costs, and of all that is paid. So no sum overflows, or is taken for infinite."""
MOST_STATES = cython.declare(int64_t, 2**20)
"""Cells of one tree, or prices. It keeps the memory to some tens of megabytes."""
MOST_CELLS = cython.declare(int64_t, 2**21)
"""Of all modes in one pass."""
ENOUGH_PERIODS = cython.declare(cython.int, 64)
"""With fewer, a bound that has not risen may still do so on shorter periods."""
CELL_BITS = cython.declare(cython.int, 1)
"""A period has `1 << CELL_BITS` cells while prices are sought."""
MOST_BLOCKS = cython.declare(cython.int, 48)
LEAST_PASSES = cython.declare(cython.int, 16)
MOST_PASSES = cython.declare(cython.int, 100)
CELLS_PER_LENGTH = cython.declare(int64_t, 1_000_000)
"""A small shop gets more passes, up to this many cells on periods of one length."""
LEAST_GAIN = cython.declare(cython.double, 0.002)
RATE_FALL = cython.declare(cython.double, 0.65)
"""From periods of one length to the next."""
LEAST_RATE = cython.declare(cython.double, 0.1)
LAST_RATE = cython.declare(cython.double, 0.2)
"""Of the last step on periods of one length, as a share of the first."""
BASE_PRICE = cython.declare(cython.double, 0.2)
"""Steps grow with the price. One at 0 moves as if it were this share of a typical price."""


class LagrangianRelaxation(Engine):
    """Raises `lower_bound`, which is on all of the first level but makespan and changeovers.

    `first` must be feasible. It sets the horizon and the scale of the prices.
    """

    def __init__(
        self,
        first: Solution,
        meter: Meter,
        bounds: FirstBounds,
        first_periods: cython.int = 16,
        closing_bits: cython.int = 3,
    ) -> None:
        """In a closing pass, a period has `1 << closing_bits` cells."""
        Engine.__init__(self, first, meter, 0)
        data, times = self.data, bounds.times
        horizon: cython.int = data.now + 1
        for placed in first.placed:
            horizon = max(horizon, placed.end)
        self.lower_bound = self._settled = self._paid = 0
        has_work: vector[cython.char] = vector[cython.char](data.jobs.size(), False)
        for operation in data.operations:
            has_work[operation.job] = True
        for job in range(data.jobs.size()):
            self._settled += 0 if has_work[job] else times.least_cost(job, 0, NEVER)
        self._ceiling = first.score.level[FIRST_LEVEL] + data.promised + 1
        self._scale = min(LARGEST_SUM // (2 * data.size + 1), 2**44) // self._ceiling
        self._prices = Prices(bounds.demands, times, horizon)
        self._subproblems = Subproblems(times, self._prices, meter, self._scale, self._ceiling)
        self._now, self._sum = vector[cython.double](), vector[cython.double]()
        self._rate, self._step, self._passes, self._blocks = 1.0, 0, 0, 1
        self._closing_bits = closing_bits

        span: int64_t = horizon - data.now
        self._most_price = LARGEST_SUM / self._prices.most_energy()
        rows: int64_t = self._prices.rows + data.calendars._first.size()
        fitting: int64_t = MOST_STATES // max(rows, self._subproblems.largest_tree << closing_bits)
        most: int64_t = min(fitting, (MOST_CELLS >> CELL_BITS) // (data.modes.size() + 1))
        shift: cython.int = 0
        while span >> shift > max(most, first_periods):
            shift += 1
        self._least_shift = shift
        while span >> shift > first_periods:
            shift += 1
        is_too_large = not self._scale or horizon > NEVER // 4 or fitting < first_periods
        self.is_finished = is_too_large or times.is_impossible or not data.size
        if not self.is_finished:
            self._divide(shift)

    def advance(self) -> cython.int:
        """Solve one block of orders."""
        block: cython.int = self._step % self._blocks
        is_closing: cython.bint = self._step >= self._passes * self._blocks
        shift: cython.int = max(
            0, self._prices.shift - (self._closing_bits if is_closing else CELL_BITS)
        )
        if is_closing and block == 0:
            for cell in range(self._now.size()):
                self._now[cell] = self._sum[cell] / (self._passes // 2 * self._blocks)
            self._set_prices()
        paid = self._subproblems.solve(shift, block, self._blocks)
        self._step += 1
        if paid >= cython.cast(int64_t, 1) << INFINITE_BITS - 1:
            self.is_finished = True
        elif is_closing:
            self._paid += paid
            if block == self._blocks - 1:
                self._conclude()
        else:
            self._move()
        return self.meter.spend(2 * self._now.size())

    def _divide(self, shift: cython.int) -> cython.int:
        """Start anew on periods of this length, each at the price that its minutes had."""
        old_stride, halvings = self._prices.periods + 1, self._prices.shift - shift
        self._prices.divide(shift)
        periods = self._prices.periods
        self._sum.swap(self._now)
        self._now.assign(self._prices.of.size(), 0)
        for row in range(0 if self._sum.empty() else self._prices.rows):
            for period in range(periods):
                old = row * old_stride + (period >> halvings)
                self._now[row * (periods + 1) + period] = self._sum[old]
        self._sum.assign(self._now.size(), 0)
        self._set_prices()
        cells: int64_t = self.data.modes.size() * periods << CELL_BITS
        self._passes = min(max(LEAST_PASSES, CELLS_PER_LENGTH // cells), MOST_PASSES)
        # Moving the prices should take no longer than solving a block does.
        most: int64_t = min(MOST_BLOCKS, 1 + 4 * cells // (self._now.size() + 1))
        self._blocks = min(most, self._subproblems.tree_count)
        self._step = self._paid = 0
        return self.meter.spend(20 * self._now.size())

    def _move(self) -> cython.void:
        """Raise each price by how far the block went past its share of the supply, or lower it."""
        periods, steps = self._prices.periods, self._passes * self._blocks
        rate: cython.double = self._rate * (1 - (1 - LAST_RATE) * self._step / steps)
        counts: cython.bint = self._step > steps - self._passes // 2 * self._blocks
        worth: cython.double = 1.0 * self._ceiling * self._scale / self._prices.rows
        for row in range(self._prices.rows):
            size: cython.double = self._prices.sizes[row]
            base: cython.double = BASE_PRICE * worth / (size * periods)
            pace: cython.double = rate / (size * self._blocks)
            for cell in range(row * (periods + 1), row * (periods + 1) + periods):
                excess: cython.double = 1.0 * self._prices.used[cell] * self._blocks
                excess -= self._prices.supplies[cell]
                price = self._now[cell] + (self._now[cell] + base) * pace * excess
                self._now[cell] = min(max(0.0, price), self._most_price)
                self._sum[cell] += self._now[cell] * counts
        self._set_prices()

    def _set_prices(self) -> cython.void:
        for cell in range(self._now.size()):
            self._prices.of[cell] = cython.cast(int64_t, self._now[cell])
        self._prices.add_up()

    def _conclude(self) -> cython.int:
        # Costs are whole, so a fraction of one rounds up.
        value: int64_t = max(0, self._paid - self._prices.worth())
        bound: int64_t = self._settled + (value + self._scale - 1) // self._scale
        has_stalled: cython.bint = bound <= (1 + LEAST_GAIN) * self.lower_bound
        self.lower_bound = max(self.lower_bound, bound)
        self._rate *= RATE_FALL
        if self._prices.shift > self._least_shift:
            self.is_finished = has_stalled and self._prices.periods > ENOUGH_PERIODS
        else:
            # Where passes are cheap, it goes on with smaller steps.
            self.is_finished = self._passes == LEAST_PASSES or self._rate < LEAST_RATE
        return (
            0 if self.is_finished else self._divide(max(self._prices.shift - 1, self._least_shift))
        )
