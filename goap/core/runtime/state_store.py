# distutils: language = c++
"""Every state that a search has seen, once each, numbered in order of arrival.

The hash table is open-addressed, with 32 bits to a slot. The low ones hold the state's number plus
one, and those that this leaves over hold more of its hash, so that a miss seldom touches a state.
"""

import cython
from cython.cimports.goap.core.runtime.block import Block
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.core.runtime.state_store import Cost, Record, State
from cython.cimports.libc.stdint import int64_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcmp, memcpy, memset

MULTIPLIER = cython.declare(uint64_t, 0x9E3779B97F4A7C15)
MAX_SLOTS = cython.declare(uint64_t, 2**31)
SLOTS_AT_A_TIME = cython.declare(uint64_t, 2**16)


class StateStore:
    """A hash set of packed states, each followed in memory by its `Record`.

    The table has `_mask + 1` slots, a power of two, and is about three quarters full at most. So
    linear probing always ends at an empty slot, which holds 0.
    """

    def __init__(
        self, words: cython.int, has_parts: cython.bint, has_estimates: cython.bint, meter: Meter
    ) -> None:
        self.count = 0
        self._words = words
        self._stride = 8 * words + cython.sizeof(Record) - (0 if has_estimates else 8)
        self._has_parts = has_parts
        self._meter = meter
        self._records, self._parts, self._table = Block(meter), Block(meter), Block(meter)
        self._mask = 63
        self._table.reserve(4 * (self._mask + 1))
        memset(self._table.data, 0, 4 * (self._mask + 1))

    def insert(self, state: State) -> cython.int:
        """The state's number, which is the old `count` if it is new."""
        if 4 * cython.cast(uint64_t, self.count) > 3 * self._mask:
            self._grow()
        code = self._hash(state)
        slots = cython.cast(cython.pointer[uint32_t], self._table.data)
        slot = self._slot(state, code)
        if slots[slot]:
            return (slots[slot] & self._mask) - 1
        self._records.reserve((self.count + 1) * self._stride)
        if self._has_parts:
            self._parts.reserve((self.count + 1) * cython.cast(int64_t, 8))
        memcpy(self.state(self.count), state, 8 * self._words)
        self.count += 1
        slots[slot] = code & ~self._mask | self.count
        return self.count - 1

    def find(self, state: State) -> cython.int:
        """The state's number, or -1."""
        slots = cython.cast(cython.pointer[uint32_t], self._table.data)
        return cython.cast(cython.int, slots[self._slot(state, self._hash(state))] & self._mask) - 1

    def record(self, index: cython.int) -> cython.pointer[Record]:
        """Like `state`, valid until the next `insert`."""
        return cython.cast(cython.pointer[Record], self.state(index) + self._words)

    def state(self, index: cython.int) -> State:
        return cython.cast(State, self._records.data + index * self._stride)

    def cost(self, index: cython.int) -> Cost:
        parts = cython.cast(cython.pointer[int64_t], self._parts.data)
        return Cost(ticks=self.record(index).ticks, parts=parts[index] if self._has_parts else 0)

    def link(
        self, index: cython.int, parent: cython.int, operator: cython.int, cost: Cost
    ) -> cython.void:
        """Note the cheapest known path to a state: its last step, and its cost g."""
        record = self.record(index)
        record.ticks, record.parent, record.operator = cost.ticks, parent, operator
        if self._has_parts:
            cython.cast(cython.pointer[int64_t], self._parts.data)[index] = cost.parts

    def _hash(self, state: State) -> uint64_t:
        """Of 32 bits."""
        code: uint64_t = 0
        for word in range(self._words):
            code = (code ^ state[word]) * MULTIPLIER
            code ^= code >> 29
        return code * MULTIPLIER >> 32

    def _slot(self, state: State, code: uint64_t) -> uint64_t:
        """The slot that holds the state, or the empty one where it belongs."""
        slots = cython.cast(cython.pointer[uint32_t], self._table.data)
        slot: uint64_t = code & self._mask
        while slots[slot]:
            # True if the bits above the mask agree. Only then is the state itself compared.
            if (slots[slot] ^ code) <= self._mask:
                index: cython.int = (slots[slot] & self._mask) - 1
                if memcmp(self.state(index), state, 8 * self._words) == 0:
                    break
            slot = (slot + 1) & self._mask
        return slot

    def _grow(self) -> cython.int:
        """From the states, so that two tables are never held. A limit leaves it unusable."""
        size: uint64_t = 2 * (self._mask + 1)
        if size > MAX_SLOTS:
            raise MemoryError
        self._table = Block(self._meter)
        self._table.reserve(4 * size)
        self._mask = size - 1
        slots = cython.cast(cython.pointer[uint32_t], self._table.data)
        with cython.nogil:
            cleared: uint64_t = 0
            # In pieces, so that clearing gigabytes does not overrun the time limit.
            while cleared < size:
                self._meter.check()
                memset(slots + cleared, 0, 4 * min(SLOTS_AT_A_TIME, size - cleared))
                cleared += SLOTS_AT_A_TIME
            for index in range(self.count):
                self._meter.spend(4)
                code = self._hash(self.state(index))
                slot: uint64_t = code & self._mask
                while slots[slot]:
                    slot = (slot + 1) & self._mask
                slots[slot] = code & ~self._mask | index + 1
        return 0
