cimport cython
from libc.stdint cimport int64_t
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from goap.scheduling.encoding.calendars cimport Calendars
from goap.scheduling.exact.learning.trail cimport Literal, Trail

# A time, and an amount from then on.
ctypedef pair[int, int64_t] Step
ctypedef pair[int, int] Part


# This repeats `Use` of model.py.
cdef struct UseData:
    Literal when
    int start
    int end
    int calendar
    int amount


@cython.final
cdef class Timetables:
    # By resource.
    cdef vector[vector[UseData]] _uses
    cdef vector[vector[Step]] _absences
    cdef vector[int64_t] _capacities
    cdef Calendars _calendars
    cdef Trail _trail
    # Of the resource in hand: its profile, and each use's compulsory part when that was made.
    cdef vector[Step] _profile
    cdef vector[Part] _parts

    cdef bint propagate(self, int resource) noexcept nogil
    cdef void _build_profile(self, int resource) noexcept nogil
    cdef int _shortage(
        self, int resource, int number, int first, int last, bint wants_last
    ) noexcept nogil
    cdef int _explain(self, int resource, int number, int time) noexcept nogil
