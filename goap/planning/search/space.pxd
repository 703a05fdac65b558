cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from goap.core.runtime.meter cimport Meter
from goap.core.runtime.state_store cimport Cost
from goap.planning.search.evaluator cimport Evaluator, Fact, State
from goap.planning.search.successors cimport SuccessorGenerator


# The same numbering as `ChangeKind` in grounding/task.py.
cdef enum ChangeKind:
    DELETE
    ADD
    SET_OBJECT
    ASSIGN
    INCREASE
    FAIL


# Besides an `Outcome`, trying a step can come to this: two effects conflict, or it costs below 0.
cdef enum:
    INVALID = 4


cdef struct Change:
    int kind
    int condition
    int target
    int value
    int width


cdef struct Operator:
    Cost cost
    int cost_node
    int guard
    int first_effect
    int end_effect
    int first_change
    int end_change


cdef inline bint cheaper(Cost left, Cost right) noexcept nogil:
    return left.ticks < right.ticks or (left.ticks == right.ticks and left.parts < right.parts)


@cython.final
cdef class StateSpace:
    cdef readonly object task
    cdef readonly Evaluator evaluator
    cdef Meter meter
    cdef SuccessorGenerator generator
    cdef vector[uint64_t] initial, _own_start
    cdef vector[Operator] operators
    cdef int goal
    cdef vector[int] constraints
    cdef bint skips_undefined
    cdef int64_t ticks_per_unit, parts_per_tick
    cdef vector[int] _precondition_start, _preconditions, _effects, _adds
    cdef vector[Change] _changes
    cdef vector[int64_t] _variable_written, _word_written
    cdef int64_t _step

    cdef int step_cost(self, int operator, Cost* cost) except -1 nogil
    cdef int apply(self, int operator, State state, State successor) except -1 nogil
    cdef bint try_step(self, int operator, State state, State successor, Cost* cost) except -1 nogil
    cdef Cost total(self, Cost left, Cost right) noexcept nogil
    cdef int _change(self, Change* change, State successor) except -1 nogil
    cdef int _change_number(self, Change* change, State successor) except -1 nogil
