# distutils: language = c++
"""Edge finding, detectable precedences and overload checking, on one resource alone.

In the notation of constraint-based scheduling, an activity's `release` is its earliest start (est),
its `deadline` its latest completion (lct), and its `size` its processing time (p). The earliest
completion of a set (ect) is called `finish`. An activity that is not certain is optional: others
push it, but it pushes none.

The rules only raise releases. `time_windows.py` calls them again after `mirror`, for the deadlines.
"""

import cython
from cython.cimports.goap.scheduling.exact.edge_finding import Activity, Pair
from cython.cimports.libc.stdint import INT64_MAX, int64_t
from cython.cimports.libcpp.algorithm import pop_heap, push_heap, sort
from cython.cimports.libcpp.vector import vector

EARLY = cython.declare(int64_t, -(2**62))


class ResourceFilter:
    """The activities that one resource has to do, and the rules that narrow their windows."""

    def __init__(self) -> None:
        self.activities, self._heap = vector[Activity](), vector[Pair]()

    def is_overloaded(self) -> cython.bint:
        """Whether deadlines are missed even in Jackson's preemptive schedule."""
        sort(self.activities.begin(), self.activities.end(), is_released_sooner)
        heap, activities = cython.address(self._heap), self.activities.data()
        count: cython.int = self.activities.size()
        heap.clear()
        # The heap holds what is released and unfinished, the earliest deadline on top. It is
        # worked off from each release to the next.
        for i in range(count):
            heap.push_back(Pair(-activities[i].deadline, activities[i].size))
            push_heap(heap.begin(), heap.end())
            time = activities[i].release
            until: int64_t = activities[i + 1].release if i + 1 < count else INT64_MAX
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

    def detectable_precedences(self) -> cython.void:
        """What cannot end by another's latest start comes after it (Vilim, 2004).

        For a disjunctive resource. It sorts by release, and sets each `new_release`.
        """
        sort(self.activities.begin(), self.activities.end(), is_released_sooner)
        activities = self.activities.data()
        count: cython.int = self.activities.size()
        for k in range(count):
            own = activities + k
            # The earliest completion of its detected predecessors, taken in order of release.
            finish: int64_t = EARLY
            for i in range(count):
                other = activities + i
                if other.is_certain and own.release + own.size > other.deadline - other.size:
                    finish = max(finish, other.release) + other.size if i != k else finish
            own.new_release = max(own.release, finish)

    def edge_finding(self) -> cython.bint:
        """What cannot be done with a set by its deadline comes after it (Carlier and Pinson, 1994).

        For a set S and an activity i outside it: if ect(S + i) > lct(S), then est(i) >= ect(S).

        This is the quadratic form, for a disjunctive resource. It must follow
        `detectable_precedences`, which sorts the activities and sets the `new_release` that this
        raises further. False if the resource is overloaded.
        """
        activities = self.activities.data()
        count: cython.int = self.activities.size()
        for k in range(count):
            if not activities[k].is_certain:
                continue
            # The set is all that is certain and due by this deadline. Going back by release,
            # `total` is the size of its members from i on, and `finish` their earliest end.
            deadline = activities[k].deadline
            total: int64_t = 0
            finish: int64_t = EARLY
            for i in range(count - 1, -1, -1):
                if activities[i].is_certain and activities[i].deadline <= deadline:
                    total += activities[i].size
                    finish = max(finish, activities[i].release + total)
                activities[i].suffix_finish = finish
            if finish > deadline:
                return False
            # Going forward, `total` is again the size of the members from i on. `earlier_finish`
            # is the latest completion of a subset that begins with a member before i.
            earlier_finish: int64_t = EARLY
            for i in range(count):
                own = activities + i
                if own.is_certain and own.deadline <= deadline:
                    earlier_finish = max(earlier_finish, own.release + total)
                    total -= own.size
                elif earlier_finish + own.size > deadline:
                    # It does not fit in with such a subset, so it follows the whole set.
                    own.new_release = max(own.new_release, finish)
                elif own.release + total + own.size > deadline:
                    # It does not fit in with the members released after it, so it follows those.
                    own.new_release = max(own.new_release, own.suffix_finish)
        return True

    def mirror(self) -> cython.void:
        """Take up the new releases, and reverse time, so that deadlines become releases."""
        for i in range(self.activities.size()):
            activity = cython.address(self.activities[i])
            activity.release, activity.deadline = -activity.deadline, -activity.new_release


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_released_sooner(first: Activity, second: Activity) -> cython.bint:
    return first.release < second.release
