# distutils: language = c++
"""Remembers landmarks, so that a state inherits its ancestors' and LM-cut need not find them again
(Pommerening and Helmert, "Incremental LM-cut", 2013).

A landmark is a set of operators of which every plan uses one, with the value that was charged to
each. It stays a landmark along a path until one of its operators is taken. Each state logs only the
landmarks first found there; the others are collected by walking back along its path.
"""

import cython
from cython.cimports.goap.core.runtime.block import Block
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.planning.heuristics.landmark_cache import Landmark, Visit
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.libcpp.vector import vector


class LandmarkCache:
    """An append-only log of disjunctive action landmarks, by the state in which each was found.

    `total` is the value of the landmarks that hold in the current state, and `charged` what they
    take of each operator's cost, which never exceeds that cost.
    """

    def __init__(self, operator_count: int64_t, meter: Meter) -> None:
        # Of the landmarks that hold in the state last visited or recalled.
        self.total = 0
        self.charged = vector[int64_t](operator_count, 0)
        self.charged_operators = vector[cython.int]()
        self._taken_in = vector[int64_t](operator_count, 0)
        self._log, self._visit_of, self._meter = Block(meter), Block(meter), meter
        self._walk = 0
        self.forget()

    def forget(self) -> cython.int:
        """For a new search."""
        self._latest = self._used = self._states = 0
        # Offset 0 stands for "no visit", and takes landmarks found outside a search.
        cython.cast(cython.pointer[Visit], self._append(cython.sizeof(Visit)))[0] = Visit(
            previous=0, operator=-1, landmark_count=0
        )
        return self._collect(0)

    def knows(self, state: cython.int) -> cython.bint:
        offsets = cython.cast(cython.pointer[int64_t], self._visit_of.data)
        return state < self._states and offsets[state] != 0

    def visit(self, state: cython.int, parent: cython.int, operator: cython.int) -> cython.int:
        """Collect what a new state inherits. `operator` is -1 for the first state."""
        if state >= self._states:
            self._visit_of.reserve(8 * cython.cast(int64_t, state) + 8)
            memset(self._visit_of.data + 8 * self._states, 0, 8 * (state + 1 - self._states))
            self._states = state + 1
        offsets = cython.cast(cython.pointer[int64_t], self._visit_of.data)
        previous: int64_t = offsets[parent] if operator >= 0 else 0
        offsets[state] = self._latest = self._used
        entry = cython.cast(cython.pointer[Visit], self._append(cython.sizeof(Visit)))
        entry[0] = Visit(previous=previous, operator=operator, landmark_count=0)
        return self._collect(self._latest)

    def add(self, value: int64_t, operators: cython.pointer[vector[cython.int]]) -> cython.int:
        """Log a landmark of the state last visited."""
        size: int64_t = operators.size()
        landmark = cython.cast(cython.pointer[Landmark], self._append(padded(size)))
        landmark[0] = Landmark(value=value, size=size)
        memcpy(landmark + 1, operators.data(), 4 * size)
        cython.cast(cython.pointer[Visit], self._log.data + self._latest).landmark_count += 1
        return 0

    def recall(self, state: cython.int) -> cython.int:
        return self._collect(cython.cast(cython.pointer[int64_t], self._visit_of.data)[state])

    def _collect(self, offset: int64_t) -> cython.int:
        """Walk from a visit back to the first state, and sum the landmarks that still hold."""
        for operator in self.charged_operators:
            self.charged[operator] = 0
        self.charged_operators.clear()
        self.total = 0
        self._walk += 1
        taken_in, walk = self._taken_in.data(), self._walk
        work: int64_t = 0
        # Invariant: `taken_in` is `walk` for just the operators taken after the visit at `offset`.
        while offset:
            visit = cython.cast(cython.pointer[Visit], self._log.data + offset)
            offset += cython.sizeof(Visit)
            for _ in range(visit.landmark_count):
                landmark = cython.cast(cython.pointer[Landmark], self._log.data + offset)
                operators = cython.cast(cython.p_int, landmark + 1)
                offset += padded(landmark.size)
                work += landmark.size
                for i in range(landmark.size):
                    if taken_in[operators[i]] == walk:
                        break
                else:
                    self.total += landmark.value
                    for i in range(landmark.size):
                        if self.charged[operators[i]] == 0:
                            self.charged_operators.push_back(operators[i])
                        self.charged[operators[i]] += landmark.value
            if visit.operator >= 0:
                taken_in[visit.operator] = walk
            offset = visit.previous
            work += 8
        return self._meter.spend(work)

    def _append(self, size: int64_t) -> cython.p_char:
        self._log.reserve(self._used + size)
        self._used += size
        return self._log.data + self._used - size


def padded(operator_count: int64_t) -> int64_t:
    """The bytes of a landmark with its operators, which keep the next entry aligned."""
    return cython.sizeof(Landmark) + (operator_count + 1) // 2 * 8
