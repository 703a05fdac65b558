# distutils: language = c++
"""Chooses the next decision: the variable most active in recent conflicts (VSIDS).

It is split where its last conflict was, and the side of the best schedule so far comes first.
"""

import cython
from cython.cimports.goap.scheduling.encoding.calendars import NONE
from cython.cimports.goap.scheduling.exact.learning.trail import Literal, Trail, at_least, at_most
from cython.cimports.libcpp.vector import vector

DECAY = cython.declare(cython.double, 0.95)
LARGEST_INCREMENT = cython.declare(cython.double, 1e100)


class Branching:
    """A heap of variables by activity. It holds at least all those that are not fixed."""

    def __init__(self, trail: Trail, early: list[int]) -> None:
        """`early` are the variables that it does no harm to try at their least value."""
        count: cython.int = trail.bounds.size() // 2
        self._trail, self._increment = trail, 1
        self.phases = self._splits = vector[cython.int](count, 0)
        self._heap = self._places = vector[cython.int](count)
        self._activities = vector[cython.double](count)
        for number in range(count):
            # Until there are conflicts, variables come in the order in which they were made.
            self._heap[number] = self._places[number] = number
            self._activities[number] = 1e-9 / (1 + number)
        self._goes_early = vector[cython.char](count, False)
        for variable in early:
            self._goes_early[variable] = True

    def bump(self, literal: Literal) -> cython.void:
        variable: cython.int = literal.view >> 1
        self._splits[variable] = 1 - literal.value if literal.view & 1 else literal.value
        self._activities[variable] += self._increment
        if self._places[variable] != NONE:
            self._sift_up(self._places[variable])

    def decay(self) -> cython.void:
        """Raising the increment is the same as lowering every activity."""
        self._increment /= DECAY
        if self._increment > LARGEST_INCREMENT:
            self._increment /= LARGEST_INCREMENT
            for variable in range(self._activities.size()):
                self._activities[variable] /= LARGEST_INCREMENT

    def reopen(self, variable: cython.int) -> cython.void:
        if self._places[variable] == NONE:
            self._heap.push_back(variable)
            self._sift_up(self._heap.size() - 1)

    def choose(self, decision: cython.pointer[Literal]) -> cython.bint:
        """False if every variable is fixed."""
        while not self._heap.empty():
            view: cython.int = 2 * self._heap[0]
            low, high = self._trail.low(view), self._trail.high(view)
            if low == high:
                self._remove_top()
                continue
            phase, split = self.phases[view >> 1], self._splits[view >> 1]
            if not low < split <= high:
                phase = low if self._goes_early[view >> 1] else min(max(phase, low), high)
                split = max(phase, low + 1)
            decision[0] = at_least(view, split) if phase >= split else at_most(view, split - 1)
            return True
        return False

    def _sift_up(self, place: cython.int) -> cython.void:
        variable = self._heap[place]
        while place and self._activities[self._heap[(place - 1) // 2]] < self._activities[variable]:
            self._heap[place] = self._heap[(place - 1) // 2]
            self._places[self._heap[place]] = place
            place = (place - 1) // 2
        self._heap[place], self._places[variable] = variable, place

    def _remove_top(self) -> cython.void:
        heap, activities = self._heap.data(), self._activities.data()
        size: cython.int = self._heap.size() - 1
        self._places[heap[0]], last = NONE, heap[size]
        self._trail.work += 20
        place: cython.int = 0
        while 2 * place + 1 < size:
            child: cython.int = 2 * place + 1
            child += child + 1 < size and activities[heap[child + 1]] > activities[heap[child]]
            if activities[heap[child]] <= activities[last]:
                break
            heap[place], self._places[heap[child]] = heap[child], place
            place = child
        if size:
            heap[place], self._places[last] = last, place
        self._heap.pop_back()
