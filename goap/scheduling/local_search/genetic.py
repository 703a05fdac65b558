# distutils: language = c++
"""A genetic algorithm on activity lists, for the makespan of projects.

A child is a two-point crossover (Hartmann, 1998), mutated by a few shifts, and then improved by
double justification (Valls, Ballestin and Quintanilla, 2005). It is bred forward or backward in
time, at random. When a population stalls, one of twice the size starts afresh.
"""

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.construct.rcpsp_decoder import BACKWARD, FORWARD, RcpspDecoder
from cython.cimports.goap.scheduling.encoding.calendars import NEVER
from cython.cimports.goap.scheduling.encoding.engine import Engine, Solution
from cython.cimports.goap.scheduling.encoding.problem_data import PrecedenceData
from cython.cimports.goap.scheduling.local_search.genetic import Individual
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libc.string import memcpy
from cython.cimports.libcpp.vector import vector

FIRST_POPULATION = cython.declare(cython.int, 100)
PATIENCE_PER_MEMBER = cython.declare(int64_t, 20)
"""Children in a row that improve on no member, before a population is given up."""
MOST_SHIFTS = cython.declare(cython.int, 10)
MOST_BYTES = cython.declare(cython.int, 2**26)


class GeneticSearch(Engine):
    """A steady-state genetic algorithm: each step breeds one child, which may replace a member."""

    def __init__(
        self, first: Solution, meter: Meter, seed: uint64_t, urgency: vector[cython.int]
    ) -> None:
        """Operations with a higher `urgency` tend to come first in new lists."""
        Engine.__init__(self, first, meter, seed)
        size = self.data.size
        self._decoder, self._urgency = RcpspDecoder(self.data, meter), urgency
        self._members = vector[Individual]()
        self._child = Individual(makespan=0, fingerprint=0, orders=vector[cython.int](2 * size))
        self._order, self._position = vector[cython.int](size), vector[cython.int](size)
        self._waiting, self._eligible = vector[cython.int](size), vector[cython.int]()
        self._largest_population = max(16, MOST_BYTES // (8 * size + 64))
        self._population = min(FIRST_POPULATION, self._largest_population)
        self._stalled = 0
        meter.hold(8 * size * self._population)
        self._best_makespan = NEVER

    def advance(self) -> cython.int:
        if self._stalled > PATIENCE_PER_MEMBER * self._population:
            self._members.clear()
            growth = min(self._population, self._largest_population - self._population)
            self.meter.hold(8 * self.data.size * growth)
            self._population += growth
            self._stalled = 0
        direction: cython.int = FORWARD
        if cython.cast(cython.int, self._members.size()) < self._population:
            self._sample()
        else:
            direction = self.random_below(2)
            offset = direction * self.data.size
            mother = self._members[self._select()].orders.data() + offset
            self._crossover(mother, self._members[self._select()].orders.data() + offset)
            self._mutate(direction)
        self._justify(direction)
        return self._admit()

    def _sample(self) -> cython.int:
        """A random list, by tournaments among the operations that may come next."""
        self._eligible.clear()
        for operation in range(self.data.size):
            start = self.data.predecessor_start.data() + operation
            self._waiting[operation] = start[1] - start[0]
            if not self._waiting[operation]:
                self._eligible.push_back(operation)
        eligible = cython.address(self._eligible)
        # `eligible` holds the unlisted operations whose predecessors are all listed.
        for position in range(self.data.size):
            chosen = self.random_below(eligible.size())
            for _ in range(min(eligible.size() // 3, 20)):
                other = self.random_below(eligible.size())
                if self._urgency[eligible[0][other]] > self._urgency[eligible[0][chosen]]:
                    chosen = other
            operation = self._order[position] = eligible[0][chosen]
            eligible[0][chosen] = eligible.back()
            eligible.pop_back()
            start = self.data.successor_start.data() + operation
            for i in range(start[0], start[1]):
                self._waiting[self.data.successors[i].operation] -= 1
                if not self._waiting[self.data.successors[i].operation]:
                    eligible.push_back(self.data.successors[i].operation)
        return self.meter.spend(30 * self.data.size)

    def _crossover(self, mother: cython.p_int, father: cython.p_int) -> cython.int:
        """The mother's list, with a middle part filled in the father's order."""
        size, order, is_taken = self.data.size, self._order.data(), self._waiting.data()
        first, second = self.random_below(size + 1), self.random_below(size + 1)
        first, second = min(first, second), max(first, second)
        self._waiting.assign(size, False)
        count: cython.int = 0
        for part in range(3):
            parent = father if part == 1 else mother
            end = first if part == 0 else second if part == 1 else size
            while count < end:
                # One that is taken is written too, and then overwritten, which saves a branch.
                order[count] = parent[0]
                count += not is_taken[parent[0]]
                is_taken[parent[0]] = True
                parent += 1
        return self.meter.spend(5 * size)

    def _mutate(self, direction: cython.int) -> cython.int:
        """Shift a few operations, each never past a predecessor or a successor."""
        size, order, position = self.data.size, self._order.data(), self._position.data()
        for i in range(size):
            position[order[i]] = i
        for _ in range(self.random_below(MOST_SHIFTS + 1)):
            source = self.random_below(size)
            operation = order[source]
            step: cython.int = 2 * self.random_below(2) - 1
            arcs: cython.pointer[PrecedenceData] = self.data.successors.data()
            start: cython.p_int = self.data.successor_start.data()
            if (step < 0) != (direction == BACKWARD):
                arcs, start = self.data.predecessors.data(), self.data.predecessor_start.data()
            room = size - source if step > 0 else source + 1
            for i in range(start[operation], start[operation + 1]):
                room = min(room, (position[arcs[i].operation] - source) * step)
            for _ in range(self.random_below(room)):
                order[source] = order[source + step]
                position[order[source]] = source
                source += step
            order[source], position[operation] = operation, source
        return 0

    def _justify(self, direction: cython.int) -> cython.int:
        """Double justification: decode, push all to the other end, and push it back."""
        size, order, orders = self.data.size, self._order.data(), self._child.orders.data()
        self._decoder.decode(order, direction)
        self._decoder.decode(order, 1 - direction)
        memcpy(orders + direction * size, order, 4 * size)
        self._child.makespan = self._decoder.decode(order, direction)
        memcpy(orders + (1 - direction) * size, order, 4 * size)
        self._child.fingerprint = 0
        for operation in range(size):
            self._child.fingerprint *= 1_000_003
            self._child.fingerprint += self._decoder.activities[operation].end
        if self._child.makespan < self._best_makespan:
            self._best_makespan = self._child.makespan
            if direction == BACKWARD:
                self._best_makespan = self._decoder.decode(order, FORWARD)
            self._decoder.store(self.best)
        return 0

    def _admit(self) -> cython.int:
        """A child that is new takes the place of the worst of a few, unless it is worse."""
        count: cython.int = self._members.size()
        self._stalled += 1
        if count < self._population:
            self._members.push_back(self._child)
            return 0
        loser = self._members.data() + self.random_below(count)
        for _ in range(3):
            other = self._members.data() + self.random_below(count)
            loser = other if other.makespan > loser.makespan else loser
        if self._child.makespan > loser.makespan:
            return 0
        self.meter.spend(count)
        for i in range(count):
            if self._members[i].fingerprint == self._child.fingerprint:
                return 0
        if self._child.makespan < loser.makespan:
            self._stalled = 0
        loser.makespan, loser.fingerprint = self._child.makespan, self._child.fingerprint
        loser.orders.swap(self._child.orders)
        return 0

    def _select(self) -> cython.int:
        """A binary tournament."""
        first, second = self.random_below(self._population), self.random_below(self._population)
        return first if self._members[first].makespan <= self._members[second].makespan else second
