cimport cython
from libcpp.vector cimport vector

from goap.scheduling.encoding.calendars cimport Calendars
from goap.scheduling.encoding.problem_data cimport ProblemData
from goap.scheduling.exact.learning.trail cimport Literal, Trail


# These repeat `Work` and `Feed` of model.py.
cdef struct WorkData:
    Literal when
    int start
    int end
    int mode


cdef struct FeedData:
    Literal source_when
    Literal when
    int source_start
    int start
    int source_mode
    int mode
    int transfer


@cython.final
cdef class WorkingTime:
    cdef vector[WorkData] _works
    cdef vector[FeedData] _feeds
    cdef ProblemData _data
    cdef Calendars _calendars
    cdef Trail _trail

    cdef bint propagate_work(self, int number) noexcept nogil
    cdef bint propagate_feed(self, int number) noexcept nogil
    cdef bint _imply(self, Literal when, Literal premise, Literal conclusion) noexcept nogil
