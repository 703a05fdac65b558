# distutils: language = c++
"""A disjunctive graph that is swept from end to end, with soft longest paths.

The soft maximum of two lengths is `s * log(exp(a / s) + exp(b / s))`, for a softness `s`. Addition
distributes over it as over the true maximum, so heads and tails work as usual.

An operation is *ready* once the sweep has passed all on its near side in its job. Whatever is ready
may go in front on any unit, and no cycle can come of it.
"""

import cython
from cython.cimports.goap.scheduling.encoding.calendars import NONE
from cython.cimports.goap.scheduling.encoding.engine import Solution, placed_at
from cython.cimports.goap.scheduling.encoding.problem_data import PrecedenceData, ProblemData
from cython.cimports.goap.scheduling.local_search.soft_graph import (
    BACKWARD,
    FORWARD,
    TABLE_SIZE,
    SoftNode,
)
from cython.cimports.libc.math import exp, fabsf, log1p
from cython.cimports.libcpp.vector import vector

REACH = cython.declare(cython.double, 8)
"""Of two lengths that differ by so many times the softness, only the longer counts."""


class SoftGraph:
    """Each unit's sequence, and how far a sweep has come."""

    def __init__(self, data: ProblemData) -> None:
        self._data, self._has_changeovers = data, not data.changeovers.empty()
        self.nodes = vector[SoftNode](data.size + 1)
        self.nodes[data.size].mode = NONE
        self.order = self._passed = vector[cython.int](data.size)
        self.last = self.front = vector[cython.int](data.first_unit.back())
        self._sweeps = 0
        self._counts, self._table = vector[cython.int](), vector[cython.float](TABLE_SIZE + 1, 0)

    def soften(self, softness: cython.float) -> cython.void:
        self._per_entry = TABLE_SIZE / (REACH * softness)
        for entry in range(TABLE_SIZE):
            self._table[entry] = softness * log1p(exp(-(entry + 0.5) * REACH / TABLE_SIZE))

    def load(self, solution: Solution) -> cython.int:
        """As if a forward sweep had just ended. The solution keeps every rule."""
        none = self._data.size
        self.direction, self.makespan, self._passed_count = FORWARD, 0, 0
        self._sweeps += 1
        self.last.assign(self.last.size(), none)
        times = [(solution.placed[n].start, solution.placed[n].end, n) for n in range(none)]
        for start, _, operation in sorted(times):
            mode_id = solution.placed[operation].mode
            machine = self._data.modes[mode_id].machine
            unit: cython.int = NONE if machine == NONE else self._data.first_unit[machine]
            while unit != NONE and self.last[unit] != none:
                if solution.placed[self.last[unit]].end <= start:
                    break
                unit += 1
            self.assign(operation, mode_id, unit, none)
            self.pass_over(operation)
        return 0

    def store(self, solution: Solution) -> cython.int:
        """After a forward sweep."""
        for operation in range(self._data.size):
            node, placed = self.nodes.data() + operation, solution.placed.data() + operation
            placed[0] = placed_at(node.mode, node.end - node.duration, node.end)
            machine, before = self._data.modes[node.mode].machine, self.nodes.data() + node.link
            if self._data.changes_over(machine):
                placed.changeover = self._changeover(machine, before.mode, node.mode)
                placed.changeover_start = before.end
        solution.evaluate(0)
        return 0

    def turn(self) -> cython.int:
        """Begin a sweep the other way: what began last in this one comes first."""
        nodes, size = self.nodes.data(), self._data.size
        latest: cython.float = 1
        for operation in range(size):
            latest = max(latest, nodes[operation].length[self.direction])
        # A counting sort. It is stable and no arc leads to a lower key, so it stays topological.
        buckets: cython.int = size // 2 + 1
        scale: cython.float = (buckets - 1) / latest
        self._counts.assign(buckets + 1, 0)
        counts = self._counts.data()
        for operation in range(size):
            node = nodes + operation
            node.ready = cython.cast(cython.int, node.start * scale)
            counts[node.ready + 1] += 1
        for bucket in range(buckets):
            counts[bucket + 1] += counts[bucket]
        for operation in self._passed:
            self.order[size - 1 - counts[nodes[operation].ready]] = operation
            counts[nodes[operation].ready] += 1
        for unit in range(self.last.size()):
            self.put_in_front(unit, self.last[unit])
            self.last[unit] = size
        self.direction, self.makespan, self._passed_count = 1 - self.direction, 0, 0
        self._sweeps += 1
        return 0

    def is_passed(self, operation: cython.int) -> cython.bint:
        return self.nodes[operation].passed_in == self._sweeps

    def is_ready(self, operation: cython.int) -> cython.bint:
        """If it is, this also works out its paths by way of its job."""
        nodes, is_forward = self.nodes.data(), cython.declare(cython.bint, not self.direction)
        arcs: cython.pointer[PrecedenceData] = self._data.successors.data()
        start: cython.p_int = self._data.successor_start.data() + operation
        ready: cython.int = 0
        if is_forward:
            arcs = self._data.predecessors.data()
            start = self._data.predecessor_start.data() + operation
            ready = self._data.operations[operation].release
        length: cython.float = ready
        for i in range(start[0], start[1]):
            other = nodes + arcs[i].operation
            if other.passed_in != self._sweeps:
                return False
            gap: cython.int = arcs[i].lag + is_forward * other.wait
            ready = max(ready, other.end + gap)
            path: cython.float = other.length[self.direction] + gap
            length = max(length, path) if i == start[0] else self.soft(length, path)
        nodes[operation].by_job[self.direction], nodes[operation].ready = length, ready
        return True

    def pass_over(self, operation: cython.int) -> cython.void:
        self.is_ready(operation)
        self.pass_ready(operation)

    def pass_ready(self, operation: cython.int) -> cython.void:
        """It is in front on its unit, and `is_ready` has been asked."""
        node, direction = self.nodes.data() + operation, self.direction
        node.start = node.by_job[direction] + direction * node.wait
        start: cython.int = node.ready + direction * node.wait
        if node.unit != NONE:
            before = self.nodes.data() + self.last[node.unit]
            minutes = self._minutes(self._data.modes[node.mode].machine, before.mode, node.mode)
            node.start = self.soft(node.start, before.length[direction] + minutes)
            start = max(start, before.end + minutes)
            following = node.link
            node.link, self.last[node.unit] = self.last[node.unit], operation
            self.put_in_front(node.unit, following)
        node.length[direction], node.end = node.start + node.duration, start + node.duration
        rest = self._data.operations[operation].release if direction == BACKWARD else node.wait
        self.makespan = max(self.makespan, node.end + rest)
        node.passed_in, self._passed[self._passed_count] = self._sweeps, operation
        self._passed_count += 1

    def assign(
        self, operation: cython.int, mode_id: cython.int, unit: cython.int, following: cython.int
    ) -> cython.void:
        node, mode = self.nodes.data() + operation, self._data.modes.data() + mode_id
        node.mode, node.duration, node.wait = mode_id, mode.duration, mode.wait
        node.unit, node.link = unit, following

    def put_in_front(self, unit: cython.int, operation: cython.int) -> cython.void:
        self.front[unit], self.nodes[operation].unit = operation, unit

    def mode_on(self, operation: cython.int, machine: cython.int) -> cython.int:
        row = self._data.operations.data() + operation
        for mode_id in range(row.first_mode, row.end_mode):
            if self._data.modes[mode_id].machine == machine:
                return mode_id
        return NONE

    def soft(self, one: cython.float, other: cython.float) -> cython.float:
        entry: cython.float = min(
            fabsf(one - other) * self._per_entry, cython.cast(cython.float, TABLE_SIZE)
        )
        return max(one, other) + self._table[cython.cast(cython.int, entry)]

    def bridge(self, machine: cython.int, behind: cython.int, ahead: cython.int) -> cython.float:
        """The paths along a unit from one that is passed straight to one that is not."""
        near, far = self.nodes.data() + behind, self.nodes.data() + ahead
        minutes = self._minutes(machine, near.mode, far.mode)
        return near.length[self.direction] + minutes + far.length[1 - self.direction]

    def through(
        self, behind: cython.int, operation: cython.int, mode_id: cython.int, ahead: cython.int
    ) -> cython.float:
        """The paths through a ready operation, if it were between those two in this mode."""
        nodes, near, far = self.nodes.data(), self.direction, 1 - self.direction
        node, mode = nodes + operation, self._data.modes.data() + mode_id
        before = self._minutes(mode.machine, nodes[behind].mode, mode_id)
        after = self._minutes(mode.machine, mode_id, nodes[ahead].mode)
        head = self.soft(node.by_job[near] + near * mode.wait, nodes[behind].length[near] + before)
        tail = self.soft(node.by_job[far] + far * mode.wait, nodes[ahead].length[far] + after)
        return head + mode.duration + tail

    def through_both(
        self, behind: cython.int, first: cython.int, second: cython.int, ahead: cython.int
    ) -> cython.float:
        """The paths through either of two ready operations, if they were in this order."""
        nodes, near, far = self.nodes.data(), self.direction, 1 - self.direction
        one, two = nodes + first, nodes + second
        machine = self._data.modes[one.mode].machine if self._has_changeovers else NONE
        free: cython.float = nodes[behind].length[near] + self._minutes(
            machine, nodes[behind].mode, one.mode
        )
        end: cython.float = self.soft(one.by_job[near] + near * one.wait, free) + one.duration
        free = end + self._minutes(machine, one.mode, two.mode)
        head = self.soft(two.by_job[near] + near * two.wait, free)
        rest: cython.float = nodes[ahead].length[far] + self._minutes(
            machine, two.mode, nodes[ahead].mode
        )
        tail = self.soft(two.by_job[far] + far * two.wait, rest)
        return self.soft(end + one.by_job[far] + far * one.wait, head + two.duration + tail)

    def _changeover(
        self, machine: cython.int, earlier_mode: cython.int, later_mode: cython.int
    ) -> cython.int:
        """In order of time. A mode of NONE stands for an end of the machine's sequence."""
        if later_mode == NONE:
            return NONE
        modes = self._data.modes.data()
        resource = self._data.resources.data() + machine
        before = resource.width if earlier_mode == NONE else modes[earlier_mode].product
        return self._data.changeovers[
            resource.table + before * resource.width + modes[later_mode].product
        ]

    def _minutes(
        self, machine: cython.int, behind_mode: cython.int, ahead_mode: cython.int
    ) -> cython.int:
        if not self._has_changeovers or self._data.resources[machine].table == NONE:
            return 0
        if self.direction == BACKWARD:
            behind_mode, ahead_mode = ahead_mode, behind_mode
        changeover = self._changeover(machine, behind_mode, ahead_mode)
        return self._data.modes[changeover].duration if changeover >= 0 else 0
