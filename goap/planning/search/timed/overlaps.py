# distutils: language = c++
"""The rules for steps whose effects may land at any moment, as the complete search applies them.

Such a step's effects are those of its end operator. While it runs, it locks what it reads and
changes, and the constraints must hold whichever such steps have landed.
"""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.arrays import ints
from cython.cimports.goap.planning.search.evaluator import State, holds
from cython.cimports.goap.planning.search.exact import NO, YES
from cython.cimports.goap.planning.search.space import ChangeKind, StateSpace
from cython.cimports.goap.planning.search.timed.overlaps import Lock, Writing
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libcpp.vector import vector

MOST_LANDINGS = cython.declare(cython.int, 8)
"""Only the subsets of so many steps are tried, which can only allow more."""


class PendingEffects:
    """The search lists in `ends` the end operators of the running steps that are pending."""

    def __init__(self, locks: Any, variable_count: int, space: StateSpace) -> None:
        self._space, self.ends, self._locked = space, vector[cython.int](), vector[cython.int]()
        self._read_start, self._reads = ints(locks.reads.start), ints(locks.reads.items)
        self._write_start, self._writes = ints(locks.writes.start), ints(locks.writes.items)
        self._variable, self._target, self._kind = (
            ints(locks.variable),
            ints(locks.target),
            ints(locks.kind),
        )
        self._width = ints(locks.width)
        self._locks = vector[cython.int](variable_count, 0)
        self._scratch = vector[uint64_t]((MOST_LANDINGS + 1) * space.initial.size())

    def lock(self, start: cython.int, end: cython.int, state: State) -> cython.int:
        for turn in range(2):
            operator = end if turn else start
            for i in range(self._read_start[operator], self._read_start[operator + 1]):
                self._locks[self._reads[i]] |= Lock.IS_READ
                self._locked.push_back(self._reads[i])
        if self.land(end, state) == YES:
            for i in range(self._write_start[end], self._write_start[end + 1]):
                self._locks[self._variable[self._writes[i]]] |= self._change(
                    self._writes[i], state, self.landed()
                )
                self._locked.push_back(self._variable[self._writes[i]])
        return 0

    def unlock_all(self) -> cython.void:
        for variable in self._locked:
            self._locks[variable] = 0
        self._locked.clear()

    def reads_what_is_locked(self, operator: cython.int) -> cython.bint:
        found: cython.int = 0
        for i in range(self._read_start[operator], self._read_start[operator + 1]):
            found |= self._locks[self._reads[i]]
        return found > Lock.IS_READ

    def writes(
        self, operator: cython.int, before: State, after: State, harmless: cython.int
    ) -> cython.int:
        """A `Writing`. It may write in spite of the locks in `harmless`."""
        result: cython.int = Writing.NOTHING
        for i in range(self._write_start[operator], self._write_start[operator + 1]):
            change = self._change(self._writes[i], before, after)
            locks = self._locks[self._variable[self._writes[i]]] & ~harmless
            if change and locks & ~(change & Lock.IS_INCREASED):
                return Writing.CLASHING
            result = Writing.FREELY if change else result
        return result

    def land(self, end: cython.int, state: State) -> cython.int:
        """The outcome. The state that it leaves is `landed()`."""
        self._space.meter.spend(30)
        self._space.evaluator.set_state(state)
        if self._space.evaluator.test(self._space.operators[end].guard) == NO:
            return NO
        return self._space.apply(end, state, self.landed())

    def landed(self) -> State:
        return self._scratch.data() + MOST_LANDINGS * self._space.initial.size()

    def keep_constraints(self, state: State, first: cython.int) -> cython.int:
        """Whether they hold in the state, and after any landings of `ends[first:]`."""
        self._space.meter.spend(30)
        self._space.evaluator.set_state(state)
        for constraint in self._space.constraints:
            if self._space.evaluator.test(constraint) == NO:
                return False
        count: cython.int = (
            min(self.ends.size(), MOST_LANDINGS) if self._space.constraints.size() else 0
        )
        for position in range(first, count):
            after = self._scratch.data() + position * self._space.initial.size()
            self._space.evaluator.set_state(state)
            is_defined: cython.bint = self._space.apply(self.ends[position], state, after) == YES
            if is_defined and not self.keep_constraints(after, position + 1):
                return False
        return True

    def _change(self, write: cython.int, before: State, after: State) -> cython.int:
        """The `Lock` that it takes, or 0 if its target is as it was."""
        target = self._target[write]
        if self._kind[write] < ChangeKind.ASSIGN:
            fact = cython.address(self._space.evaluator.facts[target])
            return Lock.IS_ASSIGNED if holds(fact, before) != holds(fact, after) else 0
        last = target + self._width[write] - 1
        if before[target] == after[target] and before[last] == after[last]:
            return 0
        return Lock.IS_INCREASED if self._kind[write] == ChangeKind.INCREASE else Lock.IS_ASSIGNED
