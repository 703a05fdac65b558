from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from goap.core.runtime.meter cimport Meter
from goap.planning.search.dominance cimport Dominance
from goap.planning.search.evaluator cimport Evaluator
from goap.planning.heuristics.base cimport Heuristic
from goap.planning.search.space cimport Cost, StateSpace
from goap.core.runtime.state_store cimport StateStore
from goap.planning.search.stubborn_sets cimport StubbornSets
from goap.planning.search.symmetry cimport Symmetry


cdef class Search:
    cdef StateSpace space
    cdef Evaluator evaluator
    cdef Meter meter
    cdef Heuristic heuristic
    cdef StateStore store
    cdef public Symmetry symmetry
    cdef public StubbornSets stubborn
    cdef public Dominance dominance
    cdef Cost bound
    cdef int64_t proven_f
    cdef readonly bint exhausted
    cdef readonly int64_t work
    cdef readonly vector[int64_t] blocked
    cdef vector[uint64_t] current, successor
    cdef vector[int] applicable
    cdef bint skips_overflow
    cdef int _found, _undefined_goal, _overflow_state, _overflow_operator

    cdef int advance(self) except -1 nogil
    cdef void load(self, int index) noexcept nogil
    cdef int list_applicable(self, int index) except -1 nogil
    cdef int prune_applicable(self) except -1 nogil
    cdef bint step(self, int index, int operator, Cost* cost) except -1 nogil
    cdef bint keeps_constraints(self, int index) except -1 nogil
    cdef bint accept_if_goal(self, int index) except -1 nogil
    cdef bint admit(self, int index) except -1 nogil
    cdef bint is_outdone(self, int index) noexcept nogil
    cdef int run_out_of_states(self) except -1 nogil
    cdef int _check(self, int outcome, int index, int operator) except -1 nogil
    cdef int _fail(self, int outcome, int index, int operator) except -1 with gil
    cdef list _path(self, int index)
