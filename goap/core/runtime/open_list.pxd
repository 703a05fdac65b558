cimport cython
from libc.stdint cimport int64_t
from libcpp.map cimport map
from libcpp.utility cimport pair

from goap.core.runtime.block cimport Block
from goap.core.runtime.meter cimport Meter

ctypedef pair[int64_t, int64_t] Key


cdef struct Entry:
    int state
    int operator
    int next


cdef struct Bucket:
    int head
    int tail


@cython.final
cdef class OpenList:
    cdef map[Key, Bucket] _buckets
    cdef Key _last_key
    cdef Bucket* _last_bucket
    cdef Block _entries
    cdef int _used, _free
    cdef int64_t _most_buckets
    cdef Meter _meter

    cdef bint empty(self) noexcept nogil
    cdef int64_t least(self) noexcept nogil
    cdef int push(self, int64_t key, int64_t tie_break, int state, int operator) except -1 nogil
    cdef Entry pop(self) noexcept nogil
