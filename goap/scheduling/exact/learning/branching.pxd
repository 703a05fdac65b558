cimport cython
from libcpp.vector cimport vector

from goap.scheduling.exact.learning.trail cimport Literal, Trail


@cython.final
cdef class Branching:
    # By variable: the value to steer to.
    cdef vector[int] phases
    cdef Trail _trail
    # By variable: the least value above the bound of its last conflict, and its place in the heap.
    cdef vector[int] _splits, _places, _heap
    cdef vector[char] _goes_early
    cdef vector[double] _activities
    cdef double _increment

    cdef void bump(self, Literal literal) noexcept nogil
    cdef void decay(self) noexcept nogil
    cdef void reopen(self, int variable) noexcept nogil
    cdef bint choose(self, Literal* decision) noexcept nogil
    cdef void _sift_up(self, int place) noexcept nogil
    cdef void _remove_top(self) noexcept nogil
