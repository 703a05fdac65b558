"""Which searches each mode runs, and how they take turns.

Turns are measured in work and not in time, so the same task always gives the same plan.
"""

from __future__ import annotations

from itertools import chain, repeat

from goap.grounding import Grounded
from goap.grounding.task import Relaxation
from goap.model.result import HeuristicName, Mode
from goap.runtime.meter import Meter
from goap.search.astar import AStar
from goap.search.base import Search, UndefinedStepError
from goap.search.ff import FastForward
from goap.search.greedy import Greedy
from goap.search.heuristic import Heuristic
from goap.search.hmax import HMax
from goap.search.lmcut import LandmarkCut
from goap.search.space import Space
from goap.solving.ledger import Ledger

_TURN = 2_000_000
"""A few milliseconds."""
_WEIGHTS = (5, 3, 2)
_HEAD_START_ESTIMATES = 500
"""One A* estimate can cost hundreds of greedy ones, so it waits this long for a first plan."""
_PROVING_BEFORE_A_PLAN, _PROVING_AFTER_A_PLAN = 0.25, 2.0
"""The work that A* gets for each unit of the greedy search's."""


class UndefinedGoalError(Exception):
    """Its one argument is the steps to such a state."""


def admissible_heuristic(name: str, space: Space, relaxation: Relaxation) -> Heuristic:
    if name == "blind":
        return Heuristic(space)
    return (HMax if name == "hmax" else LandmarkCut)(space, relaxation)


class Portfolio:
    def __init__(self, grounded: Grounded, ledger: Ledger, meter: Meter, is_strict: bool) -> None:
        self._is_strict = is_strict
        self._grounded = grounded
        self._relaxation = grounded.task.relaxation
        self._ledger = ledger
        self._space = Space(grounded.task, meter)
        self._searches: dict[str, Search] = {}
        self.exhausted: Search | None = None
        """The search that ran out of states, which proves that no better plan exists."""

    def run(self, mode: Mode, heuristic: HeuristicName) -> None:
        if mode == "optimal":
            prover = self._start_prover(heuristic)
            while not self._is_settled():
                self._take_turn(prover)
            return
        estimate = HMax(self._space, self._relaxation).at_start()
        self._ledger.raise_bound(self._grounded.units.join(estimate or 0, 0))
        finder = self._start_finder(FastForward(self._space, self._relaxation, True), 0)
        if mode == "auto":
            self._alternate(finder, heuristic)
        while not self._is_settled() and self._ledger.best is None:
            self._take_turn(finder)

    def _alternate(self, finder: Search, heuristic: HeuristicName) -> None:
        """Each new plan restarts the greedy search, less greedy and bounded by that plan."""
        ledger, weights = self._ledger, chain(_WEIGHTS, repeat(1))
        credit = -_HEAD_START_ESTIMATES * float(len(self._relaxation.conditions.items))
        aimed_at, guide = ledger.best, None
        while not self._is_settled():
            if ledger.best is not aimed_at:
                credit = max(credit, 1)
            if credit > 0:
                prover = self._searches.get("prover") or self._start_prover(heuristic)
                credit -= self._take_turn(prover)
                if self._is_settled():
                    return
            if ledger.best is not aimed_at or (aimed_at and guide is None):
                aimed_at = ledger.best
                guide = guide or FastForward(self._space, self._relaxation, False)
                finder = self._start_finder(guide, next(weights))
            if credit <= 0:
                share = _PROVING_AFTER_A_PLAN if ledger.best else _PROVING_BEFORE_A_PLAN
                credit += share * self._take_turn(finder)

    def _start_prover(self, name: HeuristicName) -> Search:
        self._searches["prover"] = AStar(admissible_heuristic(name, self._space, self._relaxation))
        return self._searches["prover"]

    def _start_finder(self, guide: FastForward, weight: int) -> Search:
        self._searches["finder"] = Greedy(guide, weight)
        return self._searches["finder"]

    def _is_settled(self) -> bool:
        return self.exhausted is not None or self._ledger.is_optimal

    def _take_turn(self, search: Search) -> int:
        ledger, units, before = self._ledger, self._grounded.units, search.work
        if ledger.best is not None:
            search.tighten(*units.split(ledger.best.cost))
        try:
            operators = search.run(_TURN)
        except UndefinedStepError as error:
            ledger.report_undefined(self._grounded, *error.args)
        finally:
            ledger.raise_bound(units.join(*search.lower_bound()))
            if self._is_strict and (path := search.path_to_undefined_goal()) is not None:
                raise UndefinedGoalError(self._grounded.steps(path))
        if operators is not None:
            ledger.offer(self._grounded, operators)
        if search.exhausted:
            self.exhausted = search
        work: int = search.work - before
        return work
