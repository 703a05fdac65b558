# distutils: language = c++
"""A* (Hart, Nilsson and Raphael, 1968), with reopening. The loop is `AStar.advance`.

`g` is the cost of the cheapest known path to a state, `h` the estimate from there, and `f = g + h`.
The open list is ordered by `f`, and ties go to the lower `h`. It differs from the textbook's thus:

- A goal is noticed when it is generated, and its `g` becomes the bound, as in branch and bound.
  The search goes on until no open `f` is below the bound. So it has plans to show early, and can
  take a bound from another search.
- There is no closed list and no decrease-key. A state that is reached more cheaply is pushed again,
  and its old entry is skipped when it comes up.
- With landmarks, a new state is pushed under the part of its parent's `h` that the step leaves
  standing, and is evaluated only when it comes up. Most never do.
"""

import cython
from cython.cimports.goap.core.runtime.open_list import OpenList
from cython.cimports.goap.planning.heuristics.base import DEAD_END, Heuristic
from cython.cimports.goap.planning.search.base import Search
from cython.cimports.goap.planning.search.space import Cost, cheaper
from cython.cimports.libc.stdint import int64_t


class AStar(Search):
    """Best-first search on `f = g + h`. The store holds each state's `g`, parent and `h`.

    Invariant: between expansions, if some plan is cheaper than the bound, a state on a cheapest one
    is open with its least `g`. So with an admissible `h`, the least open `f` is a lower bound.
    """

    def __init__(self, heuristic: Heuristic, has_estimates: cython.bint = True) -> None:
        Search.__init__(self, heuristic, has_estimates)
        self.open = OpenList(self.meter)
        self.is_admissible = heuristic.is_admissible
        # `parent` is being expanded, and its operators from `applicable[cursor]` on are to come.
        self.parent = self.cursor = 0
        self.landmarks = heuristic.landmarks
        if self.landmarks is not None:
            self.landmarks.forget()

    def advance(self) -> cython.int:
        """One pass of the A* loop. It stops after each successor, since an estimate may be slow."""
        g: Cost = Cost(ticks=0, parts=0)
        if self.cursor < self.applicable.size():
            # Generate the next successor of the state that is being expanded.
            operator = self.applicable[self.cursor]
            self.cursor += 1
            if self.step(self.parent, operator, cython.address(g)):
                self.generate(operator, g)
        elif self.store.count == 0:
            # Open the initial state, which `successor` holds at first.
            self.evaluator.set_state(self.successor.data())
            if cheaper(g, self.bound):
                self.generate(-1, g)
            self.exhausted = self.open.empty()
            if not self.exhausted:
                self.proven_f = self.open.least()
        elif self.open.empty() or not cheaper(Cost(ticks=self.open.least(), parts=0), self.bound):
            # Nothing that is open can beat the bound.
            self.exhausted = True
        else:
            # Take the open state with the least f.
            self.meter.spend(20)
            f = self.open.least()
            self.proven_f = max(self.proven_f, f)
            self.visit(self.open.pop().state, f)
        return 0

    def generate(self, operator: cython.int, g: Cost) -> cython.int:
        """Store the state in `successor`, and open it if this path to it is the cheapest so far."""
        known = self.store.count
        index = self.store.insert(self.successor.data())
        # A large store misses the cache, which is most of the time that a cheap estimate takes.
        self.meter.spend(min(known >> 10, 250))
        node = self.store.record(index)
        if index < known:
            if node.estimate == DEAD_END:
                return 0
            if self.landmarks is not None and not self.landmarks.knows(index):
                node.estimate = max(node.estimate, self._inherited_h(operator, g))
            if not cheaper(g, self.store.cost(index)):
                return 0
        self.store.link(index, self.parent, operator, g)
        if index == known:
            # A state that breaks a constraint stays in the store, as a dead end.
            node.estimate = DEAD_END
            if not self.keeps_constraints(index):
                return 0
            if self.landmarks is None:
                node.estimate = self.heuristic.estimate(self.successor.data())
            else:
                node.estimate = self._inherited_h(operator, g) if operator >= 0 else 0
        # An admissible h is 0 at every goal, which saves the test elsewhere.
        if (node.estimate == 0 or not self.is_admissible) and self.accept_if_goal(index):
            return 0
        return self._push(index)

    def visit(self, index: cython.int, f: int64_t) -> cython.int:
        """Expand a state that has come up under `f`, unless that `f` is out of date."""
        g, node = self.store.cost(index), self.store.record(index)
        h: int64_t = node.estimate
        self.load(index)
        if self.landmarks is not None and not self.landmarks.knows(index):
            # So far h is only inherited. Where the state's own is higher, it waits its turn again.
            if g.ticks + h <= f:
                self.landmarks.visit(index, node.parent, node.operator)
                self.evaluator.set_state(self.current.data())
                h = max(h, self.heuristic.estimate(self.current.data()))
                node.estimate = h
            if g.ticks + h > f:
                return self._push(index)
        elif self.heuristic.is_improving and g.ticks + h == f:
            h = max(h, self.heuristic.revisit(self.current.data()))
            node.estimate = h
            if g.ticks + h > f:
                return self._push(index)
        # An entry with another f was left behind when a cheaper path to its state was found.
        if g.ticks + h == f and cheaper(Cost(ticks=f, parts=g.parts), self.bound):
            if self.landmarks is not None:
                self.landmarks.recall(index)
            self.expand(index)
        return 0

    def expand(self, index: cython.int) -> cython.int:
        """List the operators of the state in `current`, for `advance` to apply one by one."""
        self.parent, self.cursor = index, 0
        self.list_applicable(index)
        return self.prune_applicable()

    def lower_bound(self) -> tuple[int, int]:
        """An inadmissible h may have pruned the cheapest plan, so nothing is proven with one."""
        return Search.lower_bound(self) if self.is_admissible else (0, 0)

    def _push(self, index: cython.int) -> cython.int:
        g, h = self.store.cost(index), self.store.record(index).estimate
        f: int64_t = g.ticks + h
        if h != DEAD_END and cheaper(Cost(ticks=f, parts=g.parts), self.bound):
            self.open.push(f, h, index, -1)
        return 0

    def _inherited_h(self, operator: cython.int, g: Cost) -> int64_t:
        """A lower bound for the successor of `parent` that `operator` reaches at cost `g`.

        It is the greater of the parent's landmarks that do not hold the operator, and the parent's
        h less the step's cost, rounded up (pathmax).
        """
        parent_g = self.store.cost(self.parent)
        step: int64_t = g.ticks - parent_g.ticks + (g.parts != parent_g.parts)
        standing = self.landmarks.total - self.landmarks.charged[operator]
        return max(standing, self.store.record(self.parent).estimate - step)
