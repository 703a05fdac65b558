cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.scheduling.bounds.heads_and_tails cimport HeadsAndTails
from goap.scheduling.encoding.problem_data cimport ProblemData


# An operation's one successor, or NONE. If `transfer` is not NONE, it stands in for `lag`.
cdef struct Node:
    int parent
    int lag
    int transfer
    # Its job's cost is counted at its finish, which `is_last` if it is the job's in every schedule.
    bint bears_cost
    bint is_last


@cython.final
cdef class Forest:
    cdef ProblemData _data
    cdef HeadsAndTails _times
    cdef vector[Node] nodes
    # The operations of each tree in rising order, so that its root is last.
    cdef vector[vector[int]] trees

    cdef int _link(self, int operation) except -1
    cdef int64_t fed_from(self, int operation, int mode_id, int start, int finish) noexcept nogil
