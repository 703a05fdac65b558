# distutils: language = c++
"""The serial SGS specialised to the resource-constrained project scheduling problem (RCPSP).

All resources share one linked list of segments of time. Four amounts are packed in a word, so one
subtraction tests them all. It also runs backward from the end, which justification needs.
"""

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.construct.rcpsp_decoder import (
    BACKWARD,
    FORWARD,
    ProjectActivity,
    Segment,
)
from cython.cimports.goap.scheduling.encoding.calendars import NONE
from cython.cimports.goap.scheduling.encoding.engine import Solution, placed_at
from cython.cimports.goap.scheduling.encoding.problem_data import PrecedenceData, ProblemData
from cython.cimports.libc.stdint import INT32_MAX, uint64_t
from cython.cimports.libcpp.vector import vector

MAX_AMOUNT = 2**15 - 1
GUARDS = cython.declare(uint64_t, 0x8000800080008000)
"""The top bit of each amount. It stays set as long as no more is taken than there is."""


class RcpspDecoder:
    """Decodes activity lists where each operation has one mode, and resources never close."""

    def __init__(self, data: ProblemData, meter: Meter) -> None:
        self._data, self._meter, self._count = data, meter, 0
        self._words = max(1, (data.resources.size() + 3) // 4)
        meter.hold(cython.cast(cython.long, data.size) * (64 + 24 * self._words))
        self._capacity = vector[uint64_t](self._words, GUARDS)
        for resource in range(data.resources.size()):
            capacity: uint64_t = data.resources[resource].capacity
            self._capacity[resource // 4] += capacity << 16 * (resource % 4)
        self._needs = vector[uint64_t](data.size * self._words, 0)
        self._segments = vector[Segment](2 * data.size + 2)
        self._free = vector[uint64_t](self._segments.size() * self._words, 0)
        self.activities = vector[ProjectActivity](data.size)
        # Waits become part of the lags, and a last wait a release when time runs backward.
        self._predecessors = vector[PrecedenceData](data.predecessors)
        self._successors = vector[PrecedenceData](data.successors)
        for operation in range(data.size):
            mode = data.modes[data.operations[operation].first_mode]
            self.activities[operation].duration = mode.duration
            self.activities[operation].release[FORWARD] = data.operations[operation].release
            self.activities[operation].release[BACKWARD] = mode.wait
            if mode.machine != NONE:
                self._add_need(operation, mode.machine, 1)
            for i in range(mode.first_need, mode.end_need):
                self._add_need(operation, data.needs[i].resource, data.needs[i].amount)
            for i in range(data.successor_start[operation], data.successor_start[operation + 1]):
                self._successors[i].lag += mode.wait
            first, end = data.predecessor_start[operation], data.predecessor_start[operation + 1]
            for i in range(first, end):
                arc = cython.address(self._predecessors[i])
                arc.lag += self.activities[arc.operation].release[BACKWARD]

    def decode(self, order: cython.p_int, direction: cython.int) -> cython.int:
        """The makespan. `order` becomes the list for the other direction: last end first."""
        activities = self.activities.data()
        segments = self._segments.data()
        free = self._free.data()
        arcs: cython.pointer[PrecedenceData] = self._predecessors.data()
        arc_start: cython.p_int = self._data.predecessor_start.data()
        if direction == BACKWARD:
            arcs, arc_start = self._successors.data(), self._data.successor_start.data()
        words, size = self._words, self._data.size
        segments[0] = Segment(time=0, next=1, ended=NONE)
        segments[1] = Segment(time=INT32_MAX, next=NONE, ended=NONE)
        self._count = 2
        for word in range(words):
            free[word] = self._capacity[word]
        makespan: cython.int = 0
        work: cython.int = 25 * size
        for position in range(size):
            operation = order[position]
            activity, needs = activities + operation, self._needs.data() + operation * words
            start = activity.release[direction]
            # Look for the segment that holds `start` from the latest predecessor's end on.
            first: cython.int = 0
            for i in range(arc_start[operation], arc_start[operation + 1]):
                other = activities + arcs[i].operation
                first = other.segment if other.end + arcs[i].lag > start else first
                start = max(start, other.end + arcs[i].lag)
            while segments[segments[first].next].time <= start:
                first = segments[first].next

            # All segments from `first` up to `at` have room. One without moves the start on.
            at = first
            while segments[at].time < start + activity.duration:
                left: uint64_t = GUARDS
                for word in range(words):
                    left &= free[at * words + word] - needs[word]
                at = segments[at].next
                first = first if left == GUARDS else at
                start = start if left == GUARDS else segments[at].time
                work += 1 + words
            activity.end = start + activity.duration
            # Book it, splitting the segments at its start and its end.
            at = first if segments[first].time == start else self._split(first, start)
            while segments[at].time < activity.end:
                if segments[segments[at].next].time > activity.end:
                    self._split(at, activity.end)
                for word in range(words):
                    free[at * words + word] -= needs[word]
                at = segments[at].next
            activity.segment = at
            activity.next_ended = segments[at].ended
            segments[at].ended = operation
            makespan = max(makespan, activity.end + activity.release[1 - direction])

        # The segments give the order of ends with no sort. Of operations that end together, the
        # one placed later may wait for the other, so each chain is reversed.
        position, at = size, 0
        while position:
            last = position
            operation = segments[at].ended
            while operation != NONE:
                position -= 1
                order[position], operation = operation, activities[operation].next_ended
            for i in range((last - position) // 2):
                order[position + i], order[last - 1 - i] = order[last - 1 - i], order[position + i]
            at = segments[at].next
        self._meter.spend(work)
        return makespan

    def store(self, solution: Solution) -> cython.int:
        """Write out the last schedule, which must have been decoded forward."""
        for operation in range(self._data.size):
            activity = cython.address(self.activities[operation])
            mode_id = self._data.operations[operation].first_mode
            start = activity.end - activity.duration
            solution.placed[operation] = placed_at(mode_id, start, activity.end)
        solution.evaluate(0)
        return 0

    def _split(self, segment: cython.int, time: cython.int) -> cython.int:
        new = self._count
        self._count += 1
        self._segments[new] = Segment(time=time, next=self._segments[segment].next, ended=NONE)
        self._segments[segment].next = new
        for word in range(self._words):
            self._free[new * self._words + word] = self._free[segment * self._words + word]
        return new

    def _add_need(
        self, operation: cython.int, resource: cython.int, amount: cython.int
    ) -> cython.void:
        shifted: uint64_t = cython.cast(uint64_t, amount) << 16 * (resource % 4)
        self._needs[operation * self._words + resource // 4] += shifted
