# distutils: language = c++
"""The bounds of integer variables, with the reason for each change.

Every literal is a lower bound on a variable or on its negation (Bit-Monnot, 2023), so a Boolean is
just a variable from 0 to 1, and no literal has to be made before it is needed. Variable 0 is the
constant 0.
"""

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.encoding.calendars import NONE
from cython.cimports.goap.scheduling.exact.learning.trail import (
    DECIDED,
    LISTED,
    UNNEEDED,
    Entry,
    LevelStart,
    Literal,
    Reason,
    at_least,
)
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector


class Trail:
    """Bounds only rise, and each rise is an entry, so that it can be explained and undone."""

    def __init__(self, bounds: vector[cython.int], meter: Meter) -> None:
        self.bounds, self.latest = bounds, vector[cython.int](bounds.size(), NONE)
        self.entries, self.listed = vector[Entry](), vector[Literal]()
        self.levels = vector[LevelStart]()
        self._meter, self.work, self._held = meter, 0, 0

    def low(self, view: cython.int) -> cython.int:
        return self.bounds[view]

    def high(self, view: cython.int) -> cython.int:
        return -self.bounds[view ^ 1]

    def is_true(self, literal: Literal) -> cython.bint:
        return self.bounds[literal.view] >= literal.value

    def is_false(self, literal: Literal) -> cython.bint:
        return -self.bounds[literal.view ^ 1] < literal.value

    def assert_for(self, literal: Literal, reason: Reason) -> cython.bint:
        """Make it true. False, with `failed` set, if it is false already."""
        if self.is_true(literal):
            return True
        if self.is_false(literal):
            self.failed, self.failed_for = literal, reason
            return False
        entry = Entry(
            view=literal.view,
            old=self.bounds[literal.view],
            previous=self.latest[literal.view],
            level=self.levels.size(),
            depth=0,
            needed=UNNEEDED,
            reason=reason,
        )
        self.bounds[literal.view], self.latest[literal.view] = literal.value, self.entries.size()
        self.entries.push_back(entry)
        self.work += 10
        return True

    def mark(self) -> cython.int:
        """Begin a reason. It is made of all that `because` is given from here on."""
        return self.listed.size()

    def because(self, literal: Literal) -> cython.void:
        """It must be true."""
        self.listed.push_back(literal)
        self.work += 2

    def infer(self, literal: Literal, first_reason: cython.int) -> cython.bint:
        reason = Reason(kind=LISTED, index=first_reason, end=self.listed.size())
        return self.assert_for(literal, reason)

    def fail(self, first_reason: cython.int) -> cython.bint:
        return self.infer(at_least(0, 1), first_reason)

    def entry_of(self, literal: Literal) -> cython.int:
        """The entry that made a true literal true; NONE if it was so before any decision."""
        index = self.latest[literal.view]
        while index != NONE and self.entries[index].old >= literal.value:
            index = self.entries[index].previous
        return index if index != NONE and self.entries[index].level else NONE

    def decide(self, literal: Literal) -> cython.int:
        self.levels.push_back(LevelStart(entries=self.entries.size(), listed=self.listed.size()))
        self.assert_for(literal, Reason(kind=DECIDED, index=0, end=0))
        return 0

    def pop(self) -> cython.int:
        """Undo the last entry, and return its view. The level goes with its decision."""
        entry = self.entries.back()
        self.entries.pop_back()
        self.bounds[entry.view], self.latest[entry.view] = entry.old, entry.previous
        if entry.reason.kind == DECIDED:
            self.listed.resize(self.levels.back().listed)
            self.levels.pop_back()
        return entry.view

    def spend(self) -> cython.int:
        """Count the work so far, and any growth in memory."""
        size: int64_t = self.entries.capacity() * cython.sizeof(Entry)
        size += self.listed.capacity() * cython.sizeof(Literal)
        if size > self._held:
            self._meter.hold(size - self._held)
            self._held = size
        size, self.work = self.work, 0
        return self._meter.spend(2 * size)
