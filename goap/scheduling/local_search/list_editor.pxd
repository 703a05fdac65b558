cimport cython
from libc.stdint cimport int64_t
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from goap.scheduling.construct.decoder cimport Choice, Decoder
from goap.scheduling.encoding.engine cimport Solution
from goap.scheduling.encoding.problem_data cimport ProblemData


cdef struct OldChoice:
    int operation
    Choice choice


@cython.final
cdef class ListEditor:
    # Nothing outside these positions has changed since the last `keep`.
    cdef int first, end
    cdef int64_t work
    # Some precedence joins two jobs.
    cdef bint are_jobs_linked
    # The list as it was kept.
    cdef vector[int] kept
    cdef ProblemData _data
    cdef Decoder _decoder
    cdef vector[OldChoice] _old_choices
    # No precedence joins two runs of the list, so they may go in any order.
    cdef bint _are_runs_free
    cdef vector[int64_t] _marked
    cdef int64_t _mark
    cdef vector[int] _set_aside, _before, _last_on
    cdef vector[pair[int64_t, int]] _keys

    cdef int reset(self, bint keeps_runs) except -1 nogil
    cdef void keep(self) noexcept nogil
    cdef void undo(self) noexcept nogil
    cdef void touch(self, int first, int end) noexcept nogil
    cdef Choice* choice(self, int position) except NULL nogil
    cdef int run_end(self, int position) noexcept nogil
    cdef int shift(self, int source, int count, int target) except -1 nogil
    cdef int rotate(self, int first, int middle, int end, bint is_forward) except -1 nogil
    cdef int sort_by_start(self, Solution solution, bint are_changeovers_late) except -1 nogil
    cdef int regroup(self, Solution solution) except -1 nogil
