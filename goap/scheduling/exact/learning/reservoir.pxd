cimport cython
from libc.stdint cimport int64_t
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from goap.scheduling.exact.learning.trail cimport Literal, Trail

# A time, and the level from then on.
ctypedef pair[int, int64_t] Level


# This repeats `Event` of model.py.
cdef struct EventData:
    int time
    int offset
    int64_t amount
    Literal when


@cython.final
cdef class Reservoirs:
    cdef vector[vector[EventData]] _events
    cdef Trail _trail
    # Of the item in hand: the highest that its level can be, and when each event counts in that.
    cdef vector[Level] _levels
    cdef vector[int] _times

    cdef bint propagate(self, int item) noexcept nogil
    cdef void _rule_out(self, int item, int number, int high) noexcept nogil
    cdef int _explain(self, int item, int skipped, int time, int64_t slack) noexcept nogil
