cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.scheduling.encoding.problem_data cimport ProblemData


cdef int64_t changeover_minutes(
    ProblemData data, int machine, int before, int after
) noexcept nogil


@cython.final
cdef class SetUps:
    cdef int _width
    cdef int64_t _work
    # The cost that is left of the arc from product b to product a is at `a * (_width + 1) + b`.
    cdef vector[int64_t] _costs
    cdef vector[int] _inside
    cdef vector[char] _is_inside, _is_active

    cdef int64_t least_minutes(
        self, ProblemData data, int machine, vector[int] products
    ) except -1
    cdef int64_t _ascend(self, int product) except -1
