"""Comparisons that follow from the goal's, for the heuristics alone.

A heuristic takes each comparison on its own. From `a < b` and `b < c` it cannot see that `a` and
`c` must end two apart, so sums in which a variable cancels are added (redundant constraints; Scala,
Haslum and Thiebaux, IJCAI 2016).
"""

from __future__ import annotations

from goap.core.numbers import Exact
from goap.planning.grounding.graph import Graph, Sum, add
from goap.planning.grounding.task import Kind

_MOST_SUMS, _MOST_TRIES, _MOST_TERMS = 300, 3000, 2
_LARGEST = 2**20


def consequences(goal: int, graph: Graph, scales: list[int]) -> list[int]:
    """Those of the fewest comparisons come first."""
    given = [row for part in graph.conjuncts(goal) if (row := _at_least_zero(part, graph, scales))]
    having: dict[tuple[int, Exact], list[Sum]] = {}
    for row in given:
        for term in row.terms:
            having.setdefault(term, []).append(row)
    rows, known, tries = list(given), {row.terms for row in given}, 0
    for row in rows:
        for other in (r for term, weight in row.terms for r in having.get((term, -weight), ())):
            total, tries = add([(row, 1), (other, 1)]), tries + 1
            if isinstance(total, Sum) and total.terms not in known and _is_small(total):
                known.add(total.terms)
                rows.append(total)
        if len(rows) - len(given) >= _MOST_SUMS or tries >= _MOST_TRIES:
            break
    return [graph.positive(row, or_zero=True) for row in rows[len(given) :][:_MOST_SUMS]]


def _at_least_zero(condition: int, graph: Graph, scales: list[int]) -> Sum | None:
    """A comparison of two whole-number variables, as a sum that may not be negative."""
    node = graph.nodes[condition]
    if node.kind not in (Kind.AT_LEAST_ZERO, Kind.ABOVE_ZERO):
        return None
    row = node.values[0]
    if not isinstance(row, Sum) or len(row.terms) != _MOST_TERMS or not _is_small(row):
        return None
    variables = [graph.nodes[term] for term, _ in row.terms]
    if not all(leaf.kind is Kind.VARIABLE and scales[leaf.subject] == 1 for leaf in variables):
        return None
    return Sum(row.constant - (node.kind is Kind.ABOVE_ZERO), row.terms)


def _is_small(row: Sum) -> bool:
    numbers = row.constant, *(weight for _, weight in row.terms)
    return all(n.denominator == 1 and -_LARGEST <= n <= _LARGEST for n in numbers)
