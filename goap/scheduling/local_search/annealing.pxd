cimport cython
from libc.stdint cimport int64_t
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from goap.scheduling.encoding.engine cimport Engine, Solution
from goap.scheduling.construct.serial_sgs cimport Choice, Placement, SerialSGS
from goap.scheduling.encoding.problem_data cimport Score

ctypedef pair[int, int] Pair


# `order` has each operation after its predecessors. `choices` is by operation, and `placements`,
# which the SGS found, by position.
cdef struct ActivityList:
    vector[int] order
    vector[Choice] choices
    vector[Placement] placements
    Score score


@cython.final
cdef class SimulatedAnnealing(Engine):
    cdef SerialSGS _sgs
    cdef ActivityList _current, _trial, _best
    # The schedule of `_current`.
    cdef Solution _solution
    cdef vector[int] _set_aside, _first_of_job, _last_of_job
    # Positions of an operation and of one that waited for it. Empty when out of date.
    cdef vector[Pair] _conflicts
    cdef double _heat
    cdef bint _has_improved, _may_wait
    cdef vector[int64_t] _marked
    cdef vector[double] _temperature
    cdef int64_t _mark, _round_start, _round_work, _longest_round
    # The length of the prefix that `_trial` shares with `_current`.
    cdef int _unchanged

    cdef int _start_round(self) except -1 nogil
    cdef int _decode_trial(self) except -1 nogil
    cdef bint _accepts(self) noexcept nogil
    cdef int _mutate(self) except -1 nogil
    cdef int _restore_baseline(self) except -1 nogil
    cdef int _retime(self, int position) noexcept nogil
    cdef int _sort_by_start(self) except -1 nogil
    cdef int _trace_conflicts(self) except -1 nogil
    cdef int _costly_position(self) noexcept nogil
    cdef int _choose_anew(self, int position) noexcept nogil
    cdef int _rival(self, int position, int direction) noexcept nogil
    cdef int _position(self, int operation) noexcept nogil
    cdef int _shift(self, int source, int target) except -1 nogil
