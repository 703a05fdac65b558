# distutils: language = c++
"""A genetic search on lists of operations, for the makespan of projects.

A child is a two-point crossover (Hartmann, 1998), slightly shuffled, and then tightened by packing
it to one end and back (Valls, Ballestin and Quintanilla, 2005). It is bred forward or backward in
time, at random. When a population stops yielding, one of twice the size starts afresh.
"""

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.construct.rcpsp_decoder import BACKWARD, FORWARD, RcpspDecoder
from cython.cimports.goap.scheduling.encoding.calendars import NEVER
from cython.cimports.goap.scheduling.encoding.engine import Engine, Solution
from cython.cimports.goap.scheduling.encoding.problem_data import PrecedenceData
from cython.cimports.goap.scheduling.local_search.genetic import Member
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libc.string import memcpy
from cython.cimports.libcpp.vector import vector

FIRST_POPULATION = cython.declare(cython.int, 100)
PATIENCE_PER_MEMBER = cython.declare(int64_t, 20)
"""Children in a row that improve on no member, before a population is given up."""
MOST_SHIFTS = cython.declare(cython.int, 10)
MOST_BYTES = cython.declare(cython.int, 2**26)


class GeneticSearch(Engine):
    def __init__(
        self, first: Solution, meter: Meter, seed: uint64_t, urgency: vector[cython.int]
    ) -> None:
        """Operations with a higher `urgency` tend to come first in new lists."""
        Engine.__init__(self, first, meter, seed)
        size = self.plant.size
        self._packer, self._urgency = RcpspDecoder(self.plant, meter), urgency
        self._members = vector[Member]()
        self._child = Member(0, 0, vector[cython.int](2 * size))
        self._order, self._position = vector[cython.int](size), vector[cython.int](size)
        self._waiting, self._eligible = vector[cython.int](size), vector[cython.int]()
        self._largest_population = max(16, MOST_BYTES // (8 * size + 64))
        self._population = min(FIRST_POPULATION, self._largest_population)
        self._barren = 0
        meter.hold(8 * size * self._population)
        self._record = NEVER

    def advance(self) -> cython.int:
        if self._barren > PATIENCE_PER_MEMBER * self._population:
            self._members.clear()
            growth = min(self._population, self._largest_population - self._population)
            self.meter.hold(8 * self.plant.size * growth)
            self._population += growth
            self._barren = 0
        direction: cython.int = FORWARD
        if cython.cast(cython.int, self._members.size()) < self._population:
            self._sample()
        else:
            direction = self.below(2)
            offset = direction * self.plant.size
            mother = self._members[self._select()].orders.data() + offset
            self._cross(mother, self._members[self._select()].orders.data() + offset)
            self._mutate(direction)
        self._tighten(direction)
        return self._admit()

    def _sample(self) -> cython.int:
        """A random list, by tournaments among the operations that may come next."""
        self._eligible.clear()
        for operation in range(self.plant.size):
            start = self.plant.earlier_start.data() + operation
            self._waiting[operation] = start[1] - start[0]
            if not self._waiting[operation]:
                self._eligible.push_back(operation)
        eligible = cython.address(self._eligible)
        for position in range(self.plant.size):
            chosen = self.below(eligible.size())
            for _ in range(min(eligible.size() // 3, 20)):
                other = self.below(eligible.size())
                if self._urgency[eligible[0][other]] > self._urgency[eligible[0][chosen]]:
                    chosen = other
            operation = self._order[position] = eligible[0][chosen]
            eligible[0][chosen] = eligible.back()
            eligible.pop_back()
            start = self.plant.later_start.data() + operation
            for i in range(start[0], start[1]):
                self._waiting[self.plant.later[i].operation] -= 1
                if not self._waiting[self.plant.later[i].operation]:
                    eligible.push_back(self.plant.later[i].operation)
        return self.meter.spend(30 * self.plant.size)

    def _cross(self, mother: cython.p_int, father: cython.p_int) -> cython.int:
        """The mother's list, with a middle part filled in the father's order."""
        size, order, is_taken = self.plant.size, self._order.data(), self._waiting.data()
        first, second = self.below(size + 1), self.below(size + 1)
        first, second = min(first, second), max(first, second)
        self._waiting.assign(size, False)
        count: cython.int = 0
        for part in range(3):
            parent = father if part == 1 else mother
            end = first if part == 0 else second if part == 1 else size
            while count < end:
                order[count] = parent[0]
                count += not is_taken[parent[0]]
                is_taken[parent[0]] = True
                parent += 1
        return self.meter.spend(5 * size)

    def _mutate(self, direction: cython.int) -> cython.int:
        """Shift a few operations, each as far as its neighbours in the job allow."""
        size, order, position = self.plant.size, self._order.data(), self._position.data()
        for i in range(size):
            position[order[i]] = i
        for _ in range(self.below(MOST_SHIFTS + 1)):
            source = self.below(size)
            operation = order[source]
            step: cython.int = 2 * self.below(2) - 1
            links: cython.pointer[PrecedenceData] = self.plant.later.data()
            start: cython.p_int = self.plant.later_start.data()
            if (step < 0) != (direction == BACKWARD):
                links, start = self.plant.earlier.data(), self.plant.earlier_start.data()
            room = size - source if step > 0 else source + 1
            for i in range(start[operation], start[operation + 1]):
                room = min(room, (position[links[i].operation] - source) * step)
            for _ in range(self.below(room)):
                order[source] = order[source + step]
                position[order[source]] = source
                source += step
            order[source], position[operation] = operation, source
        return 0

    def _tighten(self, direction: cython.int) -> cython.int:
        size, order, orders = self.plant.size, self._order.data(), self._child.orders.data()
        self._packer.pack(order, direction)
        self._packer.pack(order, 1 - direction)
        memcpy(orders + direction * size, order, 4 * size)
        self._child.makespan = self._packer.pack(order, direction)
        memcpy(orders + (1 - direction) * size, order, 4 * size)
        self._child.fingerprint = 0
        for operation in range(size):
            self._child.fingerprint *= 1_000_003
            self._child.fingerprint += self._packer.items[operation].end
        if self._child.makespan < self._record:
            self._record = self._child.makespan
            if direction == BACKWARD:
                self._record = self._packer.pack(order, FORWARD)
            self._packer.store(self.best)
        return 0

    def _admit(self) -> cython.int:
        """A child that is new takes the place of the worst of a few, unless it is worse."""
        count: cython.int = self._members.size()
        self._barren += 1
        if count < self._population:
            self._members.push_back(self._child)
            return 0
        loser = self._members.data() + self.below(count)
        for _ in range(3):
            other = self._members.data() + self.below(count)
            loser = other if other.makespan > loser.makespan else loser
        if self._child.makespan > loser.makespan:
            return 0
        self.meter.spend(count)
        for i in range(count):
            if self._members[i].fingerprint == self._child.fingerprint:
                return 0
        if self._child.makespan < loser.makespan:
            self._barren = 0
        loser.makespan, loser.fingerprint = self._child.makespan, self._child.fingerprint
        loser.orders.swap(self._child.orders)
        return 0

    def _select(self) -> cython.int:
        first, second = self.below(self._population), self.below(self._population)
        return first if self._members[first].makespan <= self._members[second].makespan else second
