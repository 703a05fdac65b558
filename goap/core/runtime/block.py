# distutils: language = c++
"""Growable memory that counts against the meter.

Unlike a vector it grows by `realloc`, which remaps large blocks: there is no pause to copy, and no
moment when both the old and the new block are held.
"""

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libc.stdlib import free, realloc


class Block:
    """A growable buffer of bytes. The meter holds `_size` for it until it is freed."""

    def __init__(self, meter: Meter) -> None:
        self.data = cython.NULL
        self._size = 0
        self._meter = meter

    def __dealloc__(self) -> None:
        # Freeing gigabytes is slow, and other threads need not wait for it.
        with cython.nogil:
            free(self.data)
        if self._meter is not None:
            self._meter.release(self._size)

    def reserve(self, size: int64_t) -> cython.int:
        """Make room for `size` bytes. Pointers into the block are void afterwards."""
        if size <= self._size:
            return 0
        # An eighth to spare keeps growth amortised, and wastes little of the memory limit.
        wanted = size + size // 8 + 1024
        self._meter.hold(wanted - self._size)
        self._size = wanted
        moved = realloc(self.data, wanted)
        if moved == cython.NULL:
            self._refuse()
        self.data = cython.cast(cython.p_char, moved)
        return 0

    def _refuse(self) -> cython.int:
        """A method of its own, since raising needs the GIL and `reserve` runs without it."""
        raise MemoryError
