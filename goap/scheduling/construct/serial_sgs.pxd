cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.core.runtime.meter cimport Meter
from goap.scheduling.encoding.calendars cimport NONE
from goap.scheduling.encoding.engine cimport Solution
from goap.scheduling.encoding.problem_data cimport ProblemData
from goap.scheduling.encoding.profiles cimport Profiles


# What a search may decide about one operation, besides its place in the list. With a mode of
# NONE the SGS picks one. `goes_last` keeps it out of gaps, where it might add changeover time.
cdef struct Choice:
    int mode
    bint goes_last


cdef inline Choice free_choice() noexcept nogil:
    return Choice(mode=NONE, goes_last=False)


# Work or a changeover with its times. A negative mode books nothing.
cdef struct Timed:
    int mode
    int start
    int end


# An operation on a machine that has changeovers, with the changeover before it.
cdef struct SequenceEntry:
    int operation
    int product
    int start
    int end
    Timed changeover


# Where an operation would go: its index in its machine's sequence (NONE if the machine has no
# changeovers), and the changeovers that would come before and after it.
cdef struct Placement:
    Timed work
    int gap
    Timed before
    Timed after


@cython.final
cdef class SerialSGS:
    cdef readonly Solution solution
    cdef ProblemData _data
    cdef Meter _meter
    cdef Profiles _profiles
    # For each machine with changeovers, its operations by start. Each one's changeover lies
    # between it and the one before, and has its crew booked in the profiles.
    cdef vector[vector[SequenceEntry]] _sequences
    cdef vector[int] _pinned
    cdef int64_t _violation

    cdef int begin(self, Choice* choices) except -1 nogil
    cdef int find(self, int operation, Choice choice, Placement* found) except -1 nogil
    cdef int commit(self, int operation, Placement* placement) except -1 nogil
    cdef int conclude(self) except -1 nogil
    cdef int _ready(self, int operation) noexcept nogil
    cdef int _pin(self, int operation, int preferred) except -1 nogil
    cdef bint _probe(
        self, int mode_id, int ready, int latest, bint goes_last, Placement* found
    ) except -1 nogil
    cdef bint _probe_gap(
        self, int mode_id, int ready, int latest, int gap, Placement* found
    ) except -1 nogil
    cdef bint _fit(self, Timed* changeover, int time, int hint, int deadline) noexcept nogil
    cdef int _minutes(self, int changeover) noexcept nogil
    cdef int _book(self, Timed* timed, int sign) except -1 nogil
