cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

from goap.core.runtime.block cimport Block
from goap.planning.search.evaluator cimport State
from goap.planning.search.space cimport StateSpace


cdef extern from *:
    int count_bits "__builtin_popcountll" (uint64_t) noexcept nogil


cdef enum Width:
    NEW_ATOM = 0
    NEW_PAIR = 1
    NEW_VALUE = 2
    NOTHING_NEW = 3


# An object-valued variable, whose values are the atoms from `first_atom` on.
cdef struct Field:
    uint64_t mask
    int word
    int first_atom


@cython.final
cdef class PairNovelty:
    cdef StateSpace space
    cdef int words, _value_words_from, _first_test, _first_number
    cdef vector[int] atom_of_fact, tests, _guards
    cdef vector[double] margins
    cdef vector[uint64_t] _booleans
    cdef vector[Field] _fields
    cdef unordered_map[uint64_t, int] _tables
    cdef vector[int] _rows
    cdef Block _seen
    cdef int64_t _row_count

    cdef int read(self, State state, uint64_t* atoms) except -1 nogil
    cdef int visit(self, uint64_t partition, uint64_t* atoms, uint64_t* known) except -1 nogil
    cdef int _note(self, int table, int atom, uint64_t* atoms, bint mirrors) except -1 nogil
    cdef uint64_t* _row(self, int table, int atom) except NULL nogil
