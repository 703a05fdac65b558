cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.core.runtime.meter cimport Meter
from goap.planning.heuristics.relaxed cimport IntLists
from goap.planning.search.evaluator cimport Evaluator, State


@cython.final
cdef class StubbornSets:
    cdef bint is_on
    cdef Evaluator _evaluator
    cdef Meter _meter
    cdef vector[int] _goal, _precondition_start, _preconditions, _effect_start, _effects
    cdef IntLists _achievers, _dependers
    cdef vector[int] _first_fact, _pending
    cdef vector[int64_t] _operator_in, _achievers_in, _dependers_in, _siblings_in
    cdef int64_t _round, _offered, _dropped

    cdef int prune(self, State state, vector[int]* operators) except -1 nogil
    cdef int _unmet(self, int* facts, int count, State state) noexcept nogil
    cdef int _add_interfering(self, int operator) except -1 nogil
    cdef int _add_achievers(self, int fact) except -1 nogil
    cdef int _add(self, int* operators, int count) except -1 nogil
