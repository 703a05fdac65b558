# distutils: language = c++
"""The Lagrange multipliers: a whole price for a minute of each resource, in each period.

An item is priced like a resource that its users hold for ever from their start, and that its makers
add to for ever from their end.
"""

import cython
from cython.cimports.goap.scheduling.bounds.heads_and_tails import HeadsAndTails
from cython.cimports.goap.scheduling.bounds.prices import Corner, Material
from cython.cimports.goap.scheduling.bounds.supply import Demands, Supply
from cython.cimports.goap.scheduling.encoding.calendars import NONE
from cython.cimports.goap.scheduling.encoding.problem_data import FINISH
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector

FOR_EVER = cython.declare(int64_t, 2**40)
MOST_AMOUNT = cython.declare(int64_t, 2**28)
"""An item of which there is more is not priced, as its energy might not fit in 64 bits."""


class Prices:
    """Prices from now until a horizon, in periods of `1 << shift` minutes, and what modes pay."""

    def __init__(self, demands: Demands, times: HeadsAndTails, horizon: cython.int) -> None:
        self._data, self._demands, self._supply = demands.data, demands, Supply()
        self.horizon, self.shift, self.periods = horizon, 0, 0
        self.of, self.supplies, self.used = vector[int64_t](), vector[int64_t](), vector[int64_t]()
        self._worked, self._rates = vector[int64_t](), vector[int64_t]()
        self.corners, self.sizes = vector[Corner](), vector[cython.double]()
        self._times, self._ahead = times, vector[int64_t]()
        self._items, self._totals = vector[cython.int](), vector[int64_t]()
        self.materials = vector[vector[Material]](self._data.size)
        self.rows = self._data.resources.size()
        self._choose_items()

    def _choose_items(self) -> cython.int:
        data, times = self._data, self._times
        # A job's product comes no sooner than the end of any of its operations.
        lasts: vector[cython.int] = vector[cython.int](data.jobs.size(), NONE)
        for operation in range(data.size):
            job, finish = data.operations[operation].job, times.heads[operation].at[FINISH]
            if lasts[job] == NONE or finish >= times.heads[lasts[job]].at[FINISH]:
                lasts[job] = operation
        for item in range(times.users.size()):
            total: int64_t = 0
            for each in times.users[item]:
                total += each.second
            for each in times.makers[item]:
                total += each.second
            for each in times.products[item]:
                total += each.second
            for each in times.receipts[item]:
                total += max(each.second, -each.second)
            if times.users[item].empty() or total > MOST_AMOUNT:
                continue
            for each in times.users[item]:
                self.materials[each.first].push_back(Material(self.rows, each.second, 0))
            for each in times.makers[item]:
                self.materials[each.first].push_back(Material(self.rows, 0, each.second))
            for each in times.products[item]:
                self.materials[lasts[each.first]].push_back(Material(self.rows, 0, each.second))
            self._items.push_back(item)
            self._totals.push_back(total)
            self.rows += 1
        return 0

    def most_energy(self) -> cython.double:
        """More than all there is and all that is taken, on periods of any length."""
        span: cython.double = 2.0 * (self.horizon - self._data.now)
        energy: cython.double = 1
        for resource in self._data.resources:
            energy += span * resource.capacity * self._demands.unit
        for total in self._totals:
            energy += span * total
        for mode_id in range(self._data.modes.size()):
            minutes: cython.double = self._data.modes[mode_id].duration
            for need in range(self._demands.first[mode_id], self._demands.first[mode_id + 1]):
                energy += self._demands.needs[need].amount * minutes
        return energy

    def divide(self, shift: cython.int) -> cython.int:
        """Lay out periods of another length. The caller then sets the prices."""
        now: int64_t = self._data.now
        self.shift, self.periods = shift, ((self.horizon - now - 1) >> shift) + 1
        stride = self.periods + 1
        self.supplies.assign(self.rows * stride, 0)
        self.sizes.clear()
        for resource in range(self._data.resources.size()):
            self._supply.add_resource(self._demands, resource)
            self._supply.add_up(False)
            most: int64_t = 1
            for period in range(self.periods):
                begins: int64_t = now + (period << shift)
                energy = self._supply.until(begins + (1 << shift)) - self._supply.until(begins)
                self.supplies[resource * stride + period], most = energy, max(most, energy)
            self.sizes.push_back(most)
        for number in range(self._items.size()):
            row = self.supplies.data() + self.sizes.size() * stride
            for receipt in self._times.receipts[self._items[number]]:
                self._add_from(row, receipt.first, receipt.second)
            self.sizes.push_back(0.25 * (self._totals[number] << shift))
        self._worked.clear()
        for calendar in range(self._data.calendars._first.size() - 1):
            for period in range(self.periods + 1):
                time: cython.int = now + (period << shift)
                self._worked.push_back(self._data.calendars.worked(calendar, time))
            self._worked.push_back(FOR_EVER)
        self.of.assign(self.supplies.size(), 0)
        self.used.assign(self.supplies.size(), 0)
        self._ahead.assign(self.supplies.size(), 0)
        self._rates.resize(self.periods + 1)
        self.corners.resize(2 * self.periods + 3)
        return 0

    def add_up(self) -> cython.void:
        """After the prices have changed."""
        for row in range(self._data.resources.size(), self.rows):
            first: cython.int = row * (self.periods + 1)
            for cell in range(first + self.periods - 1, first - 1, -1):
                self._ahead[cell] = self._ahead[cell + 1] + (self.of[cell] << self.shift)

    def worth(self) -> int64_t:
        """Of all that there is. No schedule pays more."""
        total: int64_t = 0
        for cell in range(self.of.size()):
            total += self.of[cell] * self.supplies[cell]
        return total

    def tabulate(self, mode_id: cython.int, start: cython.int) -> cython.int:
        """Set `corners` to what the mode pays, from this start on. The last is a sentinel.

        The slope changes only where the work's start or its end crosses into another period.
        """
        mode, periods = self._data.modes[mode_id], self.periods
        rates = self._rates.data()
        worked: int64_t = self._data.calendars.worked(mode.calendar, start)
        edges = self._worked.data() + mode.calendar * (periods + 2) + 1
        first: cython.int = self._period(mode.calendar, worked)
        for period in range(first, periods + 1):
            rates[period] = 0
        for position in range(self._demands.first[mode_id], self._demands.first[mode_id + 1]):
            need = self._demands.needs[position]
            prices = self.of.data() + need.resource * (periods + 1)
            for period in range(first, periods):
                rates[period] += need.amount * prices[period]
        last: cython.int = first
        reached: int64_t = worked
        cost: int64_t = 0
        while edges[last] <= worked + mode.duration:
            cost += rates[last] * (edges[last] - reached)
            last, reached = last + 1, edges[last]
        cost += rates[last] * (worked + mode.duration - reached)
        corner = self.corners.data()
        while first < periods:
            slope = rates[last] - rates[first]
            corner[0] = Corner(worked=worked, cost=cost, slope=slope)
            corner += 1
            reached = min(edges[first], edges[last] - mode.duration)
            cost += slope * (reached - worked)
            worked = reached
            first += edges[first] == worked
            last += edges[last] - mode.duration == worked
        corner[0] = Corner(worked=worked, cost=0, slope=0)
        corner[1].worked = FOR_EVER
        return 0

    def use(self, mode_id: cython.int, worked: int64_t) -> cython.void:
        """Add to `used` what the mode takes if it starts after so many open minutes."""
        mode, periods = self._data.modes[mode_id], self.periods
        edges = self._worked.data() + mode.calendar * (periods + 2) + 1
        period: cython.int = self._period(mode.calendar, worked)
        end: int64_t = worked + mode.duration
        while period < periods and worked < end:
            minutes = min(end, edges[period]) - worked
            for position in range(self._demands.first[mode_id], self._demands.first[mode_id + 1]):
                need = self._demands.needs[position]
                self.used[need.resource * (periods + 1) + period] += need.amount * minutes
            worked += minutes
            period += 1

    def stock_cost(self, operation: cython.int, start: int64_t, end: int64_t) -> int64_t:
        """No start up to `start`, with an end from `end` on, pays less for materials."""
        cost: int64_t = 0
        for material in self.materials[operation]:
            cost += material.uses * self._from(material.row, start)
            cost -= material.yields * self._from(material.row, end)
        return cost

    def use_stock(self, operation: cython.int, start: int64_t, end: int64_t) -> cython.void:
        for material in self.materials[operation]:
            row = self.used.data() + material.row * (self.periods + 1)
            self._add_from(row, start, material.uses)
            self._add_from(row, end, -material.yields)

    def _from(self, row: cython.int, time: int64_t) -> int64_t:
        """The price of having one of an item from this time on."""
        since: int64_t = max(0, time - self._data.now)
        period: int64_t = min(since >> self.shift, self.periods)
        cell: int64_t = row * (self.periods + 1) + period
        return self._ahead[cell] - self.of[cell] * (since - (period << self.shift))

    def _add_from(
        self, row: cython.pointer[int64_t], time: int64_t, amount: int64_t
    ) -> cython.void:
        since: int64_t = max(0, time - self._data.now)
        for period in range(since >> self.shift, self.periods):
            row[period] += amount * min((period + 1 << self.shift) - since, 1 << self.shift)

    def _period(self, calendar: cython.int, worked: int64_t) -> cython.int:
        """The one that has the next open minute."""
        edges = self._worked.data() + calendar * (self.periods + 2) + 1
        low: cython.int = 0
        high: cython.int = self.periods
        while low < high:
            middle = (low + high) // 2
            if edges[middle] <= worked:
                low = middle + 1
            else:
                high = middle
        return low
