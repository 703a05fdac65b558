# distutils: language = c++
"""Exact arithmetic on ratios of 64-bit integers. A failure passes through like a NaN."""

import cython
from cython.cimports.goap.planning.search.exact import OVERFLOW, UNDEFINED, Ratio, wide
from cython.cimports.libc.stdint import INT64_MAX, int64_t


def reduced(numerator: wide, denominator: wide) -> Ratio:
    if denominator == 0:
        return Ratio(UNDEFINED, 0)
    if denominator < 0:
        numerator, denominator = -numerator, -denominator
    if denominator != 1:
        # Euclid's algorithm. Products of two 64-bit numbers fit in 128 bits, so only the result can
        # overflow.
        divisor: wide = denominator
        rest: wide = -numerator if numerator < 0 else numerator
        while rest != 0:
            divisor, rest = rest, divisor % rest
        numerator //= divisor
        denominator //= divisor
    if numerator > INT64_MAX or numerator < -INT64_MAX or denominator > INT64_MAX:
        return Ratio(OVERFLOW, 0)
    return Ratio(cython.cast(int64_t, numerator), cython.cast(int64_t, denominator))


def plus(left: Ratio, right: Ratio) -> Ratio:
    if left.denominator == 0 or right.denominator == 0:
        return right if left.denominator else left
    return reduced(
        product(left.numerator, right.denominator) + product(right.numerator, left.denominator),
        product(left.denominator, right.denominator),
    )


def times(left: Ratio, right: Ratio) -> Ratio:
    if left.denominator == 0 or right.denominator == 0:
        return right if left.denominator else left
    return reduced(
        product(left.numerator, right.numerator), product(left.denominator, right.denominator)
    )


def over(left: Ratio, right: Ratio) -> Ratio:
    if left.denominator == 0 or right.denominator == 0:
        return right if left.denominator else left
    return reduced(
        product(left.numerator, right.denominator), product(left.denominator, right.numerator)
    )


def floor_of(value: Ratio) -> Ratio:
    if value.denominator <= 1:
        return value
    # C division rounds toward zero, and a reduced ratio with this denominator is not whole.
    return Ratio(value.numerator // value.denominator - (value.numerator < 0), 1)


def less(left: Ratio, right: Ratio) -> cython.bint:
    return product(left.numerator, right.denominator) < product(right.numerator, left.denominator)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def product(left: wide, right: wide) -> wide:
    return left * right
