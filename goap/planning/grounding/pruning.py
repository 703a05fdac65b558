"""Removes the operators and variables that cannot matter to the goal or to a constraint.

A fact is *needed* if the goal, a constraint or a kept operator's precondition can be helped by its
being true. An operator is kept if it sets a needed fact or a number that something reads. Dropping
any other from a plan leaves every condition at least as true, so the optimum does not change.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from goap.core.ndarrays import Ints
from goap.core.runtime.meter import Meter
from goap.planning.grounding.closure import reachable
from goap.planning.grounding.graph import TRUE, Graph, Quantity, Sum, terms_of
from goap.planning.grounding.operators import GroundEffect, OperatorFacts, Operators
from goap.planning.grounding.task import ChangeKind, Flags, Kind, table
from goap.planning.grounding.variables import Variables


@dataclass(frozen=True, slots=True)
class Pruned:
    """The operators that are left, numbered anew. Facts and variables keep their numbers."""

    variables: Variables
    graph: Graph
    original: Ints
    preconditions: OperatorFacts
    effects: OperatorFacts
    guards: dict[int, int]
    changes: dict[int, list[GroundEffect]]
    cost_index: Ints
    costs: list[Quantity]
    kept_variables: Flags
    kept_numbers: Flags


def prune(
    operators: Operators,
    roots: Iterable[int],
    meter: Meter,
    keep_fallible: bool,
    observed: Iterable[Quantity] = (),
    keep_all: bool = False,
) -> Pruned:
    """`keep_fallible` keeps the numbers whose effects may be undefined and so block a step.

    What the `observed` quantities read is kept too, or with `keep_all` every variable.
    """
    possible, preconditions, effects = _tidy(operators, meter)
    variables, needs = operators.variables, _Needs(operators, meter)
    for root in roots:
        needs.edges += needs.root, needs.helps + root
    for term, _ in (term for quantity in observed for term in terms_of(quantity)):
        needs.edges += needs.root, needs.matters + term
    needs.edges += (needs.root, needs.everything) if keep_all else ()
    needs.add_operators(possible, keep_fallible)
    needs.add_nodes()
    needed = needs.solve(preconditions, effects)
    meter.check()

    kept = needed[needs.operator : needs.operator + operators.count]
    kept_variables = needed[needs.stored : needs.stored + len(variables.sizes)]
    kept_numbers = needed[needs.number : needs.number + len(variables.initial_numbers)]
    kept_facts = kept_variables[variables.variable_of]

    def matters(change: GroundEffect) -> bool:
        targets = kept_numbers if change.is_numeric else kept_facts
        return change.kind is ChangeKind.FAIL or bool(targets[change.target])

    renumbered = kept.cumsum() - 1
    changes = {}
    for operator, operator_changes in operators.changes.items():
        meter.check()
        if kept[operator] and (left := list(filter(matters, operator_changes))):
            changes[int(renumbered[operator])] = left
    preconditions = preconditions.where(kept[preconditions.operator])
    effects = effects.where(kept[effects.operator] & kept_facts[effects.fact])
    meter.check()
    cost_index = operators.cost_index[kept]
    is_used = np.bincount(cost_index, minlength=len(operators.costs)) > 0
    return Pruned(
        variables=variables,
        graph=operators.graph,
        original=kept.nonzero()[0],
        preconditions=OperatorFacts(renumbered[preconditions.operator], preconditions.fact),
        effects=OperatorFacts(renumbered[effects.operator], effects.fact),
        guards={int(renumbered[op]): node for op, node in operators.guards.items() if kept[op]},
        changes=changes,
        cost_index=(is_used.cumsum() - 1)[cost_index],
        costs=[cost for cost, used in zip(operators.costs, is_used.tolist(), strict=True) if used],
        kept_variables=kept_variables,
        kept_numbers=kept_numbers,
    )


def _tidy(operators: Operators, meter: Meter) -> tuple[Flags, OperatorFacts, OperatorFacts]:
    """Drop contradictory operators, effects that do nothing, and tests of what never changes."""
    variables, possible = operators.variables, operators.possible.copy()
    preconditions, effects = operators.preconditions, operators.effects
    possible[preconditions.operator[_shares_variable_with_next(preconditions, variables)]] = False
    meter.check()
    # Where a boolean is both deleted and added, the true fact comes second and stays.
    effects = effects.where(~_shares_variable_with_next(effects, variables))
    meter.check()

    has_changes = np.zeros(operators.count, np.bool_)
    has_changes[list(operators.changes)] = True
    required = np.append(preconditions.operator << 32 | preconditions.fact, -1)
    keys = effects.operator << 32 | effects.fact
    is_idle = required[required[:-1].searchsorted(keys)] == keys
    # Beside a conditional delete, even an add of what already holds has an effect.
    is_idle &= ~has_changes[effects.operator]
    effects = effects.where(possible[effects.operator] & ~is_idle)
    meter.check()

    can_hold = np.zeros(variables.fact_count, np.bool_)
    can_hold[variables.initial_fact] = True
    can_hold[effects.fact] = True
    for changes in operators.changes.values():
        meter.check()
        for change in changes:
            if not change.is_numeric and change.kind is not ChangeKind.FAIL:
                can_hold[change.target] = True
    possible[preconditions.operator[~can_hold[preconditions.fact]]] = False
    values = np.bincount(variables.variable_of[can_hold], minlength=len(variables.sizes))
    varies = (values > 1)[variables.variable_of]
    preconditions = preconditions.where(varies[preconditions.fact])
    meter.check()
    return possible, preconditions, effects.where(possible[effects.operator] & varies[effects.fact])


def _shares_variable_with_next(pairs: OperatorFacts, variables: Variables) -> Flags:
    keys = pairs.operator << 32 | variables.variable_of[pairs.fact]
    shares = np.zeros(len(keys), np.bool_)
    shares[:-1] = keys[1:] == keys[:-1]
    return shares


class _Needs:
    """A graph with an edge from each thing to what it needs. Facts are its first vertices."""

    def __init__(self, operators: Operators, meter: Meter) -> None:
        self._operators = operators
        self._variables = variables = operators.variables
        self._graph = graph = operators.graph
        self._meter = meter
        self.edges: list[int] = []
        self.operator = variables.fact_count
        self.stored = self.operator + operators.count
        """A variable has some needed fact, so every effect on it must be right."""
        self.any_value = self.stored + len(variables.sizes)
        self.number = self.any_value + len(variables.sizes)
        self.helps = self.number + len(variables.initial_numbers)
        """A node is wanted true."""
        self.matters = self.helps + len(graph.nodes)
        """A node's value counts, whatever it is."""
        self.cost = self.matters + len(graph.nodes)
        self.everything = self.cost + len(operators.costs)
        self.root = self.everything + 1

    def add_operators(self, possible: Flags, keep_fallible: bool) -> None:
        edges, variables = self.edges, self._variables
        for cost, index in self._operators.costs.items():
            for term, _ in terms_of(cost):
                edges += self.cost + index, self.matters + term
        for operator, guard in self._operators.guards.items():
            edges += self.operator + operator, self.helps + guard
        for operator, changes in self._operators.changes.items():
            self._meter.check()
            vertex = self.operator + operator
            for change in changes if possible[operator] else ():
                if change.kind is ChangeKind.FAIL:
                    reader = vertex
                elif change.is_numeric:
                    reader = self.number + change.target
                    edges += reader, vertex
                    if keep_fallible and self._may_fail(change):
                        edges += vertex, reader
                else:
                    reader = self.stored + int(variables.variable_of[change.target])
                    edges += change.target, vertex
                edges += reader, self.matters + change.condition
                for term, _ in terms_of(change.value):
                    edges += reader, self.matters + term

    def add_nodes(self) -> None:
        edges, graph = self.edges, self._graph
        for number, node in enumerate(graph.nodes):
            self._meter.check()
            helps, matters = self.helps + number, self.matters + number
            parts = list(graph.operands(number))
            if node.kind is Kind.DERIVED:
                parts = [graph.derived_bodies[node.subject]]
            for part in parts:
                edges += matters, self.matters + part
            if node.kind in (Kind.AND, Kind.OR, Kind.DERIVED):
                for part in parts:
                    edges += helps, self.helps + part
            else:
                edges += helps, node.subject if node.kind is Kind.FACT else matters
            if node.kind in (Kind.FACT, Kind.NOT_FACT):
                edges += matters, self.any_value + int(self._variables.variable_of[node.subject])
            elif node.kind is Kind.VARIABLE:
                edges += matters, self.number + node.subject
            elif node.kind in (Kind.TEST_CALLBACK, Kind.NUMBER_CALLBACK):
                edges += matters, self.everything

    def solve(self, preconditions: OperatorFacts, effects: OperatorFacts) -> Flags:
        variable_of = self._variables.variable_of
        facts = np.arange(self.operator)
        state = np.arange(self.any_value, self.helps)
        pairs = [
            table(self.edges, 2),
            (effects.fact, self.operator + effects.operator),
            (self.operator + preconditions.operator, preconditions.fact),
            (np.arange(self.operator, self.stored), self.cost + self._operators.cost_index),
            (facts, self.stored + variable_of),
            (self.any_value + variable_of, facts),
            (np.full(len(state), self.everything), state),
        ]
        self._meter.check()
        sides = zip(*pairs, strict=True)
        sources, targets = (np.concatenate(side, dtype=np.int32) for side in sides)
        self._meter.check()
        seen = reachable(self.root + 1, sources, targets, self.root)
        return np.frombuffer(seen, np.int32).astype(np.bool_)

    def _may_fail(self, change: GroundEffect) -> bool:
        is_unset = self._variables.initial_numbers[change.target] is None
        return is_unset or change.condition != TRUE or isinstance(change.value, Sum)
