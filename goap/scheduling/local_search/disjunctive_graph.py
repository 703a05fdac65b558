# distutils: language = c++
"""A machine shop's schedule as the order of work on each machine: the disjunctive graph.

An operation's *head* is its earliest start, and its *tail* the longest path from its start to the
end. A topological order is kept up across moves, so that only heads after a change and tails before
it are worked out again (Nowicki and Smutnicki, 2005).
"""

import cython
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.scheduling.encoding.calendars import NONE
from cython.cimports.goap.scheduling.encoding.engine import Placed, Solution
from cython.cimports.goap.scheduling.encoding.problem_data import PrecedenceData, ProblemData
from cython.cimports.goap.scheduling.local_search.disjunctive_graph import Node
from cython.cimports.libcpp.vector import vector


class DisjunctiveGraph:
    def __init__(self, plant: ProblemData, meter: Meter) -> None:
        self._plant, self._meter = plant, meter
        self.none, self.makespan, self._mark = plant.size, 0, 0
        self.nodes = vector[Node](plant.size + 1)
        self.first_on = vector[cython.int](plant.resources.size())
        self.order, self._set_aside = vector[cython.int](plant.size), vector[cython.int]()
        start = plant.later_start
        self.sinks = vector[cython.int]()
        for operation in range(plant.size):
            if start[operation] == start[operation + 1]:
                self.sinks.push_back(operation)

    def load(self, options: cython.p_int, order: cython.p_int) -> cython.int:
        """Machines work in the given order, which respects the jobs'."""
        self.first_on.assign(self.first_on.size(), self.none)
        self._mark = 0
        for position in range(self.none - 1, -1, -1):
            operation = self.order[position] = order[position]
            self._assign(operation, options[operation])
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
            solution.placed[operation] = Placed(node.option, node.head, end, NONE, NONE)
        solution.evaluate(0)
        return self._meter.spend(4 * self.none)

    def may_follow(self, operation: cython.int, other: cython.int) -> cython.bint:
        """True only if no path leads from the job's later steps to `other`."""
        target = cython.address(self.nodes[other])
        start = self._plant.later_start.data()
        for i in range(start[operation], start[operation + 1]):
            later = cython.address(self.nodes[self._plant.later[i].operation])
            if later == target or (
                later.tail - later.duration >= target.tail
                and later.head + later.duration <= target.head
            ):
                return False
        return True

    def may_precede(self, operation: cython.int, other: cython.int) -> cython.bint:
        """True only if no path leads from `other` to the job's earlier steps."""
        source = cython.address(self.nodes[other])
        start = self._plant.earlier_start.data()
        for i in range(start[operation], start[operation + 1]):
            earlier = cython.address(self.nodes[self._plant.earlier[i].operation])
            if earlier == source or (
                earlier.head >= source.head + source.duration
                and earlier.tail <= source.tail - source.duration
            ):
                return False
        return True

    def move(self, operation: cython.int, option: cython.int, previous: cython.int) -> cython.int:
        """Put an operation right after `previous` on the option's machine."""
        nodes = self.nodes.data()
        node = nodes + operation
        old_previous, old_next = node.previous, node.next
        nodes[old_previous].next, nodes[old_next].previous = old_next, old_previous
        if old_previous == self.none:
            self.first_on[node.machine] = old_next
        self._assign(operation, option)
        following = self.first_on[node.machine] if previous == self.none else nodes[previous].next
        node.previous, node.next = previous, following
        nodes[previous].next = nodes[following].previous = operation
        if previous == self.none:
            self.first_on[node.machine] = operation

        source = target = node.position
        if previous != self.none and nodes[previous].position > source:
            target = nodes[previous].position
        elif following != self.none and nodes[following].position < source:
            target = nodes[following].position
        if target != source:
            self._reorder(source, target)
        return self._update(min(source, target), max(source, target))

    def _assign(self, operation: cython.int, option: cython.int) -> cython.void:
        node, way = cython.address(self.nodes[operation]), self._plant.options.data() + option
        node.option, node.machine = option, way.machine
        node.duration, node.wait = way.duration, way.wait

    def _reorder(self, source: cython.int, target: cython.int) -> cython.int:
        """Carry an operation past `target`, with all on the way that must stay beyond it."""
        nodes, order = self.nodes.data(), self.order.data()
        step: cython.int = 1 if target > source else -1
        links: cython.pointer[PrecedenceData] = self._plant.later.data()
        start: cython.p_int = self._plant.later_start.data()
        if step < 0:
            links, start = self._plant.earlier.data(), self._plant.earlier_start.data()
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
                    nodes[links[i].operation].mark = self._mark
            else:
                order[free], node.position = operation, free
                free += step
        for operation in self._set_aside:
            order[free], nodes[operation].position = operation, free
            free += step
        return 0

    def _update(self, first: cython.int, last: cython.int) -> cython.int:
        nodes, order = self.nodes.data(), self.order.data()
        operations = self._plant.operations.data()
        links, start = self._plant.earlier.data(), self._plant.earlier_start.data()
        for position in range(first, self.none):
            operation = order[position]
            node, time = nodes + operation, operations[operation].release
            for i in range(start[operation], start[operation + 1]):
                other = nodes + links[i].operation
                time = max(time, other.head + other.duration + other.wait + links[i].lag)
            other = nodes + node.previous
            node.ready, node.head = time, max(time, other.head + other.duration)
        links, start = self._plant.later.data(), self._plant.later_start.data()
        for position in range(last, -1, -1):
            operation = order[position]
            node, time = nodes + operation, 0
            for i in range(start[operation], start[operation + 1]):
                time = max(time, nodes[links[i].operation].tail + links[i].lag)
            node.rest = time + node.wait
            node.tail = node.duration + max(node.rest, nodes[node.next].tail)
        self.makespan = 0
        for operation in self.sinks:
            node = nodes + operation
            self.makespan = max(self.makespan, node.head + node.duration + node.wait)
        return self._meter.spend(3 * (self.none + last - first) + self.sinks.size())
