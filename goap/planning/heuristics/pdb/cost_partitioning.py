"""Saturated cost partitioning over pattern databases (Seipp, Keller and Helmert, JAIR 2020).

Each database in turn takes only as much of the operators' costs as its distances need, and leaves
the rest to the next, so their sum is admissible. The order matters, and is chosen for one state:
first come those that give much and take little from the others. A first pass takes only what that
state needs (Seipp and Helmert, ICAPS 2019).

The work is done in slices between turns of the search. A pattern is added if it finds a use for the
costs that are left (Seipp, IJCAI 2019), and a sum is kept while it is the best for some sampled
state.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from goap.core.ndarrays import Ints
from goap.core.runtime.meter import Meter
from goap.planning.heuristics.pdb.heuristic import PatternDatabaseHeuristic
from goap.planning.heuristics.pdb.mutex_groups import MutexGroups
from goap.planning.heuristics.pdb.patterns import Pattern, PatternDatabase, Patterns, project
from goap.planning.heuristics.pdb.projection import UNREACHABLE, ProjectionContext
from goap.planning.search.space import StateSpace

_MOST_COST = 2**20
_FAR = UNREACHABLE // 2
_SMALL_STATES, _FEWEST_STATES, _MOST_STATES = 20_000, 500, 200_000
_WORK_FOR_A_STATE = 10_000
"""Large patterns get one more state for each so much work done."""
_EDGES_FOR_A_STATE, _MOST_SIZE, _MOST_TERMS, _MOST_TABLE_BYTES = 12, 6_000_000, 600, 2**26
_LEAST_ROUND, _ROUNDS_OF_GRACE = 10_000_000, 6
_CALL = 12_000
"""The work that the calls to numpy take, for each database."""


class _Member(NamedTuple):
    """A database in the collection, with what the greedy order needs to know of it."""

    database: PatternDatabase
    alone: Ints
    """Its distances under the whole costs."""
    operators: Ints
    saturated_costs: Ints
    """What those take of each of its operators."""


Sum = dict[int, bytes]
"""By member, a table."""


class SaturatedCostPartitioning:
    """Builds and improves the tables of a `PatternDatabaseHeuristic`, a round at a time."""

    def __init__(self, groups: MutexGroups, space: StateSpace, meter: Meter) -> None:
        unit = 1 + int(space.task.cost_ticks.max(initial=0)) // _MOST_COST
        self.heuristic = PatternDatabaseHeuristic(space, groups, unit)
        self.work = 0
        self._groups, self._meter = groups, meter
        self._costs = space.task.cost_ticks // unit
        self._context = ProjectionContext(groups.relation_pairs, meter)
        self._patterns = Patterns(groups)
        self._small = self._patterns.small(_SMALL_STATES)
        self._members: dict[int, _Member] = {}
        self._numbers, self._round = count(), 0
        self._last_used: dict[int, int] = {}
        self._sums: list[Sum] = []
        self._held = 0

    def improve(self) -> None:
        """One round, for the next of the sampled states."""
        began = self._meter.work
        samples = _table(self.heuristic.samples()).reshape(-1, len(self._groups.sizes))
        self._round += 1
        state = samples[self._round * 37 % len(samples)]
        order = self._order(state)
        if is_fresh := self._round % 2 == 0:
            # New patterns go first, or those that came early would keep all the costs.
            self._context.set_costs(self._costs)
        tables = {} if is_fresh else self._partition(order, state)
        until = self._meter.work + max(self._meter.work - began, _LEAST_ROUND)
        for pattern in self._candidates(until, is_fresh):
            self._try(pattern, samples, tables)
        self._sums.append(tables)
        if is_fresh:
            self._sums.append(self._partition([*tables, *order], state))
        self._keep_the_best(samples)
        self.work += self._meter.work - began

    def _order(self, state: Ints) -> list[int]:
        """The greedy order for a state: by its estimate over the costs stolen from the others."""
        wanted = np.zeros(len(self._costs), np.int64)
        for member in self._members.values():
            wanted[member.operators] += member.saturated_costs

        def score(number: int) -> float:
            _, alone, operators, saturated_costs = member = self._members[number]
            stolen = (wanted[operators] - self._costs[operators]).clip(0, saturated_costs).sum()
            self._context.spend(3 * _CALL + 10 * len(operators))
            return float(alone[_ranks(member.database, state)] / max(stolen, 1))

        return sorted(self._members, key=score, reverse=True)

    def _partition(self, order: list[int], state: Ints) -> Sum:
        """One saturated cost partitioning. It leaves the remaining costs in the context."""
        self._context.set_costs(self._costs)
        first: dict[int, Ints] = {}
        for number in order:
            database = self._members[number].database
            distances = _table(database.projection.goal_distances())
            if 0 < (most := int(distances[_ranks(database, state)])) < UNREACHABLE:
                database.projection.saturate(most)
                first[number] = np.where(distances < UNREACHABLE, distances.clip(max=most), 0)
        tables: Sum = {}
        for number in order:
            projection = self._members[number].database.projection
            distances = _table(projection.goal_distances())
            projection.saturate(_FAR)
            if number in first:
                both = (distances + first[number]).clip(max=_FAR)
                distances = np.where(distances < UNREACHABLE, both, distances).astype(np.int32)
            tables[number] = distances.tobytes()
        return tables

    def _candidates(self, until: int, is_fresh: bool) -> Iterator[Pattern]:
        """Half the work for small patterns, and half for large. The first round has every goal."""
        half = (self._meter.work + until) // 2
        yield from islice(self._small, 2 * len(self._groups.goal) * (self._round == 1))
        for pattern in () if is_fresh and self._round % 4 == 0 else self._small:
            yield pattern
            if self._meter.work > half:
                break
        most = min(max(self.work // _WORK_FOR_A_STATE, _FEWEST_STATES), _MOST_STATES)
        seeds: list[Pattern] = [(goal,) for goal in self._groups.goal]
        seeds += [member.database.pattern for member in self._members.values()]
        while self._meter.work < until and (large := self._patterns.large(most, seeds)):
            yield large
        self._context.spend(max(until - self._meter.work, 0))

    def _try(self, pattern: Pattern, samples: Ints, tables: Sum) -> None:
        room = _MOST_SIZE - sum(member.database.size for member in self._members.values())
        most = max(self.work // _WORK_FOR_A_STATE, _SMALL_STATES) * _EDGES_FOR_A_STATE
        database = project(self._groups, pattern, self._context, min(most, room))
        if database is None:
            return
        table = database.projection.goal_distances()
        if not _table(table)[_ranks(database, samples)].any() and len(pattern) > 1:
            return
        database.projection.saturate(_FAR)
        remaining = self._context.remaining_costs()
        self._context.set_costs(self._costs)
        alone = _table(database.projection.goal_distances())
        by_label = _table(database.projection.saturate(_FAR))
        saturated_costs = by_label.repeat(np.diff(database.labels.start))
        self._context.set_costs(_table(remaining))
        number = next(self._numbers)
        self._members[number] = _Member(database, alone, database.labels.items, saturated_costs)
        tables[number] = table

    def _keep_the_best(self, samples: Ints) -> None:
        """Greedily, the sums that add most over the samples. A member goes if none needs it."""
        ranks = {n: _ranks(member.database, samples) for n, member in self._members.items()}
        values = []
        for index, tables in enumerate(self._sums):
            terms = {n: _table(table)[ranks[n]] for n, table in tables.items()}
            self._context.spend(_CALL * len(terms) // 2)
            is_used = {
                n: terms[n].any() or len(self._members[n].database.pattern) == 1 for n in terms
            }
            self._sums[index] = {n: table for n, table in tables.items() if is_used[n]}
            total = sum(terms.values(), np.zeros(len(samples), np.int64))
            values.append(total.clip(max=UNREACHABLE))
        best, kept = np.full(len(samples), -1), list[Sum]()
        while True:
            gains = [(estimates - best).clip(0).sum() for estimates in values]
            index = int(np.argmax(gains))
            chosen = [*kept, self._sums[index]]
            size = sum(len(table) for tables in chosen for table in tables.values())
            is_too_much = sum(map(len, chosen)) > _MOST_TERMS or size > _MOST_TABLE_BYTES
            if not gains[index] or (kept and is_too_much):
                break
            kept, best = chosen, np.maximum(best, values[index])
        self._sums = kept
        used = sorted({number for tables in kept for number in tables})
        self._last_used |= dict.fromkeys(used, self._round)
        self._members = {
            number: member
            for number, member in self._members.items()
            if self._last_used.setdefault(number, self._round) + _ROUNDS_OF_GRACE >= self._round
        }
        held = sum(len(table) for tables in kept for table in tables.values())
        held += 12 * sum(member.database.size for member in self._members.values())
        self._meter.hold(held - self._held)
        self._held, position = held, {number: at for at, number in enumerate(used)}
        sums = [[(position[number], table) for number, table in tables.items()] for tables in kept]
        self.heuristic.install([self._members[number].database for number in used], sums)


def _ranks(database: PatternDatabase, states: Ints) -> Ints:
    ranks: Ints = states[..., database.pattern] @ database.weights
    return ranks


def _table(data: bytes) -> Ints:
    return np.frombuffer(data, np.int32)
