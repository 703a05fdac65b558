# distutils: language = c++
"""The queue of a Dijkstra-like exploration: buckets for small costs, a heap for the rest."""

import cython
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.queue import priority_queue
from cython.cimports.libcpp.utility import pair
from cython.cimports.libcpp.vector import vector

BUCKETS = cython.declare(int64_t, 512)


class BucketQueue:
    """A priority queue of items by cost. Every bucket outside `_lowest.._highest` is empty.

    There is no decrease-key: callers push an item again, and skip an entry whose cost is out of
    date.
    """

    def __init__(self) -> None:
        self.cost = 0
        self._buckets = vector[vector[cython.int]](BUCKETS)
        self._lowest, self._highest = BUCKETS, -1
        self._heap = priority_queue[pair[int64_t, cython.int]]()

    def push(self, cost: int64_t, item: cython.int) -> cython.int:
        if cost >= BUCKETS:
            # The heap gives its greatest first, so costs are negated.
            self._heap.push(pair[int64_t, cython.int](-cost, item))
            return 0
        self._buckets[cost].push_back(item)
        self._lowest = min(self._lowest, cost)
        self._highest = max(self._highest, cost)
        return 0

    def pop(self) -> cython.int:
        """The cheapest item, whose cost is left in `cost`; or -1."""
        item: cython.int
        while self._lowest <= self._highest:
            if not self._buckets[self._lowest].empty():
                self.cost = self._lowest
                item = self._buckets[self._lowest].back()
                self._buckets[self._lowest].pop_back()
                return item
            self._lowest += 1
        self._lowest, self._highest = BUCKETS, -1
        if self._heap.empty():
            return -1
        self.cost, item = -self._heap.top().first, self._heap.top().second
        self._heap.pop()
        return item

    def clear(self) -> cython.void:
        for cost in range(self._lowest, self._highest + 1):
            self._buckets[cost].clear()
        self._lowest, self._highest = BUCKETS, -1
        while not self._heap.empty():
            self._heap.pop()
