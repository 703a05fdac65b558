cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from goap.planning.search.evaluator cimport State
from goap.planning.search.space cimport StateSpace
from goap.planning.search.timed.network cimport TemporalNetwork


cdef struct Branch:
    int64_t cost
    int parent
    int operator
    int depth


@cython.final
cdef class PlanTree:
    cdef StateSpace space
    cdef TemporalNetwork network
    cdef vector[Branch] nodes
    cdef vector[int] path
    cdef int words
    cdef vector[uint64_t] _states
    cdef vector[int] _descent, _events

    cdef int clear(self) except -1 nogil
    cdef State state(self, int node) noexcept nogil
    cdef int current(self) noexcept nogil
    cdef int extend(self, int operator) except -1 nogil
    cdef void retreat(self, int depth) noexcept nogil
    cdef int go_to(self, int node) except -1 nogil
    cdef int is_a_plan(self) except -1 nogil
    cdef int operators(self, vector[int]* result) except -1 nogil
