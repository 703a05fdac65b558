# distutils: language = c++
"""Keeps the steps of a plan that work on the goal, and finds the ways between them afresh.

A greedy search wanders between one delivery and the next, often with several vehicles at once, and
no single step of that can be left out. Here Dijkstra's algorithm finds the cheapest way to where
each kept step can be taken. It uses only the operators that bear on that step, so it stays small.
"""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.open_list import OpenList
from cython.cimports.goap.core.runtime.state_store import StateStore
from cython.cimports.goap.planning.heuristics.base import LARGE
from cython.cimports.goap.planning.search.exact import YES
from cython.cimports.goap.planning.search.space import Cost, StateSpace, cheaper
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libc.string import memcpy
from cython.cimports.libcpp.vector import vector

from goap.planning.grounding.footprints import Footprints, union

MOST_STATES = cython.declare(cython.int, 5000)
"""Of one search."""
KEPT = -1
"""In place of a component, for an operator that writes what the goal reads, or else nothing."""


@cython.final
@cython.cclass
class PlanRefinement:
    """Rebuilds plans around their operators that write what the goal reads.

    The other operators fall into *components*, of which no two touch the same changing variable.
    `state` and `cost` are what the new plan has come to.
    """

    space: StateSpace
    prints: object
    components: list  # type: ignore[type-arg]
    component_of: vector[cython.int]
    is_wanted: vector[cython.int]
    applicable: vector[cython.int]
    state: vector[uint64_t]
    successor: vector[uint64_t]
    cost: Cost

    def __init__(self, space: StateSpace) -> None:
        self.space, self.successor = space, space.initial
        self.prints = Footprints(space.task, space.meter)
        self.components, self.component_of = _components(space.task, self.prints, space.meter)

    def refine(self, plan: list[int], most_work: int64_t) -> list[int]:
        """A cheaper plan, or else the same. It gives up after about `most_work`."""
        prints: Any = self.prints
        limit, kept = self.space.meter.work + most_work, []
        self.restart()
        for operator in plan:
            self.take(operator)
            if self.component_of[operator] == KEPT:
                kept.append(operator)
        old_cost = self.cost
        steps: list[int] = []
        self.restart()
        for operator in kept:
            bits = prints.tests[operator] | prints.reads[operator]
            self.is_wanted = [bool(bits & component) for component in self.components]
            if not (way := self.way_to(operator)) or self.space.meter.work > limit:
                return plan
            for step in way:
                self.take(step)
            steps += way
        self.space.evaluator.set_state(self.state.data())
        is_plan = self.space.evaluator.test(self.space.goal) == YES
        return steps if is_plan and cheaper(self.cost, old_cost) else plan

    @cython.cfunc
    def restart(self) -> cython.void:
        self.state, self.cost = self.space.initial, Cost(ticks=0, parts=0)

    @cython.cfunc
    def take(self, operator: cython.int) -> cython.void:
        """It must be applicable."""
        cost: Cost = Cost(ticks=0, parts=0)
        self.space.try_step(
            operator, self.state.data(), self.successor.data(), cython.address(cost)
        )
        self.state.swap(self.successor)
        self.cost = self.space.total(self.cost, cost)

    @cython.cfunc
    def way_to(self, last: cython.int) -> list:  # type: ignore[type-arg]
        """The steps from `state` that end with this operator, or none."""
        space = self.space
        store = StateStore(space.evaluator.words, space.parts_per_tick > 1, False, space.meter)
        queue, current = OpenList(space.meter), vector[uint64_t](self.state)
        cost: Cost = Cost(ticks=0, parts=0)
        store.link(store.insert(current.data()), 0, -1, cost)
        queue.push(0, 0, 0, -1)
        space.meter.spend(3000)
        while not queue.empty() and store.count < MOST_STATES:
            ticks, index = queue.least(), queue.pop().state
            if store.cost(index).ticks != ticks:
                continue
            memcpy(current.data(), store.state(index), 8 * current.size())
            if space.try_step(last, current.data(), self.successor.data(), cython.address(cost)):
                steps = [last]
                while index:
                    steps.append(store.record(index).operator)
                    index = store.record(index).parent
                return steps[::-1]
            self.expand(store, queue, index, current.data())
        return []

    @cython.cfunc
    def expand(
        self, store: StateStore, queue: OpenList, index: cython.int, state: cython.pointer[uint64_t]
    ) -> cython.void:
        space = self.space
        cost: Cost = Cost(ticks=0, parts=0)
        self.applicable.clear()
        space.meter.spend(2 * space.generator.collect(state, cython.address(self.applicable)) + 50)
        for operator in self.applicable:
            component = self.component_of[operator]
            if component < 0 or not self.is_wanted[component]:
                continue
            if not space.try_step(operator, state, self.successor.data(), cython.address(cost)):
                continue
            known, cost = store.count, space.total(store.cost(index), cost)
            if cost.ticks < LARGE:
                other = store.insert(self.successor.data())
                if other == known or cheaper(cost, store.cost(other)):
                    store.link(other, index, operator, cost)
                    queue.push(cost.ticks, 0, other, -1)


def _components(task: Any, prints: Any, meter: Any) -> tuple[list[int], list[int]]:
    """The bits of each, and each operator's component or KEPT."""
    goal = prints.of_node[task.goal]
    written = union(bits for bits in prints.writes if not bits & goal)
    touched = [
        0 if writes & goal else (writes | tests | reads) & written
        for writes, tests, reads in zip(prints.writes, prints.tests, prints.reads, strict=True)
    ]
    components: list[int] = []
    distinct = [bits for bits in dict.fromkeys(touched) if bits]
    for bits in distinct:
        meter.check()
        joined = bits | union(other for other in components if other & bits)
        components = [other for other in components if not other & bits] + [joined]
    number = {bits: next(n for n, it in enumerate(components) if it & bits) for bits in distinct}
    return components, [number.get(bits, KEPT) for bits in touched]
