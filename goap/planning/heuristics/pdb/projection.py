# distutils: language = c++
"""A pattern database: the task as seen through a few groups (Edelkamp, 2001).

An abstract state is a value for each group, ranked as a number with mixed digits. Those that hold
two exclusive facts, or cannot be reached, are left out (Haslum, Bonet and Geffner, 2005). Operators
that act alike share a *label*. The transitions are kept, since they are solved under many costs.
"""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.arrays import int_bytes, ints
from cython.cimports.goap.core.runtime.meter import Meter
from cython.cimports.goap.planning.heuristics.bucket_queue import BucketQueue
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector

UNREACHABLE = 2**30
INFINITE = cython.declare(cython.int, UNREACHABLE)
FAR = cython.declare(cython.int, UNREACHABLE // 2)

Edge = cython.struct(source=cython.int, target=cython.int, label=cython.int)
Incoming = cython.struct(source=cython.int, label=cython.int)


@cython.final
@cython.cclass
class ProjectionContext:
    """What all projections share: each operator's remaining cost, the relations, and buffers."""

    costs: vector[cython.int]
    pair_start: vector[cython.int]
    pairs: vector[cython.int]
    edges: vector[Edge]
    queue: BucketQueue
    meter: Meter

    def __init__(self, relation_pairs: Any, meter: Meter) -> None:
        self.pair_start, self.pairs = ints(relation_pairs.start), ints(relation_pairs.items)
        self.queue, self.meter = BucketQueue(), meter

    def set_costs(self, costs: Any) -> None:
        self.costs = ints(costs)

    def remaining_costs(self) -> bytes:
        data: bytes = int_bytes(self.costs)
        return data

    def spend(self, work: int64_t) -> None:
        """For what is done in Python."""
        self.meter.spend(work)


@cython.final
@cython.cclass
class Projection:
    """The abstract transition system of one pattern.

    Transitions are listed by their target, since distances are computed back from the goals.
    """

    context: ProjectionContext
    label_start: vector[cython.int]
    operators: vector[cython.int]
    goals: vector[cython.int]
    incoming_start: vector[cython.int]
    incoming: vector[Incoming]
    distance: vector[cython.int]
    label_cost: vector[cython.int]

    def __init__(self, context: ProjectionContext, labels: Any) -> None:
        """`labels` lists the operators of each."""
        self.context = context
        self.label_start, self.operators = ints(labels.start), ints(labels.items)

    def connect(
        self,
        sizes: Any,
        relations: Any,
        is_legal: Any,
        is_goal: Any,
        start: cython.int,
        most: int64_t,
    ) -> int:
        """Build and count the transitions; -1 past `most`. `relations` is by label and group."""
        digits, chosen, legal = ints(sizes), ints(relations), ints(is_legal)
        edges = cython.address(self.context.edges)
        edges.clear()
        with cython.nogil:
            for label in range(self.label_start.size() - 1):
                self.add_edges(label, digits, chosen.data() + label * digits.size(), legal.data())
                if cython.cast(int64_t, edges.size()) > most:
                    break
        if cython.cast(int64_t, edges.size()) > most:
            return -1
        self.keep_reachable(legal.size(), start)
        self.goals = ints(is_goal.nonzero()[0])
        kept: int = self.incoming.size()
        return kept

    def goal_distances(self) -> bytes:
        """Each state's distance to a goal under the remaining costs, by Dijkstra's algorithm."""
        costs, queue = self.context.costs.data(), self.context.queue
        with cython.nogil:
            self.label_cost.assign(self.label_start.size() - 1, FAR)
            for label in range(self.label_cost.size()):
                for i in range(self.label_start[label], self.label_start[label + 1]):
                    self.label_cost[label] = min(self.label_cost[label], costs[self.operators[i]])
            self.distance.assign(self.incoming_start.size() - 1, INFINITE)
            distance, incoming = self.distance.data(), self.incoming.data()
            queue.clear()
            for goal in self.goals:
                distance[goal] = 0
                queue.push(0, goal)
            while True:
                state = queue.pop()
                if state < 0:
                    break
                if queue.cost > distance[state]:
                    continue
                for i in range(self.incoming_start[state], self.incoming_start[state + 1]):
                    total = min(distance[state] + self.label_cost[incoming[i].label], FAR)
                    if total < distance[incoming[i].source]:
                        distance[incoming[i].source] = total
                        queue.push(total, incoming[i].source)
            self.context.meter.spend(self.effort())
        data: bytes = int_bytes(self.distance)
        return data

    def saturate(self, most: cython.int) -> bytes:
        """Subtract the saturated costs from the remaining ones, and return them by label.

        A label's saturated cost is the least that preserves the last distances, capped at `most`.
        """
        distance = self.distance.data()
        incoming = self.incoming.data()
        costs = self.context.costs.data()
        with cython.nogil:
            self.label_cost.assign(self.label_cost.size(), 0)
            needed = self.label_cost.data()
            for state in range(self.distance.size()):
                if distance[state] < most:
                    for i in range(self.incoming_start[state], self.incoming_start[state + 1]):
                        drop = min(distance[incoming[i].source], most) - distance[state]
                        needed[incoming[i].label] = max(needed[incoming[i].label], drop)
            for label in range(self.label_cost.size()):
                for i in range(self.label_start[label], self.label_start[label + 1]):
                    costs[self.operators[i]] -= needed[label]
            self.context.meter.spend(self.effort() // 2)
        data: bytes = int_bytes(self.label_cost)
        return data

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def effort(self) -> int64_t:
        return 5000 + 2 * self.incoming.size() + 16 * self.distance.size() + self.operators.size()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add_edges(
        self,
        label: cython.int,
        sizes: vector[cython.int],
        relations: cython.p_int,
        legal: cython.p_int,
    ) -> cython.int:
        """The product of the label's relations, built a digit at a time at the end of the list."""
        edges, pairs = cython.address(self.context.edges), self.context.pairs.data()
        first = edges.size()
        edges.push_back(Edge(source=0, target=0, label=label))
        weight: cython.int = 1
        # Invariant: the list from `first` on is the product over the digits so far. A group that
        # the label does not mention keeps each of its values.
        for digit in range(sizes.size()):
            end, relation = edges.size(), relations[digit]
            low: cython.int = 0 if relation < 0 else self.context.pair_start[relation]
            high: cython.int = (
                2 * sizes[digit] if relation < 0 else self.context.pair_start[relation + 1]
            )
            for at in range(low, high, 2):
                before: cython.int = at // 2 if relation < 0 else pairs[at]
                after: cython.int = at // 2 if relation < 0 else pairs[at + 1]
                if before < sizes[digit]:
                    for i in range(first, end):
                        edge = edges[0][i]
                        edge.source += before * weight
                        edge.target += after * weight
                        if legal[edge.source] >> digit & legal[edge.target] >> digit & 1:
                            edges.push_back(edge)
            self.context.meter.spend(20 + 3 * (end - first) * (high - low))
            edges.erase(edges.begin() + first, edges.begin() + end)
            weight *= sizes[digit]
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def keep_reachable(self, states: cython.int, start: cython.int) -> cython.int:
        """Keep the transitions that `start` leads to, and list them by their target."""
        edges, count = self.context.edges.data(), self.context.edges.size()
        self.context.meter.spend(12 * count + 8 * states)
        self.incoming_start.assign(states + 2, 0)
        # To save memory, these two hold each state's transitions as a linked list for a while.
        self.distance.assign(states, -1)
        self.label_cost.resize(count)
        for i in range(count):
            if edges[i].source != edges[i].target:
                self.label_cost[i] = self.distance[edges[i].source]
                self.distance[edges[i].source] = i
        # A depth-first search with `goals` as its stack. -2 marks a state that it has reached.
        self.goals.assign(1, start)
        while not self.goals.empty():
            state = self.goals.back()
            self.goals.pop_back()
            at = self.distance[state]
            self.distance[state] = -2
            while at >= 0:
                self.incoming_start[edges[at].target + 2] += 1
                self.goals.push_back(edges[at].target)
                at = self.label_cost[at]
        # A counting sort by target, as in `invert`.
        for state in range(states):
            self.incoming_start[state + 2] += self.incoming_start[state + 1]
        self.incoming.resize(self.incoming_start.back())
        for i in range(count):
            if edges[i].source != edges[i].target and self.distance[edges[i].source] == -2:
                self.incoming[self.incoming_start[edges[i].target + 1]] = Incoming(
                    source=edges[i].source, label=edges[i].label
                )
                self.incoming_start[edges[i].target + 1] += 1
        self.incoming_start.pop_back()
        self.label_cost.clear()
        self.label_cost.shrink_to_fit()
        return 0
