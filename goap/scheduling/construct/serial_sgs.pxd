cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.core.runtime.meter cimport Meter
from goap.scheduling.construct.side_constraints cimport SideConstraints
from goap.scheduling.encoding.calendars cimport NONE
from goap.scheduling.encoding.engine cimport Solution
from goap.scheduling.encoding.problem_data cimport ProblemData
from goap.scheduling.encoding.profiles cimport Profiles


# What a search may decide about one operation, besides its place in the list. With a mode of
# NONE the SGS picks one. `goes_last` keeps it out of gaps, where it might add changeover time.
# Where waiting pays, it finishes no sooner than `finish_from`, or as late as it can by `finish_by`.
cdef struct Choice:
    int mode
    bint goes_last
    int finish_from
    int finish_by


cdef inline Choice free_choice() noexcept nogil:
    return Choice(mode=NONE, goes_last=False, finish_from=0, finish_by=0)


# Work or a changeover with its times. A negative mode books nothing.
cdef struct Timed:
    int mode
    int start
    int end


# An operation on a machine that has changeovers, with the changeover before it. It ends when it
# frees the machine.
cdef struct SequenceEntry:
    int operation
    int product
    int start
    int end
    Timed changeover


# Where an operation would go: its index in its machine's sequence (NONE if the machine has no
# changeovers), and the changeovers that would come before and after it, in place of `replaced`.
cdef struct Placement:
    Timed work
    int gap
    Timed before
    Timed after
    Timed replaced
    int held_until


@cython.final
cdef class SerialSGS:
    cdef readonly Solution solution
    cdef ProblemData _data
    cdef Meter _meter
    cdef Profiles _profiles
    cdef SideConstraints _sides
    # For each machine with changeovers, its operations by start. Each one's changeover lies
    # between it and the one before, and has its crew booked in the profiles.
    cdef vector[vector[SequenceEntry]] _sequences
    cdef vector[int] _pinned, _positions, _first_in_structure
    cdef int64_t _violation

    cdef int schedule(
        self, int* order, Choice* choices, Placement* placements, int unchanged
    ) except -1 nogil
    cdef int _reusable(self, int* order, int unchanged) except -1 nogil
    cdef int _begin(self, Choice* choices) except -1 nogil
    cdef int _find(self, int operation, Choice* choice, Placement* found) except -1 nogil
    cdef bint _choose(
        self, int operation, Choice* choice, bint heeds_stock, Placement* found
    ) except -1 nogil
    cdef int _commit(self, int operation, Placement* placement) except -1 nogil
    cdef int _take_back(self, int operation, Placement* placement) except -1 nogil
    cdef int _conclude(self, int* order, Placement* placements) except -1 nogil
    cdef bint _place(
        self, int mode_id, int ready, int latest, Choice* choice, bint heeds_stock, Placement* found
    ) except -1 nogil
    cdef bint _first_place(
        self, int mode_id, int ready, int latest, Choice* choice, bint heeds_stock, Placement* found
    ) except -1 nogil
    cdef int _ready(self, int operation) noexcept nogil
    cdef int _pin(self, int operation, int preferred) except -1 nogil
    cdef bint _probe(
        self, int mode_id, int ready, int latest, bint goes_last, Placement* found
    ) except -1 nogil
    cdef bint _probe_gap(
        self, int mode_id, int ready, int latest, int gap, Placement* found
    ) except -1 nogil
    cdef bint _fit(self, Timed* changeover, int time, int hint, int deadline) noexcept nogil
    cdef bint _fit_any(self, Timed* changeover, int time, int hint, int deadline) noexcept nogil
    cdef int _minutes(self, int changeover) noexcept nogil
    cdef int _book(self, Timed* timed, int sign) except -1 nogil
