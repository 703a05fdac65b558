cimport cython
from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from goap.scheduling.encoding.engine cimport Placed
from goap.scheduling.encoding.problem_data cimport Measures, ProblemData


# Start an operation's option, or a changeover to `product`.
cdef struct Decision:
    int option
    int product
    int start
    int end


cdef struct Readiness:
    int time
    int waiting


cdef struct Machine:
    int product
    bint awaits_work
    int free


cdef struct Progress:
    int left
    int finish


@cython.final
cdef class PartialSchedule:
    cdef int floor, left
    cdef vector[Placed] placed
    cdef vector[Readiness] readiness
    cdef vector[Machine] machines
    cdef vector[Progress] jobs
    cdef vector[uint64_t] key
    cdef Measures sunk
    cdef ProblemData _plant

    cdef int copy_from(self, PartialSchedule other) except -1 nogil
    cdef void take(self, Decision decision) noexcept nogil
    cdef bint is_set_up(self, int option) noexcept nogil
    cdef void _note_machine(self, int machine) noexcept nogil
