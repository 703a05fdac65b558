cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.scheduling.construct.stock_levels cimport Level, MaterialData, StockLevels


# All that has been used and yielded of an item up to some entry, and when the last of that is there.
cdef struct Totals:
    int64_t used
    int64_t yielded
    int time


@cython.final
cdef class Supplies:
    cdef StockLevels stock
    cdef bint is_overdrawn
    # By item, the number of the last entry in its log. They are part of the caller's state.
    cdef int* lasts
    cdef vector[vector[Totals]] _logs

    cdef int ready(self, int mode_id) noexcept nogil
    cdef void book(self, int mode_id, int end) noexcept nogil
    cdef void add(self, MaterialData* material, int time) noexcept nogil
    cdef int _received(self, int item, int64_t amount) noexcept nogil
