cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.scheduling.encoding.calendars cimport Calendars
from goap.scheduling.encoding.problem_data cimport ModeData, ProblemData


# The amount in use from this time until the next breakpoint's.
cdef struct Breakpoint:
    int time
    int used


@cython.final
cdef class Profiles:
    cdef int64_t work
    cdef ProblemData _data
    cdef Calendars _calendars
    # For each resource, in order of time, from 0 to a sentinel at INT32_MAX. Neighbours differ in
    # use, but for the sentinel, and the last before the sentinel has none.
    cdef vector[vector[Breakpoint]] _points, _saved
    # The same with nothing booked. Those of a pool that are not there count as in use.
    cdef vector[vector[Breakpoint]] idle

    cdef int clear(self) except -1 nogil
    cdef int save(self) except -1 nogil
    cdef int restore(self) except -1 nogil
    cdef int earliest(self, int mode_id, int time, int latest) noexcept nogil
    cdef int book(self, int mode_id, int start, int end, int sign) except -1 nogil
    cdef int _obstacle(self, ModeData* mode_id, int start) noexcept nogil
    cdef int blocked_until(self, int resource, int start, int end, int amount) noexcept nogil
    cdef int add(self, int resource, int start, int end, int amount) except -1 nogil
    cdef int _find(self, int resource, int time) noexcept nogil
