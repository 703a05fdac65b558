cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.scheduling.bounds.supply cimport Keyed, Supply
from goap.scheduling.encoding.problem_data cimport ProblemData


# A time for each point of an operation: START, END and FINISH.
cdef struct Points:
    int64_t at[3]


# Over all the modes of an operation. `most_minutes` is NEVER if it may pause or join a cycle.
cdef struct Lengths:
    int least_minutes
    int most_minutes
    int least_wait
    int most_wait


@cython.final
cdef class HeadsAndTails:
    cdef ProblemData data
    cdef readonly bint is_impossible
    cdef vector[Points] heads, tails
    cdef vector[Lengths] lengths
    # By mode: its earliest start, or NEVER if it cannot be used.
    cdef vector[int] starts
    # By operation: the least minutes from its end to its own job's finish, and its transfers in.
    cdef vector[int] job_tails
    cdef vector[vector[int]] feeds
    # By job: its earliest and its latest finish.
    cdef vector[int] finishes, last_finishes
    # By item: operations with what they use and yield, jobs with what they yield, and receipts.
    cdef vector[vector[Keyed]] users, makers, products, receipts
    cdef bint _has_changed

    cdef int supply_of(self, int item, Supply supply) except -1
    cdef int64_t least_cost(self, int job, int64_t soonest, int64_t latest) noexcept nogil
    cdef int64_t _cost(self, int job, int64_t finish) noexcept nogil
    cdef void _raise(self, int64_t* time, int64_t least) noexcept
    cdef int _read_stock(self, object stock) except -1
    cdef int _measure(self) except -1
    cdef int _pass_forward(self) except -1
    cdef int _place(self, int operation) except -1
    cdef int _earliest_start(self, int operation, int mode_id) noexcept
    cdef int _wait_for_stock(self) except -1
    cdef int _pass_backward(self) except -1
