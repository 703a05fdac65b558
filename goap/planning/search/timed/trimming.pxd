cimport cython
from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from goap.planning.search.space cimport StateSpace


@cython.final
cdef class Trimmer:
    cdef vector[int] goals
    cdef StateSpace _space
    cdef vector[uint64_t] _start, _state, _successor
    cdef vector[int] _rest, _wanted

    cdef int trim(self, vector[int]* plan) except -1 nogil
    cdef int _follow(self, vector[int]* plan, int first) except -1 nogil
    cdef int _take(self, int operator) except -1 nogil
