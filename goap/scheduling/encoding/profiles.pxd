cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.scheduling.encoding.calendars cimport Calendars
from goap.scheduling.encoding.problem_data cimport ModeData, ProblemData


# The amount in use from this time until the next level's.
cdef struct Level:
    int time
    int used


@cython.final
cdef class Profiles:
    cdef int64_t work
    cdef ProblemData _plant
    cdef Calendars _calendars
    cdef vector[vector[Level]] _levels

    cdef int clear(self) except -1 nogil
    cdef int earliest(self, int option, int time, int latest) noexcept nogil
    cdef int book(self, int option, int start, int end, int sign) except -1 nogil
    cdef int _obstacle(self, ModeData* option, int start) noexcept nogil
    cdef int _blocked_until(self, int resource, int start, int end, int amount) noexcept nogil
    cdef int _add(self, int resource, int start, int end, int amount) except -1 nogil
    cdef int _find(self, int resource, int time) noexcept nogil
