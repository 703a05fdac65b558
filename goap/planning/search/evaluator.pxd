cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from goap.core.runtime.meter cimport Meter
from goap.core.runtime.state_store cimport State
from goap.planning.search.exact cimport Ratio


cdef extern from *:
    int lowest_bit "__builtin_ctzll" (uint64_t) noexcept nogil


# The same numbering as `Kind` in grounding/task.py. The first four are also the outcomes.
cdef enum Kind:
    FACT = 4
    NOT_FACT
    AND
    OR
    NOT
    DERIVED
    TEST_CALLBACK
    AT_LEAST_ZERO
    ABOVE_ZERO
    VARIABLE
    RATIO_VARIABLE
    SUM
    PRODUCT
    QUOTIENT
    FLOOR
    CHOICE
    MINIMUM
    MAXIMUM
    NUMBER_CALLBACK


cdef struct Fact:
    uint64_t mask
    uint64_t bits
    int word
    int variable


cdef struct Node:
    int kind
    int subject
    int first
    int end
    int64_t constant
    int64_t divisor
    int64_t computed_at
    Ratio value


cdef inline bint holds(const Fact* fact, const uint64_t* state) noexcept nogil:
    return state[fact.word] & fact.mask == fact.bits


@cython.final
cdef class Evaluator:
    cdef vector[Fact] facts
    cdef int words
    cdef State _state
    cdef Meter _meter
    cdef object _call
    cdef vector[Node] _nodes
    cdef vector[int] _operands
    cdef vector[int64_t] _weights
    cdef int64_t _epoch, _state_epoch
    cdef vector[int] _derived_body, _derived_stratum, _derived_value, _is_pending, _pending
    cdef vector[int] _reader_start, _readers, _member_start, _members
    cdef vector[int64_t] _solved_at

    cdef void set_state(self, State state) noexcept nogil
    cdef int test(self, int node) except -1 nogil
    cdef int number(self, int node, Ratio* result) except -1 nogil
    cdef int sum(self, int node, Ratio* result) except -1 nogil
    cdef int _compute_test(self, int index) except -1 nogil
    cdef int _compute_number(self, int index, Ratio* result) except -1 nogil
    cdef int _select(self, Node* node, Ratio* result) except -1 nogil
    cdef int _solve(self, int stratum) except -1 nogil
    cdef int _call_back(self, int callback, Ratio* result) except -1 with gil
