"""Ground expressions, as a graph in which equal parts are one node.

A condition is a node's number, with negation pushed down to the leaves. A number is a constant or
a `Sum`. Constants are folded as nodes are made.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from goap.core.limits import MAX_GROUND_SIZE
from goap.core.numbers import Exact, simplest
from goap.core.runtime.meter import Meter
from goap.planning.grounding.task import Kind

FALSE, TRUE, UNDEFINED = 0, 1, 2

_NODE_BYTES = 400
_OPERAND_BYTES = 60


class Sum(NamedTuple):
    """A constant plus weighted nodes. A condition among them counts as 0 or 1."""

    constant: Exact
    terms: tuple[tuple[int, Exact], ...]


Quantity: TypeAlias = Exact | Sum

NO_NUMBER = Sum(0, ((UNDEFINED, 1),))


class GraphNode(NamedTuple):
    """One operation of a ground expression, with its operands."""

    kind: Kind
    subject: int = 0
    conditions: tuple[int, ...] = ()
    values: tuple[Quantity, ...] = ()


class GraphTooLargeError(Exception):
    """The ground expressions need more nodes than the limit allows."""


def add(parts: Iterable[tuple[Quantity, Exact]]) -> Quantity:
    """The sum of weighted quantities."""
    constant: Exact = 0
    weights: dict[int, Exact] = {}
    for part, factor in parts:
        if isinstance(part, Sum):
            for node, weight in part.terms:
                weights[node] = weights.get(node, 0) + weight * factor
            part = part.constant
        # Arithmetic on fractions is slow, and most of it would be with 0 or 1.
        if part:
            part = part if factor == 1 else part * factor
            constant = constant + part if constant else part
    if UNDEFINED in weights:
        return NO_NUMBER
    terms = sorted((node, simplest(weight)) for node, weight in weights.items() if weight)
    return Sum(simplest(constant), tuple(terms)) if terms else simplest(constant)


def as_number(node: int) -> Quantity:
    return node if node in (FALSE, TRUE) else Sum(0, ((node, 1),))


def terms_of(quantity: Quantity) -> tuple[tuple[int, Exact], ...]:
    return quantity.terms if isinstance(quantity, Sum) else ()


class Graph:
    """Ground expressions, hash-consed: equal nodes have one number."""

    def __init__(self, boolean_facts: int, meter: Meter) -> None:
        self.nodes = [GraphNode(Kind.FALSE), GraphNode(Kind.TRUE), GraphNode(Kind.UNDEFINED)]
        self.derived_bodies: list[int] = []
        self.derived_strata: list[int] = []
        self._numbers: dict[GraphNode, int] = {}
        self._negations = {FALSE: TRUE, TRUE: FALSE, UNDEFINED: UNDEFINED}
        self._boolean_facts = boolean_facts
        self._meter = meter

    def add_node(self, node: GraphNode) -> int:
        number = self._numbers.get(node)
        if number is None:
            number = self._numbers[node] = len(self.nodes)
            self.nodes.append(node)
            operands = len(node.conditions) + sum(len(terms_of(value)) for value in node.values)
            self._meter.hold(_NODE_BYTES + _OPERAND_BYTES * operands)
            self._meter.check()
            if number > MAX_GROUND_SIZE:
                raise GraphTooLargeError
        return number

    def operands(self, number: int) -> Iterator[int]:
        node = self.nodes[number]
        yield from node.conditions
        for value in node.values:
            yield from (term for term, _ in terms_of(value))

    def leaves(self, roots: Iterable[int]) -> list[GraphNode]:
        """The nodes without operands under these, not looking into derived facts."""
        pending = list(roots)
        seen, found = set(pending), []
        while pending:
            self._meter.check()
            number = pending.pop()
            node = self.nodes[number]
            if not node.conditions and not node.values:
                found.append(node)
            for operand in self.operands(number):
                if operand not in seen:
                    seen.add(operand)
                    pending.append(operand)
        return found

    def conjuncts(self, condition: int) -> list[int]:
        found: dict[int, None] = {}
        opened, pending = {TRUE}, [condition]
        while pending:
            number = pending.pop()
            if number in opened:
                continue
            if self.nodes[number].kind is Kind.AND:
                opened.add(number)
                pending.extend(reversed(self.nodes[number].conditions))
            else:
                found[number] = None
        return list(found)

    def fact(self, fact: int) -> int:
        return self.add_node(GraphNode(Kind.FACT, fact))

    def all_of(self, conditions: Iterable[int]) -> int:
        return self._junction(Kind.AND, conditions, FALSE, TRUE)

    def any_of(self, conditions: Iterable[int]) -> int:
        return self._junction(Kind.OR, conditions, TRUE, FALSE)

    def negate(self, condition: int) -> int:
        if condition not in self._negations:
            negation = self._negations[condition] = self._negation(condition)
            self._negations.setdefault(negation, condition)
        return self._negations[condition]

    def positive(self, quantity: Quantity, or_zero: bool) -> int:
        if not isinstance(quantity, Sum):
            return int(quantity >= 0 if or_zero else quantity > 0)
        if quantity == NO_NUMBER:
            return UNDEFINED
        kind = Kind.AT_LEAST_ZERO if or_zero else Kind.ABOVE_ZERO
        return self.add_node(GraphNode(kind, values=(quantity,)))

    def multiply(self, left: Quantity, right: Quantity) -> Quantity:
        if not isinstance(left, Sum):
            return add([(right, left)])
        if not isinstance(right, Sum):
            return add([(left, right)])
        return self._calculation(Kind.PRODUCT, left, right)

    def divide(self, left: Quantity, right: Quantity) -> Quantity:
        if isinstance(right, Sum):
            return self._calculation(Kind.QUOTIENT, left, right)
        return add([(left, 1 / Fraction(right))]) if right else NO_NUMBER

    def floor(self, quantity: Quantity) -> Quantity:
        return (
            self._calculation(Kind.FLOOR, quantity) if isinstance(quantity, Sum) else quantity // 1
        )

    def select(self, kind: Kind, options: Iterable[tuple[int, Quantity]]) -> Quantity:
        """Of the values whose conditions hold: the only one, the least or the greatest."""
        possible = [option for option in options if option[0] != FALSE]
        if not possible:
            return NO_NUMBER
        conditions, values = zip(*possible, strict=True)
        if all(condition == TRUE for condition in conditions):
            constants = [value for value in values if not isinstance(value, Sum)]
            if len(values) == 1:
                return possible[0][1]
            if len(constants) == len(values):
                extreme: Exact = min(constants) if kind is Kind.MINIMUM else max(constants)
                return extreme
        return as_number(self.add_node(GraphNode(kind, 0, conditions, values)))

    def if_else(self, test: int, then: Quantity, otherwise: Quantity) -> Quantity:
        if not isinstance(then, Sum) and not isinstance(otherwise, Sum):
            # Kept linear, so that heuristics can tell how far a count is from its target.
            return add([(otherwise, 1), (as_number(test), then - otherwise)])
        return self.select(Kind.CHOICE, [(test, then), (self.negate(test), otherwise)])

    def _calculation(self, kind: Kind, *values: Quantity) -> Quantity:
        if NO_NUMBER in values:
            return NO_NUMBER
        return as_number(self.add_node(GraphNode(kind, values=values)))

    def _junction(self, kind: Kind, conditions: Iterable[int], decisive: int, neutral: int) -> int:
        parts: dict[int, None] = {}
        for condition in conditions:
            if condition == decisive:
                return decisive
            if condition != neutral:
                parts[condition] = None
        if len(parts) < 2:
            return next(iter(parts), neutral)
        return self.add_node(GraphNode(kind, conditions=tuple(parts)))

    def _negation(self, condition: int) -> int:
        node = self.nodes[condition]
        match node.kind:
            case Kind.FACT if node.subject < self._boolean_facts:
                return self.fact(node.subject ^ 1)
            case Kind.FACT:
                return self.add_node(GraphNode(Kind.NOT_FACT, node.subject))
            case Kind.AND:
                return self.any_of([self.negate(part) for part in node.conditions])
            case Kind.OR:
                return self.all_of([self.negate(part) for part in node.conditions])
            case Kind.AT_LEAST_ZERO | Kind.ABOVE_ZERO:
                opposite = add([(node.values[0], -1)])
                return self.positive(opposite, or_zero=node.kind is Kind.ABOVE_ZERO)
        # A NOT or NOT_FACT node was made by negating, so its own negation is already known.
        return self.add_node(GraphNode(Kind.NOT, conditions=(condition,)))
