cimport cython
from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from goap.planning.search.evaluator cimport State
from goap.planning.search.space cimport StateSpace


@cython.final
cdef class PendingEffects:
    cdef vector[int] ends
    cdef StateSpace _space
    cdef vector[int] _read_start, _reads, _write_start, _writes, _variable, _target, _kind, _width
    cdef vector[int] _locks, _locked
    cdef vector[uint64_t] _scratch

    cdef int lock(self, int start, int end, State state) except -1 nogil
    cdef void unlock_all(self) noexcept nogil
    cdef bint reads_what_is_locked(self, int operator) noexcept nogil
    cdef int writes(self, int operator, State before, State after, int harmless) noexcept nogil
    cdef int land(self, int end, State state) except -1 nogil
    cdef State landed(self) noexcept nogil
    cdef int keep_constraints(self, State state, int first) except -1 nogil
    cdef int _change(self, int write, State before, State after) noexcept nogil


cdef enum Lock:
    IS_READ = 1
    IS_ASSIGNED = 2
    IS_INCREASED = 4


cdef enum Writing:
    NOTHING
    FREELY
    CLASHING
