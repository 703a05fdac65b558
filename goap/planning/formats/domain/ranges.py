"""How a problem's start may vary, and the starts within that."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from math import prod
from typing import NamedTuple, TypeAlias

from goap.core.errors import InputError
from goap.core.numbers import Value
from goap.io.documents.nodes import Items, Pair, Scalar, expected, items_of
from goap.planning.formats.domain.initial import not_settable, objects_for, value_for
from goap.planning.formats.domain.keys import split_key
from goap.planning.formats.domain.translation import wrong_arity
from goap.planning.formats.domain.vocabulary import Vocabulary
from goap.planning.model.problem import INT, NUMBER, Problem
from goap.planning.validate.state import Entry

Varied: TypeAlias = dict[Entry, Value]


class Range(NamedTuple):
    """For a number, `values` are its least and its most; for the rest, the choices."""

    entry: Entry
    values: tuple[Value, ...]
    is_interval: bool


def read_ranges(problem: Problem, pairs: Iterable[Pair]) -> list[Range]:
    """A bare name stands for each entry by itself, and a subscripted one overrides it."""
    vocabulary, ranges = Vocabulary.of(problem), dict[Entry, Range]()
    keys = [
        ((key.text, []) if key.text in problem.state else split_key(key), key, n)
        for key, n in pairs
    ]
    for (name, subscripts), key, node in sorted(keys, key=lambda pair: bool(pair[0][1])):
        if name not in problem.state:
            raise not_settable(name, key.place, vocabulary)
        table = problem.state[name]
        types, is_interval = table.subscripts, table.type in (INT, NUMBER)
        if subscripts and len(subscripts) != len(types):
            raise InputError(wrong_arity(name, types, len(subscripts)), key.place)
        scalars = [item for item in items_of(node) if isinstance(item, Scalar)]
        is_list = isinstance(node, Items) and 0 < len(scalars) == len(node.items)
        if not is_list or (is_interval and len(scalars) != 2):
            raise expected("[least, most]" if is_interval else "a list of choices", node)
        values = tuple(value_for(name, scalar, vocabulary) for scalar in scalars)
        if is_interval and sorted(values) != list(values):
            raise InputError("in a range, the least comes first", node.place)
        every = product(*(problem.types[kind].objects for kind in types))
        for args in [objects_for(name, subscripts, key.place, vocabulary)] if subscripts else every:
            ranges[name, args] = Range((name, args), values, is_interval)
    return list(ranges.values())


def every_start(problem: Problem, ranges: Sequence[Range], most: int) -> list[Varied] | None:
    """The fewest changes first. `None` if there are too many."""
    choices: list[Sequence[Value]] = []
    for span in ranges:
        low, high = span.values[0], span.values[-1]
        if span.is_interval and low != high:
            if problem.state[span.entry[0]].type != INT or high - low > most:  # type: ignore[operator]
                return None
            choices.append(range(int(low), int(high) + 1))
        else:
            choices.append(list(dict.fromkeys(span.values)))
    if prod(map(len, choices)) > most:
        return None
    entries = [span.entry for span in ranges]
    starts = (dict(zip(entries, values, strict=True)) for values in product(*choices))
    return sorted((differences(problem, start) for start in starts), key=len)


def extreme_starts(problem: Problem, ranges: Sequence[Range]) -> Iterator[Varied]:
    """One entry at an end of its range, and then all of them: where faults mostly are."""
    for span in ranges:
        yield from (differences(problem, {span.entry: value}) for value in span.values)
    for end in 0, -1:
        yield differences(problem, {span.entry: span.values[end] for span in ranges})


def differences(problem: Problem, values: Varied) -> Varied:
    return {e: v for e, v in values.items() if problem.state[e[0]].initial(e[1]) != v}
