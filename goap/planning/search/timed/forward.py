# distutils: language = c++
"""Greedy best-first search from a given start of a plan, with lookahead (after YAHSP, Vidal 2004).

Evaluation is deferred: a step is queued under its parent's estimate, and ties go to the step that
would end first. From each state, a few steps of the relaxed plan are taken at once. A state is
searched again only if it is reached with a shorter makespan, so plans can be missed.
"""

import cython
from cython.cimports.goap.planning.heuristics.base import DEAD_END
from cython.cimports.goap.planning.search.evaluator import holds
from cython.cimports.goap.planning.search.exact import YES
from cython.cimports.goap.planning.search.timed.forward import Open, Progress
from cython.cimports.goap.planning.search.timed.operators import FOREVER, Role
from cython.cimports.goap.planning.search.timed.relaxed_plans import TimedRelaxedPlan
from cython.cimports.goap.planning.search.timed.tree import PlanTree
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libcpp.queue import priority_queue
from cython.cimports.libcpp.unordered_map import unordered_map
from cython.cimports.libcpp.utility import pair
from cython.cimports.libcpp.vector import vector

MULTIPLIER = cython.declare(uint64_t, 0x9E3779B97F4A7C15)
BOOST = cython.declare(int64_t, 200)
DETOUR = cython.declare(int64_t, 3)
"""By so many steps, the estimate may be worse than the best so far for lookahead to go on."""


class ForwardSearch:
    """It goes on from the tree's current node. `lookahead` is the most steps to take at once."""

    def __init__(self, tree: PlanTree) -> None:
        self.tree, self._space, self._network = tree, tree.space, tree.network
        self.relaxed = TimedRelaxedPlan(tree.space, tree.network)
        self._needed = vector[cython.int](tree.space.evaluator.facts.size(), 0)
        self._applicable, self._ready = vector[cython.int](), vector[cython.int]()
        self._seen = unordered_map[uint64_t, int64_t]()
        self.lookahead = 1

    def begin(self) -> cython.int:
        self._preferred, self._others = priority_queue[Open](), priority_queue[Open]()
        self._seen.clear()
        self._is_at_a_new_node, self._best = True, DEAD_END
        self._boost = self.evaluations = 0
        return 0

    def advance(self) -> cython.int:
        """One estimate at most. After FOUND, the tree's path is a plan."""
        if self._is_at_a_new_node:
            return self._visit()
        if self._preferred.empty() and self._others.empty():
            return Progress.STUCK
        is_preferred: cython.bint = self._others.empty() or (
            self._boost > 0 and (not self._preferred.empty())
        )
        self._boost += -1 if is_preferred else 1
        queue = cython.address(self._preferred) if is_preferred else cython.address(self._others)
        entry = queue.top().second
        queue.pop()
        self.tree.go_to(entry.first)
        self._is_at_a_new_node = self.tree.extend(entry.second)
        return Progress.GOING

    def _visit(self) -> cython.int:
        self._is_at_a_new_node = False
        if not self._is_new():
            return Progress.GOING
        if self.tree.is_a_plan():
            return Progress.FOUND
        self.evaluations += 1
        h = self.relaxed.estimate(self.tree.state(self.tree.current()))
        if h == DEAD_END:
            return Progress.GOING
        if h < self._best:
            self._best, self._boost = h, self._boost + BOOST
        self._expand(h)
        if h <= self._best + DETOUR:
            self._is_at_a_new_node = self._look_ahead()
        return Progress.GOING

    def _is_new(self) -> cython.int:
        state, totals = self.tree.state(self.tree.current()), self._network.totals
        key: uint64_t = 0
        for i in range(self.tree.words):
            key = (key ^ state[i]) * MULTIPLIER
            key ^= key >> 29
        score = totals.makespan + totals.lateness
        if self._seen.count(key) and self._seen[key] <= score:
            return False
        self._seen[key] = score
        return True

    def _expand(self, h: int64_t) -> cython.int:
        node = self.tree.current()
        self._space.meter.count_expansion()
        self._applicable.clear()
        tested = self._space.generator.collect(
            self.tree.state(node), cython.address(self._applicable)
        )
        self._space.meter.spend(2 * tested + 60 * self._applicable.size())
        for operator in self._applicable:
            own = cython.address(self._network.operators.of[operator])
            end = self._network.earliest(operator, 0) + own.least
            end = FOREVER if own.role == Role.END else end
            entry: Open = Open(
                pair[int64_t, int64_t](-h, -end), pair[cython.int, cython.int](node, operator)
            )
            if self.relaxed.has(operator):
                self._preferred.push(entry)
            else:
                self._others.push(entry)
        self._space.meter.generated += self._applicable.size()
        return 0

    def _look_ahead(self) -> cython.int:
        """Whether it took a step."""
        taken: cython.int = 0
        self._left = self.relaxed.plan
        while taken < self.lookahead:
            position = self._choose()
            if position < 0:
                break
            operator = self._left[position]
            self._left.erase(self._left.begin() + position)
            # An envelope ends only once the estimate has seen what it would then take.
            if taken and self._network.operators.of[operator].role == Role.END:
                break
            taken += self.tree.extend(operator)
        return taken > 0

    def _choose(self) -> cython.int:
        """Of the steps that could come next, the first to end among those that hinder no other."""
        self._space.evaluator.set_state(self.tree.state(self.tree.current()))
        self._space.meter.spend(10 * self._left.size())
        self._ready.clear()
        for position in range(self._left.size()):
            if self._holds_for(self._left[position]):
                self._ready.push_back(position)
                self._count_needs(self._left[position], 1)
        best: cython.int = -1
        least: int64_t = 0
        for position in self._ready:
            operator = self._left[position]
            own = cython.address(self._network.operators.of[operator])
            hindered: cython.int = 0
            self._count_needs(operator, -1)
            for i in range(
                self._space.operators[operator].first_effect,
                self._space.operators[operator].end_effect,
            ):
                hindered |= self._needed[
                    self._space.evaluator.facts[self._space._effects[i]].variable
                ]
            self._count_needs(operator, 1)
            rank: int64_t = 2 if own.role == Role.END else 1 if hindered else 0
            key = rank * 2 * FOREVER + self._network.earliest(operator, 0) + own.least
            if best < 0 or key < least:
                best, least = position, key
        for position in self._ready:
            self._count_needs(self._left[position], -1)
        self._space.meter.spend(60 * self._ready.size())
        return best

    def _holds_for(self, operator: cython.int) -> cython.int:
        state = self.tree.state(self.tree.current())
        for i in range(
            self._space._precondition_start[operator], self._space._precondition_start[operator + 1]
        ):
            if not holds(
                cython.address(self._space.evaluator.facts[self._space._preconditions[i]]), state
            ):
                return False
        return self._space.evaluator.test(self._space.operators[operator].guard) == YES

    def _count_needs(self, operator: cython.int, change: cython.int) -> cython.int:
        for i in range(
            self._space._precondition_start[operator], self._space._precondition_start[operator + 1]
        ):
            self._needed[self._space.evaluator.facts[self._space._preconditions[i]].variable] += (
                change
            )
        return 0
