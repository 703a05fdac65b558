# distutils: language = c++
"""Best-first search with deferred evaluation and preferred operators (Richter and Helmert, 2009).

A step is queued under its parent's scores, and its own state is evaluated only when it comes up.
Two orders take turns, so that each can lead the other out of a plateau:

- FF's h and then its squared shortfall, or g + weight * h when looking for cheaper plans;
- novel states first, then the fewest unmet goals, then h. A weighted search does without it.

Each order has a queue of all steps and one of preferred steps. The preferred ones get a long run
of turns after each new best score.

Two variants shuffle each state's steps, so that they do not get lost where the plain search does.
One looks ahead from each state. One adds type-based exploration: every third step comes from a
queue that favours rare pairs of h and g, however poor (after Xie et al., AAAI 2014).

Only a weighted search reopens states.
"""

from typing import Any

import cython
from cython.cimports.goap.core.runtime.open_list import Entry, OpenList
from cython.cimports.goap.planning.heuristics.base import DEAD_END, LARGE
from cython.cimports.goap.planning.heuristics.ff import FastForward
from cython.cimports.goap.planning.search.base import Search
from cython.cimports.goap.planning.search.lookahead import UNEVALUATED, Lookahead
from cython.cimports.goap.planning.search.novelty import Novelty
from cython.cimports.goap.planning.search.space import Cost, cheaper
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libcpp.map import map as ordered_map
from cython.cimports.libcpp.utility import pair
from cython.cimports.libcpp.vector import vector

MOST_LOOKAHEADS = cython.declare(int64_t, 50)
MULTIPLIER = cython.declare(uint64_t, 6364136223846793005)
BOOST = cython.declare(int64_t, 1000)
NOT_NOVEL = cython.declare(int64_t, 2**32)


@cython.final
@cython.cclass
class DualQueue:
    """An open list of all steps and one of the preferred steps, which take turns.

    A preferred step is in both, so `everything` is empty only when every step has come up.
    """

    everything: OpenList
    preferred: OpenList
    preferred_turns: int64_t

    def __init__(self, search: Search) -> None:
        self.everything, self.preferred = OpenList(search.meter), OpenList(search.meter)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def push(
        self, key: int64_t, tie_break: int64_t, entry: Entry, is_preferred: cython.bint
    ) -> cython.int:
        if is_preferred:
            self.preferred.push(key, tie_break, entry.state, entry.operator)
        return self.everything.push(key, tie_break, entry.state, entry.operator)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def pop(self) -> Entry:
        if self.preferred_turns > 0 and not self.preferred.empty():
            self.preferred_turns -= 1
            return self.preferred.pop()
        self.preferred_turns += 1
        return self.everything.pop()


