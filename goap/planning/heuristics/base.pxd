from libc.stdint cimport int64_t

from goap.planning.search.evaluator cimport State
from goap.planning.heuristics.landmark_cache cimport LandmarkCache
from goap.planning.search.space cimport StateSpace


cdef extern from *:
    # Estimates saturate at LARGE, so that adding a few of them cannot overflow.
    const int64_t LARGE "(int64_t(1) << 60)"
    const int64_t DEAD_END "(int64_t(1) << 61)"


cdef class Heuristic:
    cdef readonly StateSpace space
    cdef LandmarkCache landmarks
    cdef bint is_improving

    cdef int64_t estimate(self, State state) except -1 nogil
    cdef int64_t revisit(self, State state) except -1 nogil
