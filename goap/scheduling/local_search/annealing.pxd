cimport cython
from libc.stdint cimport int64_t
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from goap.scheduling.encoding.engine cimport Engine, Solution
from goap.scheduling.construct.serial_sgs cimport Choice, Placement, SerialSGS
from goap.scheduling.encoding.problem_data cimport Score

ctypedef pair[int, int] Pair


cdef struct Recipe:
    vector[int] order
    vector[Choice] choices
    vector[Placement] placements
    Score score


@cython.final
cdef class SimulatedAnnealing(Engine):
    cdef SerialSGS _placer
    cdef Recipe _current, _trial, _best
    cdef Solution _solution
    cdef vector[int] _set_aside, _first_of_job, _last_of_job
    cdef vector[Pair] _conflicts
    cdef double _heat
    cdef bint _has_improved
    cdef vector[int64_t] _marked
    cdef vector[double] _temperature
    cdef int64_t _mark, _round_start, _round_work, _longest_round
    cdef int _unchanged

    cdef int _start_round(self) except -1 nogil
    cdef int _try(self) except -1 nogil
    cdef bint _accepts(self) noexcept nogil
    cdef int _mutate(self) except -1 nogil
    cdef int _send_back(self) except -1 nogil
    cdef int _sort_by_start(self) except -1 nogil
    cdef int _trace_conflicts(self) except -1 nogil
    cdef int _costly_position(self) noexcept nogil
    cdef int _choose_anew(self, int position) noexcept nogil
    cdef int _rival(self, int position, int direction) noexcept nogil
    cdef int _position(self, int operation) noexcept nogil
    cdef int _drag(self, int source, int target) except -1 nogil
