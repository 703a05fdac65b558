from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.planning.heuristics.relaxed cimport RelaxationHeuristic
from goap.planning.search.evaluator cimport State


cdef class EarliestGoal(RelaxationHeuristic):
    cdef vector[int64_t] release
    cdef int64_t now
    cdef vector[int64_t] _lag
    cdef vector[int] _missing

    cdef int64_t estimate(self, State state) except -1 nogil
