cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.scheduling.encoding.calendars cimport Calendars


cdef enum:
    MAKESPAN = 0
    TARDINESS = 1
    LATE_ORDERS = 2
    FLOW_TIME = 3
    CHANGEOVER_TIME = 4
    MOVES = 5
    MEASURE_COUNT = 6
    # A score is how far hard rules are broken, then up to five ranks, then a tie-break.
    VIOLATION = 0
    FIRST_RANK = 1
    TIE_BREAK = 6
    SCORE_SIZE = 7


cdef struct Measures:
    int64_t of[6]


cdef struct Score:
    int64_t rank[7]


cdef struct OperationData:
    int job
    int release
    int first_option
    int end_option
    int is_planned
    int stay
    int is_pinned


cdef struct ModeData:
    int operation
    int machine
    int calendar
    int duration
    int wait
    int pausable
    int fixed
    int hint
    int stay
    int product
    int first_need
    int end_need


cdef struct Need:
    int resource
    int amount


cdef struct PrecedenceData:
    int operation
    int lag


cdef struct JobData:
    int release
    int due
    int deadline
    int finished


cdef struct ResourceData:
    int capacity
    int calendar
    int table
    int width


@cython.final
cdef class ProblemData:
    cdef int size, now, horizon
    cdef int64_t promised
    cdef vector[OperationData] operations
    cdef vector[ModeData] options
    cdef vector[Need] needs
    cdef vector[PrecedenceData] earlier, later
    cdef vector[int] earlier_start, later_start, changeovers
    cdef vector[JobData] jobs
    cdef vector[int64_t] weights
    cdef vector[ResourceData] resources
    cdef vector[Measures] ranks
    cdef Calendars calendars

    cdef bint changes_over(self, int machine) noexcept nogil
    cdef int changeover(self, int machine, int before, int after) noexcept nogil
    cdef int finish(self, int option, int start) noexcept nogil
    cdef void count_job(self, Measures* measures, int job, int finish) noexcept nogil
    cdef int64_t weigh(self, Measures* measures, int rank) noexcept nogil
    cdef Score score(self, Measures* measures) noexcept nogil


cdef Measures no_measures() noexcept nogil
cdef Score worst_score() noexcept nogil
cdef bint is_better(Score* score, Score* other) noexcept nogil
