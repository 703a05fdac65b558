"""Reads an objective: weighted sums of measures, in ranks."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TypeVar

from goap.core.errors import unknown
from goap.core.numbers import Exact, parse_decimal
from goap.io.tables.headings import plain

Measure = TypeVar("Measure", bound=str)

_RANKS = re.compile(r",? ?\bthen\b|[>;]|(?<!\d),|,(?!\d)")
_FACTOR = r"(\d*+[.,]\d++|\d++)"
_TERM = re.compile(rf"(?:{_FACTOR}\s*+[*x]?\s*+)?([^*]++)(?:\*\s*+{_FACTOR})?")


def read_ranks(text: str, measures: Mapping[str, Measure]) -> list[dict[Measure, Exact]]:
    """`tardiness then 2 * changeover_time + makespan`. Raises `ValueError`.

    `measures` has each measure under its plain spellings.
    """
    ranks = []
    for rank in _RANKS.split(" ".join(text.lower().split())):
        weights: dict[Measure, Exact] = {}
        for term in rank.split("+"):
            match = _TERM.fullmatch(term.strip())
            measure = measures.get(plain(match[2])) if match and "-" not in term[:2] else None
            if match is None or measure is None:
                known = dict.fromkeys(measures.values())
                raise ValueError(unknown("objective", term.strip(), known))
            weight: Exact = 1
            for factor in filter(None, (match[1], match[3])):
                weight *= parse_decimal(factor.replace(",", "."))
            weights[measure] = weights.get(measure, 0) + weight
        ranks.append(weights)
    return ranks
