cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.core.runtime.block cimport Block
from goap.core.runtime.meter cimport Meter
from goap.scheduling.exact.partial cimport PartialSchedule
from goap.scheduling.encoding.problem_data cimport Measures, ProblemData
from goap.core.runtime.state_store cimport StateStore


# What matters of a partial schedule for its future. In the log, its running work follows it.
# Those with one key form a linked list, by their offsets.
cdef struct Cutset:
    int64_t next
    Measures sunk
    int decision_time
    int running_count


# Work that holds a resource, or holds up a successor, past the decision time.
cdef struct Running:
    int activity
    int mode
    int end
    int matters_until


@cython.final
cdef class Dominance:
    cdef ProblemData _data
    cdef Meter _meter
    cdef StateStore _keys
    cdef Block _log
    cdef int64_t _used
    cdef vector[int] _longest_lag, _measures

    cdef int64_t add(self, PartialSchedule state) except -1 nogil
    cdef bint is_dominated(self, PartialSchedule state, int64_t own) except -1 nogil
    cdef int64_t* _list_of(self, PartialSchedule state) except NULL nogil
    cdef bint _dominates(self, Cutset* cutset, PartialSchedule state) noexcept nogil
