# Random numbers from a linear congruential generator, so that every run is the same.

from libc.stdint cimport uint64_t
from libcpp.vector cimport vector


cdef inline double uniform(uint64_t* seed) noexcept nogil:
    seed[0] = seed[0] * 6364136223846793005ULL + 1442695040888963407ULL
    return (seed[0] >> 11) / 9007199254740992.0


cdef inline int below(uint64_t* seed, int count) noexcept nogil:
    return <int>(uniform(seed) * count)


cdef inline void shuffle(uint64_t* seed, vector[int]* items) noexcept nogil:
    cdef int count, other
    for count in range(<int>items.size(), 1, -1):
        other = below(seed, count)
        items[0][count - 1], items[0][other] = items[0][other], items[0][count - 1]
