# distutils: language = c++
"""Simulated annealing on a whole plan.

It begins with no steps, and inserts some until every goal is met, or else it takes over a plan of
another search. Then it changes the plan by ruin and recreate, and by moving, swapping, reversing
and replacing steps. It cools again and again, each time more slowly and from the best plan.
"""

from typing import Any

import cython
from cython.cimports.goap.planning.heuristics.base import LARGE
from cython.cimports.goap.planning.search.base import Search
from cython.cimports.goap.planning.search.draws import below, uniform
from cython.cimports.goap.planning.search.exact import YES
from cython.cimports.goap.planning.search.local.editor import Edit, PlanEditor, Trace
from cython.cimports.goap.planning.search.local.group_space import GroupSpace
from cython.cimports.goap.planning.search.local.reinsertion import Reinsertion
from cython.cimports.goap.planning.search.space import StateSpace
from cython.cimports.libc.math import INFINITY, exp, log
from cython.cimports.libc.stdint import INT64_MAX, int64_t, uint64_t
from cython.cimports.libcpp.algorithm import sort
from cython.cimports.libcpp.vector import vector

from goap.planning.heuristics.blind import Blind

FIRST_COOLING = cython.declare(int64_t, 60_000_000)
COOLING_GROWTH = cython.declare(cython.double, 1.6)
SHALLOW = cython.declare(cython.double, 3.5)
DEEP = cython.declare(cython.double, 6.5)
"""A cooling begins at the median cost of a step, and its temperature falls by e to this power.
Routes do better with the first and queues with the second, so coolings take them in turn."""
SMALL_MOVES_SHARE = cython.declare(cython.double, 0.12)
MOST_SMALL_MOVES = cython.declare(cython.double, 0.7)
"""Their share of the work where most steps are a means to others, and so are hard to reinsert."""
WORK_TO_SETTLE = cython.declare(cython.double, 3000)
"""Times the square of a plan's length. A shorter cooling begins that much colder."""
FARTHEST_MERGE = cython.declare(cython.int, 50)
MOST_REPLACEMENTS = cython.declare(cython.int, 12)
MOST_FAILURES = cython.declare(cython.int, 8)
ROUNDING = cython.declare(cython.double, 1e-12)
"""Costs are added as floats here, so a plan is cheaper only by more than this share."""


