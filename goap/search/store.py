# distutils: language = c++
"""Every state that a search has seen, once each, numbered in order of arrival.

The hash table is open-addressed. A slot holds 32 bits of the hash above the state's number plus
one, so that neither a miss nor growing the table has to touch the states.
"""

import cython
from cython.cimports.goap.runtime.block import Block
from cython.cimports.goap.runtime.meter import Meter
from cython.cimports.goap.search.evaluator import State
from cython.cimports.goap.search.space import Cost
from cython.cimports.goap.search.store import Record
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libc.string import memcmp, memcpy, memset

MULTIPLIER = cython.declare(uint64_t, 0x9E3779B97F4A7C15)
LOW_HALF = cython.declare(uint64_t, 0xFFFFFFFF)
MAX_SLOTS = cython.declare(uint64_t, 2**31)
SLOTS_AT_A_TIME = cython.declare(uint64_t, 2**16)


class StateStore:
    def __init__(self, words: cython.int, has_parts: cython.bint, meter: Meter) -> None:
        self.count = 0
        self._words = words
        self._stride = cython.sizeof(Record) + 8 * words
        self._has_parts = has_parts
        self._meter = meter
        self._records, self._parts, self._table = Block(meter), Block(meter), Block(meter)
        self._mask = 63
        self._table.reserve(8 * (self._mask + 1))
        memset(self._table.data, 0, 8 * (self._mask + 1))

    def insert(self, state: State) -> cython.int:
        """The state's number, which is the old `count` if it is new."""
        if 4 * cython.cast(uint64_t, self.count) > 3 * self._mask:
            self._grow()
        code: uint64_t = 0
        for word in range(self._words):
            code = (code ^ state[word]) * MULTIPLIER
            code ^= code >> 29
        code = code * MULTIPLIER >> 32
        slots = cython.cast(cython.pointer[uint64_t], self._table.data)
        slot: uint64_t = code & self._mask
        while slots[slot]:
            if slots[slot] >> 32 == code:
                index: cython.int = (slots[slot] & LOW_HALF) - 1
                if memcmp(self.state(index), state, 8 * self._words) == 0:
                    return index
            slot = (slot + 1) & self._mask
        self._records.reserve((self.count + 1) * self._stride)
        if self._has_parts:
            self._parts.reserve((self.count + 1) * cython.cast(int64_t, 8))
        memcpy(self.state(self.count), state, 8 * self._words)
        self.count += 1
        slots[slot] = code << 32 | self.count
        return self.count - 1

    def record(self, index: cython.int) -> cython.pointer[Record]:
        """Like `state`, valid until the next `insert`."""
        return cython.cast(cython.pointer[Record], self._records.data + index * self._stride)

    def state(self, index: cython.int) -> State:
        return cython.cast(State, self.record(index) + 1)

    def cost(self, index: cython.int) -> Cost:
        parts = cython.cast(cython.pointer[int64_t], self._parts.data)
        return Cost(self.record(index).ticks, parts[index] if self._has_parts else 0)

    def link(
        self, index: cython.int, parent: cython.int, operator: cython.int, cost: Cost
    ) -> cython.void:
        record = self.record(index)
        record.ticks, record.parent, record.operator = cost.ticks, parent, operator
        if self._has_parts:
            cython.cast(cython.pointer[int64_t], self._parts.data)[index] = cost.parts

    def _grow(self) -> cython.int:
        size: uint64_t = 2 * (self._mask + 1)
        if size > MAX_SLOTS:
            raise MemoryError
        table: Block = Block(self._meter)
        table.reserve(8 * size)
        old = cython.cast(cython.pointer[uint64_t], self._table.data)
        slots = cython.cast(cython.pointer[uint64_t], table.data)
        with cython.nogil:
            cleared: uint64_t = 0
            while cleared < size:
                self._meter.check()
                memset(slots + cleared, 0, 8 * min(SLOTS_AT_A_TIME, size - cleared))
                cleared += SLOTS_AT_A_TIME
            for source in range(self._mask + 1):
                self._meter.spend(1)
                if old[source]:
                    slot: uint64_t = old[source] >> 32 & size - 1
                    while slots[slot]:
                        slot = (slot + 1) & (size - 1)
                    slots[slot] = old[source]
        self._table, self._mask = table, size - 1
        return 0
