"""Which groups to look at together, and their projections.

Patterns come from two sources in turn. One lists each goal with what it depends on, and then every
connected pattern with a goal, the smallest first (Pommerening, Röger and Helmert, 2013). The other
grows large ones at random along the causal graph (Rovner, Sievers and Helmert, 2019).
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from itertools import combinations
from math import prod
from random import Random
from typing import NamedTuple

import numpy as np

from goap.core.ndarrays import Ints
from goap.planning.grounding.task import Lists, group
from goap.planning.heuristics.pdb.mutex_groups import MutexGroups
from goap.planning.heuristics.pdb.projection import Projection, ProjectionContext

Pattern = tuple[int, ...]

_MOST_GROUPS, _MOST_QUEUED, _MOST_REPEATS = 24, 50_000, 200
_CONE_STATES = 1000
_OVERHEAD = 60_000
"""The work that the calls to numpy take."""


class PatternDatabase(NamedTuple):
    """A pattern with its projection."""

    pattern: Pattern
    weights: Ints
    """Of each group's value in a state's rank."""
    labels: Lists
    projection: Projection
    size: int
    """Its states and transitions."""


class Patterns:
    """Generates patterns: small ones systematically, and large ones at random."""

    def __init__(self, groups: MutexGroups) -> None:
        self._groups, self._random = groups, Random(0)
        self._near = [list(causes) for causes in groups.causes]
        for goal in groups.goal:
            for cause in groups.causes[goal]:
                if goal not in self._near[cause]:
                    self._near[cause].append(goal)
        self._seen: set[Pattern] = set()

    def small(self, most_states: int) -> Iterator[Pattern]:
        queue = deque[Pattern]((goal,) for goal in self._groups.goal)
        seen = set(queue)
        yield from dict.fromkeys(self._cone(goal) for goal in self._groups.goal)
        while queue:
            yield (pattern := queue.popleft())
            has_room = len(queue) < _MOST_QUEUED
            for other in self._neighbours(pattern, most_states) if has_room else ():
                if (wider := tuple(sorted((*pattern, other)))) not in seen:
                    seen.add(wider)
                    queue.append(wider)

    def large(self, most_states: int, seeds: list[Pattern]) -> Pattern | None:
        """Grown from one of the seeds. `None` if nothing new comes of them."""
        for _ in range(_MOST_REPEATS):
            pattern = self._random.choice(seeds)
            while options := self._neighbours(pattern, most_states):
                pattern = tuple(sorted((*pattern, self._random.choice(options))))
            if pattern not in self._seen:
                self._seen.add(pattern)
                return pattern
        return None

    def _cone(self, goal: int) -> Pattern:
        """A goal with what it depends on, the nearest first."""
        members, states = [goal], self._groups.sizes[goal]
        for own in members:
            for other in self._groups.causes[own]:
                if other not in members and states * self._groups.sizes[other] <= _CONE_STATES:
                    members.append(other)
                    states *= self._groups.sizes[other]
        return tuple(sorted(members[:_MOST_GROUPS]))

    def _neighbours(self, pattern: Pattern, most_states: int) -> list[int]:
        """One that is near several members comes several times."""
        sizes = self._groups.sizes
        room = most_states // prod(sizes[own] for own in pattern) * (len(pattern) < _MOST_GROUPS)
        return [
            n for own in pattern for n in self._near[own] if sizes[n] <= room and n not in pattern
        ]


def project(
    groups: MutexGroups, pattern: Pattern, context: ProjectionContext, most_edges: int
) -> PatternDatabase | None:
    sizes = np.array([groups.sizes[own] for own in pattern])
    weights = np.cumprod([1, *sizes[:-1]])
    moving = [groups.operators[own][groups.is_moving[groups.relation_ids[own]]] for own in pattern]
    operators = np.unique(np.concatenate(moving))
    relations = np.full((len(operators), len(pattern)), -1, np.int32)
    for digit, own in enumerate(pattern if len(operators) else ()):
        at = operators.searchsorted(groups.operators[own]).clip(max=len(operators) - 1)
        is_found = operators[at] == groups.operators[own]
        relations[at[is_found], digit] = groups.relation_ids[own][is_found]
    rows = relations.view(f"V{4 * len(pattern)}").ravel()
    _, firsts, label_of = np.unique(rows, return_index=True, return_inverse=True)
    labels = group(label_of, operators, len(firsts))
    context.spend(
        _OVERHEAD * len(pattern) + 100 * relations.size + 4 * int(prod(sizes)) * len(pattern)
    )

    is_legal, is_goal = _states(groups, pattern)
    start = int(weights @ [groups.initial[own] for own in pattern])
    projection = Projection(context, labels)
    count = projection.connect(sizes, relations[firsts], is_legal, is_goal, start, most_edges)
    size = count + len(is_goal)
    return None if count < 0 else PatternDatabase(pattern, weights, labels, projection, size)


def _states(groups: MutexGroups, pattern: Pattern) -> tuple[Ints, Ints]:
    """By rank: bit `d` says that digit `d` excludes no lower one; and whether it is a goal."""
    shape = [groups.sizes[own] for own in reversed(pattern)]
    is_legal, is_goal = np.full(shape, -1, np.int32), np.ones(shape, np.int32)

    def along(*digits: int) -> list[int]:
        return [size if len(shape) - 1 - axis in digits else 1 for axis, size in enumerate(shape)]

    for low, high in combinations(range(len(pattern)), 2):
        one, other = groups.atoms[pattern[high]], groups.atoms[pattern[low]]
        if not (fits := groups.together[np.ix_(one, other)]).all():
            mask = np.full((groups.sizes[pattern[high]], groups.sizes[pattern[low]]), -1, np.int32)
            mask[: len(one), : len(other)][~fits] = ~(1 << high)
            is_legal &= mask.reshape(along(low, high))
    for digit, own in enumerate(pattern):
        if own in groups.goal:
            is_goal &= (np.arange(groups.sizes[own]) == groups.goal[own]).reshape(along(digit))
    return is_legal.ravel(), is_goal.ravel()
