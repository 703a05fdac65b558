cimport cython
from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from goap.scheduling.construct.decoder cimport Decoder
from goap.scheduling.encoding.engine cimport Solution
from goap.scheduling.encoding.problem_data cimport ProblemData
from goap.scheduling.local_search.list_editor cimport ListEditor


@cython.final
cdef class Moves:
    cdef ProblemData _data
    cdef Decoder _decoder
    cdef ListEditor _editor
    # The schedule of the list before the move.
    cdef Solution _current
    cdef uint64_t _random
    cdef bint _may_wait, _may_go_last
    cdef vector[int] _places, _other_places, _operations

    cdef int move_runs(self, int cursor, bint may_split) except -1 nogil
    cdef int move_steps(self, int cursor, int position) except -1 nogil
    cdef int _exchange_jobs(self, int position, int other) except -1 nogil
    cdef int _carry_job(self, int position, int other, int direction) except -1 nogil
    cdef int _restore_baseline(self, int cursor, int position) except -1 nogil
    cdef int _retime(self, int position) except -1 nogil
    cdef int _choose_anew(self, int position) except -1 nogil
    cdef int _prefer(self, int position, int machine) except -1 nogil
    cdef int _rival(self, int position, int mode_id, int patience) noexcept nogil
    cdef int _find_job(self, int position, int first, vector[int]* places) except -1 nogil
    cdef bint _chance(self, int percent) noexcept nogil
    cdef int _below(self, int limit) noexcept nogil
    cdef int _near(self, int limit) noexcept nogil
