from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from goap.core.runtime.meter cimport Meter
from goap.scheduling.encoding.calendars cimport NONE
from goap.scheduling.encoding.engine cimport Solution
from goap.scheduling.encoding.problem_data cimport ProblemData


cdef enum:
    # The violation, in minutes, that an operation or changeover with no place at all counts as.
    NO_PLACE = 16777216


# What a search may decide about one operation, besides its place in the list. With a mode of
# NONE the decoder picks one. `goes_last` keeps it out of gaps, where it might add changeover time.
# Where waiting pays, it finishes no sooner than `finish_from`, or as late as it can by `finish_by`.
cdef struct Choice:
    int mode
    bint goes_last
    int finish_from
    int finish_by


cdef inline Choice free_choice() noexcept nogil:
    return Choice(mode=NONE, goes_last=False, finish_from=0, finish_by=0)


cdef inline uint64_t scrambled(uint64_t number, uint64_t time) noexcept nogil:
    """Sums of these tell sets apart."""
    cdef uint64_t mixed = ((number << 32) + time + 1) * 0x9E3779B97F4A7C15ULL
    return (mixed ^ mixed >> 29) * 0xBF58476D1CE4E5B9ULL


cdef class Decoder:
    cdef readonly Solution solution
    cdef ProblemData data
    cdef Meter meter
    # The list, and by operation the choices. A search changes them in place, from `fixed` on.
    cdef vector[int] order
    cdef vector[Choice] choices
    # The first `position` of the list are placed, and `rewind` keeps the first `fixed`.
    cdef int fixed, position
    # By length, what that prefix adds to the first level of the objective, but for the makespan.
    cdef vector[double] prefix_costs
    # `prefix_costs` also has each job's weighted tardiness times its minutes late times this.
    cdef double convexity
    # By length, a hash of what the prefix leaves behind besides its operations' modes and times.
    cdef vector[uint64_t] fingerprints
    # Whether an operation's times may depend on those that come later in the list.
    cdef bint looks_ahead
    cdef bint fills_gaps
    # By operation, numbers that add up to 0 over whole groups, and all but never otherwise.
    cdef vector[uint64_t] _shares

    cdef int fix(self, int length) except -1 nogil
    cdef int rewind(self) except -1 nogil
    cdef int extend(self, int length) except -1 nogil
    cdef int closed(self, int length) noexcept nogil
    cdef int settle(self) except -1 nogil
    cdef bint is_broken(self) noexcept nogil
    cdef int conclude(self) except -1 nogil
    cdef double surcharge(self, int job, int finish) noexcept nogil
    cdef int run(self) except -1 nogil
