cimport cython
from libcpp.vector cimport vector

from goap.core.runtime.meter cimport Meter


@cython.final
cdef class Relations:
    cdef vector[int] arity, sizes
    cdef vector[vector[int]] cells
    cdef vector[vector[int]] _slots
    cdef Meter _meter

    cdef int row_of(self, int relation, const int* row) noexcept nogil
    cdef int insert(self, int relation, const int* row) except -1 nogil
    cdef size_t _slot(self, int relation, const int* row) noexcept nogil
    cdef int _grow(self, int relation) except -1 nogil
