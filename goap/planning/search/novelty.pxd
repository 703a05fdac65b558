cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.map cimport map
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from goap.core.runtime.block cimport Block
from goap.core.runtime.meter cimport Meter


@cython.final
cdef class Novelty:
    cdef map[pair[int64_t, int64_t], int64_t] _rows
    cdef Block _seen
    cdef int64_t _row_bytes, _fact_count, _first_number
    cdef Meter _meter

    cdef bint visit(
        self, int64_t first, int64_t second, vector[int]* facts, vector[uint64_t]* state
    ) except -1 nogil
