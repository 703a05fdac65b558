# distutils: language = c++
"""Ruin and recreate, after Christiaens and Vanden Berghe (Transportation Science, 2020).

Ruin removes a few strings of steps that are near each other. Recreate then meets each open goal by
the cheapest insertion of a step, together with the steps that enable it. Where there is no place
for it, it is tried beside a step that serves no goal, such as a return to the depot.
"""

from typing import Any

import cython
from cython.cimports.goap.planning.search.draws import below, shuffle, uniform
from cython.cimports.goap.planning.search.evaluator import State, holds
from cython.cimports.goap.planning.search.exact import Ratio
from cython.cimports.goap.planning.search.local.editor import Edit, PlanEditor
from cython.cimports.goap.planning.search.local.group_space import int_lists
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdint import INT64_MAX, uint64_t
from cython.cimports.libcpp.vector import vector

from goap.planning.grounding.task import Kind

NONE = cython.declare(cython.int, -1)
MOST_STRINGS = cython.declare(cython.int, 3)
LONGEST_STRING = cython.declare(cython.int, 8)
MOST_ACHIEVERS = cython.declare(cython.int, 32)
MOST_ENABLERS = cython.declare(cython.int, 3)
ENABLING_DEPTH = cython.declare(cython.int, 2)
RESETS_TRIED = cython.declare(cython.int, 3)
RESET_RATE = cython.declare(cython.double, 0.05)
"""How often a reset is tried though the step has a place without one."""
MOST_PARTS = cython.declare(cython.int, 24)
"""Of the steps that together meet a quota, which is a goal that compares numbers."""
CHOICES_OF_A_PART = cython.declare(cython.int, 16)
SPLIT_RATE = cython.declare(cython.double, 0.2)
"""How often a quota is met in parts though one step might do."""
BLINK_RATE = cython.declare(cython.double, 0.01)


