cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from goap.scheduling.encoding.calendars cimport Calendars
from goap.scheduling.encoding.engine cimport Placed
from goap.scheduling.encoding.problem_data cimport ModeData, ModeRules, ProblemData


# How many of a pool are not there, from this time until the next's.
cdef struct Absence:
    int time
    int count


# The latest cycle of one kind. `duration` is that of its leading lot, and `room` what is left.
cdef struct LastCycle:
    int start
    int end
    int duration
    int room


@cython.final
cdef class Units:
    # A state has, from `first_unit[resource]` on, when each unit comes free, the soonest first. A
    # unit that is held comes free NEVER. Then come each resource's set-up, and the last cycles.
    cdef int* state
    cdef vector[int] empty_state
    cdef uint64_t fingerprint
    cdef int64_t work
    cdef ProblemData _data
    cdef Calendars _calendars
    cdef vector[vector[Absence]] _absences
    cdef vector[int] _first_unit
    cdef int _set_ups, _cycles
    cdef bint _has_rules, _has_absences

    cdef int probe(self, int mode_id, int ready, Placed* found) noexcept nogil
    cdef void book(self, Placed* placed) noexcept nogil
    cdef void release(self, int resource, int time) noexcept nogil
    cdef int _change_over(self, ModeData* mode, int ready, Placed* found) noexcept nogil
    cdef int _earliest(self, ModeData* mode, int time, int* end) noexcept nogil
    cdef int _short_until(self, ModeData* mode, int start, int end) noexcept nogil
    cdef LastCycle* _cycle(self, ModeRules* rules) noexcept nogil
    cdef void _take_crew(self, ModeData* mode, int start, int end) noexcept nogil
    cdef void _take(self, int resource, int amount, int start, int end) noexcept nogil
