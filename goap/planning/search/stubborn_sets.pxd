cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.core.runtime.meter cimport Meter
from goap.planning.search.evaluator cimport Evaluator, State


@cython.final
cdef class StubbornSets:
    cdef bint is_on
    cdef Evaluator _evaluator
    cdef Meter _meter
    cdef vector[int] _goal, _need_start, _needs, _effect_start, _effects
    cdef vector[int] _maker_start, _makers, _user_start, _users, _first_fact, _pending
    cdef vector[int64_t] _operator_in, _makers_in, _users_in, _rivals_in
    cdef int64_t _round, _offered, _dropped

    cdef int prune(self, State state, vector[int]* operators) except -1 nogil
    cdef int _unmet(self, int* facts, int count, State state) noexcept nogil
    cdef int _add_interfering(self, int operator) except -1 nogil
    cdef int _add_makers(self, int fact) except -1 nogil
    cdef int _add(self, int* operators, int count) except -1 nogil
