# distutils: language = c++
"""Tries out edits of a plan, and replays only the steps that an edit bears on.

A step does just what it did before if the state agrees with the old one within its footprint. So
moving a customer costs the rest of two routes, and not the whole plan.
"""

import cython
from cython.cimports.goap.planning.search.evaluator import State, lowest_bit
from cython.cimports.goap.planning.search.exact import YES
from cython.cimports.goap.planning.search.local.editor import Edit, Trace
from cython.cimports.goap.planning.search.local.group_space import GroupSpace
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libc.string import memcmp, memcpy
from cython.cimports.libcpp.vector import vector

from goap.planning.grounding.task import Kind


class PlanEditor:
    """A plan, and one edit of it that is being tried.

    `begin`, `take` and `follow` build the `edit`, and keep the `state` and `cost` that it has come
    to. `detour` is the most that it has cost over the plan, at a step that they share.
    """

    def __init__(self, groups: GroupSpace, goals: list[int]) -> None:
        self.groups, self.goals = groups, goals
        self.state, self._successor = groups.space.initial, groups.space.initial
        self.words, self.cost, self.detour = self.state.size(), 0, 0
        self._was_replayed = False
        self.plan: Trace
        self._spare: Trace
        self.edit: Edit
        self.plan.states = self.state
        self.plan.costs.push_back(0)
        self.weights = vector[int64_t](len(goals), 1)
        # Goals of one bit are tested a word at a time.
        self._goal_mask = vector[uint64_t](self.words, 0)
        self._goal_bits = vector[uint64_t](self.words, 0)
        self._goal_of_bit = vector[cython.int](64 * self.words, 0)
        self._other_goals = vector[cython.int]()
        nodes = groups.space.task.nodes
        for goal, node in enumerate(goals):
            if nodes.kind[node] == Kind.FACT:
                fact = groups.space.evaluator.facts[nodes.subject[node]]
                is_free = fact.mask & ~self._goal_mask[fact.word]
                if is_free and not fact.mask & fact.mask - 1:
                    self._goal_mask[fact.word] |= fact.mask
                    self._goal_bits[fact.word] |= fact.bits
                    self._goal_of_bit[64 * fact.word + lowest_bit(fact.mask)] = goal
                    continue
            self._other_goals.push_back(goal)

    def length(self) -> cython.int:
        return self.plan.groups.size()

    def before(self, position: cython.int) -> State:
        return self.plan.states.data() + cython.cast(int64_t, position) * self.words

    def begin(self, position: cython.int) -> cython.void:
        memcpy(self.state.data(), self.before(position), 8 * self.words)
        self.cost, self.detour, self.edit.origin = self.plan.costs[position], -INFINITY, position
        self.edit.steps.clear()

    def take(self, group: cython.int) -> cython.bint:
        if self._step(group) < 0:
            return False
        self.edit.steps.push_back(group)
        return True

    def follow(
        self, first: cython.int, end: cython.int, skips: cython.bint, most: cython.double
    ) -> cython.bint:
        """Go on with these steps of the plan. With `skips`, leave out those that cannot be taken.

        It gives up once the detour is `most`.
        """
        for position in range(first, end):
            if self._step(~position) >= 0:
                self.edit.steps.push_back(~position)
            elif not skips:
                return False
            if self._was_replayed or position == end - 1:
                self.detour = max(self.detour, self.cost - self.plan.costs[position + 1])
                if self.detour >= most:
                    return False
        return True

    def is_back_at(self, position: cython.int) -> cython.bint:
        """Whether the edit has come to the state that the plan has there."""
        return memcmp(self.state.data(), self.before(position), 8 * self.words) == 0

    def rejoins(self, group: cython.int, position: cython.int) -> cython.bint:
        """Take it, if that leads to the state that the plan has there."""
        cost: cython.double = 0
        if (
            self.groups.take(group, self.state.data(), self._successor.data(), cython.address(cost))
            < 0
        ):
            return False
        is_same: cython.bint = not memcmp(
            self._successor.data(), self.before(position), 8 * self.words
        )
        return is_same and self.take(group)

    def unmet(self, state: State) -> int64_t:
        """The weights of the goals that do not hold."""
        total: int64_t = 0
        for word in range(self.words):
            wrong = (state[word] ^ self._goal_bits[word]) & self._goal_mask[word]
            while wrong:
                total += self.weights[self._goal_of_bit[64 * word + lowest_bit(wrong)]]
                wrong &= wrong - 1
        self.groups.space.meter.spend(10 + 3 * self._other_goals.size())
        self.groups.space.evaluator.set_state(state)
        for goal in self._other_goals:
            if self.groups.space.evaluator.test(self.goals[goal]) != YES:
                total += self.weights[goal]
        return total

    def meets(self, goal: cython.int, state: State) -> cython.bint:
        self.groups.space.evaluator.set_state(state)
        return self.groups.space.evaluator.test(self.goals[goal]) == YES

    def commit(self, edit: cython.pointer[Edit]) -> cython.int:
        """Make it the plan."""
        tail = cython.address(self._spare)
        tail.groups.clear()
        tail.operators.clear()
        tail.states.clear()
        tail.costs.clear()
        memcpy(self.state.data(), self.before(edit.origin), 8 * self.words)
        self.cost = self.plan.costs[edit.origin]
        for step in edit.steps:
            operator = self._step(step)
            if operator >= 0:
                tail.groups.push_back(step if step >= 0 else self.plan.groups[~step])
                tail.operators.push_back(operator)
                tail.states.insert(tail.states.end(), self.state.begin(), self.state.end())
                tail.costs.push_back(self.cost)
        self.groups.space.meter.spend(tail.groups.size() * (6 + self.words))
        plan = cython.address(self.plan)
        plan.groups.resize(edit.origin)
        plan.groups.insert(plan.groups.end(), tail.groups.begin(), tail.groups.end())
        plan.operators.resize(edit.origin)
        plan.operators.insert(plan.operators.end(), tail.operators.begin(), tail.operators.end())
        plan.states.resize(cython.cast(int64_t, edit.origin + 1) * self.words)
        plan.states.insert(plan.states.end(), tail.states.begin(), tail.states.end())
        plan.costs.resize(edit.origin + 1)
        plan.costs.insert(plan.costs.end(), tail.costs.begin(), tail.costs.end())
        return 0

    def _step(self, step: cython.int) -> cython.int:
        """The operator that it came to, or -1."""
        group = step if step >= 0 else self.plan.groups[~step]
        self._was_replayed = step >= 0 or not self.groups.agree(
            group, self.state.data(), self.before(~step)
        )
        if not self._was_replayed:
            self.groups.space.meter.spend(10)
            self.groups.copy_footprint(group, self.before(~step + 1), self.state.data())
            self.cost += self.plan.costs[~step + 1] - self.plan.costs[~step]
            return self.plan.operators[~step]
        operator = self.groups.take(
            group, self.state.data(), self._successor.data(), cython.address(self.cost)
        )
        if operator >= 0:
            self.state.swap(self._successor)
        return operator
