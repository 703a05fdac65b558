cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.scheduling.exact.partial cimport PartialSchedule
from goap.scheduling.encoding.problem_data cimport ProblemData, Score
from goap.scheduling.exact.time_windows cimport Span, TimeWindowPropagator


@cython.final
cdef class Shaver:
    cdef vector[Span] spans
    cdef Score bound
    cdef int64_t proven
    cdef bint is_refuted
    cdef ProblemData _plant
    cdef TimeWindowPropagator _windows
    cdef PartialSchedule _root
    cdef int64_t _unrefuted
    cdef int _side, _depth, _unshaved
    cdef bint _is_stale

    cdef void tighten(self, Score bound) noexcept nogil
    cdef bint advance(self) except -1 nogil
    cdef int _settle(self) except -1 nogil
    cdef int _bisect(self) except -1 nogil
    cdef bint _shave(self) except -1 nogil
