from libc.stdint cimport int64_t

from goap.core.runtime.open_list cimport OpenList
from goap.planning.heuristics.landmark_cache cimport LandmarkCache
from goap.planning.search.base cimport Search
from goap.planning.search.space cimport Cost


cdef class AStar(Search):
    cdef OpenList open
    cdef LandmarkCache landmarks
    cdef bint is_admissible
    cdef int parent
    cdef size_t cursor

    cdef int advance(self) except -1 nogil
    cdef int generate(self, int operator, Cost g) except -1 nogil
    cdef int visit(self, int index, int64_t f) except -1 nogil
    cdef int expand(self, int index) except -1 nogil
    cdef int _push(self, int index) except -1 nogil
    cdef int64_t _inherited_h(self, int operator, Cost g) noexcept nogil
