cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.scheduling.construct.decoder cimport Decoder
from goap.scheduling.construct.lag_groups cimport LagGroups
from goap.scheduling.construct.supplies cimport Supplies
from goap.scheduling.construct.timing cimport Timing
from goap.scheduling.construct.units cimport Units
from goap.scheduling.encoding.engine cimport Placed


# An operation is plain if it has one mode, needs one machine that is always open and nothing else,
# and has one predecessor at most. For any other, `unit` is NONE.
cdef struct Summary:
    int unit
    int mode
    int duration
    int release
    int predecessor
    # From the predecessor's end to its start.
    int gap
    int is_last
    # All of its job is plain, and forms a chain.
    int is_chained
    # It has a part in a lag, a transfer, a hold or the stock.
    int has_rules


@cython.final
cdef class SemiActiveDecoder(Decoder):
    cdef vector[int] empty_state
    cdef Units _units
    cdef Supplies _supplies
    cdef LagGroups _lags
    cdef Timing _timing
    cdef vector[Summary] _summaries
    cdef vector[int] _state, _fixed_state
    cdef int64_t _violation, _fixed_violation
    # The list that is being placed, and by operation where it was last seen in one.
    cdef int* _list
    cdef vector[int] _positions
    # By operation: its transfers, those whose holds it ends, and the start that its timing asks for.
    cdef vector[vector[int]] _transfers_into, _holders
    cdef vector[int] _floors

    cdef double append(self, int* state, int* operations, int count) noexcept nogil
    cdef int64_t take_work(self) noexcept nogil
    cdef void _work_on(self, int* state, int* operations) noexcept nogil
    cdef int _place_groups(self, int position, int end, int size) noexcept nogil
    cdef void _place_all(self, int first, int end) noexcept nogil
    cdef int64_t _place(self, int position) noexcept nogil
    cdef int _probe(self, int mode_id, int ready, int position, Placed* found) noexcept nogil
    cdef void _keep_rules(self, int position) noexcept nogil
    cdef bint _is_before(self, int operation, int position) noexcept nogil
    cdef bint _are_before(self, vector[int]* operations, int position, bint wants_all) noexcept nogil
