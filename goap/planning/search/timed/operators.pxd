cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.planning.search.evaluator cimport Evaluator, State


cdef extern from *:
    const int64_t FOREVER "(int64_t(1) << 60)"


# The same numbering as `Role` in compilations/snaps.py.
cdef enum Role:
    WHOLE
    START
    END
    EVENT
    UNTIMED


cdef struct Timed:
    int role
    bint is_pending
    int flag
    int least_node
    int most_node
    int64_t least
    int64_t most


cdef struct Duration:
    int64_t least
    int64_t most


@cython.final
cdef class TimedOperators:
    cdef vector[Timed] of
    cdef vector[int64_t] event_times
    cdef int64_t deadline, ticks_per_unit
    cdef bint is_pddl
    cdef Evaluator _evaluator

    cdef int duration(self, int operator, State state, Duration* result) except -1 nogil
    cdef int64_t _evaluate(self, int node) except -2 nogil
