# distutils: language = c++
"""Energy, which is an amount times minutes: what the modes take, and what there is over time."""

import cython
from cython.cimports.goap.scheduling.bounds.supply import Keyed, Stretch, keyed
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.goap.scheduling.encoding.problem_data import ProblemData, ResourceNeed
from cython.cimports.libc.stdint import INT32_MAX, int64_t
from cython.cimports.libcpp.algorithm import sort
from cython.cimports.libcpp.vector import vector

BATCH_UNIT = cython.declare(cython.int, 240)


class Demands:
    """What each mode of an operation takes for certain, in each minute that it works.

    A lot in a batch takes its load's share of the machine and the crew, whether it leads the cycle
    or follows. Holds, changeovers and a machine that is kept through a pause are left out.
    """

    def __init__(self, data: ProblemData) -> None:
        self.data, self.unit = data, 1
        for rules in data.rules:
            if rules.cycle != NONE:
                self.unit = BATCH_UNIT
        self.needs, self.first = vector[ResourceNeed](), vector[cython.int](1, 0)
        for mode_id in range(data.modes.size()):
            rules = data.rules[mode_id]
            mode = data.modes[mode_id + rules.follows]
            share: int64_t = self.unit
            if rules.cycle != NONE:
                share = share * min(rules.load, rules.room) // max(rules.room, 1)
            if mode.operation != NONE and mode.duration and share:
                if mode.machine != NONE:
                    self._add(mode.machine, 1, share)
                for need in range(mode.first_need, mode.end_need):
                    self._add(data.needs[need].resource, data.needs[need].amount, share)
            self.first.push_back(self.needs.size())
        self.absences = vector[vector[Keyed]](data.resources.size())
        for resource, absences in data.task.absences.items():
            self.absences[resource] = absences

    def _add(self, resource: cython.int, amount: int64_t, share: cython.int) -> cython.int:
        taken: cython.int = min(amount, self.data.resources[resource].capacity) * share
        self.needs.push_back(ResourceNeed(resource=resource, amount=taken))
        return 0


class Supply:
    """How much energy some resources have had by each time, or how much of an item has come."""

    def __init__(self) -> None:
        self._changes, self._stretches, self.most_rate = vector[Keyed](), vector[Stretch](), 0

    def add_resource(self, demands: Demands, resource: cython.int) -> cython.int:
        row = demands.data.resources[resource]
        capacity: int64_t = row.capacity
        if not demands.absences[resource].empty():
            before: int64_t = 0
            for absence in demands.absences[resource]:
                present: int64_t = (capacity - absence.second) * demands.unit
                self._changes.push_back(keyed(absence.first, present - before))
                before = present
            return 0
        window = demands.data.calendars.window(row.calendar, 0)
        while True:
            self._changes.push_back(keyed(window.opens, capacity * demands.unit))
            if window.closes == INT32_MAX:
                return 0
            self._changes.push_back(keyed(window.closes, -capacity * demands.unit))
            window += 1

    def add_receipt(self, time: cython.int, amount: int64_t) -> cython.int:
        self._changes.push_back(keyed(time, amount))
        return 0

    def add_up(self, is_stock: cython.bint) -> cython.int:
        """Become the sum of all that was added since the last call."""
        sort(self._changes.begin(), self._changes.end())
        last = Stretch(time=0, total=0, rate=0)
        self._stretches.assign(1, last)
        self.most_rate = 0
        for change in self._changes:
            last.total += last.rate * (change.first - last.time) + is_stock * change.second
            last.rate += 0 if is_stock else change.second
            last.time = change.first
            self.most_rate = max(self.most_rate, last.rate)
            self._stretches.push_back(last)
            # A level may begin below zero, and bisection needs totals that never fall.
            before = self._stretches[self._stretches.size() - 2].total
            self._stretches[self._stretches.size() - 1].total = max(last.total, before)
        self._changes.clear()
        return 0

    def until(self, time: int64_t) -> int64_t:
        low: cython.int = 0
        high: cython.int = self._stretches.size() - 1
        while low < high:
            middle = (low + high + 1) // 2
            if self._stretches[middle].time <= time:
                low = middle
            else:
                high = middle - 1
        stretch = self._stretches[low]
        return stretch.total + stretch.rate * max(0, time - stretch.time)

    def time_of(self, total: int64_t) -> int64_t:
        """No time before this has had so much."""
        low: cython.int = 0
        high: cython.int = self._stretches.size() - 1
        # Bisection: the last stretch that begins with less is in [low, high].
        while low < high:
            middle = (low + high + 1) // 2
            if self._stretches[middle].total < total:
                low = middle
            else:
                high = middle - 1
        stretch = self._stretches[low]
        if total <= stretch.total:
            return 0
        if stretch.rate > 0:
            minutes: int64_t = (total - stretch.total + stretch.rate - 1) // stretch.rate
            return min(stretch.time + minutes, NEVER)
        return self._stretches[min(low + 1, self._stretches.size() - 1)].time
