cimport cython
from libc.stdint cimport int64_t
from libcpp.utility cimport pair
from libcpp.vector cimport vector

ctypedef pair[int64_t, int64_t] Pair


# Work to be done between two points on a resource's own scale.
cdef struct Activity:
    int64_t release
    int64_t deadline
    int64_t size
    int64_t new_release
    # In edge finding: the earliest completion of the set's members from this one on.
    int64_t suffix_finish
    int mode
    # Its operation has no other mode left.
    bint is_certain


@cython.final
cdef class ResourceFilter:
    cdef vector[Activity] activities
    cdef vector[Pair] _heap

    cdef bint is_overloaded(self) except -1 nogil
    cdef void detectable_precedences(self) noexcept nogil
    cdef bint edge_finding(self) noexcept nogil
    cdef void mirror(self) noexcept nogil
