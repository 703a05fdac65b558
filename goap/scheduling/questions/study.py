"""Solves a base shop and its variants within one time limit, so that their costs can be compared.

A search that is cut short is partly luck, and a variant that simply searched on from the base's
schedule would nearly always look better. So the searches take equal turns. In each, every variant
starts from the base's schedule, and the base then tries the order of every variant's. At the end
the checker has a word: a schedule that is valid for the other shop, and better, is taken over.
"""

from __future__ import annotations

from dataclasses import replace

from goap.core.deadlines import Deadline
from goap.core.numbers import Exact, format_number
from goap.core.options import Options
from goap.scheduling.model.shop import Shop
from goap.scheduling.solving.improving import remarks
from goap.scheduling.solving.solver import ShopSolver
from goap.scheduling.solving.warm_starts import Previous, WarmStart, checked_for, slots_of

SECONDS_PER_OPERATION = 1e-4
"""Roughly, to check a schedule or to report it."""
GRACE_SECONDS = 5
"""A first schedule is worth this long past the time limit."""
_TURNS = 3
_SEARCHING_SHARE = 0.85
"""Of a turn. The rest goes on handing schedules over."""


def take_turn(solver: ShopSolver, seconds: float) -> None:
    """Half an answer to a question is none, so Ctrl-C is passed on."""
    solver.advance(seconds)
    if solver.stopped_by == "interrupt":
        raise KeyboardInterrupt


class Study:
    """The solves of a base and of its variants. `options` give the threads and the seed."""

    def __init__(
        self, shop: Shop, previous: Previous, deadline: Deadline, options: Options
    ) -> None:
        self._previous, self._deadline, self._options = previous, deadline, options
        situated = previous.situate(shop)
        self._start = previous.start_for(situated)
        self.remarks = list(remarks(shop, situated, self._start))
        self.base = self._solver(situated, self._start)
        self.variants: list[ShopSolver] = []
        self._cost_before_last_turn: Exact | None = None

    def add(self, shop: Shop) -> None:
        self.variants.append(
            self._solver(self._previous.situate(shop), WarmStart(self._start.slots))
        )

    def seconds_left(self, checks: float) -> float:
        """To search in, if each schedule is then to be checked or reported so many times."""
        size = sum(len(solver.shop.operations) for solver in (self.base, *self.variants))
        return max(0, self._deadline.left - checks * size * SECONDS_PER_OPERATION)

    def run(self, checks: float) -> None:
        base = self.base
        for turns_left in range(_TURNS, 0, -1):
            self._cost_before_last_turn = base.cost
            slots, waiting = base.slots(), [s for s in self.variants if not s.is_over]
            turns = turns_left * (len(waiting) + (not base.is_over))
            seconds = _SEARCHING_SHARE * self.seconds_left(checks) / max(turns, 1)
            for solver in waiting:
                solver.offer(slots)
                take_turn(solver, seconds)
            for solver in self.variants if turns_left == _TURNS else waiting:
                base.offer(solver.slots())
            take_turn(base, seconds)
            if not self.seconds_left(checks):
                break
        slots = base.slots()
        for solver in self.variants:
            solver.offer(slots)
        for solver in self.variants:
            _lend(solver, base, must_gain=True)
        for solver in self.variants:
            # On a tie too, or orders would seem to change for no reason.
            _lend(base, solver, must_gain=False)

    def doubts(self) -> list[str]:
        """How much the base was still gaining by search alone, which is the scale of the luck."""
        old, new = self._cost_before_last_turn, self.base.cost
        if old is None or new is None or old == new or self.base.is_optimal():
            return []
        gain = format_number(old - new)
        return [f"search alone still gained {gain} in its last turn, and so much may be luck"]

    def _solver(self, shop: Shop, start: WarmStart) -> ShopSolver:
        options = replace(self._options, time_limit=self._deadline.left + GRACE_SECONDS)
        solver = ShopSolver(shop, options, start)
        take_turn(solver, 0)
        return solver


def _lend(lender: ShopSolver, taker: ShopSolver, *, must_gain: bool) -> None:
    given, own = lender.best(), taker.best()
    if given is None:
        return
    a, b = lender.shop, taker.shop
    parts = "jobs", "objective", "operations", "changeovers"
    costs_alike = all(getattr(a, part) == getattr(b, part) for part in parts)
    if own and costs_alike and given.levels > own.levels:
        return
    checked = checked_for(b, slots_of(given))
    if checked and not (must_gain and own and checked.levels == own.levels):
        taker.adopt(checked)
