from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.planning.heuristics.relaxed cimport RelaxationHeuristic
from goap.planning.search.evaluator cimport State
from goap.planning.search.timed.network cimport TemporalNetwork


cdef struct Label:
    int64_t time
    int effort
    int missing


cdef class TimedRelaxedPlan(RelaxationHeuristic):
    cdef vector[int] plan, weight
    cdef double time_weight
    cdef int64_t finish, lateness
    cdef TemporalNetwork _network
    cdef vector[Label] _fresh, _rules, _reached
    cdef vector[int] _supporter, _pending, _repeats

    cdef int64_t estimate(self, State state) except -1 nogil
    cdef bint has(self, int operator) noexcept nogil
    cdef int _fire(self, int rule, State state) except -1 nogil
    cdef int64_t _repeats_of(self, int rule) noexcept nogil
    cdef int64_t _extract(self) except -1 nogil