@cython.final
@cython.cclass
class LazyBestFirstSearch(Search):
    """Greedy best-first search on FF, or with a `weight`, weighted A*.

    An open entry is a parent state and an operator. The successor is generated, stored and
    evaluated only when the entry comes up.
    """

    ff: FastForward
    novelty: Novelty
    by_h: DualQueue
    by_novelty: DualQueue
    is_preferred: vector[cython.int]
    lookahead: Lookahead
    by_type: OpenList
    type_counts: ordered_map[pair[int64_t, int64_t], int64_t]
    turn: int64_t
    random: uint64_t
    is_type_based: cython.bint
    weight: int64_t
    is_novelty_turn: cython.bint
    best_h: int64_t
    fewest_goals: int64_t

    def __init__(
        self,
        ff: FastForward,
        weight: int64_t = 0,
        *,
        looks_ahead: cython.bint = False,
        is_type_based: cython.bint = False,
    ) -> None:
        Search.__init__(self, ff)
        self.ff = ff
        # It may chase a number far beyond any that a sensible plan has.
        self.skips_overflow = True
        first_number = self.space.task.first_number
        self.novelty = Novelty(ff.cost.size(), first_number, self.current.size(), self.meter)
        self.by_h, self.by_novelty = DualQueue(self), DualQueue(self)
        self.weight = weight
        self.lookahead: Any = Lookahead(ff, self.store) if looks_ahead else None
        self.is_type_based = is_type_based
        self.random = 7 if looks_ahead or is_type_based else 0
        self.by_type = OpenList(self.meter)
        self.best_h = self.fewest_goals = DEAD_END

    @property
    def reopens(self) -> bool:
        return bool(self.weight)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def advance(self) -> cython.int:
        """One pass of the loop: take the next open step, and visit the state that it leads to."""
        g: Cost = Cost(ticks=0, parts=0)
        if self.store.count == 0:
            self.evaluator.set_state(self.successor.data())
            self.exhausted = not cheaper(g, self.bound)
            return 0 if self.exhausted else self.visit(0, -1, g)
        # Each order holds every step, so when one is empty all have been tried.
        self.is_novelty_turn = not self.weight and not self.is_novelty_turn
        if self.by_h.everything.empty() or (
            self.is_novelty_turn and self.by_novelty.everything.empty()
        ):
            return self.run_out_of_states()
        entry: Entry
        self.turn += 1
        if self.turn % 3 == 0 and not self.by_type.empty():
            entry = self.by_type.pop()
        else:
            entry = self.by_novelty.pop() if self.is_novelty_turn else self.by_h.pop()
        if self.is_outdone(entry.state):
            return self.meter.spend(20)
        self.load(entry.state)
        if self.step(entry.state, entry.operator, cython.address(g)):
            self.visit(entry.state, entry.operator, g)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def visit(self, parent: cython.int, operator: cython.int, g: Cost) -> cython.int:
        """Store the state in `successor`, and evaluate it if it is new or is reopened."""
        known = self.store.count
        index = self.store.insert(self.successor.data())
        record = self.store.record(index)
        if index < known and record.estimate != UNEVALUATED:
            is_cheaper = cheaper(g, self.store.cost(index))
            if not self.weight or not is_cheaper or record.estimate == DEAD_END:
                return 0
        # A state that lookahead passed keeps its parent, since this path may lead through it.
        if index == known or record.estimate != UNEVALUATED:
            self.store.link(index, parent, operator, g)
        lookaheads: cython.int = 0
        while self.evaluate(index) and self.lookahead is not None and lookaheads < MOST_LOOKAHEADS:
            index, lookaheads = self.lookahead.follow_relaxed_plan(index), lookaheads + 1
            if self.store.record(index).estimate != UNEVALUATED:
                break
            self.load(index)
            self.successor.swap(self.current)
            self.evaluator.set_state(self.successor.data())
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def evaluate(self, index: cython.int) -> cython.bint:
        """Test the state in `successor`, compute its h, and expand it. True if it was expanded."""
        record = self.store.record(index)
        record.estimate = DEAD_END
        if not self.keeps_constraints(index):
            return False
        record.estimate = 0
        if self.accept_if_goal(index) or not self.admit(index):
            return False
        record.estimate = self.ff.estimate(self.successor.data())
        if record.estimate == DEAD_END:
            return False
        self.expand(index, record.estimate, self.store.cost(index))
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def expand(self, index: cython.int, h: int64_t, g: Cost) -> cython.int:
        """Queue each applicable operator of a state under that state's own scores."""
        goals: int64_t = self.ff.unmet_goals
        # Progress boosts the preferred queues, as in LAMA.
        if h < self.best_h or goals < self.fewest_goals:
            self.best_h = min(self.best_h, h)
            self.fewest_goals = min(self.fewest_goals, goals)
            self.by_h.preferred_turns += BOOST
            self.by_novelty.preferred_turns += BOOST
        rank = goals
        if not self.weight and not self.novelty.visit(
            goals, h, cython.address(self.ff.given), cython.address(self.successor)
        ):
            rank += NOT_NOVEL

        # A state's type is its h and g. The fewer of its type came earlier, the sooner its turn.
        earlier: int64_t = 0
        if self.is_type_based:
            earlier = self.type_counts[pair[int64_t, int64_t](h, g.ticks)]
            self.type_counts[pair[int64_t, int64_t](h, g.ticks)] = earlier + 1
        self.load(index)
        self.list_applicable(index)
        self.meter.spend(20 * self.applicable.size())
        self.choose_steps()
        for position in range(self.applicable.size()):
            operator = self.applicable[position]
            entry: Entry = Entry(state=index, operator=operator, next=0)
            is_preferred: cython.bint = self.is_preferred[position]
            if self.weight:
                f = g.ticks + self.space.operators[operator].cost.ticks
                f += min(h, LARGE // self.weight) * self.weight
                self.by_h.push(f, h, entry, is_preferred)
            else:
                self.by_h.push(h, self.ff.squared_shortfall, entry, is_preferred)
                self.by_novelty.push(rank, h, entry, is_preferred)
            if self.is_type_based:
                self.by_type.push(earlier + position, 0, index, operator)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def choose_steps(self) -> cython.int:
        """Shuffle and prune `applicable`, and mark the preferred operators in `is_preferred`."""
        # Fisher-Yates, on a linear congruential generator so that every run is the same.
        for count in range(self.applicable.size() if self.random else 0, 1, -1):
            self.random = self.random * MULTIPLIER + 2 | 1
            other = (self.random >> 31 & 0xFFFFFFF) % count
            last = self.applicable[count - 1]
            self.applicable[count - 1], self.applicable[other] = self.applicable[other], last
        self.is_preferred.clear()
        for operator in self.applicable:
            self.is_preferred.push_back(self.ff.prefers(operator))
        # An operator that is kept in place of a preferred one is preferred too.
        if self.symmetry is not None:
            self.symmetry.prune(self.current.data(), cython.address(self.applicable))
            # A representative's position is never after that of the step that it stands for.
            for position in range(self.is_preferred.size()):
                was_preferred = self.is_preferred[position]
                self.is_preferred[position] = False
                self.is_preferred[self.symmetry.representative[position]] |= was_preferred
        return 0
