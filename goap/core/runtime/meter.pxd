cimport cython
from libc.stdint cimport int64_t
from libcpp.atomic cimport atomic
from libcpp.memory cimport shared_ptr


cdef double now() noexcept nogil


@cython.final
cdef class Meter:
    cdef readonly int64_t work, expanded, generated
    cdef shared_ptr[atomic[int64_t]] _held
    cdef int64_t _next_look, _absorbed, _max_bytes, _max_expanded
    cdef double _started, _deadline, _next_heartbeat
    cdef atomic[bint] _is_cancelled
    cdef object _heartbeat

    cdef int spend(self, int64_t work) except -1 nogil
    cdef int count_expansion(self) except -1 nogil
    cpdef int hold(self, int64_t size) except -1 nogil
    cdef void release(self, int64_t size) noexcept nogil
    cpdef int check(self) except -1 nogil
    cdef int _beat(self) except -1 with gil
    cdef int _stop(self, const char* limit) except -1 with gil
