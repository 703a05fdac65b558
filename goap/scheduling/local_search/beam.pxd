cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.unordered_set cimport unordered_set
from libcpp.vector cimport vector

from goap.scheduling.construct.semi_active cimport SemiActiveDecoder
from goap.scheduling.local_search.budgeted cimport BudgetedSearch
from goap.scheduling.local_search.shadow_prices cimport ShadowPrices


# A node of the layer before, and one more job. From its `passes_at`th operation on, that job goes
# ahead of the one before it; 0 if it never does.
cdef struct Extension:
    double estimate
    int parent
    int job
    int passes_at


cdef struct BeamNode:
    double cost
    # What the jobs that it has not taken are worth in the next layer.
    double rest
    # A hash of the jobs that it has.
    uint64_t taken


# By node, `states` has a state of the decoder, and `has` a flag for each job.
cdef struct Layer:
    vector[BeamNode] nodes
    vector[int] states
    vector[char] has


@cython.final
cdef class BeamSearch(BudgetedSearch):
    cdef SemiActiveDecoder _decoder
    cdef ShadowPrices _prices
    cdef vector[int] _jobs, _state
    cdef Layer _before, _layer, _next
    # For each layer so far, how its nodes came to be.
    cdef vector[vector[Extension]] _history
    cdef vector[Extension] _candidates
    cdef unordered_set[uint64_t] _seen
    # No candidate with an estimate of `_cutoff` or more can get in.
    cdef double _cutoff
    # The work for each extension, and what else a node costs, in extensions.
    cdef double _rate, _overhead
    # The nodes of this layer that have been extended, and the candidates that have tried passing.
    cdef int _expanded, _tried, _to_try
    # `_size` is that of a state, and the meter knows of `_held` nodes.
    cdef int _width, _size, _held, _node_bytes
    cdef int64_t _layer_began
    cdef bint _may_pass

    cdef int _begin_layer(self) except -1 nogil
    cdef int _expand(self, int parent) except -1 nogil
    cdef int _try_passing(self, Extension plain) except -1 nogil
    cdef double _apply(self, Extension* extension, int* state) noexcept nogil
    cdef int _keep_best(self, size_t count) except -1 nogil
    cdef int _end_layer(self) except -1 nogil
    cdef int _finish(self) except -1 nogil
    cdef int _list(self, int node) except -1 nogil
