cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from goap.planning.heuristics.relaxed cimport IntLists
from goap.planning.search.local.editor cimport Edit, PlanEditor
from goap.planning.search.local.group_space cimport GroupSpace


@cython.final
cdef class Reinsertion:
    cdef PlanEditor editor
    cdef GroupSpace groups
    cdef IntLists needs, setters, achievers
    cdef vector[int] serves_goal, was_met, is_quota, resets, _open, _is_marked
    cdef Edit _best, _part
    cdef vector[uint64_t] _best_end
    cdef int64_t _best_unmet
    cdef double _best_cost, _best_detour
    cdef uint64_t seed

    cdef int ruin(self) except -1 nogil
    cdef bint recreate(self, double most, int failures) except -1 nogil
    cdef int force(self) except -1 nogil
    cdef int trim(self) except -1 nogil
    cdef int near(self, int group, int first) except -1 nogil
    cdef int count_open_goals(self) except -1 nogil
    cdef bint _achieve(self, int goal) except -1 nogil
    cdef bint _achieve_in_parts(self, int goal, double most) except -1 nogil
    cdef double _gap(self, int goal, uint64_t* state) except? -1 nogil
    cdef int _scan(self, int goal, int before, int after, bint ejects) except -1 nogil
    cdef int _try_everywhere(self, int goal, int before, int group, int after, bint ejects) except -1 nogil
    cdef bint _enable_and_take(self, int group, int depth) except -1 nogil
    cdef void _mark_string(self, int centre) noexcept nogil
    cdef int _remove_marked(self) except -1 nogil
