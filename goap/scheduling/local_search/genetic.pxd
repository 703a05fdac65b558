cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from goap.scheduling.encoding.engine cimport Engine
from goap.scheduling.construct.rcpsp_decoder cimport RcpspDecoder


cdef struct Individual:
    int makespan
    # A hash of the schedule, which keeps duplicates out of the population.
    uint64_t fingerprint
    # An activity list for each direction, end to end.
    vector[int] orders


@cython.final
cdef class GeneticSearch(Engine):
    cdef RcpspDecoder _decoder
    cdef vector[Individual] _members
    cdef Individual _child
    cdef vector[int] _order, _position, _waiting, _eligible, _urgency
    cdef int _population, _largest_population, _best_makespan
    cdef int64_t _stalled

    cdef int _sample(self) except -1 nogil
    cdef int _crossover(self, int* mother, int* father) except -1 nogil
    cdef int _mutate(self, int direction) except -1 nogil
    cdef int _justify(self, int direction) except -1 nogil
    cdef int _admit(self) except -1 nogil
    cdef int _select(self) noexcept nogil