@cython.final
@cython.cclass
class PlanAnnealing(Search):
    """Finds plans and cheaper ones, and proves nothing. It stores no states."""

    editor: PlanEditor
    reinsertion: Reinsertion
    group_of: vector[cython.int]
    best: Trace
    saved: Trace
    edit: Edit
    seed: uint64_t
    step_costs: vector[cython.double]
    hottest: cython.double
    cooling_began: int64_t
    cooling_work: int64_t
    small_moves_work: int64_t
    is_deep: cython.bint
    is_mostly_means: cython.bint
    can_start: cython.bint
    fewest_unmet = cython.declare(int64_t, visibility="readonly")
    """The fewest goals that any of its plans has left open."""

    def __init__(self, space: StateSpace, groups: Any, seed: uint64_t) -> None:
        Search.__init__(self, Blind(space))
        self.editor = PlanEditor(GroupSpace(space, groups), groups.goals)
        self.reinsertion = Reinsertion(self.editor, groups, 2 * seed)
        self.group_of, self.seed = groups.of_operator.tolist(), 2 * seed + 1
        self.fewest_unmet, self.is_deep = INT64_MAX, seed % 2
        self.evaluator.set_state(space.initial.data())
        self.can_start = True
        for constraint in space.constraints:
            self.can_start &= self.evaluator.test(constraint) == YES

    def adopt(self, operators: vector[cython.int]) -> None:
        """Another search's plan, to cool from next time. As groups, it may go otherwise."""
        self.saved = self.editor.plan
        self.edit.origin = 0
        self.edit.steps.clear()
        for operator in operators:
            self.edit.steps.push_back(self.group_of[operator])
        self.editor.commit(cython.address(self.edit))
        is_first = self.best.costs.empty()
        if self.unmet() == 0 and (is_first or self.cost() < self.best.costs.back()):
            self.best, self.fewest_unmet = self.editor.plan, 0
        if not is_first:
            self.editor.plan = self.saved

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def advance(self) -> cython.int:
        self.meter.spend(50)
        if not self.can_start:
            return 0
        if self.best.costs.empty():
            self.repair()
        else:
            self.move()
        if self.unmet() == 0 and self.cost() < LARGE:
            self.note_plan()
        return 0

    @cython.cfunc
    def _path(self, index: cython.int) -> list:  # type: ignore[type-arg]
        operators: list[int] = self.best.operators
        return operators

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def note_plan(self) -> cython.int:
        cost = self.cost() * (1 + ROUNDING)
        if self.best.costs.empty() or cost < self.best.costs.back():
            self.best, self.fewest_unmet = self.editor.plan, 0
            parts = self.bound.parts / cython.cast(cython.double, self.space.parts_per_tick)
            if cost < self.bound.ticks + parts:
                self._found = 0
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def repair(self) -> cython.int:
        """One try at leaving fewer goals open."""
        unmet = self.unmet()
        if unmet and self.editor.length() and uniform(cython.address(self.seed)) < 0.5:
            self.reinsertion.force()
        else:
            self.saved = self.editor.plan
            self.reinsertion.ruin()
            self.reinsertion.trim()
            self.reinsertion.recreate(INFINITY, MOST_FAILURES)
            if self.unmet() > unmet:
                self.editor.plan = self.saved
        self.fewest_unmet = min(self.fewest_unmet, self.reinsertion.count_open_goals())
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def move(self) -> cython.int:
        """From one plan to another, or not."""
        if self.meter.work - self.cooling_began >= self.cooling_work:
            self.reheat()
        began = self.meter.work
        progress = (began - self.cooling_began) / cython.cast(cython.double, self.cooling_work)
        temperature = self.hottest * exp(-progress * (DEEP if self.is_deep else SHALLOW))
        most = self.cost() - temperature * log(1 - uniform(cython.address(self.seed)))
        share = MOST_SMALL_MOVES if self.is_mostly_means else SMALL_MOVES_SHARE
        if self.small_moves_work < share * (began - self.cooling_began):
            if (
                self.try_small_move()
                and self.editor.cost <= most
                and not self.editor.unmet(self.editor.state.data())
            ):
                self.editor.commit(cython.address(self.editor.edit))
            self.small_moves_work += self.meter.work - began + 50
            return 0
        self.saved = self.editor.plan
        self.reinsertion.ruin()
        if uniform(cython.address(self.seed)) < 0.5:
            self.reinsertion.trim()
        if self.reinsertion.recreate(most, 0):
            self.reinsertion.trim()
        if self.cost() > most or self.unmet():
            self.editor.plan = self.saved
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def reheat(self) -> cython.int:
        self.editor.plan, self.small_moves_work = self.best, 0
        self.editor.weights.assign(self.editor.weights.size(), 1)
        self.cooling_began, self.is_deep = self.meter.work, not self.is_deep
        self.cooling_work = max(
            cython.cast(int64_t, self.cooling_work * COOLING_GROWTH), FIRST_COOLING
        )
        self.step_costs.clear()
        length: cython.double = self.editor.length()
        means: cython.int = 0
        for position in range(self.editor.length()):
            means += not self.reinsertion.serves_goal[self.best.groups[position]]
            if self.best.costs[position + 1] > self.best.costs[position]:
                self.step_costs.push_back(self.best.costs[position + 1] - self.best.costs[position])
        sort(self.step_costs.begin(), self.step_costs.end())
        if not self.step_costs.empty():
            self.hottest = self.step_costs[self.step_costs.size() // 2]
            self.hottest *= min(self.cooling_work / (WORK_TO_SETTLE * length * length), 1)
        self.is_mostly_means = means > 0.6 * length or length > 4 * self.editor.goals.size()
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def try_small_move(self) -> cython.bint:
        """Leaves it in the editor."""
        length, draw = self.editor.length(), uniform(cython.address(self.seed))
        first = below(cython.address(self.seed), length)
        if first >= length - 1 or draw < 0.1:
            return self.try_another_step(first)
        if self.is_mostly_means and uniform(cython.address(self.seed)) < 0.6:
            return self.try_merging(first)
        if uniform(cython.address(self.seed)) < 0.5:
            second = first + 1 + below(cython.address(self.seed), min(length - first - 1, 6))
        else:
            second = self.nearest_of_a_few(first)
        self.editor.begin(first)
        if draw < 0.2:
            for position in range(second, first - 1, -1):
                if not self.keeps(position, position + 1):
                    return False
            return self.keeps(second + 1, length)
        # Two strings change places. Where one is empty, the other just moves.
        first_end, second_end = self.string_end(first, second), self.string_end(second, length)
        if draw < 0.4:
            first_end = first
        elif draw < 0.6:
            second_end = second
        return (
            self.keeps(second, second_end)
            and self.keeps(first_end, second)
            and self.keeps(first, first_end)
            and self.keeps(second_end, length)
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def try_another_step(self, position: cython.int) -> cython.bint:
        """Put in any step, leave one out, or both. Steps that this makes impossible go too."""
        draw = uniform(cython.address(self.seed))
        self.editor.begin(position)
        group = below(cython.address(self.seed), self.editor.groups.count)
        if draw < 0.8 and not self.editor.take(group):
            return False
        return self.editor.follow(position + (draw > 0.4), self.editor.length(), True, INFINITY)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def try_merging(self, first: cython.int) -> cython.bint:
        """Leave out a step, and make up for it by leaving out or replacing a later one."""
        length, groups = self.editor.length(), self.editor.groups.count
        self.editor.begin(first)
        for second in range(first + 1, min(first + FARTHEST_MERGE, length)):
            if self.editor.is_back_at(second + 1):
                return self.keeps(second + 1, length)
            if self.editor.groups.overlap(
                self.editor.plan.groups[first], self.editor.plan.groups[second]
            ):
                offset = below(cython.address(self.seed), groups)
                for i in range(min(groups, MOST_REPLACEMENTS)):
                    if self.editor.rejoins((offset + i) % groups, second + 1):
                        return self.keeps(second + 1, length)
            if not self.keeps(second, second + 1):
                return False
        return False

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def nearest_of_a_few(self, first: cython.int) -> cython.int:
        """A later step that would be cheap in this one's place."""
        nearest, least = first + 1, INFINITY
        for _ in range(6):
            other = first + 1 + below(cython.address(self.seed), self.editor.length() - first - 1)
            group = self.editor.plan.groups[other]
            cost = self.editor.groups.least_cost(group, self.editor.before(first))
            if cost < least:
                nearest, least = other, cost
        return nearest

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def string_end(self, first: cython.int, limit: cython.int) -> cython.int:
        """After one step or a few, or before the next that serves no goal, as at a route's end."""
        draw, end = uniform(cython.address(self.seed)), first + 1
        if draw < 0.8:
            return min(end + (draw > 0.5) + (draw > 0.7), limit)
        while end < limit and self.reinsertion.serves_goal[self.editor.plan.groups[end]]:
            end += 1
        return end

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def keeps(self, first: cython.int, end: cython.int) -> cython.bint:
        return self.editor.follow(first, end, False, INFINITY)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def cost(self) -> cython.double:
        return self.editor.plan.costs.back()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def unmet(self) -> int64_t:
        return self.editor.unmet(self.editor.before(self.editor.length()))
