# distutils: language = c++
"""Best-first width search (Lipovetzky and Geffner, AAAI 2017), with jumps over numbers.

It computes a relaxed plan only where it has come closer to the goal, so it sees far more states
than a search on FF does. States are partitioned by their *distance* from the goal and by how much
of that relaxed plan their path has achieved. The most novel in its partition goes first.

The distance counts the goal's open conjuncts and the landmarks that the path has yet to reach. If
the goal has comparisons, it adds how far each is from true, and is the least on the state's path,
since a number may have to fall before it can rise. A step that changes numbers is also repeated, to
where a comparison turns and to where it can go no further. That crosses many states at once.
"""

from dataclasses import replace
from typing import Any

import cython
import numpy as np
from cython.cimports.goap.core.runtime.arrays import ints
from cython.cimports.goap.core.runtime.block import Block
from cython.cimports.goap.core.runtime.open_list import OpenList
from cython.cimports.goap.planning.heuristics.base import DEAD_END, LARGE
from cython.cimports.goap.planning.heuristics.ff import FastForward
from cython.cimports.goap.planning.search.base import Search
from cython.cimports.goap.planning.search.exact import YES, Ratio
from cython.cimports.goap.planning.search.pair_novelty import PairNovelty, Width, count_bits
from cython.cimports.goap.planning.search.space import Cost
from cython.cimports.goap.planning.search.successors import SuccessorGenerator
from cython.cimports.libc.math import ceil, floor
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libc.string import memcmp, memcpy, memset
from cython.cimports.libcpp.algorithm import sort, unique
from cython.cimports.libcpp.vector import vector

from goap.planning.grounding import relaxation as relaxed
from goap.planning.grounding.task import lists_of
from goap.planning.heuristics.landmarks import find_landmarks

ONE = cython.declare(uint64_t, 1)
MULTIPLIER = cython.declare(uint64_t, 0x9E3779B97F4A7C15)
FAR = cython.declare(int64_t, 2**40)
TURNS_TRIED = cython.declare(cython.size_t, 3)
LONGEST_JUMP = cython.declare(cython.int, 2000)
LONGEST_RUN = cython.declare(cython.int, 200)
"""Of repeats that look for the last one which can be taken."""

# Of a state: how often its last step was taken. And once it is expanded, how much of the relaxed
# plan its path has achieved, and the number in `sets` of what it still wants.
Note = cython.struct(repeats=cython.int, wanted=cython.int, achieved=cython.int)


