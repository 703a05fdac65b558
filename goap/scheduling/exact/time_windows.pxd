cimport cython
from libc.stdint cimport int64_t
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from goap.core.runtime.meter cimport Meter
from goap.scheduling.encoding.calendars cimport Calendars
from goap.scheduling.exact.partial cimport PartialSchedule
from goap.scheduling.encoding.problem_data cimport ProblemData, Score
from goap.scheduling.exact.one_resource cimport OneResource

ctypedef vector[pair[int, int]] Pairs


# An option starts no sooner than `start` and ends no later than `end`. NEVER rules it out.
cdef struct Span:
    int start
    int end
    int changed_in


cdef struct Hull:
    int done
    int last_start
    int option_count


@cython.final
cdef class TimeWindowPropagator:
    cdef vector[Span] spans
    cdef vector[Hull] hulls
    cdef Score least
    cdef ProblemData _plant
    cdef Calendars _calendars
    cdef Meter _meter
    cdef PartialSchedule _state
    cdef OneResource _resource
    cdef vector[Pairs] _members, _supplies
    cdef vector[int] _is_sequenced, _finish
    cdef int _round
    cdef bint _has_changed

    cdef int reset(self, vector[Span]* spans) except -1 nogil
    cdef void narrow(self, int option, int start, int end) noexcept nogil
    cdef bint propagate(self, PartialSchedule state, Score* bound) except -1 nogil
    cdef bint _push_later(self) noexcept nogil
    cdef bint _apply_bound(self, Score* bound) noexcept nogil
    cdef bint _pull_earlier(self) noexcept nogil
    cdef bint _sequence(self, int group) except -1 nogil
    cdef bint _check_load(self, int group) except -1 nogil
    cdef int64_t _supply(self, int group, int time) noexcept nogil
