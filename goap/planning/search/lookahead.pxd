cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from goap.planning.search.evaluator cimport State
from goap.planning.heuristics.ff cimport FastForward
from goap.planning.search.space cimport StateSpace
from goap.core.runtime.state_store cimport StateStore


# In place of an estimate, for a state that was only passed through.
cdef enum:
    UNEVALUATED = -1


@cython.final
cdef class Lookahead:
    cdef FastForward _ff
    cdef StateSpace _space
    cdef StateStore _store
    cdef vector[int] _steps
    cdef vector[uint64_t] _successor

    cdef int follow_relaxed_plan(self, int index) except -1 nogil
    cdef int _take(self, int index, int operator) except -2 nogil
