"""Draws a problem's start, or a shop's disturbances, from within ranges."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import ceil, floor, lcm, prod
from typing import Any, NamedTuple, TypeAlias

from hypothesis import strategies as st

from goap.formats.domain.claims import Range, read_ranges
from goap.formats.domain.nodes import Pair, Pairs, Scalar, amount_of, expected, items_of, pairs_of
from goap.formats.domain.python_nodes import to_node
from goap.model.errors import InputError, Place, unknown
from goap.model.expressions import Value
from goap.model.frozen import FrozenDict
from goap.model.numbers import Exact, format_number, simplest
from goap.model.problem import INT, Problem
from goap.model.shop import Shop
from goap.verification.state import Entry

Ranges: TypeAlias = Mapping[Any, Iterable[Any]]
Varied: TypeAlias = dict[Entry, Value]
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


def every_start(problem: Problem, ranges: Sequence[Range], most: int) -> list[Varied] | None:
    """The fewest changes first. `None` if there are too many."""
    choices: list[Sequence[Value]] = []
    for its in ranges:
        low, high = its.values[0], its.values[-1]
        if its.is_interval and low != high:
            if problem.state[its.entry[0]].type != INT or high - low > most:  # type: ignore[operator]
                return None
            choices.append(range(int(low), int(high) + 1))
        else:
            choices.append(list(dict.fromkeys(its.values)))
    if prod(map(len, choices)) > most:
        return None
    entries = [its.entry for its in ranges]
    starts = (dict(zip(entries, values, strict=True)) for values in product(*choices))
    return sorted((differences(problem, start) for start in starts), key=len)


def extreme_starts(problem: Problem, ranges: Sequence[Range]) -> Iterator[Varied]:
    """One entry at an end of its range, and then all of them: where faults mostly are."""
    for its in ranges:
        yield from (differences(problem, {its.entry: value}) for value in its.values)
    for end in 0, -1:
        yield differences(problem, {its.entry: its.values[end] for its in ranges})


def starts(problem: Problem, ranges: Sequence[Range]) -> st.SearchStrategy[Varied]:
    """Shrinks toward the problem's own start."""
    fields = {its.entry: st.none() | _values(problem, its) for its in ranges}
    drawn = st.fixed_dictionaries(fields)
    return drawn.map(
        lambda its: differences(problem, {k: v for k, v in its.items() if v is not None})
    )


def differences(problem: Problem, values: Varied) -> Varied:
    return {e: v for e, v in values.items() if problem.state[e[0]].initial(e[1]) != v}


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
        ends = [its for its in items_of(node) if isinstance(its, Scalar)]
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
    if not kinds:
        return st.just(())
    some = st.lists(st.one_of(kinds), max_size=_MOST_DISTURBANCES, unique_by=lambda its: its[:2])
    return some.map(tuple)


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
            for key, its in shop.operations.items():
                if key.job == subject:
                    options = (o._replace(minutes=ceil(o.minutes * amount)) for o in its.options)
                    operations[key] = its._replace(options=tuple(options))
    return replace(
        shop,
        origin=None,
        jobs=FrozenDict(jobs),
        resources=FrozenDict(resources),
        operations=FrozenDict(operations),
    )


def _span(shop: Shop) -> int:
    """Roughly how long the shop is busy."""
    work = sum(its.options[0].minutes for its in shop.operations.values())
    dates = (n or 0 for job in shop.jobs.values() for n in (job.release, job.due, job.deadline))
    return max(2 * work // max(len(shop.resources), 1), *dates, 1)
