"""Scales a shop's weights to whole numbers, so that the search compares costs exactly."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from math import lcm
from typing import NamedTuple

from goap.core.errors import InputError
from goap.core.numbers import Exact
from goap.scheduling.encoding.task import NEVER
from goap.scheduling.model.shop import MEASURES, Shop

_LARGEST_COST = 2**62


class ScaledObjective(NamedTuple):
    """A shop's objective in whole numbers, and the way back to its own units."""

    weights: list[int]
    early_weights: list[int]
    levels: list[list[int]]
    promised: int
    scale: int
    """The search's first level for each unit of the shop's cost."""
    offset: Exact
    """The shop's cost where the search's first level is 0, as it never is below."""


def scale_objective(shop: Shop) -> ScaledObjective:
    rescheduling = shop.rescheduling
    jobs = shop.jobs.values()
    counted = {name for level in shop.objective for name, weight in level.items() if weight}
    weights, per_weight = whole([job.weight * ("tardiness" in counted) for job in jobs])
    early_weights, per_early_weight = whole(
        [job.early_weight * ("earliness" in counted and job.due is not None) for job in jobs]
    )
    units = {"tardiness": per_weight, "earliness": per_early_weight}
    sums: list[list[Exact]] = [
        [Fraction(level.get(name, 0), units.get(name, 1)) for name in MEASURES]
        for level in shop.objective
    ]
    promised: Exact = 0
    offset: Exact = 0
    if rescheduling:
        sums = [[*sums[0], rescheduling.move_cost], *(() if rescheduling.move_cost else sums)]
        offset = rescheduling.cost(0, 0)
        promised = 0 if rescheduling.counts_gains else rescheduling.promised
    scales = [lcm(promised.denominator, *(term.denominator for term in terms)) for terms in sums]
    levels = [
        [int(term * scale) for term in [*terms, 0][: len(MEASURES) + 1]]
        for terms, scale in zip(sums, scales, strict=True)
    ]
    largest = (
        *(NEVER, 2 * NEVER * sum(weights), len(jobs), NEVER * len(jobs), NEVER),
        *(NEVER * sum(early_weights), len(shop.operations)),
    )
    for level in levels:
        if sum(map(int.__mul__, level, largest)) > _LARGEST_COST:
            raise InputError(
                "overflow: the weights of the orders and of the objective are too large, or have "
                "too many decimal places, to add exactly; round them"
            )
    promise = int(promised * scales[0])
    return ScaledObjective(weights, early_weights, levels, promise, scales[0], offset)


def whole(numbers: Sequence[Exact]) -> tuple[list[int], int]:
    """The numbers times the least factor that makes them all whole, and that factor."""
    factor = lcm(*{number.denominator for number in numbers})
    return [int(number * factor) for number in numbers], factor
