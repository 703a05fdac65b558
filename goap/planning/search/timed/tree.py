# distutils: language = c++
"""A tree of operator sequences, with a temporal network that follows one path of it.

A node keeps only its state. Its times are worked out again when the search returns to it, from
where the paths part.
"""

from typing import Any

import cython
from cython.cimports.goap.planning.search.evaluator import State
from cython.cimports.goap.planning.search.exact import YES
from cython.cimports.goap.planning.search.space import Cost, StateSpace
from cython.cimports.goap.planning.search.timed.network import TemporalNetwork
from cython.cimports.goap.planning.search.timed.operators import Role
from cython.cimports.goap.planning.search.timed.tree import Branch
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector


class PlanTree:
    """`path` has the nodes from the root to the current one, whose operators the network holds."""

    def __init__(self, timed: Any, space: StateSpace) -> None:
        self.space, self.network = space, TemporalNetwork(timed, space)
        self.words, self._states = space.initial.size(), space.initial
        self.nodes = vector[Branch](1, Branch(cost=0, parent=-1, operator=-1, depth=0))
        self.path, self._descent = vector[cython.int](1, 0), vector[cython.int]()
        self._events = (timed.role == Role.EVENT).nonzero()[0].tolist()

    def clear(self) -> cython.int:
        self.retreat(0)
        self.nodes.resize(1)
        return 0

    def state(self, node: cython.int) -> State:
        """Valid until the next `extend`."""
        return self._states.data() + cython.cast(int64_t, node) * self.words

    def current(self) -> cython.int:
        return self.path.back()

    def extend(self, operator: cython.int) -> cython.int:
        """Go to a new child of the current node, if the operator can be taken and timed."""
        parent, child = self.path.back(), cython.cast(int64_t, self.nodes.size())
        if (child + 1) * self.words > cython.cast(int64_t, self._states.size()):
            # With the search's own entries for each node.
            self.space.meter.hold(child * (8 * self.words + 100))
            self._states.resize(2 * child * self.words)
        cost: Cost = Cost(ticks=0, parts=0)
        before, after = self.state(parent), self.state(child)
        if not self.space.try_step(operator, before, after, cython.address(cost)):
            return False
        if not self.network.push(operator, before, after):
            return False
        self.nodes.push_back(
            Branch(
                cost=self.nodes[parent].cost + cost.ticks,
                parent=parent,
                operator=operator,
                depth=self.path.size(),
            )
        )
        self.path.push_back(child)
        return True

    def retreat(self, depth: cython.int) -> cython.void:
        while cython.cast(cython.int, self.path.size()) > depth + 1:
            self.path.pop_back()
            self.network.pop()

    def go_to(self, node: cython.int) -> cython.int:
        """The network's limits must be as they were when the node was made."""
        self._descent.clear()
        length: cython.int = self.path.size()
        while self.nodes[node].depth >= length or self.path[self.nodes[node].depth] != node:
            self._descent.push_back(node)
            node = self.nodes[node].parent
        self.retreat(self.nodes[node].depth)
        for i in range(self._descent.size(), 0, -1):
            node = self._descent[i - 1]
            self.network.push(
                self.nodes[node].operator, self.state(self.path.back()), self.state(node)
            )
            self.path.push_back(node)
        return 0

    def is_a_plan(self) -> cython.int:
        """If so, the path has gained the events that come before its end."""
        depth: cython.int = self.path.size() - 1
        times = cython.address(self.network.operators.event_times)
        while True:
            self.space.evaluator.set_state(self.state(self.path.back()))
            if self.space.evaluator.test(self.space.goal) != YES:
                break
            following: cython.size_t = self.network.totals.events
            if following == times.size() or times[0][following] > self.network.totals.makespan:
                return True
            if following >= self._events.size() or not self.extend(self._events[following]):
                break
        self.retreat(depth)
        return False

    def operators(self, result: cython.pointer[vector[cython.int]]) -> cython.int:
        result.clear()
        for i in range(1, self.path.size()):
            result.push_back(self.nodes[self.path[i]].operator)
        return 0
