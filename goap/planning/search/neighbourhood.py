# distutils: language = c++
"""Plan neighbourhood graph search (Nakhost and Müller, ICAPS 2010).

From each state of a plan, a few states are expanded breadth first. Dijkstra's algorithm then finds
the cheapest plan through the expanded states. If that is no cheaper, the neighbourhoods double.
"""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.open_list import OpenList
from cython.cimports.goap.core.runtime.state_store import StateStore
from cython.cimports.goap.planning.heuristics.base import LARGE
from cython.cimports.goap.planning.search.base import Search
from cython.cimports.goap.planning.search.exact import YES
from cython.cimports.goap.planning.search.space import Cost, StateSpace, cheaper
from cython.cimports.libc.stdint import int64_t
from cython.cimports.libcpp.vector import vector

from goap.planning.heuristics.blind import Blind

LEAF = cython.declare(int64_t, 0)
EXPANDED = cython.declare(int64_t, 1)
MOST_STATES = cython.declare(int64_t, 2_000_000)


@cython.final
@cython.cclass
class NeighbourhoodSearch(Search):
    """Finds short cuts in a plan, and proves nothing. A record's `estimate` is LEAF or EXPANDED.

    `frontier` is the queue of the breadth-first search around one state of the plan.
    """

    plan: vector[cython.int]
    newest: vector[cython.int]
    centres: vector[cython.int]
    frontier: vector[cython.int]
    next_in_frontier: cython.size_t
    expansions_left: int64_t
    size: int64_t
    open: OpenList
    is_spent = cython.declare(cython.bint, visibility="readonly")
    """The graph has outgrown its limit, and no new plan has come."""

    def __init__(self, space: StateSpace) -> None:
        Search.__init__(self, Blind(space))
        self.store: Any
        self.bound: Cost
        self.open, self.size = OpenList(self.meter), 1

    def adopt(self, operators: vector[cython.int]) -> None:
        """For the next graph."""
        self.newest, self.is_spent = operators, False

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def advance(self) -> cython.int:
        if self.is_spent:
            self.meter.spend(1000)
        elif self.expansions_left and self.next_in_frontier < self.frontier.size():
            self.next_in_frontier += 1
            self.grow(self.frontier[self.next_in_frontier - 1])
        elif not self.centres.empty():
            self.frontier.assign(1, self.centres.back())
            self.centres.pop_back()
            self.next_in_frontier, self.expansions_left = 0, self.size
        elif not self.open.empty():
            ticks = self.open.least()
            index = self.open.pop().state
            if self.store.cost(index).ticks == ticks:
                self.relax_from(index)
        else:
            self.begin_graph()
        return 0

    @cython.cfunc
    @cython.with_gil
    @cython.exceptval(-1, check=False)
    def begin_graph(self) -> cython.int:
        if self.newest == self.plan:
            self.is_spent = 2 * cython.cast(int64_t, self.store.count) > MOST_STATES
            self.size = self.size if self.is_spent else min(2 * self.size, MOST_STATES)
        self.plan = self.newest
        self.store = StateStore(
            self.evaluator.words, self.space.parts_per_tick > 1, True, self.meter
        )
        self.meter.spend(10_000)
        if self.is_spent:
            return 0
        cost: Cost = Cost(ticks=0, parts=0)
        self.successor = self.space.initial
        self.centres.push_back(self.add())
        for operator in self.plan:
            self.current.swap(self.successor)
            self.space.try_step(
                operator, self.current.data(), self.successor.data(), cython.address(cost)
            )
            self.centres.push_back(self.add())
        self.store.link(0, 0, -1, Cost(ticks=0, parts=0))
        return self.open.push(0, 0, 0, -1)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add(self) -> cython.int:
        """Store the state in `successor`."""
        known = self.store.count
        index = self.store.insert(self.successor.data())
        self.meter.spend(30 + min(known >> 12, 100))
        if index == known:
            self.store.link(index, 0, -1, Cost(ticks=LARGE, parts=0))
            self.store.record(index).estimate = LEAF
        return index

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def grow(self, index: cython.int) -> cython.int:
        """A state that another centre has expanded is passed through, once for each centre."""
        mark: int64_t = EXPANDED + self.centres.size()
        if self.store.record(index).estimate == mark or self.store.count > MOST_STATES:
            return 0
        self.store.record(index).estimate = mark
        self.expansions_left -= 1
        cost: Cost = Cost(ticks=0, parts=0)
        self.list_steps(index)
        for operator in self.applicable:
            if cython.cast(int64_t, self.frontier.size()) > 4 * self.size:
                break
            if self.space.try_step(
                operator, self.current.data(), self.successor.data(), cython.address(cost)
            ):
                self.frontier.push_back(self.add())
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def relax_from(self, index: cython.int) -> cython.int:
        cost: Cost = Cost(ticks=0, parts=0)
        self.list_steps(index)
        for operator in self.applicable:
            if not self.space.try_step(
                operator, self.current.data(), self.successor.data(), cython.address(cost)
            ):
                continue
            cost = self.space.total(self.store.cost(index), cost)
            if not cheaper(cost, self.bound):
                continue
            is_goal: cython.bint = self.evaluator.test(self.space.goal) == YES
            other = self.add() if is_goal else self.store.find(self.successor.data())
            self.meter.spend(30)
            if other < 0 or not cheaper(cost, self.store.cost(other)):
                continue
            self.store.link(other, index, operator, cost)
            if is_goal:
                self._found, self.bound = other, cost
            elif self.store.record(other).estimate != LEAF:
                self.open.push(cost.ticks, 0, other, -1)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def list_steps(self, index: cython.int) -> cython.int:
        self.load(index)
        self.applicable.clear()
        tested = self.space.generator.collect(self.current.data(), cython.address(self.applicable))
        return self.meter.spend(2 * tested + 20)
