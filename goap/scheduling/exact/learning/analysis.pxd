cimport cython
from libcpp.vector cimport vector

from goap.scheduling.exact.learning.branching cimport Branching
from goap.scheduling.exact.learning.clauses cimport Clauses
from goap.scheduling.exact.learning.trail cimport Literal, Trail


@cython.final
cdef class ConflictAnalysis:
    # The clause that was learnt last, the level at which it first asserts, and its glue.
    cdef vector[Literal] learnt
    cdef int level, glue
    cdef Trail _trail
    cdef Clauses _clauses
    cdef Branching _branching
    cdef vector[Literal] _reasons
    # The entries that are needed, and those of them that the clause keeps.
    cdef vector[int] _marked, _kept
    cdef vector[char] _has_view

    cdef bint analyse(self) noexcept nogil
    cdef int _mark_reasons(self, int level) noexcept nogil
    cdef bint _is_implied(self, int index) noexcept nogil
    cdef void _write_clause(self, int point) noexcept nogil
