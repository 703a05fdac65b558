cimport cython
from libcpp.vector cimport vector

from goap.scheduling.construct.semi_active cimport SemiActiveDecoder
from goap.scheduling.encoding.engine cimport Solution
from goap.scheduling.encoding.problem_data cimport ProblemData


@cython.final
cdef class ShadowPrices:
    # By job, the least that it would cost from the present place in the sequence on.
    cdef vector[double] values
    cdef ProblemData _data
    cdef SemiActiveDecoder _decoder
    # By unit: its share in the shop's progress, and its calendar.
    cdef vector[float] _shares
    cdef vector[int] _calendars
    cdef bint _has_calendars
    # By job: its work in terms of those shares, and the place where it costs least.
    cdef vector[double] _work
    cdef vector[int] _best_places
    # By place: when a job of no work would finish there, and what a minute's delay from it costs.
    cdef vector[double] _times, _slopes
    cdef double _slope

    cdef int read(self, Solution reference, double blur, double power) except -1
    cdef int move_to(self, int place) except -1 nogil
    cdef double of_state(self, int* state) noexcept nogil
    cdef double _value(self, int job, int place) noexcept nogil