@cython.final
@cython.cclass
class BestFirstWidthSearch(Search):
    """A search for a first plan. A record's `estimate` is the state's distance.

    Every state is in both open lists, which take turns. One is ordered by novelty and then by
    distance. The other keeps to the least distance for as long as anything is novel there.
    `wanted` has two sets of atoms, those of the relaxed plan and then the landmarks.
    """

    ff: FastForward
    novelty: PairNovelty
    by_novelty: OpenList
    by_distance: OpenList
    turn: int64_t
    goals: vector[cython.int]
    comparisons: vector[cython.int]
    is_numeric: vector[cython.int]
    effect_start: vector[cython.int]
    effects: vector[cython.int]
    notes: vector[Note]
    sets: Block
    set_count: int64_t
    parent_atoms: vector[uint64_t]
    parent_margins: vector[cython.double]
    parent_partition: uint64_t
    atoms: vector[uint64_t]
    wanted: vector[uint64_t]
    achieved: cython.int
    landmarks_left: cython.int
    plan: vector[cython.int]
    turns: vector[cython.int]
    spare: vector[uint64_t]

    reopens = False

    def __init__(self, ff: FastForward) -> None:
        Search.__init__(self, ff)
        self.ff, self.skips_overflow, self.sets = ff, True, Block(self.meter)
        self.novelty = PairNovelty(self.space)
        self.by_novelty, self.by_distance = OpenList(self.meter), OpenList(self.meter)
        self.atoms.resize(self.novelty.words)
        self.parent_atoms, self.spare = self.atoms, self.current
        self.wanted.resize(2 * self.novelty.words)
        task = self.space.task
        self.space.generator = SuccessorGenerator(
            _commonest_first(task), self.evaluator, self.meter
        )
        self.goals, self.comparisons = _goal_nodes(task)
        made = lists_of(task.facts_set()) if len(task.changes.kind) else task.effects
        self.effect_start, self.effects = ints(made.start), ints(made.items)
        for fact in _landmark_facts(ff, ff.given if ff.at_start() else [], task, self.meter):
            atom: cython.int = self.novelty.atom_of_fact[fact]
            if atom >= 0:
                self.wanted[self.novelty.words + (atom >> 6)] |= ONE << (atom & 63)
                self.landmarks_left += 1
        self.is_numeric.assign(self.space.operators.size(), False)
        for operator in task.changes.operators()[task.changes.width > 0].tolist():
            self.is_numeric[operator] = True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def advance(self) -> cython.int:
        if self.store.count == 0:
            self.evaluator.set_state(self.successor.data())
            return self.visit(0, -1, 1, Cost(ticks=0, parts=0))
        if self.by_novelty.empty() or self.by_distance.empty():
            return self.run_out_of_states()
        self.turn += 1
        self.meter.spend(20)
        index = (self.by_novelty.pop() if self.turn % 2 else self.by_distance.pop()).state
        if self.notes[index].wanted < 0 and not self.is_outdone(index):
            self.expand(index)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def expand(self, index: cython.int) -> cython.int:
        self.load(index)
        self.novelty.read(self.current.data(), self.parent_atoms.data())
        self.parent_margins = self.novelty.margins
        if not self.find_wanted(index):
            return 0
        self.list_applicable(index)
        if self.symmetry is not None:
            self.symmetry.prune(self.current.data(), cython.address(self.applicable))
        g: Cost = Cost(ticks=0, parts=0)
        for operator in self.applicable:
            if self._found < 0 and self.step(index, operator, cython.address(g)):
                is_read = self.visit(index, operator, 1, g)
                if self.is_numeric[operator] and self._found < 0:
                    self.jump(index, operator, g, is_read)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def find_wanted(self, index: cython.int) -> cython.bint:
        """Set `wanted` and `achieved` for the state in `current`. False at a dead end."""
        words, parent = self.novelty.words, self.store.record(index).parent
        distance, size = self.store.record(index).estimate, 16 * cython.cast(int64_t, words)
        note = self.notes[parent]
        if index:
            memcpy(self.wanted.data(), self.sets.data + size * note.wanted, size)
        gained = count_common(self.parent_atoms.data(), self.wanted.data(), words)
        is_new: cython.bint = gained or count_common(
            self.parent_atoms.data(), self.wanted.data() + words, words
        )
        self.achieved, self.notes[index].wanted = note.achieved + gained, max(note.wanted, 0)
        if index == 0 or distance < self.store.record(parent).estimate:
            if self.ff.estimate(self.current.data()) == DEAD_END:
                return False
            self.want_the_relaxed_plan()
            self.achieved, is_new = 0, True
        if is_new:
            for word in range(words):
                self.wanted[word] &= ~self.parent_atoms[word]
                self.wanted[words + word] &= ~self.parent_atoms[word]
            self.sets.reserve(size * (self.set_count + 1))
            memcpy(self.sets.data + size * self.set_count, self.wanted.data(), size)
            self.notes[index].wanted = self.set_count
            self.set_count += 1
        self.notes[index].achieved = self.achieved
        self.landmarks_left = count_common(
            self.wanted.data() + words, self.wanted.data() + words, words
        )
        self.parent_partition = self.partition_of(self.current.data(), distance, self.achieved)
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def want_the_relaxed_plan(self) -> cython.int:
        memset(self.wanted.data(), 0, 8 * self.novelty.words)
        self.ff.ordered_plan(cython.address(self.plan))
        for operator in self.plan:
            for i in range(self.effect_start[operator], self.effect_start[operator + 1]):
                atom = self.novelty.atom_of_fact[self.effects[i]]
                if atom >= 0:
                    self.wanted[atom >> 6] |= ONE << (atom & 63)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def visit(
        self, parent: cython.int, operator: cython.int, repeats: cython.int, g: Cost
    ) -> cython.bint:
        """Open the state in `successor` if it is new. True if its margins were read."""
        known = self.store.count
        index = self.store.insert(self.successor.data())
        self.meter.spend(min(known >> 12, 100))
        if index < known:
            return False
        self.store.link(index, parent, operator, g)
        self.notes.push_back(Note(repeats=repeats, wanted=-1, achieved=0))
        self.meter.hold(2 * cython.sizeof(Note))
        if not self.keeps_constraints(index) or self.accept_if_goal(index):
            return False
        if not self.admit(index):
            return False
        now, words = self.distance(), self.novelty.words
        self.novelty.read(self.successor.data(), self.atoms.data())
        reached = count_common(self.atoms.data(), self.wanted.data() + words, words)
        now += self.landmarks_left - reached
        before = self.store.record(parent).estimate if index else 2 * FAR
        distance = now if self.comparisons.empty() else min(now, before)
        self.store.record(index).estimate = distance
        achieved: cython.int = 0
        if distance >= before:
            achieved = self.achieved + count_common(self.atoms.data(), self.wanted.data(), words)
        partition = self.partition_of(self.successor.data(), distance, achieved)
        shared: cython.pointer[uint64_t] = cython.NULL
        if index and partition == self.parent_partition:
            shared = self.parent_atoms.data()
        width: int64_t = self.novelty.visit(partition, self.atoms.data(), shared)
        self.meter.spend(60)
        self.by_novelty.push(width * FAR + distance, now, index, -1)
        self.by_distance.push(
            max(width, Width.NEW_PAIR) * FAR + distance, width * FAR - achieved, index, -1
        )
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def partition_of(
        self, state: cython.pointer[uint64_t], distance: int64_t, achieved: cython.int
    ) -> uint64_t:
        """With twice the fuel or money, a place that was seen before is worth another look."""
        magnitude: uint64_t = 0 if self.dominance is None else self.dominance.magnitude(state)
        return distance * MULTIPLIER + (magnitude << 32) + achieved

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def distance(self) -> int64_t:
        """Of the evaluator's state."""
        total: int64_t = 0
        self.meter.spend(2 * self.goals.size())
        for node in self.goals:
            total += self.evaluator.test(node) != YES
        value: Ratio = Ratio(0, 1)
        for node in self.comparisons:
            self.evaluator.sum(node, cython.address(value))
            if value.denominator and value.numerator < 0:
                total += min(-(value.numerator // value.denominator), FAR)
        return min(total, FAR // 2)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def jump(
        self, parent: cython.int, operator: cython.int, g: Cost, is_read: cython.bint
    ) -> cython.int:
        """Repeat the step that has led to `successor`, unless that breaks a constraint."""
        cost: Cost = Cost(ticks=0, parts=0)
        self.evaluator.set_state(self.successor.data())
        for constraint in self.space.constraints:
            if self.evaluator.test(constraint) != YES:
                return 0
        if not self.space.try_step(
            operator, self.successor.data(), self.spare.data(), cython.address(cost)
        ):
            return 0
        if not self.keeps_going():
            return 0
        if not is_read:
            self.novelty.read(self.successor.data(), self.atoms.data())
        self.predict_turns()
        last: cython.int = 0 if self.turns.empty() else self.turns.front()
        if self.space.operators[operator].guard != YES or not self.space.constraints.empty():
            last = max(last, LONGEST_RUN)
        for repeats in range(2, last + 1):
            g = self.space.total(g, cost)
            self.successor.swap(self.spare)
            can_go_on: cython.bint = self.space.try_step(
                operator, self.successor.data(), self.spare.data(), cython.address(cost)
            )
            can_go_on = can_go_on and g.ticks < LARGE and self.keeps_going()
            is_turn: cython.bint = not self.turns.empty() and self.turns.back() == repeats
            if is_turn:
                self.turns.pop_back()
            if is_turn or not can_go_on:
                self.evaluator.set_state(self.successor.data())
                self.visit(parent, operator, repeats, g)
            if not can_go_on or self._found >= 0:
                break
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def keeps_going(self) -> cython.bint:
        return memcmp(self.successor.data(), self.spare.data(), 8 * self.spare.size()) != 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def predict_turns(self) -> cython.int:
        """The first few counts of repeats at which a comparison turns, with the least last."""
        self.turns.clear()
        for i in range(self.parent_margins.size()):
            margin = self.parent_margins[i]
            slope = self.novelty.margins[i] - margin
            if slope and (margin < 0) == (slope > 0):
                count = ceil(-margin / slope) if margin < 0 else floor(-margin / slope) + 1
                if 1 < count <= LONGEST_JUMP:
                    self.turns.push_back(-cython.cast(cython.int, count))
        self.meter.spend(self.parent_margins.size() + 10 * self.turns.size())
        sort(self.turns.begin(), self.turns.end())
        self.turns.erase(unique(self.turns.begin(), self.turns.end()), self.turns.end())
        self.turns.erase(self.turns.begin(), self.turns.end() - min(self.turns.size(), TURNS_TRIED))
        for i in range(self.turns.size()):
            self.turns[i] = -self.turns[i]
        return 0

    @cython.cfunc
    def _path(self, index: cython.int) -> list:  # type: ignore[type-arg]
        operators: list[int] = []
        while index != 0:
            operators += [self.store.record(index).operator] * self.notes[index].repeats
            index = self.store.record(index).parent
        return operators[::-1]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def count_common(
    one: cython.pointer[uint64_t], other: cython.pointer[uint64_t], words: cython.int
) -> cython.int:
    count: cython.int = 0
    for word in range(words):
        if one[word] & other[word]:
            count += count_bits(one[word] & other[word])
    return count


def _landmark_facts(ff: Any, given: list[int], task: Any, meter: Any) -> list[int]:
    relaxation = task.relaxation
    fact_of = dict(
        zip(relaxation.fact_propositions.tolist(), relaxation.facts.tolist(), strict=True)
    )
    return [fact_of[it] for it in find_landmarks(relaxation, given, meter) if it in fact_of]


def _goal_nodes(task: Any) -> tuple[list[int], list[int]]:
    """The goal's conjuncts; and its comparisons, with those that follow from them."""
    relaxation = task.relaxation
    rule = relaxation.effects.owners()[relaxation.effects.items == relaxed.GOAL].item()
    start = relaxation.conditions.start
    needs = set(relaxation.conditions.items[start[rule] : start[rule + 1]].tolist())
    tests = zip(relaxation.test_propositions.tolist(), relaxation.tests.tolist(), strict=True)
    return task.goal_conjuncts(), [node for proposition, node in tests if proposition in needs]


def _commonest_first(task: Any) -> Any:
    """So that the trie of preconditions is small, since its walk is much of the work here."""
    lists = task.preconditions
    order = np.lexsort((-np.bincount(lists.items)[lists.items], lists.owners()))
    return replace(task, preconditions=lists._replace(items=lists.items[order]))
