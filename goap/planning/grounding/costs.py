"""Chooses the integer units in which the search adds up exact costs.

A cost is a whole number of *ticks*, which is all that heuristics see, and a remainder in *parts* of
a tick. Together they hold some 24 decimal places. A cost that even they cannot hold is rounded
down, so that the search's bounds stay true; the verifier's exact total then decides `optimal`.
"""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from math import gcd, lcm
from typing import NamedTuple

from goap.core.numbers import Exact, simplest

_MAX_TICKS_PER_UNIT = 10**6
_MAX_TICKS_PER_STEP = 10**14
_MAX_PARTS = 2**62
_DECIMAL_PARTS = 10**18

# For costs whose denominators cannot be foreseen: any float from a callable, and small divisors.
_LIKELY_DENOMINATORS = 10**15 * 9 * 7


class CostUnits(NamedTuple):
    """Converts between an exact cost and whole ticks and parts."""

    ticks_per_unit: int
    parts_per_tick: int

    def split(self, cost: Exact) -> tuple[int, int]:
        return divmod(cost * self.ticks_per_unit * self.parts_per_tick // 1, self.parts_per_tick)

    def join(self, ticks: int, parts: int) -> Exact:
        whole = self.ticks_per_unit * self.parts_per_tick
        return simplest(Fraction(ticks * self.parts_per_tick + parts, whole))


def choose_units(denominators: Iterable[int], largest: Exact) -> CostUnits:
    """A denominator of 0 stands for one that cannot be foreseen."""
    common = 1
    for denominator in denominators:
        common = lcm(common, denominator or _LIKELY_DENOMINATORS)
        if common > _MAX_TICKS_PER_UNIT * _MAX_PARTS:
            break
    finest = _MAX_TICKS_PER_UNIT
    while finest * largest > _MAX_TICKS_PER_STEP:
        finest //= 10
    if common <= finest:
        return CostUnits(common, 1)
    parts = common // gcd(common, finest)
    return CostUnits(finest, parts if parts <= _MAX_PARTS else _DECIMAL_PARTS)
