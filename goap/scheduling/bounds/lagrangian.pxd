cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.scheduling.bounds.prices cimport Prices
from goap.scheduling.bounds.subproblems cimport Subproblems
from goap.scheduling.encoding.engine cimport Engine


@cython.final
cdef class LagrangianRelaxation(Engine):
    cdef readonly int64_t lower_bound
    cdef Prices _prices
    cdef Subproblems _subproblems
    # `_settled` is the cost of the jobs that have no work left. `_paid` adds up the closing pass.
    cdef int64_t _scale, _ceiling, _settled, _paid
    cdef double _most_price, _rate
    # The prices before rounding, and their sum over the later steps on these periods.
    cdef vector[double] _now, _sum
    cdef int _step, _passes, _blocks, _least_shift, _closing_bits

    cdef int _divide(self, int shift) except -1 nogil
    cdef void _move(self) noexcept nogil
    cdef void _set_prices(self) noexcept nogil
    cdef int _conclude(self) except -1 nogil
