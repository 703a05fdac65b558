cimport cython
from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from goap.planning.search.evaluator cimport State


cdef struct Branch:
    uint64_t mask
    uint64_t bits
    int word
    int skip_to
    int first
    int end


@cython.final
cdef class SuccessorGenerator:
    cdef vector[Branch] _branches
    cdef vector[int] _operators

    cdef int collect(self, State state, vector[int]* found) except -1 nogil
