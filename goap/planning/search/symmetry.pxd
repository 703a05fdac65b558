cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from goap.core.runtime.meter cimport Meter
from goap.planning.search.evaluator cimport Evaluator, State


@cython.final
cdef class Symmetry:
    cdef vector[int] representative
    cdef Evaluator _evaluator
    cdef Meter _meter
    cdef vector[int] _class_start, _probe_start, _probes, _tie_start, _ties
    cdef vector[int] _action, _arg_start, _args
    cdef vector[uint64_t] _readings
    cdef vector[int] _first, _next, _last, _leaders, _cursor, _keys, _key_start, _slots, _kept

    cdef int prune(self, State state, vector[int]* operators) except -1 nogil
    cdef bint _partition_objects(self, State state) except -1 nogil
    cdef uint64_t _add_key(self, int operator) except? 0 nogil
    cdef bint _same_key(self, int one, int other) noexcept nogil
    cdef bint _is_canonical(self, int position, int operator) noexcept nogil
