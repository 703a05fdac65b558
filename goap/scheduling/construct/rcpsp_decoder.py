# distutils: language = c++
"""The placer's fast path for projects: one option each, and no calendars, changeovers or pins.

All resources share one linked list of stretches of time. Four amounts are packed in a word, so one
subtraction tests them all. It also runs backward from the end, which tightens a schedule.
"""

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.construct.rcpsp_decoder import BACKWARD, FORWARD, Item, Stretch
from cython.cimports.goap.scheduling.encoding.calendars import NONE
from cython.cimports.goap.scheduling.encoding.engine import Placed, Solution
from cython.cimports.goap.scheduling.encoding.problem_data import PrecedenceData, ProblemData
from cython.cimports.libc.stdint import INT32_MAX, uint64_t
from cython.cimports.libcpp.vector import vector

MAX_AMOUNT = 2**15 - 1
GUARDS = cython.declare(uint64_t, 0x8000800080008000)
"""The top bit of each amount. It stays set as long as no more is taken than there is."""


class RcpspDecoder:
    def __init__(self, plant: ProblemData, meter: Meter) -> None:
        self._plant, self._meter, self._count = plant, meter, 0
        self._words = max(1, (plant.resources.size() + 3) // 4)
        meter.hold(cython.cast(cython.long, plant.size) * (64 + 24 * self._words))
        self._capacity = vector[uint64_t](self._words, GUARDS)
        for resource in range(plant.resources.size()):
            capacity: uint64_t = plant.resources[resource].capacity
            self._capacity[resource // 4] += capacity << 16 * (resource % 4)
        self._needs = vector[uint64_t](plant.size * self._words, 0)
        self._stretches = vector[Stretch](2 * plant.size + 2)
        self._free = vector[uint64_t](self._stretches.size() * self._words, 0)
        self.items = vector[Item](plant.size)
        # Waits become part of the lags, and a last wait a release when time runs backward.
        self._earlier, self._later = (
            vector[PrecedenceData](plant.earlier),
            vector[PrecedenceData](plant.later),
        )
        for operation in range(plant.size):
            option = plant.options[plant.operations[operation].first_option]
            self.items[operation].duration = option.duration
            self.items[operation].release[FORWARD] = plant.operations[operation].release
            self.items[operation].release[BACKWARD] = option.wait
            if option.machine != NONE:
                self._add_need(operation, option.machine, 1)
            for i in range(option.first_need, option.end_need):
                self._add_need(operation, plant.needs[i].resource, plant.needs[i].amount)
            for i in range(plant.later_start[operation], plant.later_start[operation + 1]):
                self._later[i].lag += option.wait
            for i in range(plant.earlier_start[operation], plant.earlier_start[operation + 1]):
                self._earlier[i].lag += self.items[self._earlier[i].operation].release[BACKWARD]

    def pack(self, order: cython.p_int, direction: cython.int) -> cython.int:
        """The makespan. `order` becomes the list for the other direction: last end first."""
        items, stretches, free = self.items.data(), self._stretches.data(), self._free.data()
        links: cython.pointer[PrecedenceData] = self._earlier.data()
        link_start: cython.p_int = self._plant.earlier_start.data()
        if direction == BACKWARD:
            links, link_start = self._later.data(), self._plant.later_start.data()
        words, size = self._words, self._plant.size
        stretches[0], stretches[1] = Stretch(0, 1, NONE), Stretch(INT32_MAX, NONE, NONE)
        self._count = 2
        for word in range(words):
            free[word] = self._capacity[word]
        makespan: cython.int = 0
        work: cython.int = 25 * size
        for position in range(size):
            operation = order[position]
            item, needs = items + operation, self._needs.data() + operation * words
            start = item.release[direction]
            first: cython.int = 0
            for i in range(link_start[operation], link_start[operation + 1]):
                other = items + links[i].operation
                first = other.stretch if other.end + links[i].lag > start else first
                start = max(start, other.end + links[i].lag)
            while stretches[stretches[first].next].time <= start:
                first = stretches[first].next

            at = first
            while stretches[at].time < start + item.duration:
                left: uint64_t = GUARDS
                for word in range(words):
                    left &= free[at * words + word] - needs[word]
                at = stretches[at].next
                first = first if left == GUARDS else at
                start = start if left == GUARDS else stretches[at].time
                work += 1 + words
            item.end = start + item.duration
            at = first if stretches[first].time == start else self._split(first, start)
            while stretches[at].time < item.end:
                if stretches[stretches[at].next].time > item.end:
                    self._split(at, item.end)
                for word in range(words):
                    free[at * words + word] -= needs[word]
                at = stretches[at].next
            item.stretch, item.next_ended, stretches[at].ended = at, stretches[at].ended, operation
            makespan = max(makespan, item.end + item.release[1 - direction])

        # Of operations that end together, the one placed later may wait for the other.
        position, at = size, 0
        while position:
            last = position
            operation = stretches[at].ended
            while operation != NONE:
                position -= 1
                order[position], operation = operation, items[operation].next_ended
            for i in range((last - position) // 2):
                order[position + i], order[last - 1 - i] = order[last - 1 - i], order[position + i]
            at = stretches[at].next
        self._meter.spend(work)
        return makespan

    def store(self, solution: Solution) -> cython.int:
        """After packing forward."""
        for operation in range(self._plant.size):
            item = cython.address(self.items[operation])
            option, start = self._plant.operations[operation].first_option, item.end - item.duration
            solution.placed[operation] = Placed(option, start, item.end, NONE, NONE)
        solution.evaluate(0)
        return 0

    def _split(self, stretch: cython.int, time: cython.int) -> cython.int:
        new = self._count
        self._count += 1
        self._stretches[new] = Stretch(time, self._stretches[stretch].next, NONE)
        self._stretches[stretch].next = new
        for word in range(self._words):
            self._free[new * self._words + word] = self._free[stretch * self._words + word]
        return new

    def _add_need(
        self, operation: cython.int, resource: cython.int, amount: cython.int
    ) -> cython.void:
        shifted: uint64_t = cython.cast(uint64_t, amount) << 16 * (resource % 4)
        self._needs[operation * self._words + resource // 4] += shifted
