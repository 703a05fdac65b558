cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.scheduling.local_search.budgeted cimport BudgetedSearch
from goap.scheduling.local_search.soft_graph cimport SoftGraph


@cython.final
cdef class SweepAnnealing(BudgetedSearch):
    cdef SoftGraph _graph
    # Quantiles of the exponential distribution.
    cdef vector[float] _tolerance
    cdef float _temperature, _mean_duration, _softness
    cdef int _least
    cdef bint _has_choices
    cdef double _first_temperature, _last_temperature

    cdef int _sweep(self) except -1 nogil
    cdef bint _try_swap(self, int operation) noexcept nogil
    cdef void _try_unit(self, int operation) noexcept nogil
    cdef bint _accepts(self, float old, float new) noexcept nogil
