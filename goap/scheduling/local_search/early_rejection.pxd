cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from goap.scheduling.construct.decoder cimport Decoder
from goap.scheduling.encoding.engine cimport Solution
from goap.scheduling.encoding.problem_data cimport ProblemData


cdef enum Outcome:
    DECODED = 0
    DROPPED = 1
    UNCHANGED = 2
    BROKEN = 3


@cython.final
cdef class EarlyRejection:
    # The last estimate of what a move adds to the first level.
    cdef double rise
    cdef ProblemData _data
    cdef Decoder _decoder
    cdef Solution _current
    # By length of a prefix of the current list: as the decoder has them, and what a minute's delay
    # of all the rest would cost.
    cdef vector[double] _prefix_costs
    cdef vector[uint64_t] _fingerprints
    cdef vector[double] _slopes
    # How many operations the delay is measured on.
    cdef int _width
    cdef int64_t _count
    # In standard deviations: the doubt that a move is given, and the most that the last one needed.
    cdef double _caution, _needed

    cdef int follow(self, int first) except -1 nogil
    cdef int keep_prefixes(self, int first, int last) noexcept nogil
    cdef int run(self, int end, double allowance) except -1 nogil
    cdef void note_accepted(self) noexcept nogil
    cdef bint _is_unchanged(self, int end) noexcept nogil
    cdef double _deviations(self, int end, double allowance) noexcept nogil
