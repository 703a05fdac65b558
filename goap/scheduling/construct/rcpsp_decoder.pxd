cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from goap.core.runtime.meter cimport Meter
from goap.scheduling.encoding.engine cimport Solution
from goap.scheduling.encoding.problem_data cimport PrecedenceData, ProblemData


cdef enum:
    FORWARD = 0
    BACKWARD = 1


# A segment of time, in a linked list, and the last operation placed that ends as it begins.
cdef struct Segment:
    int time
    int next
    int ended


# `release` is by direction. `segment` begins at its end, and `next_ended` chains the operations
# that end there.
cdef struct ProjectActivity:
    int duration
    int release[2]
    int end
    int segment
    int next_ended


@cython.final
cdef class RcpspDecoder:
    cdef vector[ProjectActivity] activities
    cdef ProblemData _data
    cdef Meter _meter
    cdef int _words, _count
    cdef vector[PrecedenceData] _predecessors, _successors
    # Linked in order of time from 0 to a sentinel. Each has `_words` words of `_free`.
    cdef vector[Segment] _segments
    cdef vector[uint64_t] _capacity, _needs, _free

    cdef int decode(self, int* order, int direction) except -1 nogil
    cdef int store(self, Solution solution) except -1 nogil
    cdef int _split(self, int segment, int time) noexcept nogil
    cdef void _add_need(self, int operation, int resource, int amount) noexcept
