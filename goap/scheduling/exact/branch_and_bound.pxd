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


# Only the last decision is stored; replaying those of its ancestors gives the schedule.
cdef struct SearchNode:
    Decision decision
    int64_t cutset
    int parent


@cython.final
cdef class BranchAndBound(Engine):
    cdef readonly bint needs_longer_horizon
    cdef PartialSchedule _root, _state, _child
    cdef Profiles _profiles
    cdef TimeWindowPropagator _propagator
    cdef Shaver _shaver
    cdef Dominance _dominance
    cdef OpenList _open
    cdef Block _nodes
    cdef Solution _found
    cdef bint _uses_dominance, _uses_propagation, _uses_shaving
    cdef int _count
    # The soonest that an operation which is free to move could be over.
    cdef int _cutoff
    # The bound of the node last expanded. No child's is below its parent's, so it never falls.
    cdef int64_t _least_open
    cdef vector[int] _path
    cdef vector[Decision] _decisions
    cdef vector[vector[int]] _modes_on
    cdef vector[char] _is_wanted

    cdef int _replay(self, int node) except -1 nogil
    cdef int _list_starts(self, int operation) except -1 nogil
    cdef int _list_changeovers(self, int machine) except -1 nogil
    cdef bint _is_promising(self, Decision decision) noexcept nogil
    cdef int _branch(self, int parent, Decision decision, int64_t least) except -1 nogil
    cdef int _accept_leaf(self) except -1 nogil
    cdef int _add_node(self, SearchNode node, int64_t least, int64_t tie_break) except -1 nogil
