cimport cython
from libc.stdint cimport int64_t, uint64_t

from goap.core.runtime.block cimport Block
from goap.core.runtime.meter cimport Meter

ctypedef uint64_t* State


# An exact cost: whole ticks, and parts of a tick (see planning/grounding/costs.py).
cdef struct Cost:
    int64_t ticks
    int64_t parts


# How a state was reached. It follows the packed state in memory, and ends before `estimate` in a
# store that has none.
cdef struct Record:
    int64_t ticks
    int parent
    int operator
    int64_t estimate


@cython.final
cdef class StateStore:
    cdef int count
    cdef int _words
    cdef int64_t _stride
    cdef bint _has_parts
    cdef uint64_t _mask
    cdef Meter _meter
    cdef Block _records, _parts, _table

    cdef int insert(self, State state) except -1 nogil
    cdef int find(self, State state) noexcept nogil
    cdef Record* record(self, int index) noexcept nogil
    cdef State state(self, int index) noexcept nogil
    cdef Cost cost(self, int index) noexcept nogil
    cdef void link(self, int index, int parent, int operator, Cost cost) noexcept nogil
    cdef uint64_t _hash(self, State state) noexcept nogil
    cdef uint64_t _slot(self, State state, uint64_t code) noexcept nogil
    cdef int _grow(self) except -1 with gil
