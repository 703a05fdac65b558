# distutils: language = c++
"""Copies between numpy arrays and C++ vectors.

Typed memoryviews would save the copy, but add seconds to the build of each module that uses them.
"""

from typing import Any

import cython
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libc.string import memcpy
from cython.cimports.libcpp.vector import vector


def ints(array: Any) -> vector[cython.int]:
    data: bytes = array.astype("int32", copy=False).tobytes()
    values: vector[cython.int] = vector[cython.int](len(data) // 4)
    if data:
        memcpy(values.data(), cython.cast(cython.p_char, data), len(data))
    return values


def longs(array: Any) -> vector[int64_t]:
    data: bytes = array.astype("int64", copy=False).tobytes()
    values: vector[int64_t] = vector[int64_t](len(data) // 8)
    if data:
        memcpy(values.data(), cython.cast(cython.p_char, data), len(data))
    return values


def int_bytes(values: vector[cython.int]) -> bytes:
    """The vector's memory, for `numpy.frombuffer`."""
    data: bytes = cython.cast(cython.p_char, values.data())[: values.size() * 4]
    return data
