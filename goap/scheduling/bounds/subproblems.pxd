cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.core.runtime.meter cimport Meter
from goap.scheduling.bounds.forest cimport Forest
from goap.scheduling.bounds.heads_and_tails cimport HeadsAndTails
from goap.scheduling.bounds.prices cimport Prices
from goap.scheduling.encoding.problem_data cimport ProblemData


# The cheapest way to do an operation and all before it, among those that make its parent ready in
# one cell. It starts in `cell`, after `worked` open minutes.
cdef struct Choice:
    int64_t cost
    int mode
    int cell
    int worked


cdef enum:
    # A cost from 1 << INFINITE_BITS up is that of something impossible. Two of them still add.
    INFINITE_BITS = 61


@cython.final
cdef class Subproblems:
    cdef ProblemData _data
    cdef HeadsAndTails _times
    cdef Prices _prices
    cdef Forest _forest
    cdef Meter _meter
    cdef int64_t _scale, _ceiling
    cdef int _shift, _cells
    cdef size_t largest_tree
    cdef int tree_count
    # These two have a row of cells for each operation of a tree. `_before` is what its children
    # cost at least if it starts in that cell.
    cdef vector[Choice] _choices
    cdef vector[int64_t] _before
    # By operation: its row, and the cell that it starts in.
    cdef vector[int] _rows, _chosen

    cdef int64_t solve(self, int shift, int block, int blocks) except -1 nogil
    cdef int64_t _solve_tree(self, vector[int] tree) except -1 nogil
    cdef int _try_mode(self, int operation, int mode_id) except -1 nogil
    cdef int64_t _job_cost(
        self, int operation, int mode_id, int64_t finish, int64_t last_start
    ) noexcept nogil
    cdef int64_t _trace(self, vector[int] tree) noexcept nogil
