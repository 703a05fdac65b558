cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.scheduling.encoding.engine cimport Solution
from goap.scheduling.encoding.problem_data cimport LagData, ProblemData


# `position`, `violation` and `state` are the decoder's, from just before the first member.
cdef struct LagGroup:
    vector[int] members
    vector[LagData] lags
    int postponements
    int position
    int64_t violation
    vector[int] state


@cython.final
cdef class LagGroups:
    cdef vector[LagGroup] groups
    # By operation: its group or NONE, the lags that lead to it, and how far it has been postponed.
    cdef vector[int] group_of
    cdef vector[vector[LagData]] lags_into
    cdef vector[int] not_before
    cdef ProblemData _data
    cdef Solution _solution
    cdef vector[int] _postponed

    cdef int64_t postpone(self, int number) noexcept nogil
    cdef void forget(self) noexcept nogil
