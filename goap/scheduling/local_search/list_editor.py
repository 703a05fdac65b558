# distutils: language = c++
"""Changes to an activity list that keep its precedences, and can be undone."""

import cython
from cython.cimports.goap.scheduling.construct.decoder import Choice, Decoder
from cython.cimports.goap.scheduling.encoding.calendars import NONE
from cython.cimports.goap.scheduling.encoding.engine import Solution
from cython.cimports.goap.scheduling.encoding.problem_data import PrecedenceData
from cython.cimports.goap.scheduling.local_search.list_editor import OldChoice
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.algorithm import rotate, sort
from cython.cimports.libcpp.utility import pair
from cython.cimports.libcpp.vector import vector


class ListEditor:
    """Edits a decoder's list and choices in place. A *run* is a stretch of one job's operations."""

    def __init__(self, decoder: Decoder) -> None:
        data = self._data = decoder.data
        self._decoder, self.work = decoder, 0
        self._marked, self._mark = vector[int64_t](data.size, 0), 0
        self.are_jobs_linked = False
        self._set_aside = self._before = self._last_on = vector[cython.int]()
        self._old_choices, self._keys = vector[OldChoice](), vector[pair[int64_t, cython.int]]()
        for operation in range(data.size):
            job = data.operations[operation].job
            for i in range(data.successor_start[operation], data.successor_start[operation + 1]):
                self.are_jobs_linked |= data.operations[data.successors[i].operation].job != job

    def reset(self, keeps_runs: cython.bint) -> cython.int:
        """The decoder has another list. With `keeps_runs`, no edit will split a run."""
        self.kept = self._decoder.order
        self._old_choices.clear()
        self.first, self.end = self._data.size, 0
        position: cython.int = 0
        self._are_runs_free = keeps_runs and not self.are_jobs_linked
        while self._are_runs_free and position < self._data.size:
            job, end = self._data.operations[self.kept[position]].job, self.run_end(position)
            self._are_runs_free = position + self._data.operations_of[job].size() == end
            position = end
        return 0

    def keep(self) -> cython.void:
        order, kept = self._decoder.order.data(), self.kept.data()
        for position in range(self.first, self.end):
            kept[position] = order[position]
        self._old_choices.clear()
        self.first, self.end = self._data.size, 0

    def undo(self) -> cython.void:
        order, kept = self._decoder.order.data(), self.kept.data()
        for position in range(self.first, self.end):
            order[position] = kept[position]
        while not self._old_choices.empty():
            old = self._old_choices.back()
            self._decoder.choices[old.operation] = old.choice
            self._old_choices.pop_back()
        self.first, self.end = self._data.size, 0

    def touch(self, first: cython.int, end: cython.int) -> cython.void:
        self.first, self.end = min(self.first, first), max(self.end, end)

    def choice(self, position: cython.int) -> cython.pointer[Choice]:
        """That of the operation there, about to be changed."""
        operation = self._decoder.order[position]
        choice = cython.address(self._decoder.choices[operation])
        self._old_choices.push_back(OldChoice(operation=operation, choice=choice[0]))
        # The serial SGS books pinned operations before all others.
        self.touch(0 if self._data.operations[operation].is_pinned else position, position + 1)
        return choice

    def run_end(self, position: cython.int) -> cython.int:
        order, operations = self._decoder.order.data(), self._data.operations.data()
        job = operations[order[position]].job
        while position < self._data.size and operations[order[position]].job == job:
            position += 1
        return position

    def shift(self, source: cython.int, count: cython.int, target: cython.int) -> cython.int:
        """Move so many operations past `target`, with all on the way that must stay beyond them."""
        order = self._decoder.order.data()
        step: cython.int = 1 if target > source else -1
        arcs: cython.pointer[PrecedenceData] = self._data.successors.data()
        start: cython.p_int = self._data.successor_start.data()
        if step < 0:
            arcs, start = self._data.predecessors.data(), self._data.predecessor_start.data()
        # Marked operations depend on the moved ones. The others close up, and the marked follow in
        # their old order. A new mark each time saves clearing the old ones.
        self._mark += 1
        self._set_aside.clear()
        free = source
        for distance in range((target - source) * step + 1):
            operation = order[source + step * distance]
            if distance < count or self._marked[operation] == self._mark:
                self._set_aside.push_back(operation)
                for i in range(start[operation], start[operation + 1]):
                    self._marked[arcs[i].operation] = self._mark
            else:
                order[free] = operation
                free += step
        if free != source:
            self.touch(min(source, target), max(source, target) + 1)
        for operation in self._set_aside:
            order[free] = operation
            free += step
        self.work += 10 + (target - source) * step
        return 0

    def rotate(
        self, first: cython.int, middle: cython.int, end: cython.int, is_forward: cython.bint
    ) -> cython.int:
        """Exchange two neighbouring rows of runs. The first moves forward, or the second back."""
        if first == middle or middle == end:
            return 0
        if not self._are_runs_free and is_forward:
            return self.shift(first, middle - first, end - 1)
        if not self._are_runs_free:
            return self.shift(end - 1, end - middle, first)
        begin = self._decoder.order.begin()
        rotate(begin + first, begin + middle, begin + end)
        self.touch(first, end)
        self.work += (end - first) // 4
        return 0

    def sort_by_start(self, solution: Solution, are_changeovers_late: cython.bint) -> cython.int:
        """The same schedule or nearly, from a list in which neighbours in time are neighbours."""
        order, modes = self._decoder.order.data(), self._data.modes.data()
        arcs, arc_start = self._data.predecessors.data(), self._data.predecessor_start.data()
        self._keys.clear()
        for operation in range(self._data.size):
            placed = solution.placed[operation]
            key: int64_t = placed.start
            if placed.changeover >= 0 and are_changeovers_late:
                needs_crew: cython.bint = (
                    modes[placed.changeover].first_need < modes[placed.changeover].end_need
                )
                key = placed.changeover_start if needs_crew else key
            # At one time, running work comes first, and a cycle's leader before its followers.
            key = 4 * key + 2 * (not self._data.operations[operation].is_running)
            key += self._data.rules[placed.mode].follows
            # With transfer lots in hand, work may start before its predecessor does.
            for i in range(arc_start[operation], arc_start[operation + 1]):
                key = max(key, self._keys[arcs[i].operation].first)
            self._keys.push_back(pair[int64_t, cython.int](key, operation))
        sort(self._keys.begin(), self._keys.end())
        for position in range(self._data.size):
            order[position] = self._keys[position].second
            mode_id = solution.placed[order[position]].mode
            # Left to itself, an operation tries its earlier place first.
            self.choice(position).mode = mode_id if modes[mode_id].baseline == NONE else NONE
        self.work += 30 * self._data.size
        return 0

    def regroup(self, solution: Solution) -> cython.int:
        """The same order on each machine, from a list whose runs are as long as that allows."""
        order, size, marked = self._decoder.order.data(), self._data.size, self._marked.data()
        arcs, arc_start = self._data.predecessors.data(), self._data.predecessor_start.data()
        self._before.assign(size, NONE)
        self._last_on.assign(self._data.resources.size(), NONE)
        for operation in self.kept:
            machine = self._data.modes[solution.placed[operation].mode].machine
            if machine != NONE:
                self._before[operation], self._last_on[machine] = self._last_on[machine], operation
        self._mark += 1
        free: cython.int = 0
        for first in self.kept:
            operation, job = first, self._data.operations[first].job
            # Marked operations are listed. One that is ready has all listed that go before it.
            is_ready: cython.bint = marked[operation] != self._mark
            while is_ready:
                order[free], marked[operation] = operation, self._mark
                free, operation = free + 1, operation + 1
                if operation == size or self._data.operations[operation].job != job:
                    break
                before = self._before[operation]
                is_ready = marked[operation] != self._mark
                is_ready &= before == NONE or marked[before] == self._mark
                for i in range(arc_start[operation], arc_start[operation + 1]):
                    is_ready &= marked[arcs[i].operation] == self._mark
        self.work += 4 * size
        self.touch(0, size)
        return 0
