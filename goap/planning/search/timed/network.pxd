cimport cython
from libc.stdint cimport int64_t
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from goap.core.runtime.meter cimport Meter
from goap.planning.search.evaluator cimport Evaluator, State
from goap.planning.search.timed.operators cimport TimedOperators


# The same numbering as `UseKind` in grounding/timed/uses.py.
cdef enum UseKind:
    READ
    INCREASE
    SET
    HOLD
    RELEASE
    WINDOW
    RESOURCE
    SLACK


cdef struct Use:
    int slot
    int value
    signed char kind
    signed char first
    signed char last
    signed char lead
    signed char trail


# A step that is taken whole, one end of a split step, or an event.
cdef struct Point:
    int64_t time
    int64_t latest
    int64_t length
    int64_t lateness
    int operator
    int first_edge
    int cause


cdef struct Edge:
    int64_t weight
    int target
    int next


# A use that has been made: one of a group, or a token of a resource or of slack.
cdef struct Member:
    int64_t offset
    int64_t amount
    int point
    int trail
    int next


cdef struct Slot:
    int64_t group_end
    int64_t previous_end
    int group
    int previous
    int kind
    int value
    int known
    int holders


cdef struct Totals:
    int64_t makespan
    int64_t lateness
    int last
    int events


cdef struct Mark:
    Totals totals
    int points
    int edges
    int members
    int old_points
    int old_slots
    int old_amounts


@cython.final
cdef class TemporalNetwork:
    cdef TimedOperators operators
    cdef vector[Point] points
    cdef vector[int] point_of
    cdef Totals totals
    cdef int64_t horizon, late_by
    cdef bint is_strict
    cdef Evaluator _evaluator
    cdef Meter _meter
    cdef int64_t _separation
    cdef bint _has_splits
    cdef vector[int] _use_start, _slack_node, _has_windows, _end_of, _ends, _pending
    cdef vector[int] _window_start, _event_start, _events
    cdef vector[int64_t] _windows
    cdef vector[Use] _uses
    cdef vector[Slot] _slots
    cdef vector[Edge] _edges
    cdef vector[Member] _members
    cdef vector[Mark] _marks
    cdef vector[pair[int, Point]] _old_points
    cdef vector[pair[int, Slot]] _old_slots
    cdef vector[pair[int, int64_t]] _old_amounts

    cdef int push(self, int operator, State before, State after) except -1 nogil
    cdef void pop(self) noexcept nogil
    cdef int64_t earliest(self, int operator, int64_t ready) noexcept nogil
    cdef int open_end(self, int flag) noexcept nogil
    cdef int _place(self, int operator, State before, State after) except -1 nogil
    cdef int _add_point(self, int operator, int64_t time, int64_t length) except -1 nogil
    cdef int _order(self, Use* use, int point) except -1 nogil
    cdef int _kind_of(self, Use* use) noexcept nogil
    cdef bint _joins(self, int kind, Use* use) noexcept nogil
    cdef int _precede_what_is_due(self, Use* use, int kind, int point) except -1 nogil
    cdef int _exchange(self, Use* use, int point, State before, State after) except -1 nogil
    cdef int64_t _slack(self, int slot, State state) except? -1 nogil
    cdef int _take(self, Use* use, int point, int64_t amount) except -1 nogil
    cdef int _add_member(self, Use* use, int point, int64_t amount) except -1 nogil
    cdef int _follow(self, int member, Use* use, int point) except -1 nogil
    cdef int _require(self, int source, int64_t weight, int target) except -1 nogil
    cdef int _delay(self, int point, int64_t time, int cause) except -1 nogil
    cdef int64_t _fit(self, int operator, int64_t time, int64_t length) noexcept nogil
