# distutils: language = c++
"""Novelty (Lipovetzky and Geffner, "Best-first width search", 2017).

A state is novel if it is the first, among those with the same two scores, to have one of its facts.
Trying novel states first leads out of plateaus, where every state has the same estimate.
"""

import cython
from cython.cimports.goap.runtime.block import Block
from cython.cimports.goap.runtime.meter import Meter
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libc.string import memset
from cython.cimports.libcpp.map import map as ordered_map
from cython.cimports.libcpp.utility import pair
from cython.cimports.libcpp.vector import vector

ROW_OVERHEAD = cython.declare(int64_t, 64)


class Novelty:
    def __init__(self, fact_count: int64_t, meter: Meter) -> None:
        self._rows = ordered_map[pair[int64_t, int64_t], int64_t]()
        self._seen = Block(meter)
        self._row_bytes = fact_count // 8 + 1
        self._meter = meter

    def visit(
        self, first: int64_t, second: int64_t, facts: cython.pointer[vector[cython.int]]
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
            is_novel |= not seen[fact >> 3] >> (fact & 7) & 1
            seen[fact >> 3] |= 1 << (fact & 7)
        return is_novel
