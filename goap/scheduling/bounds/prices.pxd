cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.scheduling.bounds.heads_and_tails cimport HeadsAndTails
from goap.scheduling.bounds.supply cimport Demands, Supply
from goap.scheduling.encoding.problem_data cimport ProblemData


# Work that starts after `worked` open minutes pays `cost`, and `slope` more for each minute later.
cdef struct Corner:
    int64_t worked
    int64_t cost
    int64_t slope


# What an operation takes of an item at its start, and gives at its end.
cdef struct Material:
    int row
    int64_t uses
    int64_t yields


@cython.final
cdef class Prices:
    cdef ProblemData _data
    cdef Demands _demands
    cdef Supply _supply
    cdef HeadsAndTails _times
    cdef int horizon, shift, periods, rows
    # These have a row for each resource and then for each priced item. In a row, one more period
    # lasts for ever, and its price is 0. `_ahead` sums an item's prices from each period on.
    cdef vector[int64_t] of, supplies, used, _ahead
    # By row: the energy of a typical period.
    cdef vector[double] sizes
    # The priced items, with all that is used, made and received of each.
    cdef vector[int] _items
    cdef vector[int64_t] _totals
    cdef vector[vector[Material]] materials
    # A row for each calendar: the open minutes before each period, and then a sentinel.
    cdef vector[int64_t] _worked
    cdef vector[int64_t] _rates
    cdef vector[Corner] corners

    cdef int _choose_items(self) except -1
    cdef double most_energy(self) noexcept
    cdef int divide(self, int shift) except -1 nogil
    cdef void add_up(self) noexcept nogil
    cdef int64_t worth(self) noexcept nogil
    cdef int tabulate(self, int mode_id, int start) except -1 nogil
    cdef void use(self, int mode_id, int64_t worked) noexcept nogil
    cdef int64_t stock_cost(self, int operation, int64_t start, int64_t end) noexcept nogil
    cdef void use_stock(self, int operation, int64_t start, int64_t end) noexcept nogil
    cdef int64_t _from(self, int row, int64_t time) noexcept nogil
    cdef void _add_from(self, int64_t* row, int64_t time, int64_t amount) noexcept nogil
    cdef int _period(self, int calendar, int64_t worked) noexcept nogil
