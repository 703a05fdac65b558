cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.scheduling.encoding.problem_data cimport Measures, ProblemData, Score
from goap.scheduling.exact.learning.trail cimport Literal, Trail


# This repeats `Charge` of model.py.
cdef struct ChargeData:
    Literal when
    int measure
    int amount


@cython.final
cdef class Objective:
    # The score to beat, and a lower bound on that of any completion.
    cdef Score bound, least
    cdef vector[int] _finishes
    cdef vector[ChargeData] _charges
    # Whether each measure counts at any level.
    cdef Measures _counts
    cdef ProblemData _data
    cdef Trail _trail

    cdef bint propagate(self) noexcept nogil
    cdef int _explain(self, Measures* measures) noexcept nogil
    cdef bint _bound_job(
        self, int job, Measures* measures, int64_t slack, int* first_reason
    ) noexcept nogil
