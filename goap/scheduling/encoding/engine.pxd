cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from goap.core.runtime.meter cimport Meter
from goap.scheduling.encoding.calendars cimport NONE
from goap.scheduling.encoding.problem_data cimport ProblemData, Score


# An operation's place in a schedule. `changeover` is the mode of the one before it, if any.
cdef struct Placed:
    int mode
    int start
    int end
    int changeover
    int changeover_start


cdef inline Placed placed_at(int mode_id, int start, int end) noexcept nogil:
    return Placed(mode=mode_id, start=start, end=end, changeover=NONE, changeover_start=NONE)


cdef inline int draw(uint64_t* state, int limit) noexcept nogil:
    """A random number from 0 up to `limit`, by one round of SplitMix64."""
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t mixed = (state[0] ^ state[0] >> 30) * 0xBF58476D1CE4E5B9ULL
    mixed = (mixed ^ mixed >> 27) * 0x9E3779B97F4A7C15ULL
    # Multiplying and shifting maps 32 bits to the range with no division.
    return (mixed >> 32) * limit >> 32


@cython.final
cdef class Solution:
    cdef ProblemData data
    cdef vector[Placed] placed
    cdef Score score
    # It reaches past the horizon, where calendars are not known.
    cdef readonly bint overruns
    # By job.
    cdef vector[int] finishes

    cdef int time(self, int operation, int point) noexcept nogil
    cdef void evaluate(self, int64_t violation) noexcept nogil
    cpdef bint beats(self, Solution other) noexcept nogil
    cpdef int copy_from(self, Solution other) except -1 nogil


cdef class Engine:
    cdef ProblemData data
    cdef readonly Meter meter
    cdef readonly Solution best
    cdef readonly bint is_finished
    cdef uint64_t _random

    cdef int advance(self) except -1 nogil
    cdef int random_below(self, int limit) noexcept nogil
