cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from goap.planning.heuristics.relaxed cimport IntLists
from goap.planning.search.evaluator cimport Fact, State
from goap.planning.search.space cimport StateSpace


# Some bits of one word of a state.
cdef struct Bits:
    uint64_t mask
    int word


cdef struct BitSets:
    vector[int] start
    vector[Bits] items


# The members whose plain preconditions hold are among `members.items[first:end]`.
cdef struct Candidates:
    uint64_t key
    int first
    int end


@cython.final
cdef class GroupSpace:
    cdef StateSpace space
    cdef IntLists members, constraints, preconditions
    cdef BitSets selectors, footprints
    cdef vector[Candidates] _cache
    cdef int count

    cdef int take(self, int group, State state, State successor, double* cost) except -2 nogil
    cdef double least_cost(self, int group, State state) except -1 nogil
    cdef bint agree(self, int group, State one, State other) noexcept nogil
    cdef void copy_footprint(self, int group, State source, State target) noexcept nogil
    cdef bint overlap(self, int one, int other) noexcept nogil
    cdef Candidates* _candidates(self, int group, State state) except NULL nogil
    cdef bint _is_enabled(self, int operator, State state) noexcept nogil


cdef IntLists int_lists(object lists) except *
cdef BitSets bit_sets(object masks) except *
