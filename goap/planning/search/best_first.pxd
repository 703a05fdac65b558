from libc.stdint cimport int64_t

from goap.planning.search.base cimport Search
from goap.core.runtime.open_list cimport OpenList
from goap.planning.search.space cimport Cost


cdef class BestFirst(Search):
    cdef OpenList open
    cdef int expanding
    cdef size_t cursor

    cdef int advance(self) except -1 nogil
    cdef int reach(self, int operator, Cost cost) except -1 nogil
    cdef int consider(self, int index, int64_t f) except -1 nogil
    cdef int expand(self, int index) except -1 nogil
