# distutils: language = c++
"""Turns a contradiction into a clause, by resolving back to the first unique implication point.

An entry is resolved for the weakest bound that is needed of it, not for the one that it set. That
makes the clause hold at more times.
"""

import cython
from cython.cimports.goap.scheduling.encoding.calendars import NONE
from cython.cimports.goap.scheduling.exact.learning.branching import Branching
from cython.cimports.goap.scheduling.exact.learning.clauses import Clauses
from cython.cimports.goap.scheduling.exact.learning.trail import (
    DECIDED,
    UNNEEDED,
    Literal,
    Trail,
    at_least,
    negated,
)
from cython.cimports.libcpp.algorithm import sort
from cython.cimports.libcpp.vector import vector


class ConflictAnalysis:
    """Learns a clause from the trail's last failure."""

    def __init__(self, trail: Trail, clauses: Clauses, branching: Branching) -> None:
        self._trail, self._clauses, self._branching = trail, clauses, branching
        self.learnt = self._reasons = vector[Literal]()
        self._marked = self._kept = vector[cython.int]()
        self._has_view = vector[cython.char](trail.bounds.size(), False)

    def analyse(self) -> cython.bint:
        """False if the contradiction rests on no decision."""
        entries = self._trail.entries.data()
        self._reasons.clear()
        self._clauses.explain(
            self._trail.failed, self._trail.failed_for, cython.address(self._reasons)
        )
        self._reasons.push_back(negated(self._trail.failed))
        # A propagator may notice late, so the conflict's level need not be the present one.
        index: cython.int = NONE
        for literal in self._reasons:
            index = max(index, self._trail.entry_of(literal))
        if index == NONE:
            return False
        level = entries[index].level
        self._marked.clear()
        # `pending` counts the needed entries of that level, all of which are at or before `index`.
        pending = self._mark_reasons(level)
        while True:
            while entries[index].needed == UNNEEDED:
                index -= 1
            if pending == 1:
                break
            self._reasons.clear()
            needed = at_least(entries[index].view, entries[index].needed)
            self._clauses.explain(needed, entries[index].reason, cython.address(self._reasons))
            pending += self._mark_reasons(level) - 1
            index -= 1
        self._write_clause(index)
        for index in self._marked:
            self._branching.bump(at_least(entries[index].view, entries[index].needed))
            entries[index].needed = UNNEEDED
        return True

    def _mark_reasons(self, level: cython.int) -> cython.int:
        """Returns how many entries of this level are newly needed."""
        count: cython.int = 0
        self._trail.work += 8 * self._reasons.size()
        for literal in self._reasons:
            index = self._trail.entry_of(literal)
            if index != NONE:
                entry = cython.address(self._trail.entries[index])
                if entry.needed == UNNEEDED:
                    self._marked.push_back(index)
                    count += entry.level == level
                entry.needed = max(entry.needed, literal.value)
        return count

    def _is_implied(self, index: cython.int) -> cython.bint:
        """Whether its reasons are all needed anyway. Those come earlier, so this has no circle."""
        entry = cython.address(self._trail.entries[index])
        self._reasons.clear()
        needed = at_least(entry.view, entry.needed)
        self._clauses.explain(needed, entry.reason, cython.address(self._reasons))
        self._trail.work += 4 * self._reasons.size()
        for literal in self._reasons:
            cause = self._trail.entry_of(literal)
            if cause != NONE and self._trail.entries[cause].needed < literal.value:
                return False
        return entry.reason.kind != DECIDED

    def _write_clause(self, point: cython.int) -> cython.void:
        """From the implication point, and the needed entries of lower levels, the latest first."""
        entries = self._trail.entries.data()
        self._kept.clear()
        for index in self._marked:
            is_lower: cython.bint = entries[index].level < entries[point].level
            if index == point or (is_lower and not self._is_implied(index)):
                self._kept.push_back(-index)
        sort(self._kept.begin(), self._kept.end())
        self.learnt.clear()
        self.level = self.glue = 0
        last_level: cython.int = NONE
        for index in self._kept:
            entry = entries - index
            # A later bound on a view implies the earlier ones.
            if not self._has_view[entry.view]:
                self._has_view[entry.view] = True
                self.level = entry.level if self.learnt.size() == 1 else self.level
                self.glue += entry.level != last_level
                last_level = entry.level
                self.learnt.push_back(negated(at_least(entry.view, entry.needed)))
        for literal in self.learnt:
            self._has_view[literal.view ^ 1] = False
