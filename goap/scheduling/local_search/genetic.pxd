cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from goap.scheduling.encoding.engine cimport Engine
from goap.scheduling.construct.rcpsp_decoder cimport RcpspDecoder


cdef struct Member:
    int makespan
    uint64_t fingerprint
    # A list for each direction, end to end.
    vector[int] orders


@cython.final
cdef class GeneticSearch(Engine):
    cdef RcpspDecoder _packer
    cdef vector[Member] _members
    cdef Member _child
    cdef vector[int] _order, _position, _waiting, _eligible, _urgency
    cdef int _population, _largest_population, _record
    cdef int64_t _barren

    cdef int _sample(self) except -1 nogil
    cdef int _cross(self, int* mother, int* father) except -1 nogil
    cdef int _mutate(self, int direction) except -1 nogil
    cdef int _tighten(self, int direction) except -1 nogil
    cdef int _admit(self) except -1 nogil
    cdef int _select(self) noexcept nogil
