cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.scheduling.bounds.heads_and_tails cimport HeadsAndTails
from goap.scheduling.bounds.single_machine cimport SingleMachine
from goap.scheduling.bounds.supply cimport Demands
from goap.scheduling.encoding.problem_data cimport Measures, ProblemData


@cython.final
cdef class FirstBounds:
    cdef readonly HeadsAndTails times
    cdef readonly Demands demands
    cdef readonly dict by_relaxation
    cdef readonly int64_t jobs_alone
    cdef ProblemData _data
    cdef SingleMachine _machine
    cdef Measures _alone
    # By resource, the operations that may take it.
    cdef vector[vector[int]] _users
    cdef vector[int] _dues, _releases, _seen
    cdef vector[char] _is_in_set
    # Weights in rising order, and the most lateness that was found among jobs of at least each.
    cdef vector[int64_t] _weights, _lateness
    cdef int _visit

    cdef int _note(self, str relaxation, int measure, int64_t bound) except -1
    cdef int _relax_capacities(self) except -1
    cdef int _choose_weights(self) except -1
    cdef list _alternatives(self)
    cdef int _load(self, vector[int] resources) except -1
    cdef int _add_work(self, int operation) except -1
    cdef int _load_item(self, int item) except -1
    cdef int _solve(self, str relaxation) except -1
    cdef int _add_set_ups(self, int machine) except -1