class Reinsertion:
    """Removes steps from the editor's plan, and inserts others for the goals that are open.

    A group `serves_goal` if it may achieve one that is false at the start. Of the others, `resets`
    are those that no group needs a fact from: they are there for the numbers.
    """

    def __init__(self, editor: PlanEditor, groups: Any, seed: uint64_t) -> None:
        self.editor, self.groups, self.seed = editor, editor.groups, seed
        self.needs, self.setters = int_lists(groups.needs), int_lists(groups.setters)
        self.achievers = int_lists(groups.achievers)
        kinds = self.groups.space.task.nodes.kind[groups.goals].tolist()
        self.is_quota = [kind in (Kind.AT_LEAST_ZERO, Kind.ABOVE_ZERO) for kind in kinds]
        self.was_met = vector[cython.int]()
        self.serves_goal = vector[cython.int](self.groups.count, False)
        for goal in range(editor.goals.size()):
            self.was_met.push_back(editor.meets(goal, editor.before(0)))
            if not self.was_met[goal]:
                # So that a first step pays, though it undoes a goal such as being at home.
                editor.weights[goal] = 2
                for i in range(self.achievers.start[goal], self.achievers.start[goal + 1]):
                    self.serves_goal[self.achievers.items[i]] = True
        setters = groups.setters.rows()
        enablers = {group for fact in set(groups.needs.items.tolist()) for group in setters[fact]}
        others = [group for group in range(self.groups.count) if not self.serves_goal[group]]
        self.resets = vector[cython.int]()
        self.resets = [group for group in others if group not in enablers] or others
        self._open, self._is_marked = vector[cython.int](), vector[cython.int]()
        self._best: Edit
        self._part: Edit
        self._best_end = vector[uint64_t]()
        self._best_unmet = self._best_cost = self._best_detour = 0

    def ruin(self) -> cython.int:
        if not self.editor.length():
            return 0
        position = below(cython.address(self.seed), self.editor.length())
        group = self.editor.plan.groups[position]
        self._is_marked.assign(self.editor.length(), False)
        self._mark_string(position)
        self._remove_marked()
        self._is_marked.assign(self.editor.length(), False)
        for _ in range(below(cython.address(self.seed), MOST_STRINGS)):
            self._mark_string(self.near(group, 0))
        return self._remove_marked()

    def near(self, group: cython.int, first: cython.int) -> cython.int:
        """A position from `first` on where the group would be cheap, or else any."""
        length, least = self.editor.length(), INFINITY
        nearest = first + below(cython.address(self.seed), length - first)
        for position in range(first, length):
            if uniform(cython.address(self.seed)) < 0.5:
                cost = self.groups.least_cost(group, self.editor.before(position + 1)) + 1
                cost *= 1 + 2 * uniform(cython.address(self.seed))
                if cost < least:
                    nearest, least = position, cost
        return nearest

    def recreate(self, most: cython.double, failures: cython.int) -> cython.bint:
        """False as soon as the plan costs more than `most`, or more goals than that have failed."""
        self.count_open_goals()
        # Those that held at the start, such as being at home, are restored last.
        for turn in range(2):
            for goal in self._open:
                end = self.editor.before(self.editor.length())
                if self.was_met[goal] == turn and not self.editor.meets(goal, end):
                    is_met: cython.bint = False
                    may_split: cython.bint = self.is_quota[goal] and most < INFINITY
                    if not may_split or uniform(cython.address(self.seed)) > SPLIT_RATE:
                        is_met = self._achieve(goal)
                    failures -= not (is_met or (may_split and self._achieve_in_parts(goal, most)))
                    if failures < 0 or self.editor.plan.costs.back() > most:
                        return False
        return True

    def force(self) -> cython.int:
        """Meet one open goal, at the least loss of others. Each goal that is open gains weight.

        So those that are hard to meet come to push out those that are not (Morris, AAAI 1993).
        """
        self.count_open_goals()
        for goal in self._open:
            self.editor.weights[goal] = self.editor.weights[goal] + 1
        self._best_unmet, self._best_cost, self._best_detour = INT64_MAX, INFINITY, INFINITY
        self._scan(self._open[0], NONE, NONE, True)
        if self._best_cost < INFINITY:
            self.editor.commit(cython.address(self._best))
        return 0

    def trim(self) -> cython.int:
        """Drop the steps that serve no goal, where that does no harm."""
        unmet = self.editor.unmet(self.editor.before(self.editor.length()))
        for position in range(self.editor.length() - 1, -1, -1):
            if self.serves_goal[self.editor.plan.groups[position]]:
                continue
            self.editor.begin(position)
            if (
                self.editor.follow(position + 1, self.editor.length(), False, INFINITY)
                and self.editor.cost <= self.editor.plan.costs.back()
                and self.editor.unmet(self.editor.state.data()) <= unmet
            ):
                self.editor.commit(cython.address(self.editor.edit))
        return 0

    def count_open_goals(self) -> cython.int:
        """And list them in `_open`, in random order."""
        self._open.clear()
        self.groups.space.meter.spend(4 * self.editor.goals.size())
        for goal in range(self.editor.goals.size()):
            if not self.editor.meets(goal, self.editor.before(self.editor.length())):
                self._open.push_back(goal)
        shuffle(cython.address(self.seed), cython.address(self._open))
        return self._open.size()

    def _achieve(self, goal: cython.int) -> cython.bint:
        self._best_unmet = self.editor.unmet(self.editor.before(self.editor.length())) - 1
        self._best_cost = self._best_detour = INFINITY
        self._scan(goal, NONE, NONE, False)
        is_wanted: cython.bint = uniform(cython.address(self.seed)) < RESET_RATE
        resets: cython.int = self.resets.size()
        for _ in range(min(resets, RESETS_TRIED)):
            if is_wanted or self._best_cost == INFINITY:
                reset = self.resets[below(cython.address(self.seed), resets)]
                self._scan(goal, NONE, reset, False)
                self._scan(goal, reset, NONE, False)
            is_wanted = False
        if self._best_cost == INFINITY:
            return False
        self.editor.commit(cython.address(self._best))
        return True

    def _achieve_in_parts(self, goal: cython.int, most: cython.double) -> cython.bint:
        """Each step is the one of a few that closes the quota's gap at the least price."""
        first = self.achievers.start[goal]
        count = self.achievers.start[goal + 1] - first
        for _ in range(MOST_PARTS):
            end = self.editor.before(self.editor.length())
            unmet, gap, least = self.editor.unmet(end), self._gap(goal, end), INFINITY
            for _ in range(min(count, CHOICES_OF_A_PART)):
                self._best_unmet, self._best_cost, self._best_detour = unmet, INFINITY, INFINITY
                group = self.achievers.items[first + below(cython.address(self.seed), count)]
                self._try_everywhere(NONE, NONE, group, NONE, False)
                if self._best_cost > most:
                    continue
                closed = gap - max(self._gap(goal, self._best_end.data()), 0)
                extra = self._best_cost - self.editor.plan.costs.back()
                if closed > 0 and extra / closed < least:
                    least, self._part = extra / closed, self._best
            if least == INFINITY:
                return False
            self.editor.commit(cython.address(self._part))
            if self.editor.meets(goal, self.editor.before(self.editor.length())):
                return True
        return False

    def _gap(self, goal: cython.int, state: State) -> cython.double:
        value: Ratio = Ratio(0, 1)
        self.groups.space.evaluator.set_state(state)
        self.groups.space.evaluator.sum(self.editor.goals[goal], cython.address(value))
        return -value.numerator / cython.cast(cython.double, max(value.denominator, 1))

    def _scan(
        self, goal: cython.int, before: cython.int, after: cython.int, ejects: cython.bint
    ) -> cython.int:
        first = self.achievers.start[goal]
        count = self.achievers.start[goal + 1] - first
        offset = below(cython.address(self.seed), count)
        for i in range(min(count, MOST_ACHIEVERS)):
            group = self.achievers.items[first + (offset + i) % count]
            self._try_everywhere(goal, before, group, after, ejects)
        return 0

    def _try_everywhere(
        self,
        goal: cython.int,
        before: cython.int,
        group: cython.int,
        after: cython.int,
        ejects: cython.bint,
    ) -> cython.int:
        """Keep the best edit in `_best`. One whose detour is longer than the best's is given up."""
        length = self.editor.length()
        offset = below(cython.address(self.seed), length + 1)
        for i in range(length + 1):
            position = (offset + i) % (length + 1)
            if 0 < position < length and not self.groups.overlap(
                group, self.editor.plan.groups[position - 1]
            ):
                continue
            if self._best_cost < INFINITY and uniform(cython.address(self.seed)) < BLINK_RATE:
                continue
            self.groups.space.meter.spend(15)
            self.editor.begin(position)
            if not (
                self._enable_and_take(before, ENABLING_DEPTH)
                and self._enable_and_take(group, ENABLING_DEPTH)
                and self._enable_and_take(after, ENABLING_DEPTH)
                and self.editor.follow(position, length, ejects, self._best_detour)
                and (goal == NONE or self.editor.meets(goal, self.editor.state.data()))
            ):
                continue
            unmet, cost = self.editor.unmet(self.editor.state.data()), self.editor.cost
            if unmet < self._best_unmet or (unmet == self._best_unmet and cost < self._best_cost):
                self._best, self._best_unmet, self._best_cost = self.editor.edit, unmet, cost
                if goal == NONE:
                    self._best_end = self.editor.state
                if not ejects:
                    self._best_detour = max(
                        self.editor.detour, cost - self.editor.plan.costs.back()
                    )
        return 0

    def _enable_and_take(self, group: cython.int, depth: cython.int) -> cython.bint:
        if group == NONE:
            return True
        for i in range(self.needs.start[group], self.needs.start[group + 1]):
            fact = self.needs.items[i]
            if holds(
                cython.address(self.groups.space.evaluator.facts[fact]), self.editor.state.data()
            ):
                continue
            self.groups.space.meter.spend(5)
            first = self.setters.start[fact]
            count = self.setters.start[fact + 1] - first
            offset, tried = below(cython.address(self.seed), count), min(count, MOST_ENABLERS)
            while depth and tried:
                if self._enable_and_take(
                    self.setters.items[first + (offset + tried) % count], depth - 1
                ):
                    break
                tried -= 1
            else:
                return False
        return self.editor.take(group)

    def _mark_string(self, centre: cython.int) -> cython.void:
        """Of steps that serve goals. Those in between stay."""
        length = self.editor.length()
        left = 1 + below(cython.address(self.seed), min(LONGEST_STRING, length // 2 + 1))
        position = max(centre - below(cython.address(self.seed), left), 0)
        while left and position < length:
            if self.serves_goal[self.editor.plan.groups[position]]:
                self._is_marked[position], left = True, left - 1
            position += 1

    def _remove_marked(self) -> cython.int:
        """With the steps that cannot be taken without them."""
        first: cython.int = 0
        while first < self.editor.length() and not self._is_marked[first]:
            first += 1
        self._best.origin = first
        self._best.steps.clear()
        for position in range(first, self.editor.length()):
            if not self._is_marked[position]:
                self._best.steps.push_back(~position)
        return self.editor.commit(cython.address(self._best))
