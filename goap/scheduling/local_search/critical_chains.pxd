cimport cython
from libcpp.vector cimport vector

from goap.scheduling.encoding.engine cimport Solution
from goap.scheduling.encoding.problem_data cimport ProblemData


@cython.final
cdef class CriticalChains:
    # By operation.
    cdef vector[char] is_critical
    cdef ProblemData _data
    cdef vector[int] _causes, _last_on

    cdef int trace(self, int* order, Solution solution) except -1 nogil
