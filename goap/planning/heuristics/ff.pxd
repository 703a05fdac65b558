from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.planning.search.evaluator cimport State
from goap.planning.heuristics.relaxed cimport RelaxationHeuristic


# Two 32-bit numbers, since resetting and sweeping the rules is most of the heuristic's time.
cdef struct Rule:
    int missing
    int total


cdef class FastForward(RelaxationHeuristic):
    cdef bint _is_additive
    cdef int64_t unmet_goals, squared_shortfall
    cdef vector[Rule] _fresh_rules, _rules
    cdef vector[int] _best_supporter, _pending, _plan
    cdef vector[int64_t] _repeats, _order

    cdef int64_t estimate(self, State state) except -1 nogil
    cdef bint prefers(self, int operator) noexcept nogil
    cdef int ordered_plan(self, vector[int]* operators) except -1 nogil
    cdef int64_t _repeats_of(self, int rule) noexcept nogil
    cdef int _explore(self) except -1 nogil
    cdef int _extract_plan(self) except -1 nogil
