cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from goap.core.runtime.meter cimport Meter
from goap.scheduling.encoding.problem_data cimport ProblemData, Score


cdef struct Placed:
    int option
    int start
    int end
    int changeover
    int changeover_start


@cython.final
cdef class Solution:
    cdef ProblemData plant
    cdef vector[Placed] placed
    cdef Score score
    cdef readonly bint overruns
    cdef vector[int] _finish

    cdef void evaluate(self, int64_t violation) noexcept nogil
    cpdef bint beats(self, Solution other) noexcept nogil
    cpdef int copy_from(self, Solution other) except -1 nogil


cdef class Engine:
    cdef ProblemData plant
    cdef readonly Meter meter
    cdef readonly Solution best
    cdef readonly bint is_finished
    cdef uint64_t _random

    cdef int advance(self) except -1 nogil
    cdef int below(self, int limit) noexcept nogil
