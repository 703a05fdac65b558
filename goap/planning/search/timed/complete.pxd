from libc.stdint cimport int64_t

from goap.planning.search.space cimport Cost
from goap.planning.search.timed.operators cimport Duration


cdef struct Node:
    Cost cost
    Duration duration
    int64_t zone
    int key, parent, operator, ended, rival
    bint is_dominated
