cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.queue cimport priority_queue
from libcpp.unordered_map cimport unordered_map
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from goap.planning.search.space cimport StateSpace
from goap.planning.search.timed.network cimport TemporalNetwork
from goap.planning.search.timed.relaxed_plans cimport TimedRelaxedPlan
from goap.planning.search.timed.tree cimport PlanTree

# Minus the key and its tie-break, and then a node and an operator.
ctypedef pair[pair[int64_t, int64_t], pair[int, int]] Open


cdef enum Progress:
    GOING
    FOUND
    STUCK


@cython.final
cdef class ForwardSearch:
    cdef PlanTree tree
    cdef TimedRelaxedPlan relaxed
    cdef int lookahead
    cdef int64_t evaluations
    cdef StateSpace _space
    cdef TemporalNetwork _network
    cdef priority_queue[Open] _preferred, _others
    cdef unordered_map[uint64_t, int64_t] _seen
    cdef vector[int] _applicable, _left, _ready, _needed
    cdef bint _is_at_a_new_node
    cdef int64_t _best, _boost

    cdef int begin(self) except -1 nogil
    cdef int advance(self) except -1 nogil
    cdef int _visit(self) except -1 nogil
    cdef int _is_new(self) except -1 nogil
    cdef int _expand(self, int64_t h) except -1 nogil
    cdef int _look_ahead(self) except -1 nogil
    cdef int _choose(self) except -2 nogil
    cdef int _holds_for(self, int operator) except -1 nogil
    cdef int _count_needs(self, int operator, int change) noexcept nogil
