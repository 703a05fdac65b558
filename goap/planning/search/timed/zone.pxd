cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector


cdef enum:
    ORIGIN = 0
    NOW = 1
    FIRST_END = 2
    MOST_RUNNING = 12
    STRIDE = 14


@cython.final
cdef class Zone:
    cdef int size
    cdef vector[int64_t] _bounds

    cdef int64_t soonest(self, int point) noexcept nogil
    cdef void wait(self) noexcept nogil
    cdef bint require(self, int first, int second, int64_t most) noexcept nogil
    cdef void insert(self, int point, int64_t least, int64_t most) noexcept nogil
    cdef void remove(self, int point) noexcept nogil
    cdef void load(self, const int64_t* stored, int size) noexcept nogil
    cdef void store(self, int64_t* stored) noexcept nogil


cdef bint includes(const int64_t* outer, const int64_t* inner, int size, bint may_be_later) noexcept nogil
