cimport cython
from libcpp.vector cimport vector

from goap.scheduling.encoding.engine cimport Solution
from goap.scheduling.encoding.problem_data cimport ProblemData


cdef enum:
    FORWARD = 0
    BACKWARD = 1
    TABLE_SIZE = 256


# Pairs are by direction. Going forward, paths come from time 0, and going backward from the end.
cdef struct SoftNode:
    # The soft longest path up to its far end, and up to its near end by way of its job alone.
    float length[2]
    float by_job[2]
    # That up to its near end, in the last sweep to pass it.
    float start
    int duration
    int wait
    int mode
    # Known only while it is in front on its unit.
    int unit
    # The next on its unit, until the sweep passes it; then the one before.
    int link
    # The true longest path up to its far end, and up to its near end by way of its job.
    int end
    int ready
    int passed_in


@cython.final
cdef class SoftGraph:
    cdef int direction, makespan
    # The node after the last operation stands for none.
    cdef vector[SoftNode] nodes
    # The sweep's order, which is topological.
    cdef vector[int] order
    # By unit: the last that the sweep has passed, and the next.
    cdef vector[int] last, front
    cdef ProblemData _data
    cdef vector[int] _passed, _counts
    cdef int _sweeps, _passed_count
    cdef bint _has_changeovers
    # What the soft maximum adds to the true one, by the difference. The last entry is 0.
    cdef vector[float] _table
    cdef float _per_entry

    cdef void soften(self, float softness) noexcept nogil
    cdef int load(self, Solution solution) except -1
    cdef int store(self, Solution solution) except -1 nogil
    cdef int turn(self) except -1 nogil
    cdef bint is_passed(self, int operation) noexcept nogil
    cdef bint is_ready(self, int operation) noexcept nogil
    cdef void pass_over(self, int operation) noexcept nogil
    cdef void pass_ready(self, int operation) noexcept nogil
    cdef void assign(self, int operation, int mode_id, int unit, int following) noexcept nogil
    cdef void put_in_front(self, int unit, int operation) noexcept nogil
    cdef int mode_on(self, int operation, int machine) noexcept nogil
    cdef float soft(self, float one, float other) noexcept nogil
    cdef float bridge(self, int machine, int behind, int ahead) noexcept nogil
    cdef float through(self, int behind, int operation, int mode_id, int ahead) noexcept nogil
    cdef float through_both(self, int behind, int first, int second, int ahead) noexcept nogil
    cdef int _changeover(self, int machine, int earlier_mode, int later_mode) noexcept nogil
    cdef int _minutes(self, int machine, int behind_mode, int ahead_mode) noexcept nogil
