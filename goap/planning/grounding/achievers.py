"""Finds the effects that can bring a numeric comparison closer to true, and by how much."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from math import ceil, inf
from typing import NamedTuple

from goap.core.limits import MAX_MAGNITUDE
from goap.core.runtime.meter import Meter
from goap.planning.grounding.encoding import Comparison, LinearForm
from goap.planning.grounding.graph import TRUE, Sum
from goap.planning.grounding.numerics import Bound, Numerics
from goap.planning.grounding.operators import GroundEffect
from goap.planning.grounding.pruning import Pruned
from goap.planning.grounding.task import ChangeKind, Kind, Lists, group

_OPAQUE = (Kind.DERIVED, Kind.TEST_CALLBACK, Kind.NUMBER_CALLBACK)
FEW = 32
_MOST_SIFTED = 50_000
"""Past so many triggers, comparisons that have more than a few share the same ones."""


class Trigger(NamedTuple):
    """An operator, and the condition under which one of its effects happens."""

    operator: int
    condition: int


class Achievers:
    """An index of the operators' effects by the facts and numbers that they change."""

    def __init__(self, pruned: Pruned, numerics: Numerics, meter: Meter) -> None:
        self._pruned = pruned
        self._variables = pruned.variables
        self._graph = pruned.graph
        self._numerics = numerics
        self._meter = meter
        self._left_to_sift = _MOST_SIFTED
        self._fact_changes: dict[int, list[Trigger]] = {}
        self._number_changes: dict[int, list[tuple[int, GroundEffect]]] = {}
        self._found: dict[tuple[int, ...], dict[Trigger, int] | None] = {}
        self._moves: dict[tuple[int, int], dict[int, list[tuple[GroundEffect, Bound]]]] = {}
        for operator, changes in pruned.changes.items():
            meter.check()
            for change in changes:
                if change.is_numeric:
                    self._number_changes.setdefault(change.target, []).append((operator, change))
                elif change.kind is not ChangeKind.FAIL:
                    trigger = Trigger(operator, change.condition)
                    self._fact_changes.setdefault(change.target, []).append(trigger)

    def of(self, number: int, comparison: Comparison) -> dict[Trigger, int] | None:
        """Each trigger with its operator's greatest gain, 0 if unbounded. `None` if unknowable."""
        row = comparison.row
        # Comparisons that differ only in their constants have the same ones.
        if (key := (*row.terms, *row.weights)) not in self._found:
            is_opaque = any(leaf.kind in _OPAQUE for leaf in self._graph.leaves([number]))
            self._found[key] = None if is_opaque else self._of_terms(comparison)
        gains = self._found[key]
        if not gains or len(row.terms) > 1 or (len(gains) > FEW and self._left_to_sift <= 0):
            return gains
        self._left_to_sift -= len(gains)
        if self._is_only_set_to_constants(row):
            return self._without_short_assignments(number, gains)
        return gains

    def _of_terms(self, comparison: Comparison) -> dict[Trigger, int]:
        gains: dict[int, Bound] = {}
        triggers: dict[Trigger, None] = {}
        steady: list[tuple[int, int]] = []
        for term, weight in zip(comparison.row.terms, comparison.row.weights, strict=True):
            if self._graph.nodes[term].kind is Kind.VARIABLE:
                steady.append((term, weight))
                for operator, moves in self._moves_of(term, 1 if weight > 0 else -1).items():
                    for change, move in moves:
                        gains[operator] = gains.get(operator, 0) + abs(weight) * move
                        triggers[Trigger(operator, change.condition)] = None
                continue
            is_condition = self._graph.nodes[term].kind < Kind.VARIABLE
            if is_condition:
                found = self._making_true(term if weight > 0 else self._graph.negate(term))
            else:
                found = self._touching(term)
            triggers.update(found)
            for operator in dict.fromkeys(trigger.operator for trigger in found):
                gains[operator] = gains.get(operator, 0) + (abs(weight) if is_condition else inf)
        if comparison.is_whole and len(steady) > 1:
            self._subtract_certain_losses(gains, steady)
        helpful = [trigger for trigger in triggers if gains[trigger.operator] > 0]
        limit = MAX_MAGNITUDE if comparison.is_whole else 0
        return {t: ceil(gains[t.operator]) if gains[t.operator] < limit else 0 for t in helpful}

    def _moves_of(self, term: int, direction: int) -> dict[int, list[tuple[GroundEffect, Bound]]]:
        """By operator, the effects that may move a variable this way, in its stored units."""
        if (term, direction) not in self._moves:
            variable = self._graph.nodes[term].subject
            moves = self._moves[term, direction] = {}
            for operator, change in self._number_changes.get(variable, ()):
                self._meter.check()
                low, high = self._numerics.movement(change, term)
                if (move := high if direction > 0 else -low) > 0:
                    stored = move * (self._numerics.scales[variable] or 1)
                    moves.setdefault(operator, []).append((change, stored))
        return self._moves[term, direction]

    def _subtract_certain_losses(
        self, gains: dict[int, Bound], terms: list[tuple[int, int]]
    ) -> None:
        """Moving stock from one store to another does nothing for their total."""
        weights = {self._graph.nodes[term].subject: weight for term, weight in terms}
        for operator in gains:
            for change in self._pruned.changes.get(operator, ()):
                is_certain = change.kind is ChangeKind.INCREASE and change.condition == TRUE
                if is_certain and change.target in weights and not isinstance(change.value, Sum):
                    scale = self._numerics.scales[change.target]
                    gains[operator] += min(0, weights[change.target] * scale * change.value)

    def _is_only_set_to_constants(self, row: LinearForm) -> bool:
        if self._graph.nodes[row.terms[0]].kind is not Kind.VARIABLE:
            return False
        moves = self._moves_of(row.terms[0], 1 if row.weights[0] > 0 else -1).values()
        changes = (change for own in moves for change, _ in own)
        return all(c.kind is ChangeKind.ASSIGN and not isinstance(c.value, Sum) for c in changes)

    def _without_short_assignments(
        self, number: int, gains: dict[Trigger, int]
    ) -> dict[Trigger, int]:
        """Just the constants that suffice can help."""
        node = self._graph.nodes[number]
        assert isinstance(node.values[0], Sum)
        constant, ((term, weight),) = node.values[0]
        enough = set()
        for operator, moves in self._moves_of(term, 1 if weight > 0 else -1).items():
            for change, _ in moves:
                assert not isinstance(change.value, Sum)
                excess = constant + weight * change.value
                if excess > 0 or (excess == 0 and node.kind is Kind.AT_LEAST_ZERO):
                    enough.add(Trigger(operator, change.condition))
        return {trigger: gain for trigger, gain in gains.items() if trigger in enough}

    def _making_true(self, condition: int) -> dict[Trigger, None]:
        node = self._graph.nodes[condition]
        parts = [self._graph.nodes[part] for part in node.conditions] or [node]
        if all(part.kind is Kind.FACT for part in parts):
            return self._setting(part.subject for part in parts)
        return self._touching(condition)

    def _touching(self, number: int) -> dict[Trigger, None]:
        """Every effect on anything that the node reads."""
        found: dict[Trigger, None] = {}
        seen: set[range] = set()
        for leaf in self._graph.leaves([number]):
            if leaf.kind is Kind.VARIABLE:
                for operator, change in self._number_changes.get(leaf.subject, ()):
                    found[Trigger(operator, change.condition)] = None
            elif leaf.kind in (Kind.FACT, Kind.NOT_FACT):
                facts = self._variables.siblings(leaf.subject)
                found.update(self._setting(() if facts in seen else facts))
                seen.add(facts)
        return found

    def _setting(self, facts: Iterable[int]) -> dict[Trigger, None]:
        found: dict[Trigger, None] = {}
        start, operators = self._plain_setters
        for fact in facts:
            self._meter.check()
            for operator in operators[start[fact] : start[fact + 1]].tolist():
                found[Trigger(operator, TRUE)] = None
            found.update(dict.fromkeys(self._fact_changes.get(fact, ())))
        return found

    @cached_property
    def _plain_setters(self) -> Lists:
        effects = self._pruned.effects
        return group(effects.fact, effects.operator, self._variables.fact_count)
