cimport cython
from libc.stdint cimport int64_t

from goap.core.runtime.meter cimport Meter


@cython.final
@cython.no_gc_clear
cdef class Block:
    cdef char* data
    cdef int64_t _size
    cdef Meter _meter

    cdef int reserve(self, int64_t size) except -1 nogil
    cdef int _refuse(self) except -1 with gil
