# distutils: language = c++
"""A priority queue that is first in, first out among equal keys.

That order keeps a search from following an endless run of free steps. Entries with one key form a
linked list in a shared pool, so a push allocates nothing unless its key is new.
"""

import cython
from cython.cimports.goap.core.runtime.block import Block
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.core.runtime.open_list import Bucket, Entry, Key
from cython.cimports.libc.stdint import INT32_MAX, INT64_MAX, int64_t
from cython.cimports.libcpp.map import map as ordered_map
from cython.operator import dereference

BUCKET_BYTES = cython.declare(int64_t, 64)


class OpenList:
    """Pairs of a state and an operator, ordered by a key, then a tie-breaker, then arrival.

    No bucket in `_buckets` is empty, so the first one holds the least entry. Each entry of the pool
    is in one bucket's list or in the list that starts at `_free`.
    """

    def __init__(self, meter: Meter) -> None:
        self._buckets = ordered_map[Key, Bucket]()
        self._last_key = Key(0, 0)
        self._last_bucket = cython.NULL
        self._meter = meter
        self._entries = Block(meter)
        # Entry 0 is never used, so that 0 can end a list, as it does in a new bucket.
        self._used, self._free = 1, 0
        self._most_buckets = 0

    def empty(self) -> cython.bint:
        return self._buckets.empty()

    def least(self) -> int64_t:
        """The least key. Like `pop`, it needs a list that is not empty."""
        return dereference(self._buckets.begin()).first.first

    def push(
        self, key: int64_t, tie_break: int64_t, state: cython.int, operator: cython.int
    ) -> cython.int:
        if not self._free:
            # Entries are numbered in 32 bits. Past that, stop as at the memory limit.
            if self._used == INT32_MAX:
                self._meter.hold(INT64_MAX)
            self._entries.reserve((self._used + 1) * cython.cast(int64_t, cython.sizeof(Entry)))
        entries = cython.cast(cython.pointer[Entry], self._entries.data)
        index = self._free
        if index:
            self._free = entries[index].next
        else:
            index = self._used
            self._used += 1
        entries[index] = Entry(state=state, operator=operator, next=0)

        # Successors often share a key, so remembering the last bucket saves a look in the map.
        if (
            not self._last_bucket
            or self._last_key.first != key
            or self._last_key.second != tie_break
        ):
            self._last_key.first, self._last_key.second = key, tie_break
            self._last_bucket = cython.address(self._buckets[self._last_key])
        bucket = self._last_bucket
        if bucket.head:
            entries[bucket.tail].next = index
        else:
            bucket.head = index
        bucket.tail = index
        if cython.cast(int64_t, self._buckets.size()) > self._most_buckets:
            self._most_buckets += 1
            self._meter.hold(BUCKET_BYTES)
        return 0

    def pop(self) -> Entry:
        entries = cython.cast(cython.pointer[Entry], self._entries.data)
        first = self._buckets.begin()
        index = dereference(first).second.head
        entry = entries[index]
        dereference(first).second.head = entry.next
        if not entry.next:
            self._buckets.erase(first)
            self._last_bucket = cython.NULL
        entries[index].next = self._free
        self._free = index
        return entry
