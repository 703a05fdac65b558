cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.core.runtime.meter cimport Meter


cdef enum:
    # Why a bound was raised.
    DECIDED = 0
    LISTED = 1
    BY_CLAUSE = 2
    BY_ARC = 3
    # In place of a value that conflict analysis needs.
    UNNEEDED = -2147483647


# `view` is at least `value`. View 2n is variable n, and view 2n + 1 is its negation.
cdef struct Literal:
    int view
    int value


cdef inline Literal at_least(int view, int value) noexcept nogil:
    return Literal(view=view, value=value)


cdef inline Literal at_most(int view, int value) noexcept nogil:
    return Literal(view=view ^ 1, value=-value)


cdef inline Literal negated(Literal literal) noexcept nogil:
    return Literal(view=literal.view ^ 1, value=1 - literal.value)


# A clause's or an arc's number; or, if LISTED, the literals from `index` up to `end`. For an arc,
# `end` is the entry that had last raised its source.
cdef struct Reason:
    int kind
    int index
    int end


# One raising of a bound. `previous` is the entry that raised the same view before.
cdef struct Entry:
    int view
    int old
    int previous
    int level
    # How many arcs in a row, at this level, led to it.
    int depth
    int needed
    Reason reason


cdef struct LevelStart:
    int entries
    int listed


@cython.final
cdef class Trail:
    # By view: its lower bound, and the entry that set it.
    cdef vector[int] bounds, latest
    cdef vector[Entry] entries
    cdef vector[Literal] listed
    cdef vector[LevelStart] levels
    # After a failure: what could not be made true, and why it had to be.
    cdef Literal failed
    cdef Reason failed_for
    cdef int64_t work, _held
    cdef Meter _meter

    cdef int low(self, int view) noexcept nogil
    cdef int high(self, int view) noexcept nogil
    cdef bint is_true(self, Literal literal) noexcept nogil
    cdef bint is_false(self, Literal literal) noexcept nogil
    cdef bint assert_for(self, Literal literal, Reason reason) noexcept nogil
    cdef int mark(self) noexcept nogil
    cdef void because(self, Literal literal) noexcept nogil
    cdef bint infer(self, Literal literal, int first_reason) noexcept nogil
    cdef bint fail(self, int first_reason) noexcept nogil
    cdef int entry_of(self, Literal literal) noexcept nogil
    cdef int decide(self, Literal literal) except -1 nogil
    cdef int pop(self) noexcept nogil
    cdef int spend(self) except -1 nogil
