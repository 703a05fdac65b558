cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from goap.planning.search.evaluator cimport State
from goap.planning.search.local.group_space cimport GroupSpace


# Steps that can be taken, though they need not reach the goal. `states` and `costs` have the
# state and the ticks so far before each step, and after the last.
cdef struct Trace:
    vector[int] groups
    vector[int] operators
    vector[uint64_t] states
    vector[double] costs


# What follows the first `origin` steps of the plan: a group, or `~i` for its step `i`.
cdef struct Edit:
    int origin
    vector[int] steps


@cython.final
cdef class PlanEditor:
    cdef GroupSpace groups
    cdef Trace plan, _spare
    cdef Edit edit
    cdef vector[uint64_t] state, _successor
    cdef double cost, detour
    cdef int words
    cdef bint _was_replayed
    cdef vector[int] goals, _other_goals, _goal_of_bit
    cdef vector[int64_t] weights
    cdef vector[uint64_t] _goal_mask, _goal_bits

    cdef int length(self) noexcept nogil
    cdef State before(self, int position) noexcept nogil
    cdef void begin(self, int position) noexcept nogil
    cdef bint take(self, int group) except -1 nogil
    cdef bint follow(self, int first, int end, bint skips, double most) except -1 nogil
    cdef bint is_back_at(self, int position) noexcept nogil
    cdef bint rejoins(self, int group, int position) except -1 nogil
    cdef int64_t unmet(self, State state) except -1 nogil
    cdef bint meets(self, int goal, State state) except -1 nogil
    cdef int commit(self, Edit* edit) except -1 nogil
    cdef int _step(self, int step) except -2 nogil
