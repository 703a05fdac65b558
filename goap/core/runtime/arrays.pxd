from libc.stdint cimport int64_t
from libcpp.vector cimport vector


cdef vector[int] ints(object array) except *
cdef vector[int64_t] longs(object array) except *
cdef bytes int_bytes(vector[int]& values)
