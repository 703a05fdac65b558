from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.planning.search.evaluator cimport Fact, State
from goap.planning.heuristics.bucket_queue cimport BucketQueue
from goap.planning.heuristics.base cimport Heuristic


cdef enum:
    ALWAYS = 0
    GOAL = 1


# Many lists end to end: list `i` is `items[start[i] : start[i + 1]]`.
cdef struct IntLists:
    vector[int] start
    vector[int] items


cdef class RelaxationHeuristic(Heuristic):
    cdef int rule_count
    cdef int64_t size
    cdef vector[int] condition_start, conditions, effect_start, effects
    cdef IntLists condition_of
    cdef vector[int] owner, numeric_rules
    cdef readonly vector[int] given
    cdef vector[int64_t] gain, operator_cost
    cdef vector[int64_t] cost
    cdef readonly vector[int64_t] shortfall
    cdef BucketQueue queue
    cdef vector[Fact] _facts
    cdef vector[int] _fact_propositions, _test_propositions, _tests

    cdef int start(self, State state) except -1 nogil


cdef IntLists invert(vector[int] start, vector[int] items, int count) except *
cdef int64_t scaled_up(int64_t value, int64_t numerator, int64_t denominator) noexcept nogil
