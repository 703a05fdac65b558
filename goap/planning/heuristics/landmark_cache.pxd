cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.core.runtime.block cimport Block
from goap.core.runtime.meter cimport Meter


# In the log, a visit is followed by its landmarks, and a landmark by its operators.
cdef struct Visit:
    int64_t previous
    int operator
    int landmark_count


cdef struct Landmark:
    int64_t value
    int64_t size


@cython.final
cdef class LandmarkCache:
    cdef int64_t total
    cdef vector[int64_t] charged
    cdef vector[int] charged_operators
    cdef vector[int64_t] _taken_in
    cdef int64_t _walk, _latest, _used, _states
    cdef Block _log, _visit_of
    cdef Meter _meter

    cdef int forget(self) except -1 nogil
    cdef bint knows(self, int state) noexcept nogil
    cdef int visit(self, int state, int parent, int operator) except -1 nogil
    cdef int add(self, int64_t value, vector[int]* operators) except -1 nogil
    cdef int recall(self, int state) except -1 nogil
    cdef int _collect(self, int64_t offset) except -1 nogil
    cdef char* _append(self, int64_t size) except NULL nogil


cdef int64_t padded(int64_t operator_count) noexcept nogil
