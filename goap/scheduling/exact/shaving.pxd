cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.scheduling.exact.partial cimport PartialSchedule
from goap.scheduling.encoding.problem_data cimport ProblemData, Score
from goap.scheduling.exact.time_windows cimport TimeWindow, TimeWindowPropagator


@cython.final
cdef class Shaver:
    # Every schedule that beats `bound` keeps to these windows, and costs `proven` or more.
    cdef vector[TimeWindow] windows
    cdef Score bound
    cdef int64_t proven
    cdef bint is_refuted
    cdef ProblemData _data
    cdef TimeWindowPropagator _propagator
    cdef PartialSchedule _root
    # The least target that propagation has failed to refute.
    cdef int64_t _unrefuted
    cdef int _side, _depth, _unshaved
    cdef bint _is_stale

    cdef void tighten(self, Score bound) noexcept nogil
    cdef bint advance(self) except -1 nogil
    cdef int _settle(self) except -1 nogil
    cdef int _bisect(self) except -1 nogil
    cdef bint _shave(self) except -1 nogil
