# distutils: language = c++
"""Of steps that differ only in objects which are alike in this state, keeps one (Fox and Long,
1999).

Swapping two such objects maps the state to itself, and every plan from it to one of the same cost.
So whatever a dropped step leads to, the kept one leads to its mirror image. The one with the first
objects is kept, so that different paths tend to meet.
"""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.arrays import ints
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.planning.search.evaluator import Evaluator, State, holds
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libc.string import memcmp
from cython.cimports.libcpp.vector import vector

from goap.planning.grounding.features import Feature

MULTIPLIER = cython.declare(uint64_t, 0x9E3779B97F4A7C15)


class Symmetry:
    """Symmetry pruning: keeps one operator of each orbit under swaps of objects that are alike.

    An operator's *key* is its action and its canonical arguments. Two operators are in one orbit
    exactly if their keys are equal.
    """

    # Not callables, which may tell any two objects apart.
    supports = frozenset(
        {
            Feature.GENERAL_PRECONDITIONS,
            Feature.GENERAL_GOAL,
            Feature.CONDITIONAL_EFFECTS,
            Feature.NUMBERS,
            Feature.STATE_DEPENDENT_COSTS,
            Feature.CONSTRAINTS,
            Feature.RECURSIVE_FACTS,
        }
    )

    def __init__(self, symmetries: Any, evaluator: Evaluator, meter: Meter) -> None:
        self._evaluator, self._meter = evaluator, meter
        self._class_start = ints(symmetries.class_start)
        self._probe_start = ints(symmetries.probes.start)
        self._probes = ints(symmetries.probes.items)
        self._tie_start, self._ties = ints(symmetries.ties.start), ints(symmetries.ties.items)
        self._action = ints(symmetries.action)
        self._arg_start, self._args = ints(symmetries.args.start), ints(symmetries.args.items)
        self._readings = vector[uint64_t](self._probes.size())
        # Members that are alike form a linked list, from the first of them.
        self._first = vector[cython.int](self._class_start.back())
        self._next = self._last = self._cursor = self._first
        self.representative = self._leaders = self._kept = vector[cython.int]()
        self._keys = self._key_start = self._slots = vector[cython.int]()

    def prune(self, state: State, operators: cython.pointer[vector[cython.int]]) -> cython.int:
        """`representative` then has, for each given operator, the position of the one kept."""
        count: cython.int = operators.size()
        self.representative.clear()
        if not self._partition_objects(state):
            for position in range(count):
                self.representative.push_back(position)
            return 0
        self._meter.spend(30 * count)
        # `_slots` is an open-addressed table, at most half full, of the first position with each
        # key.
        size: uint64_t = 16
        while size < 2 * operators.size():
            size *= 2
        self._slots.assign(size, -1)
        self._keys.clear()
        self._key_start.assign(1, 0)
        self._kept.clear()
        for position in range(count):
            operator = operators[0][position]
            slot: uint64_t = self._add_key(operator) >> 32 & size - 1
            while self._slots[slot] >= 0 and not self._same_key(self._slots[slot], position):
                slot = (slot + 1) & (size - 1)
            if self._slots[slot] < 0:
                self._slots[slot] = position
                self.representative.push_back(self._kept.size())
                self._kept.push_back(operator)
                continue
            self.representative.push_back(self.representative[self._slots[slot]])
            if self._is_canonical(position, operator):
                self._kept[self.representative.back()] = operator
        operators.swap(self._kept)
        return 0

    def _partition_objects(self, state: State) -> cython.bint:
        """Partition each class into objects that are alike in this state. True if any two are."""
        facts, readings = self._evaluator.facts.data(), self._readings.data()
        self._meter.spend(2 * (self._probes.size() + self._ties.size()) + 20 * self._first.size())
        for i in range(self._probes.size()):
            probe = self._probes[i]
            readings[i] = state[~probe] if probe < 0 else holds(facts + probe, state)
        has_pair: cython.bint = False
        for number in range(self._class_start.size() - 1):
            self._leaders.clear()
            for member in range(self._class_start[number], self._class_start[number + 1]):
                self._first[member] = self._last[member] = member
                self._next[member] = -1
                # A true fact that involves two of a class may change under a swap, so they stay
                # apart.
                is_tied: cython.bint = False
                for i in range(self._tie_start[member], self._tie_start[member + 1]):
                    is_tied |= holds(facts + self._ties[i], state)
                if is_tied:
                    continue
                own = readings + self._probe_start[member]
                length = self._probe_start[member + 1] - self._probe_start[member]
                self._meter.spend(4 * self._leaders.size())
                for leader in self._leaders:
                    if memcmp(own, readings + self._probe_start[leader], 8 * length) == 0:
                        self._first[member] = leader
                        self._next[self._last[leader]] = member
                        self._last[leader] = member
                        has_pair = True
                        break
                else:
                    self._leaders.push_back(member)
        return has_pair

    def _add_key(self, operator: cython.int) -> uint64_t:
        """Append the operator's key to `_keys`, and return its hash.

        The first distinct argument from a set of alike objects becomes the set's first member, the
        second its second, and so on. `_cursor` has the next member of each set.
        """
        first, end = self._arg_start[operator], self._arg_start[operator + 1]
        args, start = self._args.data(), self._keys.size() + 1 - first
        self._keys.push_back(self._action[operator])
        code: uint64_t = (self._action[operator] + 1) * MULTIPLIER
        for i in range(first, end):
            if args[i] >= 0:
                self._cursor[self._first[args[i]]] = self._first[args[i]]
        for i in range(first, end):
            value: cython.int = args[i]
            earlier: cython.int = first
            while args[earlier] != value:
                earlier += 1
            if earlier < i:
                value = self._keys[start + earlier]
            elif value >= 0:
                leader = self._first[value]
                value = self._cursor[leader]
                self._cursor[leader] = self._next[value]
            self._keys.push_back(value)
            code = (code ^ code >> 29 ^ cython.cast(cython.uint, value)) * MULTIPLIER
        self._key_start.push_back(self._keys.size())
        return code

    def _same_key(self, one: cython.int, other: cython.int) -> cython.bint:
        keys, starts = self._keys.data(), self._key_start.data()
        length = starts[one + 1] - starts[one]
        return keys[starts[one]] == keys[starts[other]] and not memcmp(
            keys + starts[one], keys + starts[other], 4 * length
        )

    def _is_canonical(self, position: cython.int, operator: cython.int) -> cython.bint:
        first = self._arg_start[operator]
        key = self._keys.data() + self._key_start[position] + 1
        return not memcmp(
            key, self._args.data() + first, 4 * (self._arg_start[operator + 1] - first)
        )
