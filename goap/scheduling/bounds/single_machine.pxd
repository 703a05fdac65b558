cimport cython
from libc.stdint cimport int64_t
from libcpp.queue cimport priority_queue
from libcpp.vector cimport vector

from goap.scheduling.bounds.heads_and_tails cimport HeadsAndTails
from goap.scheduling.bounds.supply cimport Keyed, Supply


# Work that takes at least `energy`, at most `amount` at a time, and none before `head`. When it has
# had it, `tail` minutes must pass until the end, and `job_tail` until its job finishes.
cdef struct Work:
    int job
    int64_t head
    int64_t energy
    int64_t amount
    int64_t tail
    int64_t job_tail


@cython.final
cdef class SingleMachine:
    cdef Supply supply
    cdef vector[Work] works
    cdef HeadsAndTails _times
    cdef vector[Work] _chosen
    cdef vector[Keyed] _order, _other_order
    cdef vector[int64_t] _left, _ends, _dates
    cdef vector[int] _place
    cdef priority_queue[Keyed] _heap

    cdef int64_t makespan(self) except -1
    cdef int64_t parallel_makespan(self) except -1
    cdef int merge_jobs(self) except -1
    cdef int64_t added_lateness(self, vector[int] dates, int64_t least_weight) except -1
    cdef int64_t added_late_orders(self) except -1
    cdef int _run(self, vector[Work] works, bint by_tail) except -1
