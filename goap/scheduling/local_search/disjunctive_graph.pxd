cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.core.runtime.meter cimport Meter
from goap.scheduling.encoding.engine cimport Solution
from goap.scheduling.encoding.problem_data cimport ProblemData


cdef struct GraphNode:
    int head
    int tail
    int duration
    int wait
    # The head and the tail after its end, as far as its job alone demands.
    int ready
    int rest
    # Neighbours on its machine. The node after the last operation stands for none.
    int previous
    int next
    int machine
    int mode
    # Its index in `order`.
    int position
    int mark


@cython.final
cdef class DisjunctiveGraph:
    cdef int none, makespan
    cdef vector[GraphNode] nodes
    # `order` is topological for the precedences and the machines' sequences together.
    cdef vector[int] first_on, order, sinks
    cdef ProblemData _data
    cdef Meter _meter
    cdef vector[int] _set_aside
    cdef int _mark

    cdef int load(self, int* modes, int* order) except -1 nogil
    cdef int store(self, Solution solution) except -1 nogil
    cdef bint may_follow(self, int operation, int other) noexcept nogil
    cdef bint may_precede(self, int operation, int other) noexcept nogil
    cdef int move(self, int operation, int mode_id, int previous) except -1 nogil
    cdef void _assign(self, int operation, int mode_id) noexcept nogil
    cdef int _reorder(self, int source, int target) except -1 nogil
    cdef int _update(self, int first, int last) except -1 nogil
