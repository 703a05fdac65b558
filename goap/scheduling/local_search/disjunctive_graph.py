# distutils: language = c++
"""A machine shop's schedule as the order of work on each machine: the disjunctive graph.

An operation's *head* is its earliest start, and its *tail* the longest path from its start to the
end. A topological order is kept up across moves, so that only heads after a change and tails before
it are worked out again (Nowicki and Smutnicki, 2005).
"""

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.encoding.calendars import NONE
from cython.cimports.goap.scheduling.encoding.engine import Solution, placed_at
from cython.cimports.goap.scheduling.encoding.problem_data import PrecedenceData, ProblemData
from cython.cimports.goap.scheduling.local_search.disjunctive_graph import GraphNode
from cython.cimports.libcpp.vector import vector


class DisjunctiveGraph:
    """An acyclic choice of each machine's sequence, with heads and tails kept up to date."""

    def __init__(self, data: ProblemData, meter: Meter) -> None:
        self._data, self._meter = data, meter
        self.none, self.makespan, self._mark = data.size, 0, 0
        self.nodes = vector[GraphNode](data.size + 1)
        self.first_on = vector[cython.int](data.resources.size())
        self.order, self._set_aside = vector[cython.int](data.size), vector[cython.int]()
        start = data.successor_start
        self.sinks = vector[cython.int]()
        for operation in range(data.size):
            if start[operation] == start[operation + 1]:
                self.sinks.push_back(operation)

    def load(self, modes: cython.p_int, order: cython.p_int) -> cython.int:
        """Machines work in the given order, which respects the jobs'."""
        self.first_on.assign(self.first_on.size(), self.none)
        self._mark = 0
        for position in range(self.none - 1, -1, -1):
            operation = self.order[position] = order[position]
            self._assign(operation, modes[operation])
            node = cython.address(self.nodes[operation])
            node.position, node.previous, node.next, node.mark = position, self.none, self.none, 0
            if node.machine != NONE:
                node.next = self.first_on[node.machine]
                self.first_on[node.machine] = self.nodes[node.next].previous = operation
        return self._update(0, self.none - 1)

    def store(self, solution: Solution) -> cython.int:
        for operation in range(self.none):
            node = cython.address(self.nodes[operation])
            end = node.head + node.duration
            solution.placed[operation] = placed_at(node.mode, node.head, end)
        solution.evaluate(0)
        return self._meter.spend(4 * self.none)

    def may_follow(self, operation: cython.int, other: cython.int) -> cython.bint:
        """True only if no path leads from the job's later steps to `other`."""
        target = cython.address(self.nodes[other])
        start = self._data.successor_start.data()
        for i in range(start[operation], start[operation + 1]):
            later = cython.address(self.nodes[self._data.successors[i].operation])
            # A path would force both inequalities, so where either fails there is no cycle.
            if later == target or (
                later.tail - later.duration >= target.tail
                and later.head + later.duration <= target.head
            ):
                return False
        return True

    def may_precede(self, operation: cython.int, other: cython.int) -> cython.bint:
        """True only if no path leads from `other` to the job's earlier steps."""
        source = cython.address(self.nodes[other])
        start = self._data.predecessor_start.data()
        for i in range(start[operation], start[operation + 1]):
            earlier = cython.address(self.nodes[self._data.predecessors[i].operation])
            if earlier == source or (
                earlier.head >= source.head + source.duration
                and earlier.tail <= source.tail - source.duration
            ):
                return False
        return True

    def move(self, operation: cython.int, mode_id: cython.int, previous: cython.int) -> cython.int:
        """Put an operation right after `previous` on the mode's machine."""
        nodes = self.nodes.data()
        node = nodes + operation
        old_previous, old_next = node.previous, node.next
        nodes[old_previous].next, nodes[old_next].previous = old_next, old_previous
        if old_previous == self.none:
            self.first_on[node.machine] = old_next
        self._assign(operation, mode_id)
        following = self.first_on[node.machine] if previous == self.none else nodes[previous].next
        node.previous, node.next = previous, following
        nodes[previous].next = nodes[following].previous = operation
        if previous == self.none:
            self.first_on[node.machine] = operation

        # At most one of the two new arcs points backward in `order`.
        source = target = node.position
        if previous != self.none and nodes[previous].position > source:
            target = nodes[previous].position
        elif following != self.none and nodes[following].position < source:
            target = nodes[following].position
        if target != source:
            self._reorder(source, target)
        return self._update(min(source, target), max(source, target))

    def _assign(self, operation: cython.int, mode_id: cython.int) -> cython.void:
        node, mode = cython.address(self.nodes[operation]), self._data.modes.data() + mode_id
        node.mode, node.machine = mode_id, mode.machine
        node.duration, node.wait = mode.duration, mode.wait

    def _reorder(self, source: cython.int, target: cython.int) -> cython.int:
        """Carry an operation past `target`, with all on the way that must stay beyond it."""
        nodes, order = self.nodes.data(), self.order.data()
        step: cython.int = 1 if target > source else -1
        arcs: cython.pointer[PrecedenceData] = self._data.successors.data()
        start: cython.p_int = self._data.successor_start.data()
        if step < 0:
            arcs, start = self._data.predecessors.data(), self._data.predecessor_start.data()
        # Marked nodes have a path from (or, going back, to) the moved one. The others close up,
        # and the marked follow in their old order. A new mark saves clearing the old ones.
        self._mark += 1
        nodes[order[source]].mark = self._mark
        self._set_aside.clear()
        free = source
        for distance in range((target - source) * step + 1):
            operation = order[source + step * distance]
            node = nodes + operation
            if node.mark == self._mark:
                self._set_aside.push_back(operation)
                nodes[node.next if step > 0 else node.previous].mark = self._mark
                for i in range(start[operation], start[operation + 1]):
                    nodes[arcs[i].operation].mark = self._mark
            else:
                order[free], node.position = operation, free
                free += step
        for operation in self._set_aside:
            order[free], nodes[operation].position = operation, free
            free += step
        return 0

    def _update(self, first: cython.int, last: cython.int) -> cython.int:
        """Longest paths: heads from position `first` on, and tails from `last` back."""
        nodes, order = self.nodes.data(), self.order.data()
        operations = self._data.operations.data()
        arcs, start = self._data.predecessors.data(), self._data.predecessor_start.data()
        for position in range(first, self.none):
            operation = order[position]
            node, time = nodes + operation, operations[operation].release
            for i in range(start[operation], start[operation + 1]):
                other = nodes + arcs[i].operation
                time = max(time, other.head + other.duration + other.wait + arcs[i].lag)
            # The sentinel's head, tail and duration are 0, so a machine's ends need no test.
            other = nodes + node.previous
            node.ready, node.head = time, max(time, other.head + other.duration)
        arcs, start = self._data.successors.data(), self._data.successor_start.data()
        for position in range(last, -1, -1):
            operation = order[position]
            node, time = nodes + operation, 0
            for i in range(start[operation], start[operation + 1]):
                time = max(time, nodes[arcs[i].operation].tail + arcs[i].lag)
            node.rest = time + node.wait
            node.tail = node.duration + max(node.rest, nodes[node.next].tail)
        self.makespan = 0
        for operation in self.sinks:
            node = nodes + operation
            self.makespan = max(self.makespan, node.head + node.duration + node.wait)
        return self._meter.spend(3 * (self.none + last - first) + self.sinks.size())
