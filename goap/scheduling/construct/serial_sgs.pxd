cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from goap.scheduling.construct.decoder cimport Choice, Decoder
from goap.scheduling.construct.side_constraints cimport SideConstraints
from goap.scheduling.encoding.profiles cimport Profiles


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
cdef class SerialSGS(Decoder):
    cdef Profiles _profiles
    cdef SideConstraints _sides
    # For each machine with changeovers, its operations by start. Each one's changeover lies
    # between it and the one before, and has its crew booked in the profiles.
    cdef vector[vector[SequenceEntry]] _sequences, _saved
    # By position.
    cdef vector[Placement] _placements
    cdef vector[int] _pinned, _positions
    cdef uint64_t _fingerprint
    # That of the pinned operations, and how many more bookings this list may take back.
    cdef int64_t _violation, _patience

    cdef int _begin(self) except -1 nogil
    cdef double _cost(self, int operation, Placement* placement) noexcept nogil
    cdef int _find(self, int operation, Choice* choice, Placement* found) except -1 nogil
    cdef bint _choose(
        self, int operation, Choice* choice, bint heeds_stock, Placement* found
    ) except -1 nogil
    cdef int _commit(self, int operation, Placement* placement) except -1 nogil
    cdef int _take_back(self, int operation, Placement* placement) except -1 nogil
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
