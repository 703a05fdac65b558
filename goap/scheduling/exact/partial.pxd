cimport cython
from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from goap.scheduling.encoding.engine cimport Placed
from goap.scheduling.encoding.problem_data cimport Measures, ProblemData


# Start an operation's mode, or a changeover to `product`.
cdef struct Decision:
    int mode
    int product
    int start
    int end


# When an operation's placed predecessors let it start, and how many are not placed yet.
cdef struct Readiness:
    int time
    int waiting


# Its set-up and when it comes free. After a changeover, only work on `product` may follow.
cdef struct MachineState:
    int product
    bint awaits_work
    int free


# How many of a job's operations are not placed, and when the others are done.
cdef struct JobProgress:
    int left
    int finish


@cython.final
cdef class PartialSchedule:
    cdef int decision_time, left
    cdef vector[Placed] placed
    cdef vector[Readiness] readiness
    cdef vector[MachineState] machines
    cdef vector[JobProgress] jobs
    cdef vector[uint64_t] key
    cdef Measures sunk
    cdef ProblemData _data

    cdef int copy_from(self, PartialSchedule other) except -1 nogil
    cdef void take(self, Decision decision) noexcept nogil
    cdef bint is_set_up(self, int mode_id) noexcept nogil
    cdef void _note_machine(self, int machine) noexcept nogil
