# distutils: language = c++
"""A *zone*: all the times that a sequence of events allows, as a difference bound matrix.

Its points are the origin, the last event, and the end of each running step. Each cell is the most
by which its column's point can be after its row's. The matrix is kept tight, so a zone includes
another just if none of its cells is less (Bengtsson and Yi, 2004).
"""

import cython
from cython.cimports.goap.planning.search.timed.operators import FOREVER
from cython.cimports.goap.planning.search.timed.zone import FIRST_END, NOW, ORIGIN, STRIDE
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector


class Zone:
    """It starts with nothing running, at time 0."""

    def __init__(self) -> None:
        self.size, self._bounds = FIRST_END, vector[int64_t](STRIDE * STRIDE, 0)

    def soonest(self, point: cython.int) -> int64_t:
        return -self._bounds[point * STRIDE + ORIGIN]

    def wait(self) -> cython.void:
        """Let the next event come any time after the last."""
        for row in range(self.size):
            self._bounds[row * STRIDE + NOW] = 0 if row == NOW else FOREVER

    def require(self, first: cython.int, second: cython.int, most: int64_t) -> cython.bint:
        """Put `second` at most so long after `first`. False if that leaves no times."""
        bounds = self._bounds.data()
        if bounds[second * STRIDE + first] + most < 0:
            return False
        for row in range(self.size if most < bounds[first * STRIDE + second] else 0):
            reach = _plus(bounds[row * STRIDE + first], most)
            for column in range(self.size):
                through = _plus(reach, bounds[second * STRIDE + column])
                bounds[row * STRIDE + column] = min(bounds[row * STRIDE + column], through)
        return True

    def insert(self, point: cython.int, least: int64_t, most: int64_t) -> cython.void:
        """Add the end of a step that starts now, before the point that has this number."""
        bounds = self._bounds.data()
        self.size += 1
        for row in range(self.size - 1, -1, -1):
            for column in range(self.size - 1, -1, -1):
                bounds[row * STRIDE + column] = bounds[
                    (row - (row > point)) * STRIDE + column - (column > point)
                ]
        for other in range(self.size):
            bounds[other * STRIDE + point] = _plus(bounds[other * STRIDE + NOW], most)
            bounds[point * STRIDE + other] = _plus(bounds[NOW * STRIDE + other], -least)
        bounds[point * STRIDE + point] = 0

    def remove(self, point: cython.int) -> cython.void:
        bounds = self._bounds.data()
        self.size -= 1
        for row in range(self.size):
            for column in range(self.size):
                bounds[row * STRIDE + column] = bounds[
                    (row + (row >= point)) * STRIDE + column + (column >= point)
                ]

    def load(self, stored: cython.pointer[cython.const[int64_t]], size: cython.int) -> cython.void:
        self.size = size
        for cell in range(size * size):
            self._bounds[cell // size * STRIDE + cell % size] = stored[cell]

    def store(self, stored: cython.pointer[int64_t]) -> cython.void:
        for cell in range(self.size * self.size):
            stored[cell] = self._bounds[cell // self.size * STRIDE + cell % self.size]


def includes(
    outer: cython.pointer[cython.const[int64_t]],
    inner: cython.pointer[cython.const[int64_t]],
    size: cython.int,
    may_be_later: cython.bint,
) -> cython.bint:
    """Of stored zones. With `may_be_later`, once the outer one is shifted later by any amount."""
    cell: cython.int = size if may_be_later else 0
    while cell < size * size and outer[cell] >= inner[cell]:
        cell += 1
    return cell == size * size


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _plus(one: int64_t, other: int64_t) -> int64_t:
    return FOREVER if one == FOREVER or other == FOREVER else one + other
