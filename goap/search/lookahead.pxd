cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from goap.search.evaluator cimport State
from goap.search.ff cimport FastForward
from goap.search.space cimport Space
from goap.search.store cimport StateStore


# In place of an estimate, for a state that was only passed through.
cdef enum:
    PASSED = -1


@cython.final
cdef class Lookahead:
    cdef FastForward _guide
    cdef Space _space
    cdef StateStore _store
    cdef vector[int] _steps
    cdef vector[uint64_t] _successor

    cdef int leap(self, int index) except -1 nogil
    cdef int _take(self, int index, int operator) except -2 nogil
