cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.scheduling.encoding.problem_data cimport ProblemData


@cython.final
cdef class NoWaitChains:
    cdef ProblemData _data
    cdef int64_t work
    cdef bint exist
    # By operation: the first of its chain, and how long after that one it starts.
    cdef vector[int] _first
    cdef vector[int64_t] _offsets
    # By first operation, those of its chain that have a machine to themselves.
    cdef vector[vector[int]] _members
    # By machine, the operation that the chain of `_marked` has there, or NONE.
    cdef vector[int] _on
    cdef int _marked

    cdef bint _is_plain(self, int operation) noexcept
    cdef int64_t _since_start(self, int operation, int point) noexcept
    cdef void _mark(self, int first, bint is_on) noexcept nogil
    cdef int64_t delay(self, int earlier, int later, int64_t least) noexcept nogil
