from libc.stdint cimport int64_t

from goap.search.evaluator cimport State
from goap.search.landmarks cimport Landmarks
from goap.search.space cimport Space


cdef extern from *:
    # Estimates saturate at LARGE, so that adding a few of them cannot overflow.
    const int64_t LARGE "(int64_t(1) << 60)"
    const int64_t DEAD_END "(int64_t(1) << 61)"


cdef class Heuristic:
    cdef Space space
    cdef Landmarks landmarks
    cdef bint is_improving

    cdef int64_t estimate(self, State state) except -1 nogil
    cdef int64_t revisit(self, State state) except -1 nogil
