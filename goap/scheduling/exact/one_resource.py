# distutils: language = c++
"""What follows from looking at one resource alone."""

import cython
from cython.cimports.goap.scheduling.exact.one_resource import Load, Pair
from cython.cimports.libc.stdint import INT64_MAX, int64_t
from cython.cimports.libcpp.algorithm import pop_heap, push_heap, sort
from cython.cimports.libcpp.vector import vector

EARLY = cython.declare(int64_t, -(2**62))


class OneResource:
    def __init__(self) -> None:
        self.loads, self._heap = vector[Load](), vector[Pair]()

    def is_overloaded(self) -> cython.bint:
        """Whether deadlines are missed even if work may be split at will (Jackson's rule)."""
        sort(self.loads.begin(), self.loads.end(), is_released_sooner)
        heap, loads = cython.address(self._heap), self.loads.data()
        count: cython.int = self.loads.size()
        heap.clear()
        for i in range(count):
            heap.push_back(Pair(-loads[i].deadline, loads[i].size))
            push_heap(heap.begin(), heap.end())
            time = loads[i].release
            until: int64_t = loads[i + 1].release if i + 1 < count else INT64_MAX
            while not heap.empty() and time < until:
                most_urgent = heap.data()
                if time + most_urgent.second > -most_urgent.first:
                    return True
                if time + most_urgent.second > until:
                    # Its place in the heap no longer follows its size, which does not matter.
                    most_urgent.second -= until - time
                    break
                time += most_urgent.second
                pop_heap(heap.begin(), heap.end())
                heap.pop_back()
        return False

    def raise_releases(self) -> cython.bint:
        """For a resource that does one thing at a time, to its end. False if it cannot do all.

        Edge finding (Carlier and Pinson, 1994): work that cannot be done with a set by the set's
        deadline comes after it. Detectable precedences (Vilim, 2004): work that cannot end before
        another's latest start comes after that. Uncertain work is pushed but never pushes.
        """
        sort(self.loads.begin(), self.loads.end(), is_released_sooner)
        loads = self.loads.data()
        count: cython.int = self.loads.size()
        for k in range(count):
            own = loads + k
            finish: int64_t = EARLY
            for i in range(count):
                other = loads + i
                if other.is_certain and own.release + own.size > other.deadline - other.size:
                    finish = max(finish, other.release) + other.size if i != k else finish
            own.new_release = max(own.release, finish)

        for k in range(count):
            if not loads[k].is_certain:
                continue
            deadline = loads[k].deadline
            total: int64_t = 0
            finish = EARLY
            for i in range(count - 1, -1, -1):
                if loads[i].is_certain and loads[i].deadline <= deadline:
                    total += loads[i].size
                    finish = max(finish, loads[i].release + total)
                loads[i].scratch = finish
            if finish > deadline:
                return False
            earlier_finish: int64_t = EARLY
            for i in range(count):
                own = loads + i
                if own.is_certain and own.deadline <= deadline:
                    earlier_finish = max(earlier_finish, own.release + total)
                    total -= own.size
                elif earlier_finish + own.size > deadline:
                    own.new_release = max(own.new_release, finish)
                elif own.release + total + own.size > deadline:
                    own.new_release = max(own.new_release, own.scratch)
        return True

    def mirror(self) -> cython.void:
        """Take up the new releases, and reverse time, so that deadlines become releases."""
        for i in range(self.loads.size()):
            load = cython.address(self.loads[i])
            load.release, load.deadline = -load.deadline, -load.new_release


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_released_sooner(first: Load, second: Load) -> cython.bint:
    return first.release < second.release
