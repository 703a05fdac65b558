"""Draws a problem's start, or a shop's disturbances, from within ranges."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import zip_longest
from math import ceil, floor, lcm
from typing import Any, NamedTuple, TypeAlias

from hypothesis import strategies as st

from goap.core.errors import InputError, Place, unknown
from goap.core.frozen import FrozenDict
from goap.core.numbers import Exact, Value, format_number, simplest
from goap.io.documents.nodes import Pair, Pairs, Scalar, amount_of, expected, items_of, pairs_of
from goap.io.documents.python_nodes import to_node
from goap.planning.formats.domain.ranges import Range, Varied, differences, read_ranges
from goap.planning.model.problem import INT, Problem
from goap.scheduling.model.shop import Mode, Pace, Shop

Ranges: TypeAlias = Mapping[Any, Iterable[Any]]
ShopRanges: TypeAlias = dict[str, tuple[Exact, Exact]]

_HUNDREDTHS = 100
_SHOP_RANGES = {"duration": 100, "release": 10**6, "breakdown": 10**6}
"""Each with its greatest value."""
_MOST_DISTURBANCES = 6


def ranges_of(problem: Problem, given: Ranges | None) -> list[Range]:
    """Those given, or else the file's."""
    written = problem.claims.ranges.values() if problem.claims else ()
    return read_ranges(problem, written if given is None else pairs_in(given, "ranges"))


def pairs_in(given: Mapping[Any, Any], path: str) -> Iterable[Pair]:
    node = to_node(given, Place(path=path))
    if not isinstance(node, Pairs):
        raise expected("a dict", node)
    return pairs_of(node)


def starts(problem: Problem, ranges: Sequence[Range]) -> st.SearchStrategy[Varied]:
    """Shrinks toward the problem's own start."""
    fields = {span.entry: st.none() | _values(problem, span) for span in ranges}
    drawn = st.fixed_dictionaries(fields)
    return drawn.map(
        lambda drawn: differences(problem, {k: v for k, v in drawn.items() if v is not None})
    )


def _values(problem: Problem, within: Range) -> st.SearchStrategy[Value]:
    if not within.is_interval:
        return st.sampled_from(within.values)
    low, high = (Fraction(value) for value in within.values)
    table = problem.state[within.entry[0]]
    scale = 1 if table.type == INT else lcm(_HUNDREDTHS, low.denominator, high.denominator)
    own = floor(min(max(Fraction(table.initial(within.entry[1]) or 0), low), high) * scale)
    offsets = st.integers(int(low * scale) - own, int(high * scale) - own)
    return offsets.map(lambda offset: simplest(Fraction(own + offset, scale)))


class Disturbance(NamedTuple):
    """One change to a shop: a longer order, a late release or a breakdown."""

    kind: str
    subject: str
    amount: Exact
    start: int = 0

    def describe(self, shop: Shop) -> str:
        if self.kind == "duration":
            return f"order {self.subject} takes {format_number(self.amount)} times as long"
        length = shop.clock.length(int(self.amount))
        if self.kind == "release":
            return f"order {self.subject} is released {length} later"
        return f"{self.subject} is down for {length} from {shop.clock.text(self.start)}"


def read_shop_ranges(pairs: Iterable[Pair]) -> ShopRanges:
    ranges: ShopRanges = {}
    for key, node in pairs:
        if key.text not in _SHOP_RANGES:
            raise InputError(unknown("range", key.text, _SHOP_RANGES), key.place)
        ends = [item for item in items_of(node) if isinstance(item, Scalar)]
        if len(ends) != 2 or len(items_of(node)) != 2:
            raise expected("[least, most]", node)
        low, high = (amount_of(end, _SHOP_RANGES[key.text]) for end in ends)
        if low > high:
            raise InputError("in a range, the least comes first", node.place)
        ranges[key.text] = low, high
    return ranges


def disturbances(shop: Shop, ranges: ShopRanges) -> st.SearchStrategy[tuple[Disturbance, ...]]:
    """At most one of a kind for each order or resource, so that none goes past its range."""
    kinds = []
    for kind, (low, high) in ranges.items():
        subjects = st.sampled_from(list(shop.resources if kind == "breakdown" else shop.jobs))
        scale = lcm(_HUNDREDTHS, low.denominator, high.denominator) if kind == "duration" else 1
        whole = st.integers(floor(low * scale), floor(high * scale))
        amounts = whole.map(lambda n, scale=scale: simplest(Fraction(n, scale)))  # type: ignore[misc]
        times = st.integers(0, _span(shop)) if kind == "breakdown" else st.just(0)
        kinds.append(st.builds(Disturbance, st.just(kind), subjects, amounts, times))
    some = st.lists(
        st.one_of(kinds), max_size=_MOST_DISTURBANCES, unique_by=lambda change: change[:2]
    )
    return some.map(tuple)


def extremes(shop: Shop, ranges: ShopRanges, end: int) -> Iterator[Disturbance]:
    """The least (0) or the greatest (1) of each kind, to one order or resource after another."""
    for order, resource in zip_longest(shop.jobs, shop.resources):
        for kind, ends in ranges.items():
            subject = resource if kind == "breakdown" else order
            if subject is not None and ends[end] != (1 if kind == "duration" else 0):
                yield Disturbance(kind, subject, ends[end])


def disturbed(shop: Shop, changes: Iterable[Disturbance]) -> Shop:
    jobs, resources, operations = dict(shop.jobs), dict(shop.resources), dict(shop.operations)
    for kind, subject, amount, start in changes:
        if kind == "release":
            jobs[subject] = jobs[subject]._replace(
                release=max(jobs[subject].release, 0) + int(amount)
            )
        elif kind == "breakdown" and amount:
            downtime = sorted([*resources[subject].downtime, (start, start + int(amount))])
            resources[subject] = resources[subject]._replace(downtime=tuple(downtime))
        elif kind == "duration":
            for key, operation in shop.operations.items():
                if key.job == subject:
                    modes = (_scaled(mode, amount) for mode in operation.modes)
                    operations[key] = operation._replace(modes=tuple(modes))
    return replace(
        shop,
        origin=None,
        jobs=FrozenDict(jobs),
        resources=FrozenDict(resources),
        operations=FrozenDict(operations),
    )


def _scaled(mode: Mode, factor: Exact) -> Mode:
    minutes = ceil(mode.minutes * factor)
    if mode.minutes and mode.hold and mode.hold.resource == mode.machine:
        # A step cannot hold its machine and take no time on it.
        minutes = max(minutes, 1)
    pace = mode.pace and Pace(*(simplest(part * factor) for part in mode.pace))
    return mode._replace(minutes=minutes, pace=pace, batch=mode.batch if minutes else None)


def _span(shop: Shop) -> int:
    """Roughly how long the shop is busy."""
    work = sum(operation.modes[0].minutes for operation in shop.operations.values())
    dates = (n or 0 for job in shop.jobs.values() for n in (job.release, job.due, job.deadline))
    return max(2 * work // max(len(shop.resources), 1), *dates, 1)
