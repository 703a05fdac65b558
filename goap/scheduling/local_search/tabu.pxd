cimport cython
from libc.stdint cimport int64_t
from libcpp.vector cimport vector

from goap.scheduling.encoding.engine cimport Engine
from goap.scheduling.local_search.disjunctive_graph cimport DisjunctiveGraph


# Along its machine an operation passes the critical path's entries from `first` to `last`.
cdef struct TabuMove:
    int operation
    int mode
    int previous
    int first
    int last


# A schedule that a run ended with.
cdef struct Elite:
    int makespan
    vector[int] heads
    vector[int] modes


@cython.final
cdef class TabuSearch(Engine):
    cdef DisjunctiveGraph _graph
    cdef vector[Elite] _elites
    cdef Elite _run_best
    cdef vector[int] _path, _heads, _order, _modes
    # A move is tabu until the iteration that these two tables hold for it.
    cdef vector[int64_t] _order_tabu, _mode_tabu
    cdef vector[int64_t] _keys
    cdef int64_t _iteration, _improved_at, _patience, _least
    cdef int _tenure, _ties, _tabu_count, _best_makespan
    cdef TabuMove _chosen, _any_tabu

    cdef int _trace_path(self) except -1 nogil
    cdef int _try_block(self, int first, int last) except -1 nogil
    cdef int _try_shift(self, int source, int target) except -1 nogil
    cdef int _try_machines(self, int operation) except -1 nogil
    cdef void _consider(
        self, TabuMove move, int estimate, int64_t tie_break, bint is_tabu
    ) noexcept nogil
    cdef int64_t* _tabu_until(self, int earlier, int later) noexcept nogil
    cdef int _apply(self, TabuMove move) except -1 nogil
    cdef int _note_best(self) except -1 nogil
    cdef int _restart(self) except -1 nogil
    cdef int _keep_elite(self) except -1 nogil
    cdef int _start_between(self, Elite* first, Elite* second, int noise) except -1 nogil
