"""Projects a problem onto its facts and some of its numbers.

Every plan of the problem is one of the projection, so if that has none, the problem has none:

- A comparison of a forgotten number counts as true, as does a callable, and a recursive derived
  fact that reads either. Negations are at the leaves, so no condition gets harder to meet.
- A number that is computed from a forgotten one is forgotten too.
- An operator with an effect under such a condition has a copy with the effect and one without.
- Every step costs 1.
"""

from __future__ import annotations

from collections.abc import Collection
from copy import copy
from itertools import product

import numpy as np

from goap.core.ndarrays import Ints
from goap.core.runtime.meter import Meter
from goap.planning.grounding.graph import FALSE, TRUE, Quantity, terms_of
from goap.planning.grounding.grounder import Instance
from goap.planning.grounding.operators import GroundEffect, OperatorFacts, Operators
from goap.planning.grounding.task import ChangeKind, Kind

_CALLABLE = -1
"""Stands among the numbers that a node reads, and is never kept."""
_MOST_OPEN_CONDITIONS = 6
"""Of one operator. Each doubles its copies."""


class TooManyCopiesError(Exception):
    """An operator has too many conditions on forgotten numbers to copy it for each case."""


class Projector:
    """Builds the projections of one ground problem onto sets of its numeric variables."""

    def __init__(self, instance: Instance, meter: Meter) -> None:
        self._instance, self._graph, self._meter = instance, instance.operators.graph, meter
        self._reads: dict[int, frozenset[int]] = {}
        self._of_strata: dict[int, frozenset[int]] = {}
        self._computed_from: dict[int, set[int]] = {}
        for changes in instance.operators.changes.values():
            meter.check()
            for change in changes:
                if change.is_numeric:
                    sources = self._computed_from.setdefault(change.target, set())
                    sources.update(self._read_by(change.value))
        self._kept: set[int] = set()
        self._weakened: dict[int, int] = {}

    def onto(self, numbers: Collection[int]) -> Instance:
        instance, kept = self._instance, set(numbers)
        while lost := {n for n in kept if not self._computed_from.get(n, kept) <= kept}:
            self._meter.check()
            kept -= lost
        self._kept, self._weakened = kept, {}
        return instance._replace(
            operators=self._operators(),
            goal_parts=[p._replace(node=self._weaken(p.node)) for p in instance.goal_parts],
            goal=self._weaken(instance.goal),
            constraints=[self._weaken(node) for node in instance.constraints],
        )

    def _operators(self) -> Operators:
        old, new = self._instance.operators, copy(self._instance.operators)
        guards = {operator: self._weaken(node) for operator, node in old.guards.items()}
        all_changes: dict[int, list[GroundEffect]] = {}
        copied: list[int] = []
        for operator, changes in old.changes.items():
            self._meter.check()
            guard = guards.get(operator, TRUE)
            for index, (condition, left) in enumerate(self._cases(changes)):
                if index:
                    copied.append(operator)
                number = old.count + len(copied) - 1 if index else operator
                guards[number] = self._graph.all_of([guard, condition])
                if left:
                    all_changes[number] = left
        sources = np.array(copied, np.int64)
        new.count = old.count + len(copied)
        # Packing relies on the order of the operators.
        new.changes = dict(sorted(all_changes.items()))
        new.guards = {operator: node for operator, node in sorted(guards.items()) if node != TRUE}
        new.possible = np.concatenate([old.possible, old.possible[sources]])
        new.preconditions = _with_copies(old.preconditions, sources, old.count)
        new.effects = _with_copies(old.effects, sources, old.count)
        new.costs, new.cost_index = {1: 0}, np.zeros(new.count, np.int64)
        return new

    def _cases(self, changes: list[GroundEffect]) -> list[tuple[int, list[GroundEffect]]]:
        """For each way that the conditions on what is forgotten may go: a guard and the effects."""
        graph, left = self._graph, []
        for change in changes:
            if change.kind is ChangeKind.FAIL:
                left += [change] if self._is_known(change.condition) else []
            elif not change.is_numeric or change.target in self._kept:
                left.append(change)
        tests: list[int] = []
        for condition in (c.condition for c in left if not self._is_known(c.condition)):
            if condition not in tests and graph.negate(condition) not in tests:
                tests.append(condition)
            if len(tests) > _MOST_OPEN_CONDITIONS:
                raise TooManyCopiesError
        cases = []
        for outcomes in product((TRUE, FALSE), repeat=len(tests)):
            settled = dict(zip(tests, outcomes, strict=True))
            met = [test if settled[test] == TRUE else graph.negate(test) for test in tests]
            guard = graph.all_of(map(self._weaken, met))
            for condition in {change.condition for change in left} - settled.keys():
                is_known = self._is_known(condition)
                opposite = None if is_known else settled[graph.negate(condition)]
                settled[condition] = condition if opposite is None else graph.negate(opposite)
            effects = (change._replace(condition=settled[change.condition]) for change in left)
            cases.append((guard, [change for change in effects if change.condition != FALSE]))
        return cases

    def _weaken(self, condition: int) -> int:
        if self._is_known(condition):
            return condition
        if condition not in self._weakened:
            graph, node = self._graph, self._graph.nodes[condition]
            join = {Kind.AND: graph.all_of, Kind.OR: graph.any_of}.get(node.kind)
            self._weakened[condition] = join(map(self._weaken, node.conditions)) if join else TRUE
        return self._weakened[condition]

    def _is_known(self, node: int) -> bool:
        return self._numbers_in(node) <= self._kept

    def _read_by(self, quantity: Quantity) -> frozenset[int]:
        return frozenset[int]().union(*(self._numbers_in(term) for term, _ in terms_of(quantity)))

    def _numbers_in(self, root: int) -> frozenset[int]:
        if root not in self._reads:
            self._meter.check()
            node = self._graph.nodes[root]
            if node.kind is Kind.VARIABLE:
                found = frozenset([node.subject])
            elif node.kind in (Kind.TEST_CALLBACK, Kind.NUMBER_CALLBACK):
                found = frozenset([_CALLABLE])
            elif node.kind is Kind.DERIVED:
                found = self._numbers_in_stratum(self._graph.derived_strata[node.subject])
            else:
                found = frozenset[int]().union(*map(self._numbers_in, self._graph.operands(root)))
            self._reads[root] = found
        return self._reads[root]

    def _numbers_in_stratum(self, stratum: int) -> frozenset[int]:
        """Its facts are solved together, so they are kept or forgotten together."""
        if stratum not in self._of_strata:
            graph, found = self._graph, set[int]()
            pairs = zip(graph.derived_bodies, graph.derived_strata, strict=True)
            for leaf in graph.leaves(body for body, own in pairs if own == stratum):
                if leaf.kind is not Kind.DERIVED or graph.derived_strata[leaf.subject] != stratum:
                    is_constant = leaf.kind < Kind.FACT
                    found.update(() if is_constant else self._numbers_in(graph.add_node(leaf)))
            self._of_strata[stratum] = frozenset(found)
        return self._of_strata[stratum]


def _with_copies(pairs: OperatorFacts, sources: Ints, first: int) -> OperatorFacts:
    """Operator `first + i` gets the facts of `sources[i]`."""
    starts, ends = (pairs.operator.searchsorted(sources, side) for side in ("left", "right"))
    owners = np.arange(first, first + len(sources)).repeat(ends - starts)
    facts = (pairs.fact[start:end] for start, end in zip(starts, ends, strict=True))
    return OperatorFacts(
        np.concatenate([pairs.operator, owners]), np.concatenate([pairs.fact, *facts])
    )
