cimport cython
from libcpp.vector cimport vector


cdef enum:
    NONE = -1
    IMPOSSIBLE = -2
    NEVER = 1073741824


# Open from `opens` up to `closes`, with `worked` open minutes before it.
cdef struct Window:
    int opens
    int closes
    int worked


@cython.final
cdef class Calendars:
    # Calendar c has the windows from `_first[c]` up to `_first[c + 1]`, disjoint and in order.
    cdef vector[Window] _windows
    cdef vector[int] _first, _index
    cdef int _shift, _buckets

    cdef Window* window(self, int calendar, int time) noexcept nogil
    cdef int first_start(self, int calendar, int time, int unbroken) noexcept nogil
    cdef int finish(self, int calendar, int start, int duration) noexcept nogil
    cdef int first_fit(
        self, int calendar, int time, int unbroken, int duration, int* end
    ) noexcept nogil
    cdef int worked(self, int calendar, int time) noexcept nogil
    cdef int time_after(self, int calendar, int worked) noexcept nogil
    cdef int last_start(self, int calendar, int end, int duration) noexcept nogil
