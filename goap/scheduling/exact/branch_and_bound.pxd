cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.core.runtime.block cimport Block
from goap.scheduling.exact.dominance cimport Dominance
from goap.scheduling.encoding.engine cimport Engine, Solution
from goap.scheduling.exact.partial cimport Decision, PartialSchedule
from goap.scheduling.encoding.profiles cimport Profiles
from goap.scheduling.exact.shaving cimport Shaver
from goap.scheduling.exact.time_windows cimport TimeWindowPropagator
from goap.core.runtime.open_list cimport OpenList


cdef struct Node:
    Decision decision
    int64_t summary
    int parent


@cython.final
cdef class BranchAndBound(Engine):
    cdef readonly bint needs_longer_horizon
    cdef PartialSchedule _root, _state, _child
    cdef Profiles _profiles
    cdef TimeWindowPropagator _windows
    cdef Shaver _shaver
    cdef Dominance _dominance
    cdef OpenList _open
    cdef Block _nodes
    cdef Solution _found
    cdef int _count, _cutoff
    cdef int64_t _least_open
    cdef vector[int] _path
    cdef vector[Decision] _decisions
    cdef vector[vector[int]] _options_on
    cdef vector[char] _is_wanted

    cdef int _replay(self, int node) except -1 nogil
    cdef int _list_starts(self, int operation) except -1 nogil
    cdef int _list_changeovers(self, int machine) except -1 nogil
    cdef bint _is_promising(self, Decision decision) noexcept nogil
    cdef int _branch(self, int parent, Decision decision, int64_t least) except -1 nogil
    cdef int _record(self) except -1 nogil
    cdef int _add_node(self, Node node, int64_t least, int64_t tie_break) except -1 nogil
