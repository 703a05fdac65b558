# distutils: language = c++
"""The estimate from pattern databases: the greatest of several sums of their tables.

`cost_partitioning.py` makes the tables, and replaces them as the search goes on. It aims them at
the states that are being expanded, of which a sample is kept here.
"""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.arrays import int_bytes, ints
from cython.cimports.goap.planning.heuristics.base import DEAD_END, LARGE, Heuristic
from cython.cimports.goap.planning.search.evaluator import Fact, State, holds
from cython.cimports.goap.planning.search.space import StateSpace
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector

from goap.planning.grounding.features import RELAXABLE
from goap.planning.heuristics.pdb import projection

INFINITE = cython.declare(cython.int, projection.UNREACHABLE)
SAMPLES = cython.declare(int64_t, 256)

Digit = cython.struct(group=cython.int, weight=cython.int)
Term = cython.struct(table=cython.p_int, database=cython.int)


@cython.final
@cython.cclass
class PatternDatabaseHeuristic(Heuristic):
    """The maximum over several cost partitionings, each a sum of pattern databases.

    A state's rank in a database is the sum of its `digits`: a group's value times a weight. A
    `Term` points into one of the `tables`, which are held here to keep that memory alive.
    """

    fact_start: vector[cython.int]
    facts: vector[Fact]
    values: vector[cython.int]
    used: vector[cython.int]
    digit_start: vector[cython.int]
    digits: vector[Digit]
    ranks: vector[cython.int]
    term_start: vector[cython.int]
    terms: vector[Term]
    tables: list  # type: ignore[type-arg]
    unit: int64_t
    sampled: vector[cython.int]
    revisits: int64_t
    samples_taken: int64_t

    is_admissible = True
    # The projections, like the relaxation, only ever allow too much (see mutex_groups.py).
    supports = RELAXABLE

    def __init__(self, space: StateSpace, groups: Any, unit: int64_t) -> None:
        """A table counts in `unit` ticks."""
        Heuristic.__init__(self, space)
        self.is_improving, self.unit = True, unit
        self.fact_start.push_back(0)
        for facts in groups.facts:
            for fact in facts:
                self.facts.push_back(space.evaluator.facts[fact])
            self.fact_start.push_back(self.facts.size())
        self.values = groups.initial
        self.sampled = groups.initial
        self.samples_taken = 1
        self.install([], [])

    def install(self, databases: Any, sums: Any) -> None:
        """A sum is a list of pairs: a database's position, and its table as bytes."""
        self.used = sorted({group for database in databases for group in database.pattern})
        self.digits.clear()
        self.digit_start.assign(1, 0)
        for database in databases:
            weights: vector[cython.int] = ints(database.weights)
            for digit in range(weights.size()):
                self.digits.push_back(Digit(group=database.pattern[digit], weight=weights[digit]))
            self.digit_start.push_back(self.digits.size())
        self.ranks.resize(len(databases))
        self.terms.clear()
        self.term_start.assign(1, 0)
        self.tables = []
        table: bytes
        for terms in sums:
            for position, table in terms:
                self.tables.append(table)
                address = cython.cast(cython.p_int, cython.cast(cython.p_char, table))
                self.terms.push_back(Term(table=address, database=position))
            self.term_start.push_back(self.terms.size())

    def samples(self) -> bytes:
        """A row of every group's value for each. The first is the initial state."""
        data: bytes = int_bytes(self.sampled)
        return data

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def estimate(self, state: State) -> int64_t:
        self.space.meter.spend(40 + 2 * (self.used.size() + self.terms.size()) + self.digits.size())
        for group in self.used:
            self.read(group, state)
        values, digits = self.values.data(), self.digits.data()
        ranks, terms = self.ranks.data(), self.terms.data()
        for database in range(self.ranks.size()):
            rank: cython.int = 0
            for i in range(self.digit_start[database], self.digit_start[database + 1]):
                rank += values[digits[i].group] * digits[i].weight
            ranks[database] = rank
        best: int64_t = 0
        # INFINITE is a bit that no finite distance has, so `|` finds a dead end with no branch.
        seen: cython.int = 0
        for number in range(self.term_start.size() - 1):
            total: int64_t = 0
            for i in range(self.term_start[number], self.term_start[number + 1]):
                distance: cython.int = terms[i].table[ranks[terms[i].database]]
                total += distance
                seen |= distance
            best = max(best, total)
        return DEAD_END if seen & INFINITE else min(best, LARGE // self.unit) * self.unit

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def revisit(self, state: State) -> int64_t:
        self.revisits += 1
        # Ever more thinly, so that the sample spans the later part of the search.
        if self.revisits % (1 + self.revisits // (4 * SAMPLES)) == 0:
            count: cython.int = self.values.size()
            row: int64_t = 1 + (self.samples_taken - 1) % (SAMPLES - 1)
            self.samples_taken += 1
            self.sampled.resize(min(self.samples_taken, SAMPLES) * count)
            for group in range(count):
                self.sampled[row * count + group] = self.read(group, state)
        return self.estimate(state)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def read(self, group: cython.int, state: State) -> cython.int:
        """A group's value. The last one is tried first, since one state is much like the next."""
        facts = self.facts.data() + self.fact_start[group]
        none: cython.int = self.fact_start[group + 1] - self.fact_start[group]
        value: cython.int = self.values[group]
        if value == none or not holds(facts + value, state):
            value = 0
            while value < none and not holds(facts + value, state):
                value += 1
            self.values[group] = value
        return value
