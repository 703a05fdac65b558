"""What the constraints demand of the state before an operator, so that heuristics can see them.

A constraint holds after each step. Putting in what the step surely sets leaves a condition on the
state before it: with `migrated or runs == v1`, an upgrade needs `migrated`. Whatever is too large
or uncertain is replaced by true, so the condition is only ever too weak.
"""

from __future__ import annotations

from typing import NamedTuple

from goap.core.numbers import Exact
from goap.core.runtime.meter import Meter
from goap.planning.grounding.graph import FALSE, TRUE, Graph, Sum, add, terms_of
from goap.planning.grounding.pruning import Pruned
from goap.planning.grounding.task import ChangeKind, Kind

_MOST_VISITS, _MOST_OPERANDS = 1_000_000, 6
_COMPARISONS = Kind.AT_LEAST_ZERO, Kind.ABOVE_ZERO


class Implications(NamedTuple):
    """The preconditions that the constraints imply."""

    conditions: dict[int, list[int]]
    """By operator."""
    sources: set[int]
    """The constraints that they came from."""


def find_implications(constraints: list[int], pruned: Pruned, meter: Meter) -> Implications:
    graph, found = pruned.graph, Implications({}, set())
    readers: dict[int, list[tuple[int, int]]] = {}
    variable_of = pruned.variables.variable_of.tolist() if constraints else []
    for number, constraint in enumerate(constraints):
        for part in graph.conjuncts(constraint):
            if graph.nodes[part].kind in _COMPARISONS and not _is_short(graph, part):
                continue
            for leaf in graph.leaves([part]):
                if leaf.kind in (Kind.FACT, Kind.NOT_FACT, Kind.VARIABLE):
                    key = ~leaf.subject if leaf.kind is Kind.VARIABLE else variable_of[leaf.subject]
                    readers.setdefault(key, []).append((number, part))
    if not readers:
        return found
    regression = _Regression(graph, variable_of)
    for operator, effects in _effects(pruned, variable_of, meter).items():
        meter.check()
        regression.effects = effects
        for number, part in dict.fromkeys(r for key in effects for r in readers.get(key, ())):
            if regression.visits > _MOST_VISITS:
                return found
            if needs := graph.conjuncts(regression.before(part)):
                found.conditions.setdefault(operator, []).extend(needs)
                found.sources.add(number)
    return found


_Effects = dict[int, Exact | None]
"""A variable's new fact, or under `~number` an increase. `None` where it is not certain."""


def _effects(pruned: Pruned, variable_of: list[int], meter: Meter) -> dict[int, _Effects]:
    effects: dict[int, _Effects] = {}
    for operator, fact in zip(*(side.tolist() for side in pruned.effects), strict=True):
        effects.setdefault(operator, {})[variable_of[fact]] = fact
    for operator, changes in pruned.changes.items():
        meter.check()
        own = effects.setdefault(operator, {})
        for kind, condition, target, value in changes:
            if kind is ChangeKind.FAIL:
                continue
            is_numeric = kind in (ChangeKind.ASSIGN, ChangeKind.INCREASE)
            key = ~target if is_numeric else variable_of[target]
            is_sure = condition == TRUE and key not in own and kind is not ChangeKind.ASSIGN
            own[key] = None
            if is_sure and not isinstance(value, Sum):
                own[key] = value if is_numeric else target
    return effects


def _is_short(graph: Graph, comparison: int) -> bool:
    """A linear one, of a few numbers."""
    terms = terms_of(graph.nodes[comparison].values[0])
    kinds = (graph.nodes[term].kind for term, _ in terms)
    return len(terms) <= _MOST_OPERANDS and all(kind is Kind.VARIABLE for kind in kinds)


class _Regression:
    """Regresses a condition through one operator's sure effects."""

    def __init__(self, graph: Graph, variable_of: list[int]) -> None:
        self._graph, self._variable_of = graph, variable_of
        self.effects: _Effects = {}
        self.visits = 0

    def before(self, number: int) -> int:
        graph, node = self._graph, self._graph.nodes[number]
        self.visits += 1
        if node.kind in (Kind.FACT, Kind.NOT_FACT):
            if (variable := self._variable_of[node.subject]) not in self.effects:
                return number
            fact = self.effects[variable]
            may_hold = fact is None or (fact == node.subject) == (node.kind is Kind.FACT)
            return TRUE if may_hold else FALSE
        if node.kind is Kind.AND:
            parts = []
            for part in map(self.before, node.conditions):
                if part == FALSE:
                    return FALSE
                parts.append(part)
            return graph.all_of(parts[:_MOST_OPERANDS])
        if node.kind is Kind.OR and len(node.conditions) <= _MOST_OPERANDS:
            return graph.any_of(map(self.before, node.conditions))
        if node.kind in _COMPARISONS and _is_short(graph, number):
            shift: Exact = 0
            for term, weight in terms_of(node.values[0]):
                if (increase := self.effects.get(~graph.nodes[term].subject, 0)) is None:
                    return TRUE
                shift += weight * increase
            shifted = add([(node.values[0], 1), (shift, 1)])
            return graph.positive(shifted, or_zero=node.kind is Kind.AT_LEAST_ZERO)
        return number if number == FALSE else TRUE
