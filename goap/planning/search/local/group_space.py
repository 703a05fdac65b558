# distutils: language = c++
"""The state space with groups for operators (see groups.py)."""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.arrays import ints, longs
from cython.cimports.goap.planning.heuristics.relaxed import IntLists
from cython.cimports.goap.planning.search.evaluator import State, holds
from cython.cimports.goap.planning.search.exact import YES
from cython.cimports.goap.planning.search.local.group_space import Bits, BitSets, Candidates
from cython.cimports.goap.planning.search.space import Cost, StateSpace
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libcpp.vector import vector

from goap.planning.grounding.task import group as grouped

MULTIPLIER = cython.declare(uint64_t, 0x9E3779B97F4A7C15)
MOST_CACHED = 2**19


class GroupSpace:
    """Takes a group's cheapest applicable member, and compares states within a group's footprint.

    `_cache` is direct-mapped, by a hash of the group and the bits that its preconditions test.
    """

    def __init__(self, space: StateSpace, groups: Any) -> None:
        self.space, self.count = space, len(groups.footprints)
        self.members, self.constraints = int_lists(groups.members), int_lists(groups.constraints)
        self.preconditions = int_lists(space.task.preconditions)
        self.selectors, self.footprints = bit_sets(groups.selectors), bit_sets(groups.footprints)
        size = min(4 << len(groups.of_operator).bit_length(), MOST_CACHED)
        space.meter.hold(size * cython.sizeof(Candidates))
        self._cache = vector[Candidates](size, Candidates(key=0, first=0, end=0))

    def take(
        self, group: cython.int, state: State, successor: State, cost: cython.p_double
    ) -> cython.int:
        """The member that was taken, with its ticks added to `cost`; or -1.

        The constraints must hold in `state`.
        """
        price: Cost = Cost(ticks=0, parts=0)
        candidates = self._candidates(group, state)
        for i in range(candidates.first, candidates.end):
            operator = self.members.items[i]
            if not self._is_enabled(operator, state):
                continue
            self.space.evaluator.set_state(state)
            if self.space.evaluator.test(self.space.operators[operator].guard) != YES:
                continue
            self.space.meter.spend(60 + self.space.initial.size())
            if self.space.step_cost(operator, cython.address(price)) != YES:
                continue
            if self.space.apply(operator, state, successor) != YES:
                continue
            self.space.evaluator.set_state(successor)
            at, end = self.constraints.start[group], self.constraints.start[group + 1]
            while at < end and self.space.evaluator.test(self.constraints.items[at]) == YES:
                at += 1
            if at == end:
                cost[0] += price.ticks + price.parts / cython.cast(
                    cython.double, self.space.parts_per_tick
                )
                return operator
        return -1

    def least_cost(self, group: cython.int, state: State) -> cython.double:
        """Whether or not its guard holds."""
        price: Cost = Cost(ticks=0, parts=0)
        candidates = self._candidates(group, state)
        if candidates.first == candidates.end:
            return INFINITY
        self.space.evaluator.set_state(state)
        outcome = self.space.step_cost(self.members.items[candidates.first], cython.address(price))
        return price.ticks if outcome == YES else INFINITY

    def agree(self, group: cython.int, one: State, other: State) -> cython.bint:
        differing: uint64_t = 0
        for i in range(self.footprints.start[group], self.footprints.start[group + 1]):
            bits = self.footprints.items[i]
            differing |= (one[bits.word] ^ other[bits.word]) & bits.mask
        return differing == 0

    def copy_footprint(self, group: cython.int, source: State, target: State) -> cython.void:
        for i in range(self.footprints.start[group], self.footprints.start[group + 1]):
            bits = self.footprints.items[i]
            target[bits.word] ^= (target[bits.word] ^ source[bits.word]) & bits.mask

    def overlap(self, one: cython.int, other: cython.int) -> cython.bint:
        """If their footprints do not, the order of two groups makes no difference."""
        i: cython.int = self.footprints.start[one]
        j: cython.int = self.footprints.start[other]
        while i < self.footprints.start[one + 1] and j < self.footprints.start[other + 1]:
            left, right = self.footprints.items[i], self.footprints.items[j]
            if left.word == right.word and left.mask & right.mask:
                return True
            i += left.word <= right.word
            j += right.word <= left.word
        return False

    def _candidates(self, group: cython.int, state: State) -> cython.pointer[Candidates]:
        self.space.meter.spend(30)
        key: uint64_t = (group + 1) * MULTIPLIER
        for i in range(self.selectors.start[group], self.selectors.start[group + 1]):
            bits = self.selectors.items[i]
            key = (key ^ key >> 32 ^ state[bits.word] & bits.mask) * MULTIPLIER
        slot = cython.address(self._cache[(key ^ key >> 32) >> 12 & self._cache.size() - 1])
        if slot.key != key:
            self.space.meter.spend(3 * (self.members.start[group + 1] - self.members.start[group]))
            slot[0] = Candidates(key=key, first=0, end=0)
            for i in range(self.members.start[group], self.members.start[group + 1]):
                if self._is_enabled(self.members.items[i], state):
                    slot.first, slot.end = slot.first if slot.end else i, i + 1
        return slot

    def _is_enabled(self, operator: cython.int, state: State) -> cython.bint:
        facts = self.space.evaluator.facts.data()
        for i in range(self.preconditions.start[operator], self.preconditions.start[operator + 1]):
            if not holds(facts + self.preconditions.items[i], state):
                return False
        return True


def int_lists(lists: Any) -> IntLists:
    return IntLists(start=ints(lists.start), items=ints(lists.items))


def bit_sets(masks: Any) -> BitSets:
    """From a row of masks for each set."""
    owners, words = masks.nonzero()
    sets: BitSets = BitSets(
        start=ints(grouped(owners, words, len(masks)).start), items=vector[Bits]()
    )
    own_masks, own_words = longs(masks[owners, words]), ints(words)
    for i in range(own_words.size()):
        sets.items.push_back(Bits(mask=own_masks[i], word=own_words[i]))
    return sets
