cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from goap.core.runtime.meter cimport Meter
from goap.scheduling.encoding.engine cimport Solution
from goap.scheduling.encoding.problem_data cimport PrecedenceData, ProblemData


cdef enum:
    FORWARD = 0
    BACKWARD = 1


# A stretch of time, in a linked list, and the last operation placed that ends as it begins.
cdef struct Stretch:
    int time
    int next
    int ended


cdef struct Item:
    int duration
    int release[2]
    int end
    int stretch
    int next_ended


@cython.final
cdef class RcpspDecoder:
    cdef vector[Item] items
    cdef ProblemData _plant
    cdef Meter _meter
    cdef int _words, _count
    cdef vector[PrecedenceData] _earlier, _later
    cdef vector[Stretch] _stretches
    cdef vector[uint64_t] _capacity, _needs, _free

    cdef int pack(self, int* order, int direction) except -1 nogil
    cdef int store(self, Solution solution) except -1 nogil
    cdef int _split(self, int stretch, int time) noexcept nogil
    cdef void _add_need(self, int operation, int resource, int amount) noexcept
