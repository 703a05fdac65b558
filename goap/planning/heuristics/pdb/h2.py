# distutils: language = c++
"""h-squared: which pairs of atoms can hold together (Haslum and Geffner, 2000).

An operator whose preconditions can all hold in pairs adds its atoms beside every atom that can hold
with all of those, and that it does not surely delete. Rows of bits do that a word at a time.
Leaving out a precondition or a delete only lets more pairs in, so a pair that stays out never
holds.
"""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.arrays import ints
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libc.string import memcpy
from cython.cimports.libcpp.vector import vector

ONE = cython.declare(uint64_t, 1)


@cython.final
@cython.cclass
class ReachablePairs:
    """The pairs of atoms that h-squared reaches. Two atoms whose pair it does not reach are mutex.

    `rows` is a symmetric bit matrix that only gains bits, and only those of `allowed`. `reached` is
    its diagonal. `variable` is by atom, and the preconditions, adds and deletes are by operator.
    """

    rows: vector[uint64_t]
    allowed: vector[uint64_t]
    reached: vector[uint64_t]
    beside: vector[uint64_t]
    words: cython.int
    variable: vector[cython.int]
    precondition_start: vector[cython.int]
    preconditions: vector[cython.int]
    add_start: vector[cython.int]
    adds: vector[cython.int]
    delete_start: vector[cython.int]
    deletes: vector[cython.int]
    meter: Meter

    def __init__(
        self,
        variable: Any,
        given: vector[cython.int],
        preconditions: Any,
        adds: Any,
        deletes: Any,
        allowed: bytes,
        meter: Meter,
    ) -> None:
        self.meter, self.variable = meter, ints(variable)
        self.precondition_start = ints(preconditions.start)
        self.preconditions = ints(preconditions.items)
        self.add_start, self.adds = ints(adds.start), ints(adds.items)
        self.delete_start, self.deletes = ints(deletes.start), ints(deletes.items)
        self.words = self.variable.size() // 64 + 1
        self.rows.assign(self.variable.size() * self.words, 0)
        self.reached.assign(self.words, 0)
        self.beside.assign(self.words, 0)
        self.allowed = self.rows
        memcpy(self.allowed.data(), cython.cast(cython.p_char, allowed), 8 * self.allowed.size())
        for atom in given:
            self.beside[atom >> 6] |= ONE << (atom & 63)
        for atom in given:
            self.join(atom)

    def close(self, most_work: int64_t) -> bool:
        """False if that takes too much work, and then the rows mean nothing."""
        limit: int64_t = self.meter.work + most_work
        has_grown: cython.bint = True
        with cython.nogil:
            while has_grown and self.meter.work < limit:
                has_grown = False
                for operator in range(self.precondition_start.size() - 1):
                    has_grown |= self.apply(operator)
        return not has_grown

    def table(self) -> bytes:
        """A row of whole words for each atom."""
        data: bytes = cython.cast(cython.p_char, self.rows.data())[: 8 * self.rows.size()]
        return data

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def apply(self, operator: cython.int) -> cython.bint:
        """Add the pairs that the operator reaches. True if any is new."""
        first, end = self.precondition_start[operator], self.precondition_start[operator + 1]
        beside = self.beside.data()
        self.meter.spend(8 + (end - first + 1) * self.words // 2)
        # `beside` becomes the atoms that can hold with every precondition, and then those that can
        # hold afterwards.
        self.beside.assign(self.reached.begin(), self.reached.end())
        for i in range(first, end):
            row = self.rows.data() + self.preconditions[i] * self.words
            for word in range(self.words):
                beside[word] &= row[word]
        for i in range(first, end):
            if not beside[self.preconditions[i] >> 6] >> (self.preconditions[i] & 63) & 1:
                return False
        for i in range(self.delete_start[operator], self.delete_start[operator + 1]):
            beside[self.deletes[i] >> 6] &= ~(ONE << (self.deletes[i] & 63))
        for i in range(self.add_start[operator], self.add_start[operator + 1]):
            beside[self.adds[i] >> 6] |= ONE << (self.adds[i] & 63)
        has_grown: cython.bint = False
        for i in range(self.add_start[operator], self.add_start[operator + 1]):
            has_grown |= self.join(self.adds[i])
        return has_grown

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def join(self, atom: cython.int) -> cython.bint:
        """Pair it with all that is `beside` it, but for other values of its own variable."""
        row = self.rows.data() + atom * self.words
        has_grown: cython.bint = False
        self.reached[atom >> 6] |= ONE << (atom & 63)
        for word in range(self.words):
            fresh: uint64_t = (
                self.beside[word] & ~row[word] & self.allowed[atom * self.words + word]
            )
            other: cython.int = 64 * word
            self.meter.spend(100 if fresh else 1)
            while fresh:
                if fresh & 1 and (other == atom or self.variable[other] != self.variable[atom]):
                    row[word] |= ONE << (other & 63)
                    self.rows[other * self.words + (atom >> 6)] |= ONE << (atom & 63)
                    has_grown = True
                fresh >>= 1
                other += 1
        return has_grown
