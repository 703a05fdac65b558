cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.scheduling.construct.decoder cimport Choice, Decoder
from goap.scheduling.encoding.engine cimport Solution
from goap.scheduling.encoding.problem_data cimport Score
from goap.scheduling.local_search.budgeted cimport BudgetedSearch
from goap.scheduling.local_search.critical_chains cimport CriticalChains
from goap.scheduling.local_search.list_editor cimport ListEditor
from goap.scheduling.local_search.moves cimport Moves
from goap.scheduling.local_search.early_rejection cimport EarlyRejection
from goap.scheduling.local_search.thermostat cimport Thermostat


@cython.final
cdef class SimulatedAnnealing(BudgetedSearch):
    # The schedule of the decoder's list.
    cdef readonly Solution current
    cdef Decoder _decoder
    cdef ListEditor _editor
    cdef Moves _moves
    cdef EarlyRejection _rejection
    cdef CriticalChains _chains
    cdef Thermostat _thermostat
    cdef vector[int] _best_order
    cdef vector[Choice] _best_choices
    cdef bint _moves_steps, _may_split, _is_hurried
    cdef int _cursor, _tries_left
    cdef int64_t _first_step
    cdef double _first_rate, _last_rate, _first_convexity

    cdef int _start_over(self) except -1 nogil
    cdef int _move_cursor(self) except -1 nogil
    cdef int _next_critical(self) noexcept nogil
    cdef int _tidy(self) except -1 nogil
    cdef int _try(self) except -1 nogil
    cdef int _take(self, int first) except -1 nogil
    cdef bint _accepts(self, double tolerance) noexcept nogil
    cdef double _surcharge(self, Solution solution) noexcept nogil
    cdef double _tolerance(self) noexcept nogil
