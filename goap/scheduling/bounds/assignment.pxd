cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.scheduling.bounds.heads_and_tails cimport HeadsAndTails
from goap.scheduling.bounds.no_wait cimport NoWaitChains
from goap.scheduling.encoding.engine cimport Engine


# An operation that may run on the machine, with the least of each time over its modes there.
cdef struct Visit:
    int operation
    int product
    int head
    int minutes
    bint is_optional


@cython.final
cdef class AssignmentRelaxation(Engine):
    cdef readonly int64_t lower_bound
    cdef HeadsAndTails _times
    cdef NoWaitChains _chains
    # The machines that are still to do, the busiest last, and the visits to each machine.
    cdef vector[int] _machines
    cdef vector[vector[Visit]] _visits
    # Rows and columns are the visits and then the depot. `_costs` has the rows added so far.
    cdef vector[int64_t] _costs, _row_prices, _column_prices, _slack
    cdef vector[int] _row_of, _way
    cdef vector[char] _is_reached

    cdef int64_t _cost(self, int machine, int before, int after) noexcept nogil
    cdef int _assign(self, int row, int size) except -1 nogil
    cdef void _conclude(self, int machine, int size) noexcept nogil
