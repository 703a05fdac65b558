# distutils: language = c++
"""Novelty (Lipovetzky and Geffner, "Best-first width search", 2017).

A state is novel if it is the first, among those with the same two scores, to have one of its facts.
Trying novel states first leads out of plateaus, where every state has the same estimate.

A number's value counts as a fact too (after Chen and Thiebaux, SoCS 2024). Values are folded into
a few classes, so that a number that grows for ever is not novel for ever.
"""

import cython
from cython.cimports.goap.core.runtime.block import Block
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libc.string import memset
from cython.cimports.libcpp.map import map as ordered_map
from cython.cimports.libcpp.utility import pair
from cython.cimports.libcpp.vector import vector

VALUE_CLASSES = cython.declare(uint64_t, 61)
ROW_OVERHEAD = cython.declare(int64_t, 64)


class Novelty:
    """A novelty table of width 1: for each pair of scores, a bit for each fact seen with it."""

    def __init__(
        self, fact_count: int64_t, first_number: int64_t, words: int64_t, meter: Meter
    ) -> None:
        self._rows = ordered_map[pair[int64_t, int64_t], int64_t]()
        self._seen = Block(meter)
        self._fact_count, self._first_number = fact_count, first_number
        self._row_bytes = (fact_count + (words - first_number) * VALUE_CLASSES) // 8 + 1
        self._meter = meter

    def visit(
        self,
        first: int64_t,
        second: int64_t,
        facts: cython.pointer[vector[cython.int]],
        state: cython.pointer[vector[uint64_t]],
    ) -> cython.bint:
        """Note a state's facts, and tell whether it is novel."""
        # Rows count from 1, since a new key starts at 0.
        row = cython.address(self._rows[pair[int64_t, int64_t](first, second)])
        if row[0] == 0:
            row[0] = self._rows.size()
            self._meter.hold(ROW_OVERHEAD)
            self._seen.reserve(row[0] * self._row_bytes)
            memset(self._seen.data + (row[0] - 1) * self._row_bytes, 0, self._row_bytes)
        seen = cython.cast(cython.p_uchar, self._seen.data) + (row[0] - 1) * self._row_bytes
        is_novel: cython.bint = False
        for fact in facts[0]:
            is_novel |= mark(seen, fact)
        for number in range(state.size() - self._first_number):
            value_class = state[0][self._first_number + number] % VALUE_CLASSES
            is_novel |= mark(seen, self._fact_count + number * VALUE_CLASSES + value_class)
        return is_novel


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def mark(seen: cython.p_uchar, bit: uint64_t) -> cython.bint:
    """True if it was not marked before."""
    is_new: cython.bint = not seen[bit >> 3] >> (bit & 7) & 1
    seen[bit >> 3] |= 1 << (bit & 7)
    return is_new
