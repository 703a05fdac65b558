cimport cython
from libc.stdint cimport int64_t
from libcpp.deque cimport deque
from libcpp.vector cimport vector

from goap.scheduling.encoding.engine cimport Engine, Solution
from goap.scheduling.exact.learning.analysis cimport ConflictAnalysis
from goap.scheduling.exact.learning.branching cimport Branching
from goap.scheduling.exact.learning.clauses cimport Clauses
from goap.scheduling.exact.learning.objective cimport Objective
from goap.scheduling.exact.learning.reservoir cimport Reservoirs
from goap.scheduling.exact.learning.timetable cimport Timetables
from goap.scheduling.exact.learning.trail cimport Literal, Trail
from goap.scheduling.exact.learning.working_time cimport WorkingTime


cdef struct ChangeoverChoice:
    Literal when
    int mode
    int start


@cython.final
cdef class ClauseLearning(Engine):
    cdef Trail _trail
    cdef Clauses _clauses
    cdef Branching _branching
    cdef ConflictAnalysis _analysis
    cdef WorkingTime _working_time
    cdef Timetables _timetables
    cdef Reservoirs _reservoirs
    cdef Objective _objective
    cdef Solution _found
    cdef object _cost_past_horizon
    # By mode, and by operation.
    cdef vector[Literal] _chosen
    cdef vector[int] _starts, _ends
    cdef vector[vector[ChangeoverChoice]] _changeovers
    # Propagators are numbered: works, feeds, the objective, resources and then items. The quick
    # ones, up to the objective, wait at the front of the queue.
    cdef int _first_feed, _objective_id, _first_item
    cdef vector[vector[int]] _watchers
    cdef vector[char] _is_queued
    cdef deque[int] _queue
    # The entries before `_head` have been propagated.
    cdef size_t _head
    cdef int64_t _conflicts, _restarts, _most_learnt, _root_bound

    cdef bint _propagate(self) except -1 nogil
    cdef bint _run(self, int propagator) noexcept nogil
    cdef void _wake(self, int propagator) noexcept nogil
    cdef void _backtrack(self, size_t level) noexcept nogil
    cdef void _learn(self) noexcept nogil
    cdef int _accept(self) except -1 nogil
    cdef int _aim_past(self, Solution solution) except -1 nogil
