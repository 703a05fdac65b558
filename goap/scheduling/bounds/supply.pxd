cimport cython
from libc.stdint cimport int64_t
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from goap.scheduling.encoding.problem_data cimport ProblemData, ResourceNeed

# It sorts by its key, and then by its value.
ctypedef pair[int64_t, int64_t] Keyed


cdef inline Keyed keyed(int64_t key, int64_t value) noexcept nogil:
    cdef Keyed both
    both.first = key
    both.second = value
    return both


# By `time` there has been `total`, and from then on `rate` more comes in each minute.
cdef struct Stretch:
    int64_t time
    int64_t total
    int64_t rate


@cython.final
cdef class Demands:
    cdef ProblemData data
    # What one of a resource counts as. It is above 1 only where lots share a batch machine.
    cdef int unit
    # Mode m takes the needs from `first[m]` up to `first[m + 1]`.
    cdef vector[ResourceNeed] needs
    cdef vector[int] first
    cdef vector[vector[Keyed]] absences

    cdef int _add(self, int resource, int64_t amount, int share) except -1


@cython.final
cdef class Supply:
    cdef int64_t most_rate
    cdef vector[Keyed] _changes
    cdef vector[Stretch] _stretches

    cdef int add_resource(self, Demands demands, int resource) except -1 nogil
    cdef int add_receipt(self, int time, int64_t amount) except -1 nogil
    cdef int add_up(self, bint is_stock) except -1 nogil
    cdef int64_t until(self, int64_t time) noexcept nogil
    cdef int64_t time_of(self, int64_t total) noexcept nogil
