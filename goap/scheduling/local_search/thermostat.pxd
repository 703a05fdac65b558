cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.core.runtime.meter cimport Meter


@cython.final
cdef class Thermostat:
    # The share of worse moves to accept, and by level of the score the temperature that does so.
    cdef double acceptance_rate
    cdef readonly vector[double] temperatures
    cdef Meter _meter
    # By level: how many recent rises there were of each size, and how many were seen in all.
    cdef vector[vector[double]] _histograms
    cdef vector[int64_t] _seen

    cdef int reset(self) except -1 nogil
    cdef void note(self, int level, double rise) noexcept nogil
    cdef void _adjust(self, int level) noexcept nogil
