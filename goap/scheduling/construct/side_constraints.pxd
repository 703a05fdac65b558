cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.scheduling.construct.stock_levels cimport StockLevels
from goap.scheduling.encoding.engine cimport Solution
from goap.scheduling.encoding.problem_data cimport ProblemData
from goap.scheduling.encoding.profiles cimport Profiles


# A cycle of a batch machine. `duration` is that of its leading lot, and `room` what is left.
cdef struct Cycle:
    int start
    int end
    int duration
    int room


# What a decoding has learnt of an operation by taking it back.
cdef struct Postponement:
    int not_before
    # The end of its hold as it is booked, and as it will be once it has been taken back.
    int held_until
    int wanted_until
    int count
    int first_start


# A copy of the fields below that have these names.
cdef struct Bookings:
    vector[Postponement] postponed
    vector[char] is_booked
    vector[int] unbooked
    vector[vector[Cycle]] cycles


@cython.final
cdef class SideConstraints:
    cdef bint are_used, has_pinned_holder
    cdef vector[Postponement] postponed
    cdef ProblemData _data
    cdef Solution _solution
    cdef Profiles _profiles
    cdef StockLevels _stock
    # By operation: the lags into and out of it, its transfers, and those whose holds it ends.
    cdef vector[vector[int]] _lags_into, _lags_from, _transfers_into, _holders
    cdef vector[char] _is_booked
    # By job: how many of its operations are not booked, and when it yielded its product.
    cdef vector[int] _unbooked, _yielded_at
    # By kind of cycle, in order of their start.
    cdef vector[vector[Cycle]] _cycles
    cdef Bookings _saved

    cdef int forget(self) except -1 nogil
    cdef int clear(self) except -1 nogil
    cdef int save(self) except -1 nogil
    cdef int restore(self) except -1 nogil
    cdef int ready(self, int operation, int mode_id) noexcept nogil
    cdef int frees_machine(self, int mode_id, int end) noexcept nogil
    cdef Cycle* cycle_for(self, int mode_id, int time) noexcept nogil
    cdef int obstacle(
        self, int mode_id, int start, int end, bint heeds_stock
    ) noexcept nogil
    cdef int book(self, int operation, int sign) except -1 nogil
    cdef int postpone_for(self, int operation, int* positions) noexcept nogil
    cdef int64_t violation(self) noexcept nogil
    cdef int _fed(self, int operation, int mode_id) noexcept nogil
    cdef int _book_cycle(self, int mode_id, int start, int end, int sign) except -1 nogil
    cdef int _book_product(self, int job, int sign) except -1 nogil
    cdef bint _postpone(self, int operation, int start) noexcept nogil
