cimport cython
from libc.stdint cimport int64_t
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from goap.core.runtime.meter cimport Meter
from goap.scheduling.encoding.calendars cimport Calendars
from goap.scheduling.exact.partial cimport PartialSchedule
from goap.scheduling.encoding.problem_data cimport ProblemData, Score
from goap.scheduling.exact.edge_finding cimport ResourceFilter

ctypedef vector[pair[int, int]] Pairs


# A mode starts no sooner than `start` and ends no later than `end`. NEVER rules it out.
cdef struct TimeWindow:
    int start
    int end
    # The round of its last change. Constraints with no fresh change are skipped.
    int changed_in


# Over the modes that an operation has left: the soonest that it is done, with its wait, and the
# latest that it starts.
cdef struct Hull:
    int done
    int last_start
    int mode_count


@cython.final
cdef class TimeWindowPropagator:
    cdef vector[TimeWindow] windows
    cdef vector[Hull] hulls
    # A lower bound on the score of any completion.
    cdef Score least
    cdef ProblemData _data
    cdef Calendars _calendars
    cdef Meter _meter
    cdef PartialSchedule _state
    cdef ResourceFilter _resource
    cdef vector[Pairs] _members, _supplies
    cdef vector[int] _is_disjunctive, _finish
    cdef int _round
    cdef bint _has_changed

    cdef int reset(self, vector[TimeWindow]* windows) except -1 nogil
    cdef void narrow(self, int mode_id, int start, int end) noexcept nogil
    cdef bint propagate(self, PartialSchedule state, Score* bound) except -1 nogil
    cdef bint _forward_pass(self) noexcept nogil
    cdef bint _apply_bound(self, Score* bound) noexcept nogil
    cdef bint _backward_pass(self) noexcept nogil
    cdef bint _filter_disjunctive(self, int constraint) except -1 nogil
    cdef bint _check_overload(self, int constraint) except -1 nogil
    cdef int64_t _supply(self, int constraint, int time) noexcept nogil
