# distutils: language = c++
"""Dominance between states: one is needless if another differs only in having better numbers.

Where a step uses up fuel or time, a way back to the same place never gives the same state. So there
dominance does what the detection of duplicates does elsewhere.
"""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.state_store import State, StateStore
from cython.cimports.goap.planning.search.dominance import Member, leading_zeros
from cython.cimports.goap.planning.search.space import StateSpace, cheaper
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libcpp.unordered_map import unordered_map
from cython.cimports.libcpp.vector import vector

MULTIPLIER = cython.declare(uint64_t, 0x9E3779B97F4A7C15)
MOST_RIVALS = cython.declare(cython.int, 64)
MEMBER_BYTES = cython.declare(int64_t, 60)


class Dominance:
    """A set of a store's states, to which no state is admitted that one of them dominates.

    The members that are not dominated, and have one hash of the `_equal` words, form a list. It
    begins in `_first`, counts from 1, and has the newest first.
    """

    def __init__(self, space: StateSpace, better: Any, *, counts_cost: cython.bint) -> None:
        """`better` is a `Preferences`. With `counts_cost`, a dearer state dominates none."""
        words = list(range(len(space.task.initial)))
        self._less = [word for word in words if better.less >> word & 1]
        self._more = [word for word in words if better.more >> word & 1]
        self._equal = [word for word in words if not (better.less | better.more) >> word & 1]
        self.members, self._first = vector[Member](), unordered_map[uint64_t, cython.int]()
        self._counts_cost, self._meter = counts_cost, space.meter
        self.has_pruned, self._is_outdone = False, vector[cython.char]()

    def __dealloc__(self) -> None:
        if self._meter is not None:
            self._meter.release(self._is_outdone.size() * MEMBER_BYTES)

    def admit(self, store: StateStore, index: cython.int) -> cython.bint:
        """The state must keep the constraints. The members that it dominates are *outdone*."""
        key: uint64_t = 0
        for word in self._equal:
            key = (key ^ key >> 29 ^ store.state(index)[word]) * MULTIPLIER
        first = cython.address(self._first[key])
        link, compared = first, 0
        while link[0] and compared < MOST_RIVALS:
            rival, compared = cython.address(self.members[link[0] - 1]), compared + 1
            if self._dominates(store, rival.state, index):
                self.has_pruned = True
                self._meter.spend(50 + 15 * compared)
                return False
            if self._dominates(store, index, rival.state):
                self._is_outdone[rival.state], link[0] = True, rival.next
                self.has_pruned = True
            else:
                link = cython.address(rival.next)
        self.members.push_back(Member(state=index, next=first[0]))
        first[0] = self.members.size()
        if (more := index + 1 - cython.cast(int64_t, self._is_outdone.size())) > 0:
            self._meter.hold(more * MEMBER_BYTES)
            self._is_outdone.resize(index + 1)
        self._is_outdone[index] = False
        self._meter.spend(80 + 15 * compared)
        return True

    def is_outdone(self, index: cython.int) -> cython.bint:
        return index < cython.cast(int64_t, self._is_outdone.size()) and self._is_outdone[index]

    def magnitude(self, state: State) -> cython.int:
        """How many binary digits the numbers have of which more is better."""
        total: cython.int = 0
        for word in self._more:
            if cython.cast(int64_t, state[word]) > 0:
                total += 64 - leading_zeros(state[word])
        return total

    def clear(self) -> cython.void:
        self.members.clear()
        self._first.clear()

    def _dominates(self, store: StateStore, one: cython.int, other: cython.int) -> cython.bint:
        if self._counts_cost and cheaper(store.cost(other), store.cost(one)):
            return False
        ours: State = store.state(one)
        theirs: State = store.state(other)
        for word in self._less:
            if cython.cast(int64_t, ours[word]) > cython.cast(int64_t, theirs[word]):
                return False
        for word in self._more:
            if cython.cast(int64_t, ours[word]) < cython.cast(int64_t, theirs[word]):
                return False
        for word in self._equal:  # noqa: SIM110
            if ours[word] != theirs[word]:
                return False
        return True
