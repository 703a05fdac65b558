cimport cython
from libc.stdint cimport int64_t
from libcpp.utility cimport pair
from libcpp.vector cimport vector

ctypedef pair[int64_t, int64_t] Pair


# Work to be done between two points on a resource's own scale.
cdef struct Load:
    int64_t release
    int64_t deadline
    int64_t size
    int64_t new_release
    int64_t scratch
    int option
    bint is_certain


@cython.final
cdef class OneResource:
    cdef vector[Load] loads
    cdef vector[Pair] _heap

    cdef bint is_overloaded(self) except -1 nogil
    cdef bint raise_releases(self) noexcept nogil
    cdef void mirror(self) noexcept nogil
