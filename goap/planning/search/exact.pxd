from libc.stdint cimport int64_t


cdef extern from *:
    ctypedef long long wide "__int128"
    bint add_overflows "__builtin_add_overflow" (wide, wide, wide*) noexcept nogil
    bint times_overflows "__builtin_mul_overflow" (wide, wide, wide*) noexcept nogil


# What a condition comes to. A ratio with denominator 0 holds UNDEFINED or OVERFLOW instead.
cdef enum Outcome:
    NO = 0
    YES = 1
    UNDEFINED = 2
    OVERFLOW = 3


cdef struct Ratio:
    int64_t numerator
    int64_t denominator


cdef Ratio reduced(wide numerator, wide denominator) noexcept nogil
cdef Ratio plus(Ratio left, Ratio right) noexcept nogil
cdef Ratio times(Ratio left, Ratio right) noexcept nogil
cdef Ratio over(Ratio left, Ratio right) noexcept nogil
cdef Ratio floor_of(Ratio value) noexcept nogil
cdef bint less(Ratio left, Ratio right) noexcept nogil
