cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.core.runtime.meter cimport Meter
from goap.scheduling.encoding.engine cimport Solution
from goap.scheduling.encoding.problem_data cimport ProblemData
from goap.scheduling.encoding.profiles cimport Profiles


# What a search may decide about one operation, besides its place in the list.
cdef struct Choice:
    int option
    bint goes_last


cdef struct Timed:
    int option
    int start
    int end


# An operation on a machine that has changeovers, with the changeover before it.
cdef struct Turn:
    int operation
    int product
    int start
    int end
    Timed changeover


cdef struct Placement:
    Timed work
    int gap
    Timed before
    Timed after


@cython.final
cdef class SerialSGS:
    cdef readonly Solution solution
    cdef ProblemData _plant
    cdef Meter _meter
    cdef Profiles _profiles
    cdef vector[vector[Turn]] _turns
    cdef vector[int] _pinned
    cdef int64_t _violation

    cdef int begin(self, Choice* choices) except -1 nogil
    cdef int find(self, int operation, Choice choice, Placement* found) except -1 nogil
    cdef int commit(self, int operation, Placement* placement) except -1 nogil
    cdef int conclude(self) except -1 nogil
    cdef int _ready(self, int operation) noexcept nogil
    cdef int _pin(self, int operation, int preferred) except -1 nogil
    cdef bint _probe(
        self, int option, int ready, int latest, bint goes_last, Placement* found
    ) except -1 nogil
    cdef bint _probe_gap(
        self, int option, int ready, int latest, int gap, Placement* found
    ) except -1 nogil
    cdef bint _fit(self, Timed* changeover, int time, int hint, int deadline) noexcept nogil
    cdef int _minutes(self, int changeover) noexcept nogil
    cdef int _book(self, Timed* timed, int sign) except -1 nogil
