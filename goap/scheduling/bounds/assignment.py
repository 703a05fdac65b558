# distutils: language = c++
"""A bound on the makespan from the order of work on one machine.

That order is a travelling salesman's tour. An arc is the least time from one start to the next,
with its changeover and what no-wait chains add. Arcs from a depot are heads, and those back to it
are tails. Allowing subtours leaves an assignment problem, which the Hungarian method solves.
"""

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.bounds.assignment import Visit
from cython.cimports.goap.scheduling.bounds.first_bounds import FirstBounds
from cython.cimports.goap.scheduling.bounds.no_wait import NoWaitChains
from cython.cimports.goap.scheduling.bounds.set_ups import changeover_minutes
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.goap.scheduling.encoding.engine import Engine, Solution
from cython.cimports.goap.scheduling.encoding.problem_data import END
from cython.cimports.libc.stdint import INT64_MAX, int64_t
from cython.cimports.libcpp.vector import vector

MOST_VISITS = cython.declare(cython.size_t, 1000)


class AssignmentRelaxation(Engine):
    """Raises `lower_bound`, which is on the makespan. A step adds one row of one machine."""

    def __init__(self, first: Solution, meter: Meter, bounds: FirstBounds) -> None:
        Engine.__init__(self, first, meter, 0)
        data, times = self.data, bounds.times
        self._times, self._chains, self.lower_bound = times, NoWaitChains(data), 0
        self._visits = vector[vector[Visit]](data.resources.size())
        self._costs, self._slack = vector[int64_t](), vector[int64_t]()
        self._row_prices, self._column_prices = vector[int64_t](), vector[int64_t]()
        self._row_of, self._way = vector[cython.int](), vector[cython.int]()
        self._is_reached = vector[cython.char]()
        is_unclear: vector[cython.char] = vector[cython.char](data.resources.size(), False)
        for mode_id in range(data.modes.size()):
            mode = data.modes[mode_id]
            if mode.operation == NONE or mode.machine == NONE or times.starts[mode_id] == NEVER:
                continue
            visits = cython.address(self._visits[mode.machine])
            if visits.empty() or visits.back().operation != mode.operation:
                visits.push_back(Visit(mode.operation, mode.product, NEVER, NEVER, False))
            visit = cython.address(visits.back())
            visit.head = min(visit.head, times.starts[mode_id])
            visit.minutes = min(visit.minutes, mode.duration)
            is_unclear[mode.machine] |= visit.product != mode.product
            row = data.operations[mode.operation]
            for other in range(row.first_mode, row.end_mode):
                visit.is_optional |= data.modes[other].machine != mode.machine
        loads = []
        for machine in range(data.resources.size()):
            load: int64_t = 0
            for each in self._visits[machine]:
                load += 0 if each.is_optional else each.minutes
            is_sequence = data.resources[machine].capacity == 1 and not is_unclear[machine]
            can_gain = self._chains.exist or data.changes_over(machine)
            if load and is_sequence and can_gain and self._visits[machine].size() <= MOST_VISITS:
                loads.append((load, machine))
        self._machines = vector[cython.int]()
        for _, number in sorted(loads):
            self._machines.push_back(number)
        self.is_finished = self._machines.empty() or times.is_impossible

    def advance(self) -> cython.int:
        machine = self._machines.back()
        size: cython.int = self._visits[machine].size() + 1
        row: cython.int = self._costs.size() // size
        if row == 0:
            self._row_prices.assign(size, 0)
            self._column_prices.assign(size + 1, 0)
            self._row_of.assign(size + 1, NONE)
            self._way.assign(size + 1, NONE)
        self._chains.work = 0
        for column in range(size):
            self._costs.push_back(self._cost(machine, row, column))
        scans = self._assign(row, size)
        if row == size - 1:
            self._conclude(machine, size)
            self._costs.clear()
            self._machines.pop_back()
            self.is_finished = self._machines.empty()
        # Only now, as a limit must not stop it with a row half added.
        return self.meter.spend((5 + 2 * scans) * size + self._chains.work)

    def _cost(self, machine: cython.int, before: cython.int, after: cython.int) -> int64_t:
        """In the machine's working time. A visit that goes elsewhere follows itself, for free."""
        visits = self._visits[machine].data()
        resource = self.data.resources[machine]
        depot: cython.int = self._visits[machine].size()
        if before == after:
            return 0 if before != depot and visits[before].is_optional else NEVER
        if after == depot:
            tail = self._times.tails[visits[before].operation].at[END]
            return visits[before].minutes + (0 if resource.calendar else tail)
        minutes: int64_t = 0
        if self.data.changes_over(machine):
            product = resource.width if before == depot else visits[before].product
            minutes = changeover_minutes(self.data, machine, product, visits[after].product)
        if before == depot:
            minutes += self.data.calendars.worked(resource.calendar, self.data.now)
            return max(minutes, self.data.calendars.worked(resource.calendar, visits[after].head))
        minutes += visits[before].minutes
        if resource.calendar:
            return minutes
        return self._chains.delay(visits[before].operation, visits[after].operation, minutes)

    def _assign(self, row: cython.int, size: cython.int) -> cython.int:
        """Along a shortest augmenting path from a spare column. Returns the rows scanned."""
        scans: cython.int = 0
        self._slack.assign(size + 1, INT64_MAX)
        self._is_reached.assign(size + 1, False)
        column: cython.int = size
        self._row_of[column] = row
        while self._row_of[column] != NONE:
            self._is_reached[column] = True
            current = self._row_of[column]
            costs = self._costs.data() + current * size
            least: int64_t = INT64_MAX
            nearest: cython.int = NONE
            for other in range(size):
                if not self._is_reached[other]:
                    reduced = costs[other] - self._row_prices[current] - self._column_prices[other]
                    if reduced < self._slack[other]:
                        self._slack[other], self._way[other] = reduced, column
                    if self._slack[other] < least:
                        least, nearest = self._slack[other], other
            for other in range(size + 1):
                if self._is_reached[other]:
                    self._row_prices[self._row_of[other]] += least
                    self._column_prices[other] -= least
                else:
                    self._slack[other] -= least
            column = nearest
            scans += 1
        while column != size:
            self._row_of[column] = self._row_of[self._way[column]]
            column = self._way[column]
        return scans

    def _conclude(self, machine: cython.int, size: cython.int) -> cython.void:
        total: int64_t = 0
        for column in range(size):
            total += self._costs[self._row_of[column] * size + column]
        calendar = self.data.resources[machine].calendar
        if calendar:
            # Tails pass outside working time too, so the least is added to the last end.
            tail: int64_t = NEVER
            for visit in self._visits[machine]:
                tail = min(tail, self._times.tails[visit.operation].at[END])
            total = self.data.calendars.time_after(calendar, min(total, NEVER)) + tail
        self.lower_bound = max(self.lower_bound, min(total, NEVER))
