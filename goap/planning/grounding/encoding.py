"""Writes the expression nodes that are still in use as integer arrays."""

from __future__ import annotations

from fractions import Fraction
from math import gcd, lcm
from typing import NamedTuple

import numpy as np

from goap.core.limits import MAX_MAGNITUDE
from goap.core.numbers import Exact
from goap.core.runtime.meter import Meter
from goap.planning.grounding.graph import Graph, Quantity, Sum, add, terms_of
from goap.planning.grounding.layout import Layout
from goap.planning.grounding.numerics import ANY_DENOMINATOR, Numerics
from goap.planning.grounding.task import Kind, Lists, Nodes, group, table

_OVERFLOW = 3


class LinearForm(NamedTuple):
    """`(constant + weights . terms) / divisor`, over variables as they are stored."""

    constant: int
    terms: list[int]
    weights: list[int]
    divisor: int


class Comparison(NamedTuple):
    """A linear form compared with zero."""

    row: LinearForm
    kind: Kind
    is_whole: bool
    """Every term is a whole number, so the row's value is how far the comparison is from true."""


class Encoder:
    """Numbers the graph's nodes as they are asked for, and builds the task's `Nodes`."""

    def __init__(self, graph: Graph, layout: Layout, numerics: Numerics, meter: Meter) -> None:
        self._graph = graph
        self._layout = layout
        self._numerics = numerics
        self._meter = meter
        self._records: list[int] = []
        self._start = [0]
        self._operands: list[int] = []
        self._weights: list[int] = []
        self._derived: dict[int, int] = {}
        self._sums: dict[Quantity, int] = {}
        constants = (Kind.FALSE, Kind.TRUE, Kind.UNDEFINED)
        self._encoded = {int(kind): self._emit(kind) for kind in constants}
        self._emit(Kind.OVERFLOW)

    def node(self, number: int) -> int:
        if number not in self._encoded:
            self._encoded[number] = self._encode(number)
        return self._encoded[number]

    def quantity(self, quantity: Quantity) -> int:
        if quantity not in self._sums:
            self._sums[quantity] = self._emit_row(Kind.SUM, self._row(quantity))
        return self._sums[quantity]

    def comparison(self, number: int) -> Comparison:
        node = self._graph.nodes[number]
        constant, terms, weights, _ = self._row(node.values[0])
        if not all(map(self._is_whole, terms)):
            return Comparison(LinearForm(constant, terms, weights, 1), node.kind, is_whole=False)
        # Over whole numbers the constant can be rounded, which also keeps it small.
        step = gcd(*weights)
        constant = (constant - (node.kind is Kind.ABOVE_ZERO)) // step
        row = LinearForm(constant, terms, [weight // step for weight in weights], 1)
        return Comparison(row, Kind.AT_LEAST_ZERO, is_whole=True)

    def finish(self) -> Nodes:
        graph = self._graph
        bodies: list[int] = []
        while len(bodies) < len(self._derived):
            for derived in list(self._derived)[len(bodies) :]:
                bodies.append(self.node(graph.derived_bodies[derived]))
        mentions: list[int] = []
        for derived, reader in self._derived.items():
            stratum = graph.derived_strata[derived]
            for leaf in graph.leaves([graph.derived_bodies[derived]]):
                if leaf.kind is Kind.DERIVED and graph.derived_strata[leaf.subject] == stratum:
                    mentions += self._derived[leaf.subject], reader
        strata = np.array([graph.derived_strata[derived] for derived in self._derived], np.int64)
        kind, subject, constant, divisor = table(self._records, 4)
        mentioned, readers = table(mentions, 2)
        return Nodes(
            kind=kind,
            subject=subject,
            constant=constant,
            divisor=divisor,
            operands=Lists(np.array(self._start), np.array(self._operands, np.int64)),
            weights=np.array(self._weights, np.int64),
            derived_body=np.array(bodies, np.int64),
            derived_stratum=strata,
            derived_readers=group(mentioned, readers, len(bodies)),
            strata=group(strata, np.arange(len(bodies)), max(graph.derived_strata, default=0) + 1),
        )

    def _encode(self, number: int) -> int:
        node = self._graph.nodes[number]
        match node.kind:
            case Kind.AT_LEAST_ZERO | Kind.ABOVE_ZERO:
                row, kind, _ = self.comparison(number)
                return self._emit_row(kind, row)
            case Kind.VARIABLE:
                is_ratio = self._layout.scales[node.subject] == ANY_DENOMINATOR
                kind = Kind.RATIO_VARIABLE if is_ratio else Kind.VARIABLE
                return self._emit(kind, self._layout.number_word[node.subject])
            case Kind.DERIVED:
                derived = self._derived.setdefault(node.subject, len(self._derived))
                return self._emit(node.kind, derived)
        conditions = [self.node(condition) for condition in node.conditions]
        scale = self._numerics.scale_of(number)
        values = [self.quantity(add([(value, scale)])) for value in node.values]
        operands = conditions + values
        if conditions and values:
            pairs = zip(conditions, values, strict=True)
            operands = [operand for pair in pairs for operand in pair]
        subject = self._is_table(node.conditions) if node.kind is Kind.CHOICE else node.subject
        return self._emit(node.kind, subject, LinearForm(0, operands, [0] * len(operands), 1))

    def _is_table(self, conditions: tuple[int, ...]) -> int:
        tests = [self._graph.nodes[condition] for condition in conditions]
        facts = [test.subject for test in tests if test.kind is Kind.FACT]
        is_plain = len(facts) == len(tests) and self._layout.fact_mask[facts[0]] != 0
        return int(is_plain and facts == list(self._layout.variables.siblings(facts[0])))

    def _row(self, quantity: Quantity) -> LinearForm:
        constant = quantity.constant if isinstance(quantity, Sum) else quantity
        terms = terms_of(quantity)
        weights = [self._stored_weight(node, weight) for node, weight in terms]
        divisor = lcm(constant.denominator, *(weight.denominator for weight in weights))
        whole = [int(weight * divisor) for weight in weights]
        return LinearForm(int(constant * divisor), [node for node, _ in terms], whole, divisor)

    def _stored_weight(self, number: int, weight: Exact) -> Exact:
        scale = self._numerics.scale_of(number)
        return Fraction(weight, scale) if scale > 1 else weight

    def _is_whole(self, number: int) -> bool:
        node = self._graph.nodes[number]
        if node.kind is Kind.VARIABLE:
            return self._layout.scales[node.subject] != ANY_DENOMINATOR
        return node.kind < Kind.VARIABLE or node.kind is Kind.FLOOR

    def _emit_row(self, kind: Kind, row: LinearForm) -> int:
        operands = [self.node(term) for term in row.terms]
        if any(abs(value) > MAX_MAGNITUDE for value in (row.constant, row.divisor, *row.weights)):
            return _OVERFLOW
        return self._emit(kind, 0, row._replace(terms=operands))

    def _emit(self, kind: Kind, subject: int = 0, row: LinearForm | None = None) -> int:
        self._meter.check()
        self._records += kind, subject, row.constant if row else 0, row.divisor if row else 1
        if row:
            self._operands += row.terms
            self._weights += row.weights
        self._start.append(len(self._operands))
        return len(self._start) - 2
