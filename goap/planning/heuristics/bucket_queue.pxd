cimport cython
from libc.stdint cimport int64_t
from libcpp.queue cimport priority_queue
from libcpp.utility cimport pair
from libcpp.vector cimport vector


@cython.final
cdef class BucketQueue:
    cdef int64_t cost
    cdef vector[vector[int]] _buckets
    cdef int64_t _lowest, _highest
    cdef priority_queue[pair[int64_t, int]] _heap

    cdef int push(self, int64_t cost, int item) except -1 nogil
    cdef int pop(self) noexcept nogil
    cdef void clear(self) noexcept nogil
