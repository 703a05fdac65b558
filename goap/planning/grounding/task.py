"""The flat task: all that the compiled search sees of a problem.

A state is a row of 64-bit words. A *fact* is one value of a boolean or object-valued variable, and
is tested by masking one word. A number takes a whole word, scaled to an integer, or two words as a
ratio. An *operator* is an action with its parameters bound.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from goap.core.ndarrays import Ints
from goap.core.numbers import Exact
from goap.planning.grounding.features import Feature

Flags: TypeAlias = NDArray[np.bool_]

UNSET = -(2**63)
"""In the first word of a number that has no value yet."""


class Kind(IntEnum):
    """Kinds of expression node. `search/evaluator.pxd` repeats the numbering."""

    FALSE = 0
    TRUE = 1
    UNDEFINED = 2
    OVERFLOW = 3
    FACT = 4
    NOT_FACT = 5
    AND = 6
    OR = 7
    NOT = 8
    DERIVED = 9
    TEST_CALLBACK = 10
    AT_LEAST_ZERO = 11
    ABOVE_ZERO = 12
    # Numbers follow. A node above counts as 0 or 1 where a number is wanted.
    VARIABLE = 13
    RATIO_VARIABLE = 14
    SUM = 15
    PRODUCT = 16
    QUOTIENT = 17
    FLOOR = 18
    # The operands of these three alternate between a condition and a value.
    CHOICE = 19
    MINIMUM = 20
    MAXIMUM = 21
    NUMBER_CALLBACK = 22


class ChangeKind(IntEnum):
    """Kinds of effect that need evaluating. `search/space.pxd` repeats the numbering."""

    DELETE = 0
    ADD = 1
    SET_OBJECT = 2
    ASSIGN = 3
    INCREASE = 4
    FAIL = 5


class Lists(NamedTuple):
    """Many lists end to end: list `i` is `items[start[i]:start[i + 1]]`."""

    start: Ints
    items: Ints

    def rows(self) -> list[list[int]]:
        items = self.items.tolist()
        return [items[first:end] for first, end in pairwise(self.start.tolist())]

    def owners(self) -> Ints:
        """For each item, the list that it is in."""
        return np.arange(len(self.start) - 1).repeat(np.diff(self.start))


def group(owners: Ints, items: Ints, count: int) -> Lists:
    """For each owner below `count`, its items in their given order."""
    start = np.zeros(count + 1, np.int64)
    np.cumsum(np.bincount(owners, minlength=count), out=start[1:])
    return Lists(start, items[owners.argsort(kind="stable")])


def lists_of(rows: Sequence[Sequence[int]]) -> Lists:
    start = np.cumsum([0, *map(len, rows)])
    return Lists(start, np.fromiter(chain.from_iterable(rows), np.int64))


def table(cells: list[int], columns: int) -> Ints:
    """Rows given end to end, as one array for each column."""
    return np.array(cells, np.int64).reshape(-1, columns).T


class Nodes(NamedTuple):
    """Expressions, as arrays indexed by node."""

    kind: Ints
    subject: Ints
    """The fact, word, derived fact or callback that a leaf stands for. For a choice, 1 if its
    conditions are just the values of one variable, in order, so that it is a table."""
    constant: Ints
    divisor: Ints
    """A sum or comparison is `(constant + weights . operands) / divisor`."""
    operands: Lists
    weights: Ints
    derived_body: Ints
    derived_stratum: Ints
    derived_readers: Lists
    """For each derived fact, those of its stratum that mention it."""
    strata: Lists

    def weight_rows(self) -> list[list[int]]:
        return Lists(self.operands.start, self.weights).rows()


class Changes(NamedTuple):
    """Conditional and numeric effects, by operator."""

    start: Ints
    kind: Ints
    condition: Ints
    target: Ints
    """A fact or a word."""
    value: Ints
    width: Ints
    """The words that a numeric target takes."""

    def operators(self) -> Ints:
        """For each effect, the operator that has it."""
        return Lists(self.start, self.kind).owners()


class Relaxation(NamedTuple):
    """An AND/OR graph for heuristics, in which whatever is once true stays true.

    Proposition 0 is always true and 1 is the goal. A rule makes its effects true once all its
    conditions are, at the cost of the operator that owns it.
    """

    proposition_count: int
    conditions: Lists
    effects: Lists
    owner: Ints
    """-1 for a free rule."""
    gain: Ints
    """The most that one application moves the rule's only effect, a comparison; 0 if unbounded."""
    operator_cost: Ints
    """In ticks; a lower bound where it depends on the state."""
    fact_propositions: Ints
    facts: Ints
    test_propositions: Ints
    tests: Ints
    """The comparison node of each test proposition."""
    goal_parts: list[list[int]]
    """The propositions that each part of the goal needs."""


