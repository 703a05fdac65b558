"""The registry of searches. A new one is a subclass of `Search`, and one line here."""

from collections.abc import Callable
from functools import partial

from goap.core.errors import InputError, unknown
from goap.planning.heuristics.base import Heuristic
from goap.planning.heuristics.ff import FastForward
from goap.planning.search.astar import AStar
from goap.planning.search.base import Search
from goap.planning.search.lazy_best_first import LazyBestFirstSearch
from goap.planning.search.space import StateSpace
from goap.planning.search.uniform_cost import UniformCost


def greedy(space: StateSpace, looks_ahead: bool = False, is_type_based: bool = False) -> Search:
    # In FF a repeated step counts once for all that it serves, which hides progress on numbers.
    is_additive = is_type_based and len(space.task.relaxation.tests) > 0
    ff = FastForward(space, is_additive=is_additive)
    return LazyBestFirstSearch(ff, looks_ahead=looks_ahead, is_type_based=is_type_based)


def by_width(space: StateSpace) -> Search:
    from goap.planning.search.best_first_width import BestFirstWidthSearch

    return BestFirstWidthSearch(FastForward(space))


OPTIMAL_SEARCHES: dict[str, Callable[[Heuristic], Search]] = {
    "astar": AStar,
    "uniform-cost": lambda heuristic: UniformCost(heuristic.space),
}
"""A heuristic names the one that it runs in, as its `search`."""

SATISFICING_SEARCHES: dict[str, Callable[[StateSpace], Search]] = {
    "lookahead": partial(greedy, looks_ahead=True),
    "type-based": partial(greedy, is_type_based=True),
    "type-based lookahead": partial(greedy, looks_ahead=True, is_type_based=True),
}
"""With the width search, they join the plain greedy one when a first plan is slow to come."""

WITH_DOMINANCE = "type-based", "type-based lookahead"
"""Like the width search, they drop states on a guess at which numbers are better."""


def optimal_search(heuristic: Heuristic) -> Search:
    if heuristic.search not in OPTIMAL_SEARCHES:
        raise InputError(unknown("search", heuristic.search, OPTIMAL_SEARCHES))
    return OPTIMAL_SEARCHES[heuristic.search](heuristic)
