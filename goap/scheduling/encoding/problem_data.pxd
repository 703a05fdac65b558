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
    EARLINESS = 5
    MOVES = 6
    MEASURE_COUNT = 7
    # A score is how far hard rules are broken, then up to five levels, then a tie-break.
    VIOLATION = 0
    FIRST_LEVEL = 1
    TIE_BREAK = 6
    SCORE_SIZE = 7
    # The points of an operation.
    START = 0
    END = 1
    FINISH = 2
    # What breaking a hard rule costs, where a search has only one number to go by.
    PER_MINUTE_BROKEN = 1000000


cdef struct Measures:
    int64_t of[7]


cdef struct Score:
    int64_t level[7]


# This and the structs below repeat the rows of task.py, which explains their fields. Rows are
# copied in as bytes, so the fields must be ints in the same order.
cdef struct OperationData:
    int job
    int release
    int first_mode
    int end_mode
    int is_planned
    int baseline
    int is_pinned
    int is_running
    int until


cdef struct ModeData:
    int operation
    int machine
    int calendar
    int duration
    int wait
    int pausable
    int fixed
    int hint
    int baseline
    int product
    int first_need
    int end_need


cdef struct ModeRules:
    int hold
    int holder
    int shared
    int cycle
    int follows
    int load
    int room
    int variants


cdef struct LagData:
    int source
    int source_point
    int target
    int target_point
    int lag


cdef struct TransferData:
    int source
    int target
    int lots
    int made
    int needed


cdef struct ResourceNeed:
    int resource
    int amount


# One end of a precedence arc, as seen from the other.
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
    cdef readonly frozenset features
    cdef readonly object task
    cdef int size, now, horizon
    cdef int64_t promised
    cdef vector[OperationData] operations
    cdef vector[ModeData] modes
    cdef vector[ModeRules] rules
    cdef vector[ResourceNeed] needs
    cdef vector[LagData] lags
    cdef vector[TransferData] transfers
    # `groups` has each operation's group of lags and holds, if there are any.
    cdef vector[int] lot_minutes, groups
    # Operation i's predecessors run from `predecessor_start[i]` up to `predecessor_start[i + 1]`,
    # and its successors likewise. A predecessor always has the lower number.
    cdef vector[PrecedenceData] predecessors, successors
    cdef vector[int] predecessor_start, successor_start, changeovers
    cdef vector[JobData] jobs
    # By job: its operations, and the last of them or NONE.
    cdef vector[vector[int]] operations_of
    cdef vector[int] last_of_job
    cdef vector[int64_t] weights, early_weights
    cdef vector[ResourceData] resources
    # By resource, the number of its first unit; then the number of all units, up to NEVER.
    cdef vector[int] first_unit
    cdef vector[Measures] levels
    cdef Calendars calendars

    cdef bint changes_over(self, int machine) noexcept nogil
    cdef int changeover(self, int machine, int before, int after) noexcept nogil
    cdef int finish(self, int mode_id, int start) noexcept nogil
    cdef int least_start(self, int mode_id, int point, int time) noexcept nogil
    cdef int fed_from(
        self, TransferData* transfer, int source_mode, int source_start, int mode_id
    ) noexcept nogil
    cdef void count_job(self, Measures* measures, int job, int finish) noexcept nogil
    cdef int64_t job_cost(self, int job, int finish) noexcept nogil
    cdef double job_price(self, int job, int finish) noexcept nogil
    cdef int64_t weigh(self, Measures* measures, int level) noexcept nogil
    cdef Score score(self, Measures* measures) noexcept nogil


cdef Measures no_measures() noexcept nogil
cdef Score worst_score() noexcept nogil
cdef bint is_better(Score* score, Score* other) noexcept nogil
