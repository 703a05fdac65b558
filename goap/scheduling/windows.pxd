cimport cython
from libc.stdint cimport int64_t
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from goap.runtime.meter cimport Meter
from goap.scheduling.calendars cimport Calendars
from goap.scheduling.partial cimport Partial
from goap.scheduling.plant cimport Plant, Score
from goap.scheduling.relaxations cimport OneResource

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
cdef class Windows:
    cdef vector[Span] spans
    cdef vector[Hull] hulls
    cdef Score least
    cdef Plant _plant
    cdef Calendars _calendars
    cdef Meter _meter
    cdef Partial _state
    cdef OneResource _resource
    cdef vector[Pairs] _members, _supplies
    cdef vector[int] _is_sequenced, _finish
    cdef int _round
    cdef bint _has_changed

    cdef int reset(self, vector[Span]* spans) except -1 nogil
    cdef void narrow(self, int option, int start, int end) noexcept nogil
    cdef bint propagate(self, Partial state, Score* bound) except -1 nogil
    cdef bint _push_later(self) noexcept nogil
    cdef bint _apply_bound(self, Score* bound) noexcept nogil
    cdef bint _pull_earlier(self) noexcept nogil
    cdef bint _sequence(self, int group) except -1 nogil
    cdef bint _check_load(self, int group) except -1 nogil
    cdef int64_t _supply(self, int group, int time) noexcept nogil
