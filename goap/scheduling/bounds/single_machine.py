# distutils: language = c++
"""Preemptive single-machine relaxations, each solved in n log n.

Some resources together are taken as one machine, whose clock is the energy that they have had. Any
schedule of the shop gives one of that machine in which no work ends later. An item is such a
machine too: its clock is what has come, and a step starts when it has had what it uses.
"""

import cython
from cython.cimports.goap.scheduling.bounds.heads_and_tails import HeadsAndTails
from cython.cimports.goap.scheduling.bounds.single_machine import Work
from cython.cimports.goap.scheduling.bounds.supply import Keyed, Supply, keyed
from cython.cimports.goap.scheduling.encoding.calendars import NEVER, NONE
from cython.cimports.libc.stdint import INT64_MAX, int64_t
from cython.cimports.libcpp.algorithm import sort
from cython.cimports.libcpp.queue import priority_queue
from cython.cimports.libcpp.vector import vector


class SingleMachine:
    """A `supply`, the `works` that must share it, and the bounds that follow."""

    def __init__(self, times: HeadsAndTails) -> None:
        self.supply, self.works, self._times = Supply(), vector[Work](), times
        self._chosen, self._heap = vector[Work](), priority_queue[Keyed]()
        self._order, self._other_order = vector[Keyed](), vector[Keyed]()
        self._left, self._ends = vector[int64_t](), vector[int64_t]()
        self._dates = vector[int64_t]()
        self._place = vector[cython.int](times.finishes.size(), NONE)

    def makespan(self) -> int64_t:
        """By Jackson's preemptive schedule, in which the longest tail goes first."""
        self._run(self.works, True)
        bound: int64_t = 0
        for index in range(self.works.size()):
            bound = max(bound, self._ends[index] + self.works[index].tail)
        return bound

    def parallel_makespan(self) -> int64_t:
        """The kth unit of a pool is idle before the kth head, and for the kth tail (Carlier, 1987).

        A schedule may leave some units out altogether, so the least over their number counts.
        """
        energy: int64_t = 0
        self._order.clear()
        self._other_order.clear()
        for work in self.works:
            energy += work.energy
            self._order.push_back(keyed(work.head, work.amount))
            self._other_order.push_back(keyed(work.tail, work.amount))
        sort(self._order.begin(), self._order.end())
        sort(self._other_order.begin(), self._other_order.end())
        head: cython.pointer[Keyed] = self._order.data()
        tail: cython.pointer[Keyed] = self._other_order.data()
        units: int64_t = 0
        bound: int64_t = INT64_MAX
        # Both lists have the same total amount, so they run out together.
        while units < self.supply.most_rate and head != self._order.data() + self._order.size():
            more: int64_t = min(head.second, tail.second, self.supply.most_rate - units)
            units += more
            energy += more * (head.first + tail.first)
            bound = min(bound, (energy + units - 1) // units)
            head.second -= more
            tail.second -= more
            head += head.second == 0
            tail += tail.second == 0
        return bound if units else 0

    def merge_jobs(self) -> cython.int:
        """Make one work of those of each job, as the bounds on sums need."""
        self._chosen.clear()
        for work in self.works:
            if self._place[work.job] == NONE:
                self._place[work.job] = self._chosen.size()
                self._chosen.push_back(work)
            else:
                merged = cython.address(self._chosen[self._place[work.job]])
                merged.head = min(merged.head, work.head)
                merged.job_tail = min(merged.job_tail, work.job_tail)
                merged.energy += work.energy
        self.works.swap(self._chosen)
        for work in self.works:
            self._place[work.job] = NONE
        return 0

    def added_lateness(self, dates: vector[cython.int], least_weight: int64_t) -> int64_t:
        """The minutes past their dates that jobs of such weight have, beyond what each has alone.

        With the shortest remaining work first, the kth end is as early as in any schedule, and
        matching ends to dates in order costs least (Chu, 1992).
        """
        minutes: int64_t = 0
        self._chosen.clear()
        self._dates.clear()
        for work in self.works:
            if dates[work.job] != NEVER and self._times.data.weights[work.job] >= least_weight:
                self._chosen.push_back(work)
                # Lateness up to its earliest finish is what it has alone.
                date = max(dates[work.job], self._times.finishes[work.job])
                self._dates.push_back(date - work.job_tail)
        self._run(self._chosen, False)
        sort(self._ends.begin(), self._ends.end())
        sort(self._dates.begin(), self._dates.end())
        for index in range(self._ends.size()):
            minutes += max(0, self._ends[index] - self._dates[index])
        return minutes

    def added_late_orders(self) -> int64_t:
        """Of the jobs that alone are on time, by Moore and Hodgson's rule from the first head."""
        head: int64_t = NEVER
        self._order.clear()
        for work in self.works:
            due = self._times.data.jobs[work.job].due
            if due != NEVER and self._times.finishes[work.job] <= due:
                head = min(head, work.head)
                self._order.push_back(keyed(due - work.job_tail, work.energy))
        sort(self._order.begin(), self._order.end())
        clock: int64_t = self.supply.until(head) if head else 0
        late: int64_t = 0
        for job in self._order:
            clock += job.second
            self._heap.push(keyed(job.second, 0))
            if clock > self.supply.until(job.first):
                clock -= self._heap.top().first
                self._heap.pop()
                late += 1
        while not self._heap.empty():
            self._heap.pop()
        return late

    def _run(self, works: vector[Work], by_tail: cython.bint) -> cython.int:
        """Set `_ends`. The longest tail goes first, or else the least energy that is left."""
        self._order.clear()
        self._left.clear()
        self._ends.resize(works.size())
        for index in range(works.size()):
            # Stock keeps, so its users have a head of 0 and may have what is there at that time.
            release = self.supply.until(works[index].head) if works[index].head else 0
            self._order.push_back(keyed(release, index))
            self._left.push_back(works[index].energy)
        sort(self._order.begin(), self._order.end())
        clock: int64_t = 0
        for position in range(self._order.size()):
            clock, index = self._order[position].first, self._order[position].second
            self._heap.push(keyed(works[index].tail if by_tail else -self._left[index], index))
            is_last: cython.bint = position + 1 == self._order.size()
            until: int64_t = INT64_MAX if is_last else self._order[position + 1].first
            while clock < until and not self._heap.empty():
                index = self._heap.top().second
                self._heap.pop()
                done: int64_t = min(self._left[index], until - clock)
                clock += done
                self._left[index] -= done
                if self._left[index]:
                    key = works[index].tail if by_tail else -self._left[index]
                    self._heap.push(keyed(key, index))
                else:
                    self._ends[index] = self.supply.time_of(clock)
        return 0
