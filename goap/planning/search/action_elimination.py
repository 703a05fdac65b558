# distutils: language = c++
"""Action elimination (Nakhost and Müller, 2010).

Each step in turn is dropped, with every later one that is then no longer possible. If what is left
reaches the goal and costs no more, it is the plan from then on.
"""

import cython
from cython.cimports.goap.planning.search.exact import YES
from cython.cimports.goap.planning.search.space import Cost, StateSpace, cheaper
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libcpp.vector import vector


@cython.final
@cython.cclass
class ActionElimination:
    """Removes the steps of a plan that it does not need."""

    space: StateSpace
    start: vector[uint64_t]
    state: vector[uint64_t]
    successor: vector[uint64_t]
    cost: Cost

    def __init__(self, space: StateSpace) -> None:
        self.space, self.successor = space, space.initial

    def eliminate(self, plan: vector[cython.int], most_work: int64_t) -> list[int]:
        """A plan that costs no more than the given one. It stops after about `most_work`."""
        space, rest = self.space, vector[cython.int]()
        limit: int64_t = space.meter.work + most_work
        at: cython.size_t = 0
        with cython.nogil:
            self.start = space.initial
            self.follow(cython.address(plan), 0, cython.address(rest))
            to_go: Cost = self.cost
            # Invariant: `plan[:at]` leads to `start`, and the rest from there to the goal at a cost
            # of `to_go`.
            while at < plan.size() and space.meter.work < limit:
                is_plan = self.follow(cython.address(plan), at + 1, cython.address(rest))
                if is_plan and not cheaper(to_go, self.cost):
                    plan.resize(at)
                    plan.insert(plan.end(), rest.begin(), rest.end())
                    to_go = self.cost
                    continue
                # The step is needed: move past it, and subtract its cost.
                self.state, self.cost = self.start, Cost(ticks=0, parts=0)
                self.take(plan[at])
                self.start, at = self.state, at + 1
                borrow: int64_t = to_go.parts < self.cost.parts
                to_go.ticks -= self.cost.ticks + borrow
                to_go.parts += borrow * space.parts_per_tick - self.cost.parts
        steps: list[int] = plan
        return steps

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def follow(
        self,
        plan: cython.pointer[vector[cython.int]],
        first: cython.size_t,
        taken: cython.pointer[vector[cython.int]],
    ) -> cython.bint:
        """From `start`, takes what it can of the steps from `first` on. True at the goal."""
        self.state, self.cost = self.start, Cost(ticks=0, parts=0)
        taken.clear()
        for i in range(first, plan.size()):
            if self.take(plan[0][i]):
                taken.push_back(plan[0][i])
        self.space.evaluator.set_state(self.state.data())
        return self.space.evaluator.test(self.space.goal) == YES

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def take(self, operator: cython.int) -> cython.bint:
        """Apply the operator to `state` and add its cost, if it is applicable."""
        step_cost: Cost = Cost(ticks=0, parts=0)
        if not self.space.try_step(
            operator, self.state.data(), self.successor.data(), cython.address(step_cost)
        ):
            return False
        self.state.swap(self.successor)
        self.cost = self.space.total(self.cost, step_cost)
        return True
