cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.scheduling.exact.learning.trail cimport Literal, Reason, Trail


# Its literals are `size` from `first` on, and the first two are watched. `glue` is the number of
# levels that it spanned when it was learnt, and 0 for one that was given.
cdef struct Clause:
    int first
    int size
    int glue


# It wakes when its view reaches `threshold`, unless `blocker` shows the clause to be true.
cdef struct Watch:
    int clause
    int threshold
    Literal blocker


# While `when` is true, the target is at least the source plus the lag.
cdef struct Arc:
    int source
    int target
    int lag
    Literal when


@cython.final
cdef class Clauses:
    cdef int learnt
    cdef vector[Arc] arcs
    # By view: the arcs that leave it, and those that it turns on.
    cdef vector[vector[int]] arcs_from, arcs_when
    cdef Trail _trail
    cdef vector[Literal] _literals
    cdef vector[Clause] _clauses
    cdef vector[vector[Watch]] _watches

    cdef bint add_given(self, vector[Literal]* literals, int glue) noexcept nogil
    cdef bint add_learnt(self, vector[Literal]* literals, int glue) noexcept nogil
    cdef bint propagate(self, int view) noexcept nogil
    cdef void explain(self, Literal literal, Reason reason, vector[Literal]* out) noexcept nogil
    cdef bint reduce(self) noexcept nogil
    cdef int _store(self, vector[Literal]* literals, int glue) noexcept nogil
    cdef void _watch(self, int clause, Literal watched, Literal other) noexcept nogil
    cdef bint _visit_watches(self, int view) noexcept nogil
    cdef bint _relax(self, int number) noexcept nogil
    cdef bint _is_acyclic(self) noexcept nogil
