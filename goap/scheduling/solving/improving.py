"""Solves a shop from an earlier schedule, and says what became of that."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from goap.core.deadlines import Deadline
from goap.core.numbers import format_number
from goap.core.options import Options
from goap.core.progress import watched
from goap.core.result import Result
from goap.scheduling.model.shop import Shop
from goap.scheduling.solving.solver import ShopSolver
from goap.scheduling.solving.warm_starts import WarmStart, read_previous


def _solve_here(shop: Shop, options: Options, start: WarmStart) -> Result:
    return ShopSolver(shop, options, start).run()


def improve(
    shop: Shop,
    schedule: Iterable[Any],
    options: Options,
    solve_from: Callable[[Shop, Options, WarmStart], Result] = _solve_here,
) -> Result:
    deadline = Deadline(options.time_limit)
    previous = read_previous(shop, schedule)
    situated = previous.situate(shop)
    start = previous.start_for(situated)

    def solve(shop: Shop, options: Options) -> Result:
        return solve_from(shop, options, start)

    result = watched(solve, situated, replace(options, time_limit=deadline.left))
    said = [result.explanation, *remarks(shop, situated, start)]
    if start.checked and not start.fault:
        said.insert(1, f"the previous schedule costs {format_number(start.checked.levels[0])}")
    return replace(result, explanation="; ".join(said))


def remarks(shop: Shop, situated: Shop, start: WarmStart) -> Iterator[str]:
    """What an earlier schedule has added to the shop, and why it could not be taken as it was."""
    if start.fault:
        yield f"the previous schedule is not valid ({start.fault}), so it is only a starting point"
    marked = sum(op.pin != situated.operations[key].pin for key, op in shop.operations.items())
    if marked:
        yield f"{marked:,} marked {'step is' if marked == 1 else 'steps are'} pinned"
    if situated.rescheduling:
        yield f"what had begun by {shop.clock.text(situated.rescheduling.now)} is taken as fact"