@dataclass(frozen=True)
class Task:
    """A ground planning task as arrays, indexed by fact, operator or node."""

    initial: Ints
    fact_word: Ints
    fact_mask: Ints
    fact_bits: Ints
    fact_variable: Ints
    preconditions: Lists
    implied: dict[int, list[int]]
    """More facts that an operator needs, if it is to keep the constraints."""
    guard: Ints
    """For each operator, the node for the part of its precondition that is not plain facts."""
    effects: Lists
    changes: Changes
    cost_ticks: Ints
    cost_parts: Ints
    cost_node: Ints
    """-1 for a constant cost."""
    ticks_per_unit: int
    parts_per_tick: int
    nodes: Nodes
    goal: int
    constraints: list[int]
    call: Callable[[int, bytes], bool | Exact | None]
    """Runs a callback on a state; `None` if it failed."""
    skips_undefined: bool
    """Whether an undefined step is merely inapplicable, as in PDDL, and not an error."""
    relaxation: Relaxation

    @property
    def first_number(self) -> int:
        """The words of a state from here on hold numbers."""
        return int(self.fact_word.max(initial=0)) + 1

    @property
    def size(self) -> int:
        """The items that an analysis of all its operators and nodes goes through."""
        lists = self.preconditions.items, self.effects.items, self.nodes.operands.items
        return sum(map(len, (*lists, self.changes.kind, self.nodes.kind, self.guard)))

    @cached_property
    def features(self) -> frozenset[Feature]:
        """What it uses beyond STRIPS with action costs."""
        kinds, changes, true = set(self.nodes.kind.tolist()), self.changes, Kind.TRUE.value
        is_numeric = (changes.kind == ChangeKind.ASSIGN) | (changes.kind == ChangeKind.INCREASE)
        is_used = {
            Feature.GENERAL_PRECONDITIONS: (self.guard != true).any(),
            Feature.GENERAL_GOAL: (self.nodes.kind[self.goal_conjuncts()] != Kind.FACT).any(),
            Feature.CONDITIONAL_EFFECTS: (~is_numeric | (changes.condition != true)).any(),
            Feature.NUMBERS: is_numeric.any() or kinds & {Kind.VARIABLE, Kind.RATIO_VARIABLE},
            Feature.STATE_DEPENDENT_COSTS: (self.cost_node >= 0).any(),
            Feature.CONSTRAINTS: any(node != true for node in self.constraints),
            Feature.RECURSIVE_FACTS: Kind.DERIVED in kinds,
            Feature.CALLABLES: kinds & {Kind.TEST_CALLBACK, Kind.NUMBER_CALLBACK},
        }
        return frozenset(feature for feature in Feature if is_used[feature])

    def goal_conjuncts(self) -> list[int]:
        """The nodes that must all be true in a goal state."""
        return self.conjuncts([self.goal])

    def goal_facts(self) -> list[int]:
        """The plain facts among them."""
        kind, subject = self.nodes.kind, self.nodes.subject
        return [subject.item(node) for node in self.goal_conjuncts() if kind[node] == Kind.FACT]

    def holds_at_start(self) -> Flags:
        """By fact."""
        holds: Flags = self.initial[self.fact_word] & self.fact_mask == self.fact_bits
        return holds

    def conjuncts(self, conditions: Sequence[int]) -> list[int]:
        conjuncts, pending, (start, operands) = [], list(conditions), self.nodes.operands
        while pending:
            node = pending.pop()
            if self.nodes.kind[node] == Kind.AND:
                pending += operands[start[node] : start[node + 1]].tolist()
            else:
                conjuncts.append(node)
        return conjuncts

    def facts_set(self) -> list[list[int]]:
        """For each operator, the facts that it may make true."""
        made, changes = self.effects.rows(), self.changes
        sets_a_fact = changes.kind <= ChangeKind.SET_OBJECT
        pairs = changes.operators()[sets_a_fact].tolist(), changes.target[sets_a_fact].tolist()
        for operator, fact in zip(*pairs, strict=True):
            made[operator].append(fact)
        return made
