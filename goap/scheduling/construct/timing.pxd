cimport cython
from libc.stdint cimport int64_t
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from goap.core.runtime.meter cimport Meter
from goap.scheduling.encoding.engine cimport Solution
from goap.scheduling.encoding.problem_data cimport Measures, ProblemData

# A time, negated so that a heap has the soonest on top, and by how much the slope rises there.
ctypedef pair[int64_t, int64_t] Breakpoint


# The operations on one unit from some one on. Times are the unit's working minutes at an
# operation's end, plus all the `work` that follows it, so that they may never fall along the chain.
cdef struct Chain:
    vector[Breakpoint] breakpoints
    int64_t work
    int start


@cython.final
cdef class Timing:
    # By operation, the time that it should not finish before.
    cdef vector[int] finishes
    cdef ProblemData _data
    cdef Meter _meter
    # The weights of the first level that counts earliness, and the sum of all levels before it.
    cdef Measures _weights, _ahead
    cdef vector[Chain] _chains
    cdef vector[int] _last_starts, _job_finishes

    cdef int aim(self, int* order, Solution solution) except -1 nogil
    cdef Chain* _chain_for(self, int machine, int end) noexcept nogil
    cdef int _latest_finish(self, int job, int makespan) noexcept nogil
