# distutils: language = c++
"""Propagates clauses, by two watched literals, and difference constraints, which are arcs."""

import cython
from cython.cimports.goap.scheduling.encoding.calendars import NONE
from cython.cimports.goap.scheduling.exact.learning.clauses import Arc, Clause, Watch
from cython.cimports.goap.scheduling.exact.learning.trail import (
    BY_ARC,
    BY_CLAUSE,
    LISTED,
    Literal,
    Reason,
    Trail,
    at_least,
    at_most,
    negated,
)
from cython.cimports.libcpp.algorithm import sort
from cython.cimports.libcpp.vector import vector

LASTING_GLUE = cython.declare(cython.int, 3)
"""A learnt clause that spans no more levels is never dropped."""
LEAST_CYCLE_DEPTH = cython.declare(cython.int, 8)


class Clauses:
    """The clauses, given and learnt, and the arcs. Each method is False at a contradiction."""

    def __init__(self, trail: Trail, arcs: list[tuple[int, int, int, int, int]]) -> None:
        self._trail, self.learnt = trail, 0
        self._literals, self._clauses = vector[Literal](), vector[Clause]()
        self._watches = vector[vector[Watch]](trail.bounds.size())
        self.arcs = vector[Arc]()
        self.arcs_from = self.arcs_when = vector[vector[cython.int]](trail.bounds.size())
        source: cython.int
        target: cython.int
        for source, target, lag, view, value in arcs:
            # The mirrored arc carries upper bounds back.
            when = at_least(view, value)
            self.arcs.push_back(Arc(source=source, target=target, lag=lag, when=when))
            self.arcs.push_back(Arc(source=target ^ 1, target=source ^ 1, lag=lag, when=when))
        for number in range(self.arcs.size()):
            self.arcs_from[self.arcs[number].source].push_back(number)
            if not trail.is_true(self.arcs[number].when):
                self.arcs_when[self.arcs[number].when.view].push_back(number)

    def add_given(self, literals: cython.pointer[vector[Literal]], glue: cython.int) -> cython.bint:
        """Before any decision. No two of its literals have the same view."""
        size: cython.int = 0
        for i in range(literals.size()):
            if self._trail.is_true(literals[0][i]):
                return True
            if not self._trail.is_false(literals[0][i]):
                literals[0][size] = literals[0][i]
                size += 1
        literals.resize(size)
        if size < 2:
            only = literals[0][0] if size else at_least(0, 1)
            return self._trail.infer(only, self._trail.mark())
        self._store(literals, glue)
        return True

    def add_learnt(
        self, literals: cython.pointer[vector[Literal]], glue: cython.int
    ) -> cython.bint:
        """All its literals but the first are false, and the second was the last to become so."""
        if literals.size() == 1:
            return self._trail.infer(literals[0][0], self._trail.mark())
        reason = Reason(kind=BY_CLAUSE, index=self._store(literals, glue), end=0)
        return self._trail.assert_for(literals[0][0], reason)

    def propagate(self, view: cython.int) -> cython.bint:
        """Draw the consequences of a view's new bound."""
        if not self._visit_watches(view):
            return False
        self._trail.work += 3 * (self.arcs_from[view].size() + self.arcs_when[view].size())
        for number in self.arcs_when[view]:
            if not self._relax(number):
                return False
        for number in self.arcs_from[view]:  # noqa: SIM110
            if not self._relax(number):
                return False
        return True

    def explain(
        self, literal: Literal, reason: Reason, out: cython.pointer[vector[Literal]]
    ) -> cython.void:
        """Add true literals that imply this one, which may be weaker than what was asserted."""
        if reason.kind == LISTED:
            for i in range(reason.index, reason.end):
                out.push_back(self._trail.listed[i])
        elif reason.kind == BY_CLAUSE:
            clause = self._clauses[reason.index]
            for i in range(clause.first + 1, clause.first + clause.size):
                out.push_back(negated(self._literals[i]))
        elif reason.kind == BY_ARC:
            arc = cython.address(self.arcs[reason.index])
            out.push_back(at_least(arc.source, literal.value - arc.lag))
            out.push_back(arc.when)

    def reduce(self) -> cython.bint:
        """With no decision made, drop the worse half of the learnt clauses."""
        literals, clauses = self._literals, self._clauses
        kept = cython.declare(vector[Literal])
        glues = cython.declare(vector[cython.int])
        for clause in clauses:
            if clause.glue:
                glues.push_back(clause.glue)
        sort(glues.begin(), glues.end())
        median: cython.int = max(glues[glues.size() // 2], LASTING_GLUE + 1)
        self._literals.clear()
        self._clauses.clear()
        self.learnt = 0
        for view in range(self._watches.size()):
            self._watches[view].clear()
        self._trail.work += 5 * literals.size()
        for number in range(clauses.size()):
            clause = clauses[number]
            # Of those with the median glue, every other one stays.
            if clause.glue < median or (clause.glue == median and number % 2):
                kept.assign(
                    literals.begin() + clause.first, literals.begin() + clause.first + clause.size
                )
                if not self.add_given(cython.address(kept), clause.glue):
                    return False
        return True

    def _store(self, literals: cython.pointer[vector[Literal]], glue: cython.int) -> cython.int:
        number: cython.int = self._clauses.size()
        self._clauses.push_back(
            Clause(first=self._literals.size(), size=literals.size(), glue=glue)
        )
        self._literals.insert(self._literals.end(), literals.begin(), literals.end())
        self._watch(number, literals[0][0], literals[0][1])
        self._watch(number, literals[0][1], literals[0][0])
        self.learnt += glue > 0
        return number

    def _watch(self, clause: cython.int, watched: Literal, other: Literal) -> cython.void:
        falsifier = negated(watched)
        watch = Watch(clause=clause, threshold=falsifier.value, blocker=other)
        self._watches[falsifier.view].push_back(watch)

    def _visit_watches(self, view: cython.int) -> cython.bint:
        # No clause has two literals on one view, so no watch moves into this list.
        watches = self._watches[view].data()
        count: cython.int = self._watches[view].size()
        kept: cython.int = 0
        is_consistent: cython.bint = True
        self._trail.work += count
        for i in range(count):
            watch = watches[i]
            watches[kept] = watch
            kept += 1
            is_due: cython.bint = is_consistent and watch.threshold <= self._trail.bounds[view]
            if not is_due or self._trail.is_true(watch.blocker):
                continue
            clause = self._clauses[watch.clause]
            literals = self._literals.data() + clause.first
            if literals[0].view == view ^ 1:
                literals[0], literals[1] = literals[1], literals[0]
            watches[kept - 1].blocker = literals[0]
            if self._trail.is_true(literals[0]):
                continue
            other: cython.int = 2
            while other < clause.size and self._trail.is_false(literals[other]):
                other += 1
            self._trail.work += 6 + other
            if other < clause.size:
                literals[1], literals[other] = literals[other], literals[1]
                self._watch(watch.clause, literals[1], literals[0])
                kept -= 1
            else:
                reason = Reason(kind=BY_CLAUSE, index=watch.clause, end=0)
                is_consistent = self._trail.assert_for(literals[0], reason)
        self._watches[view].resize(kept)
        return is_consistent

    def _relax(self, number: cython.int) -> cython.bint:
        """Raise the arc's target; or, if that cannot be, turn the arc off."""
        arc = cython.address(self.arcs[number])
        wanted = at_least(arc.target, self._trail.bounds[arc.source] + arc.lag)
        if self._trail.is_true(wanted) or self._trail.is_false(arc.when):
            return True
        if self._trail.is_true(arc.when):
            cause = self._trail.latest[arc.source]
            if not self._trail.assert_for(wanted, Reason(kind=BY_ARC, index=number, end=cause)):
                return False
            entry = cython.address(self._trail.entries.back())
            if cause != NONE and self._trail.entries[cause].level == entry.level:
                entry.depth = self._trail.entries[cause].depth + 1
            # Looking only at powers of two keeps long chains linear.
            is_deep: cython.bint = entry.depth >= LEAST_CYCLE_DEPTH
            return not is_deep or entry.depth & (entry.depth - 1) != 0 or self._is_acyclic()
        if not self._trail.is_false(wanted):
            return True
        high, first = self._trail.high(arc.target), self._trail.mark()
        self._trail.because(at_most(arc.target, high))
        self._trail.because(at_least(arc.source, high + 1 - arc.lag))
        return self._trail.infer(negated(arc.when), first)

    def _is_acyclic(self) -> cython.bint:
        """Fails if the arcs behind the last entry lead back to its view, and so would for ever."""
        entry = cython.address(self._trail.entries.back())
        view, first = entry.view, self._trail.mark()
        while entry.depth:
            self._trail.because(self.arcs[entry.reason.index].when)
            entry = cython.address(self._trail.entries[entry.reason.end])
            if entry.view == view:
                return self._trail.fail(first)
        self._trail.listed.resize(first)
        return True
