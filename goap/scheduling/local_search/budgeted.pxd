from libc.stdint cimport int64_t

from goap.scheduling.encoding.engine cimport Engine


cdef class BudgetedSearch(Engine):
    cdef int64_t _began, _budget

    cdef double age(self) noexcept nogil
