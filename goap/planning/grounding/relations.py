# distutils: language = c++
"""Sets of tuples of object numbers, kept in order of insertion.

In a list of *terms*, a number from 0 up is a variable or a column, and `~n` is the object `n`.
"""

from collections.abc import Sequence

import cython
from cython.cimports.goap.core.runtime.arrays import int_bytes
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libcpp.vector import vector

MULTIPLIER = cython.declare(uint64_t, 0x9E3779B97F4A7C15)
EMPTY = cython.declare(cython.int, -1)


class Relations:
    """The relations of a Datalog program. Each has its rows end to end in `cells`.

    `_slots` has an open-addressed table of row numbers for each. Its size is a power of two and it
    is at most half full, so linear probing ends.
    """

    def __init__(self, meter: Meter) -> None:
        self.arity = vector[cython.int]()
        self.sizes = vector[cython.int]()
        self.cells = vector[vector[cython.int]]()
        self._slots = vector[vector[cython.int]]()
        self._meter = meter

    def create(self, arity: cython.int) -> cython.int:
        self.arity.push_back(arity)
        self.sizes.push_back(0)
        self.cells.push_back(vector[cython.int]())
        self._slots.push_back(vector[cython.int](4, EMPTY))
        return self.arity.size() - 1

    def add(self, relation: cython.int, cells: vector[cython.int], count: cython.int) -> None:
        """Insert `count` rows, given end to end."""
        for row in range(count):
            self._meter.spend(8)
            self.insert(relation, cells.data() + row * self.arity[relation])

    def clear(self, relation: cython.int) -> None:
        self.sizes[relation] = 0
        self.cells[relation].clear()
        self._meter.spend(self._slots[relation].size() // 4)
        self._slots[relation].assign(self._slots[relation].size(), EMPTY)

    def size(self, relation: cython.int) -> cython.int:
        return self.sizes[relation]

    def contents(self, relation: cython.int) -> bytes:
        """The rows end to end, as 32-bit integers."""
        data: bytes = int_bytes(self.cells[relation])
        return data

    def project(
        self,
        source: cython.int,
        first: cython.int,
        lookups: Sequence[tuple[int, Sequence[int], int, int]],
    ) -> bytes:
        """For each row of `source` and each `(relation, terms, base, tag)`, look the terms up.

        Each hit gives three 32-bit integers: `first` + source row, `base` + found row, and `tag`.
        """
        hits: vector[cython.int] = vector[cython.int]()
        terms: vector[cython.int]
        relation: cython.int
        base: cython.int
        tag: cython.int
        for relation, terms, base, tag in lookups:
            key: vector[cython.int] = terms
            self._meter.hold(96 * cython.cast(cython.longlong, self.sizes[source]))
            with cython.nogil:
                for row in range(self.sizes[source]):
                    self._meter.spend(8)
                    cells = self.cells[source].data() + row * self.arity[source]
                    for column in range(terms.size()):
                        term = terms[column]
                        key[column] = cells[term] if term >= 0 else ~term
                    found = self.row_of(relation, key.data())
                    if found != EMPTY:
                        hits.push_back(first + row)
                        hits.push_back(base + found)
                        hits.push_back(tag)
        data: bytes = int_bytes(hits)
        return data

    def row_of(self, relation: cython.int, row: cython.p_const_int) -> cython.int:
        return self._slots[relation][self._slot(relation, row)]

    def insert(self, relation: cython.int, row: cython.p_const_int) -> cython.int:
        """Returns 1 if the row is new."""
        slot = self._slot(relation, row)
        if self._slots[relation][slot] != EMPTY:
            return 0
        self._slots[relation][slot] = self.sizes[relation]
        self.sizes[relation] += 1
        for column in range(self.arity[relation]):
            self.cells[relation].push_back(row[column])
        if 2 * cython.cast(cython.size_t, self.sizes[relation]) > self._slots[relation].size():
            self._grow(relation)
        return 1

    def _slot(self, relation: cython.int, row: cython.p_const_int) -> cython.size_t:
        """The slot that holds the row, or the empty one where it belongs."""
        arity = self.arity[relation]
        slots = self._slots[relation].data()
        mask = self._slots[relation].size() - 1
        code: uint64_t = 0
        for column in range(arity):
            code = (code + row[column] + 1) * MULTIPLIER
            code ^= code >> 32
        slot: cython.size_t = code & mask
        while slots[slot] != EMPTY:
            other = self.cells[relation].data() + slots[slot] * arity
            same: cython.int = 0
            while same < arity and other[same] == row[same]:
                same += 1
            if same == arity:
                break
            slot = (slot + 1) & mask
        return slot

    def _grow(self, relation: cython.int) -> cython.int:
        size = self._slots[relation].size()
        # The added slots, and the rows and index entries that will fill them.
        self._meter.hold(size * (4 + 6 * self.arity[relation]))
        self._slots[relation].assign(2 * size, EMPTY)
        for row in range(self.sizes[relation]):
            self._meter.spend(4)
            cells = self.cells[relation].data() + row * self.arity[relation]
            self._slots[relation][self._slot(relation, cells)] = row
        return 0
