"""What can be known about numbers before search: their denominators, and bounds on their values."""

from __future__ import annotations

from fractions import Fraction
from math import inf, lcm
from typing import TypeAlias

from goap.core.numbers import Exact, fits
from goap.core.runtime.meter import Meter
from goap.planning.grounding.graph import TRUE, Quantity, Sum, add, terms_of
from goap.planning.grounding.operators import GroundEffect
from goap.planning.grounding.pruning import Pruned
from goap.planning.grounding.task import ChangeKind, Kind

Bound: TypeAlias = Exact | float
"""Exact, or infinite."""
Range: TypeAlias = tuple[Bound, Bound]

ANY_DENOMINATOR = 0
"""Chosen because `lcm` and multiplication both pass it on."""

_MAX_SCALE = 10**6


class Numerics:
    """A static analysis of the numeric variables: the scale and the range of each."""

    def __init__(self, pruned: Pruned, meter: Meter) -> None:
        self._graph = pruned.graph
        self._meter = meter
        self._initial = initial = pruned.variables.initial_numbers
        changes = (change for own in pruned.changes.values() for change in own)
        self._changes = list(dict.fromkeys(change for change in changes if change.is_numeric))
        self._denominators: dict[int, int] = {}
        self._node_scales: dict[int, int] = {}
        self._ranges: dict[int, Range] = {}
        self.scales = [1 if value is None else value.denominator for value in initial]
        """Each variable times its scale is always whole; else it is `ANY_DENOMINATOR`."""
        self._find_scales()
        self._variable_ranges = self._find_ranges()

    def denominator(self, quantity: Quantity) -> int:
        """A number that makes every value of the quantity whole."""
        if not isinstance(quantity, Sum):
            return quantity.denominator
        parts = (weight.denominator * self._node_denominator(n) for n, weight in quantity.terms)
        return lcm(quantity.constant.denominator, *parts)

    def scale_of(self, number: int) -> int:
        """What a node's value is kept multiplied by. Whole numbers spare the search its gcds."""
        if number not in self._node_scales:
            self._node_scales[number] = self._find_node_scale(number)
        return self._node_scales[number]

    def range(self, quantity: Quantity) -> Range:
        if not isinstance(quantity, Sum):
            return quantity, quantity
        ranges = [_times((w, w), self._node_range(node)) for node, w in quantity.terms]
        lows, highs = zip(*ranges, strict=True)
        return quantity.constant + sum(lows), quantity.constant + sum(highs)

    def movement(self, change: GroundEffect, variable_node: int) -> Range:
        """How far a numeric effect can move its variable, which `variable_node` reads."""
        if change.kind is ChangeKind.INCREASE:
            return self.range(change.value)
        if self._initial[change.target] is None:
            return -inf, inf
        return self.range(add([(change.value, 1), (Sum(0, ((variable_node, 1),)), -1)]))

    def _find_scales(self) -> None:
        # A scale only grows, by a factor of two at least, so this ends within few rounds.
        changed = True
        while changed:
            changed = False
            self._denominators.clear()
            for change in self._changes:
                self._meter.check()
                before = self.scales[change.target]
                after = self._storable(change.target, lcm(before, self.denominator(change.value)))
                self.scales[change.target] = after
                changed = changed or after != before
        self.scales = [self._storable(*pair) for pair in enumerate(self.scales)]
        self._denominators.clear()

    def _find_node_scale(self, number: int) -> int:
        """A selection is scaled only as its variables are, so that it overflows no sooner."""
        node = self._graph.nodes[number]
        if node.kind is Kind.VARIABLE:
            return self.scales[node.subject]
        if node.kind not in (Kind.CHOICE, Kind.MINIMUM, Kind.MAXIMUM):
            return 1
        scale = self._node_denominator(number)
        if not 1 < scale <= _MAX_SCALE:
            return 1
        terms = (term for value in node.values for term in terms_of(value))
        constants = (it.constant if isinstance(it, Sum) else it for it in node.values)
        is_alike = all(-1 <= weight <= 1 and self.scale_of(it) == scale for it, weight in terms)
        return scale if is_alike and all(fits(it.numerator * scale) for it in constants) else 1

    def _storable(self, variable: int, scale: int) -> int:
        is_small = scale <= _MAX_SCALE and fits((self._initial[variable] or 0) * scale)
        return scale if is_small else ANY_DENOMINATOR

    def _node_denominator(self, number: int) -> int:
        if number not in self._denominators:
            node = self._graph.nodes[number]
            match node.kind:
                case Kind.VARIABLE:
                    result = self.scales[node.subject]
                case Kind.PRODUCT:
                    result = self.denominator(node.values[0]) * self.denominator(node.values[1])
                case Kind.CHOICE | Kind.MINIMUM | Kind.MAXIMUM:
                    result = lcm(*map(self.denominator, node.values))
                case Kind.QUOTIENT | Kind.NUMBER_CALLBACK:
                    result = ANY_DENOMINATOR
                case _:
                    result = 1
            self._denominators[number] = result if result < 2**128 else ANY_DENOMINATOR
        return self._denominators[number]

    def _find_ranges(self) -> list[Range]:
        """Bounded only on a side toward which no effect moves it by steps or by formula."""
        ranges: list[Range] = [(inf, -inf) if v is None else (v, v) for v in self._initial]
        for change in self._changes:
            (low, high), value = ranges[change.target], change.value
            if isinstance(value, Sum):
                low, high = -inf, inf
            elif change.kind is ChangeKind.ASSIGN:
                low, high = min(low, value), max(high, value)
            else:
                low, high = -inf if value < 0 else low, inf if value > 0 else high
            ranges[change.target] = low, high
        return [(low, high) if inf != low and high != -inf else (-inf, inf) for low, high in ranges]

    def _node_range(self, number: int) -> Range:
        if number not in self._ranges:
            self._ranges[number] = self._compute_range(number)
        return self._ranges[number]

    def _compute_range(self, number: int) -> Range:
        node = self._graph.nodes[number]
        if node.kind < Kind.VARIABLE:
            return 0, 1
        if node.kind is Kind.VARIABLE:
            return self._variable_ranges[node.subject]
        ranges = [self.range(value) for value in node.values]
        match node.kind:
            case Kind.PRODUCT:
                return _times(*ranges)
            case Kind.QUOTIENT if ranges[1][0] > 0:
                low, high = ranges[1]
                reciprocal = 0 if high == inf else 1 / Fraction(high), 1 / Fraction(low)
                return _times(ranges[0], reciprocal)
            case Kind.FLOOR:
                low, high = ranges[0]
                return low if low == -inf else low // 1, high
            case Kind.CHOICE | Kind.MINIMUM | Kind.MAXIMUM:
                lows, highs = zip(*ranges, strict=True)
                certain = [r for r, c in zip(ranges, node.conditions, strict=True) if c == TRUE]
                if certain and node.kind is Kind.MAXIMUM:
                    return max(low for low, _ in certain), max(highs)
                if certain and node.kind is Kind.MINIMUM:
                    return min(lows), min(high for _, high in certain)
                return min(lows), max(highs)
        return -inf, inf


def _times(left: Range, right: Range) -> Range:
    corners = [a * b if a and b else 0 for a in left for b in right]
    return min(corners), max(corners)
