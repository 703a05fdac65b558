cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector


# The level from this time until the next point's.
cdef struct Level:
    int time
    int64_t amount


cdef struct MaterialData:
    int item
    int64_t uses
    int64_t yields


@cython.final
cdef class StockLevels:
    cdef int64_t work
    # By mode, and by job. A job only yields.
    cdef vector[vector[MaterialData]] materials
    cdef vector[MaterialData] products
    # For each item, in order of time, from now on; and the same with only the receipts.
    cdef vector[vector[Level]] _levels, receipts, _saved

    cdef int clear(self) except -1 nogil
    cdef int save(self) except -1 nogil
    cdef int restore(self) except -1 nogil
    cdef int obstacle(self, int mode_id, int start, int end) noexcept nogil
    cdef int book(self, int mode_id, int start, int end, int sign) except -1 nogil
    cdef int add(self, int item, int time, int64_t amount) except -1 nogil
    cdef int64_t minutes_short(self) noexcept nogil
