cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.runtime.block cimport Block
from goap.runtime.meter cimport Meter
from goap.scheduling.partial cimport Partial
from goap.scheduling.plant cimport Measures, Plant
from goap.search.store cimport StateStore


# In the log, a summary is followed by its running work.
cdef struct Summary:
    int64_t next
    Measures sunk
    int floor
    int running_count


cdef struct Running:
    int activity
    int option
    int end
    int matters_until


@cython.final
cdef class Dominance:
    cdef Plant _plant
    cdef Meter _meter
    cdef StateStore _keys
    cdef Block _log
    cdef int64_t _used
    cdef vector[int] _longest_lag, _measures

    cdef int64_t add(self, Partial state) except -1 nogil
    cdef bint is_outdone(self, Partial state, int64_t own) except -1 nogil
    cdef int64_t* _list_of(self, Partial state) except NULL nogil
    cdef bint _dominates(self, Summary* summary, Partial state) noexcept nogil
