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
NO_WAY = cython.declare(cython.int, UNREACHABLE)
FAR = cython.declare(cython.int, UNREACHABLE // 2)

Edge = cython.struct(source=cython.int, target=cython.int, label=cython.int)
Arrow = cython.struct(source=cython.int, label=cython.int)


@cython.final
@cython.cclass
class Workshop:
    """What projections share. `costs` has what is left of each operator's."""

    costs: vector[cython.int]
    pair_start: vector[cython.int]
    pairs: vector[cython.int]
    edges: vector[Edge]
    frontier: BucketQueue
    meter: Meter

    def __init__(self, relation_pairs: Any, meter: Meter) -> None:
        self.pair_start, self.pairs = ints(relation_pairs.start), ints(relation_pairs.items)
        self.frontier, self.meter = BucketQueue(), meter

    def offer(self, costs: Any) -> None:
        self.costs = ints(costs)

    def left(self) -> bytes:
        data: bytes = int_bytes(self.costs)
        return data

    def spend(self, work: int64_t) -> None:
        """For what is done in Python."""
        self.meter.spend(work)


@cython.final
@cython.cclass
class Projection:
    shop: Workshop
    label_start: vector[cython.int]
    operators: vector[cython.int]
    goals: vector[cython.int]
    arrow_start: vector[cython.int]
    arrows: vector[Arrow]
    distance: vector[cython.int]
    label_cost: vector[cython.int]

    def __init__(self, shop: Workshop, labels: Any) -> None:
        """`labels` lists the operators of each."""
        self.shop = shop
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
        """`relations` is by label and group, -1 for none. Returns -1 past `most` edges."""
        digits, chosen, legal = ints(sizes), ints(relations), ints(is_legal)
        edges = cython.address(self.shop.edges)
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
        kept: int = self.arrows.size()
        return kept

    def solve(self) -> bytes:
        """Each state's distance to a goal, under the costs that are left."""
        costs, frontier = self.shop.costs.data(), self.shop.frontier
        with cython.nogil:
            self.label_cost.assign(self.label_start.size() - 1, FAR)
            for label in range(self.label_cost.size()):
                for i in range(self.label_start[label], self.label_start[label + 1]):
                    self.label_cost[label] = min(self.label_cost[label], costs[self.operators[i]])
            self.distance.assign(self.arrow_start.size() - 1, NO_WAY)
            distance, arrows = self.distance.data(), self.arrows.data()
            frontier.clear()
            for goal in self.goals:
                distance[goal] = 0
                frontier.push(0, goal)
            while True:
                state = frontier.pop()
                if state < 0:
                    break
                if frontier.cost > distance[state]:
                    continue
                for i in range(self.arrow_start[state], self.arrow_start[state + 1]):
                    total = min(distance[state] + self.label_cost[arrows[i].label], FAR)
                    if total < distance[arrows[i].source]:
                        distance[arrows[i].source] = total
                        frontier.push(total, arrows[i].source)
            self.shop.meter.spend(self.effort())
        data: bytes = int_bytes(self.distance)
        return data

    def saturate(self, most: cython.int) -> bytes:
        """Take the costs that the last distances need up to `most`, and return them by label."""
        distance, arrows, costs = self.distance.data(), self.arrows.data(), self.shop.costs.data()
        with cython.nogil:
            self.label_cost.assign(self.label_cost.size(), 0)
            needed = self.label_cost.data()
            for state in range(self.distance.size()):
                if distance[state] < most:
                    for i in range(self.arrow_start[state], self.arrow_start[state + 1]):
                        drop = min(distance[arrows[i].source], most) - distance[state]
                        needed[arrows[i].label] = max(needed[arrows[i].label], drop)
            for label in range(self.label_cost.size()):
                for i in range(self.label_start[label], self.label_start[label + 1]):
                    costs[self.operators[i]] -= needed[label]
            self.shop.meter.spend(self.effort() // 2)
        data: bytes = int_bytes(self.label_cost)
        return data

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def effort(self) -> int64_t:
        return 5000 + 2 * self.arrows.size() + 16 * self.distance.size() + self.operators.size()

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
        edges, pairs = cython.address(self.shop.edges), self.shop.pairs.data()
        first = edges.size()
        edges.push_back(Edge(0, 0, label))
        weight: cython.int = 1
        for digit in range(sizes.size()):
            end, relation = edges.size(), relations[digit]
            low: cython.int = 0 if relation < 0 else self.shop.pair_start[relation]
            high: cython.int = (
                2 * sizes[digit] if relation < 0 else self.shop.pair_start[relation + 1]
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
            self.shop.meter.spend(20 + 3 * (end - first) * (high - low))
            edges.erase(edges.begin() + first, edges.begin() + end)
            weight *= sizes[digit]
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def keep_reachable(self, states: cython.int, start: cython.int) -> cython.int:
        """Turn the edges that `start` leads to into arrows, listed by their target."""
        edges, count = self.shop.edges.data(), self.shop.edges.size()
        self.shop.meter.spend(12 * count + 8 * states)
        self.arrow_start.assign(states + 2, 0)
        # Until the arrows are placed, these two hold each state's edges as a linked list.
        self.distance.assign(states, -1)
        self.label_cost.resize(count)
        for i in range(count):
            if edges[i].source != edges[i].target:
                self.label_cost[i], self.distance[edges[i].source] = (
                    self.distance[edges[i].source],
                    i,
                )
        self.goals.assign(1, start)
        while not self.goals.empty():
            state = self.goals.back()
            self.goals.pop_back()
            at = self.distance[state]
            self.distance[state] = -2
            while at >= 0:
                self.arrow_start[edges[at].target + 2] += 1
                self.goals.push_back(edges[at].target)
                at = self.label_cost[at]
        for state in range(states):
            self.arrow_start[state + 2] += self.arrow_start[state + 1]
        self.arrows.resize(self.arrow_start.back())
        for i in range(count):
            if edges[i].source != edges[i].target and self.distance[edges[i].source] == -2:
                self.arrows[self.arrow_start[edges[i].target + 1]] = Arrow(
                    edges[i].source, edges[i].label
                )
                self.arrow_start[edges[i].target + 1] += 1
        self.arrow_start.pop_back()
        self.label_cost.clear()
        self.label_cost.shrink_to_fit()
        return 0
