cimport cython
from libc.stdint cimport uint64_t
from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

from goap.core.runtime.meter cimport Meter
from goap.core.runtime.state_store cimport StateStore


cdef extern from *:
    int leading_zeros "__builtin_clzll" (uint64_t) noexcept nogil


cdef struct Member:
    int state
    int next


@cython.final
cdef class Dominance:
    cdef vector[Member] members
    cdef bint has_pruned
    cdef vector[int] _less, _more, _equal
    cdef unordered_map[uint64_t, int] _first
    cdef vector[char] _is_outdone
    cdef bint _counts_cost
    cdef Meter _meter

    cdef bint admit(self, StateStore store, int index) except -1 nogil
    cdef bint is_outdone(self, int index) noexcept nogil
    cdef int magnitude(self, uint64_t* state) noexcept nogil
    cdef void clear(self) noexcept nogil
    cdef bint _dominates(self, StateStore store, int one, int other) noexcept nogil
