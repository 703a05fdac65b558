# distutils: language = c++
"""Plain reachability in a directed graph that is given as two arrays."""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.arrays import int_bytes, ints
from cython.cimports.libcpp.vector import vector


def reachable(vertex_count: cython.int, sources: Any, targets: Any, root: cython.int) -> bytes:
    """A 32-bit 0 or 1 for each vertex: whether a path leads to it from `root`."""
    tails: vector[cython.int] = ints(sources)
    heads: vector[cython.int] = ints(targets)
    first_edge: vector[cython.int] = vector[cython.int](vertex_count, -1)
    next_edge: vector[cython.int] = vector[cython.int](tails.size())
    seen: vector[cython.int] = vector[cython.int](vertex_count, 0)
    pending: vector[cython.int] = vector[cython.int](1, root)
    edge: cython.int
    with cython.nogil:
        for edge in range(cython.cast(cython.int, tails.size())):
            next_edge[edge] = first_edge[tails[edge]]
            first_edge[tails[edge]] = edge
        seen[root] = 1
        while not pending.empty():
            edge = first_edge[pending.back()]
            pending.pop_back()
            while edge >= 0:
                if not seen[heads[edge]]:
                    seen[heads[edge]] = 1
                    pending.push_back(heads[edge])
                edge = next_edge[edge]
    flags: bytes = int_bytes(seen)
    return flags
