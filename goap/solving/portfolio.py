"""Which searches each mode runs, and how they take turns.

Turns are measured in work and not in time, so the same task always gives the same plan.
"""

from __future__ import annotations

from contextlib import suppress
from itertools import chain, repeat

from goap.grounding import Grounded
from goap.model.result import HeuristicName, Mode
from goap.runtime.meter import LimitError, Meter
from goap.search.base import Search, UndefinedStepError
from goap.search.ff import FastForward
from goap.search.greedy import Greedy
from goap.search.hmax import HMax
from goap.search.shortening import Shortener
from goap.search.space import Space
from goap.search.symmetry import Symmetry
from goap.solving.ledger import Ledger
from goap.solving.provers import Provers

WORK_BEFORE_SYMMETRY, WORK_BEFORE_VARIANTS = 6_000_000, 60_000_000
_VARIANTS = (True, False), (False, True), (True, True)
"""Whether each looks ahead, and whether it explores."""
_LEAST_SHORTENING, _SHARE_FOR_SHORTENING = 30_000_000, 0.5
TURN = 2_000_000
"""A few milliseconds."""
_WEIGHTS = (5, 3, 2)
_HEAD_START_ESTIMATES = 500
"""One A* estimate can cost hundreds of greedy ones, so it waits this long for a first plan."""
_PROVING_BEFORE_A_PLAN, _PROVING_AFTER_A_PLAN = 0.25, 2.0
"""The work that A* gets for each unit of the greedy search's."""


class UndefinedGoalError(Exception):
    """Its one argument is the steps to such a state."""


class Portfolio:
    def __init__(self, grounded: Grounded, ledger: Ledger, meter: Meter, is_strict: bool) -> None:
        self._is_strict = is_strict
        self._grounded = grounded
        self._relaxation = grounded.task.relaxation
        self._ledger = ledger
        self._space = Space(grounded.task, meter)
        self._meter = meter
        self._provers: Provers | None = None
        self._finder: Search | None = None
        """Held here, so that it is freed with the rest."""
        self._variants: list[Search] = []
        self._symmetry: Symmetry | None = None
        self._has_looked = False
        self.exhausted: Search | None = None
        """The search that ran out of states, which proves that no better plan exists."""

    def run(self, mode: Mode, heuristic: HeuristicName) -> None:
        if mode == "optimal":
            while not self._is_settled():
                self._prove(heuristic)
            return
        estimate = HMax(self._space, self._relaxation).at_start()
        self._ledger.raise_bound(self._grounded.units.join(estimate or 0, 0))
        finder = self._start_finder(FastForward(self._space, self._relaxation, True), 0)
        if mode == "auto":
            self._alternate(finder, heuristic)
        while not self._is_settled() and self._ledger.best is None:
            self._find(finder)

    def _alternate(self, finder: Search, heuristic: HeuristicName) -> None:
        """Each new plan restarts the greedy search, less greedy and bounded by that plan."""
        ledger, weights = self._ledger, chain(_WEIGHTS, repeat(1))
        credit = -_HEAD_START_ESTIMATES * float(len(self._relaxation.conditions.items))
        aimed_at, guide = ledger.best, None
        while not self._is_settled():
            if ledger.best is not aimed_at:
                credit = max(credit, 1)
            if credit > 0:
                credit -= self._prove(heuristic)
                if self._is_settled():
                    return
            if ledger.best is not aimed_at or (aimed_at and guide is None):
                aimed_at = ledger.best
                guide = guide or FastForward(self._space, self._relaxation, False)
                finder = self._start_finder(guide, next(weights))
            if credit <= 0:
                share = _PROVING_AFTER_A_PLAN if ledger.best else _PROVING_BEFORE_A_PLAN
                credit += share * self._find(finder)

    def _find(self, finder: Search) -> int:
        """One turn. A first plan that is slow to come is also sought in other ways.

        How long a greedy search takes is much a matter of luck, so several beat one.
        """
        if self._ledger.best is not None:
            self._variants = []
        elif finder.work >= WORK_BEFORE_VARIANTS:
            if not self._variants:
                guide = FastForward(self._space, self._relaxation, True)
                self._variants = [Greedy(guide, looks_ahead=a, explores=e) for a, e in _VARIANTS]
            variant = min(self._variants, key=lambda search: search.work)
            if variant.work <= finder.work - WORK_BEFORE_VARIANTS:
                return self._take_turn(variant)
        return self._take_turn(finder)

    def _prove(self, heuristic: HeuristicName) -> int:
        """One turn. Returns its work."""
        before = self._meter.work
        self._look_for_symmetry()
        if self._provers is None:
            self._provers = Provers(heuristic, self._grounded.task, self._space, self._meter)
        self._take_turn(self._provers.next())
        work: int = self._meter.work - before
        return work

    def _look_for_symmetry(self) -> None:
        if self._has_looked or self._meter.work < WORK_BEFORE_SYMMETRY:
            return
        self._has_looked = True
        if symmetries := self._grounded.find_symmetries():
            self._symmetry = Symmetry(symmetries, self._space.evaluator, self._meter)
            # Afresh, or each mirror image that is open by now would be searched from.
            self._provers = None

    def _start_finder(self, guide: FastForward, weight: int) -> Search:
        self._finder = Greedy(guide, weight)
        return self._finder

    def _shortened(self, operators: list[int], work: int) -> list[int]:
        """A limit that comes meanwhile must not lose the plan. The next turn meets it again."""
        with suppress(LimitError):
            most = _LEAST_SHORTENING + int(_SHARE_FOR_SHORTENING * work)
            operators = Shortener(self._space).shortened(operators, most)
        return operators

    def _is_settled(self) -> bool:
        return self.exhausted is not None or self._ledger.is_optimal

    def _take_turn(self, search: Search) -> int:
        ledger, units, before = self._ledger, self._grounded.units, search.work
        self._look_for_symmetry()
        search.symmetry = self._symmetry
        if ledger.best is not None:
            search.tighten(*units.split(ledger.best.cost))
        try:
            operators = search.run(TURN)
        except UndefinedStepError as error:
            ledger.report_undefined(self._grounded, *error.args)
        finally:
            ledger.raise_bound(units.join(*search.lower_bound()))
            if self._is_strict and (path := search.path_to_undefined_goal()) is not None:
                raise UndefinedGoalError(self._grounded.steps(path))
        if operators is not None:
            if isinstance(search, Greedy):
                operators = self._shortened(operators, search.work)
            ledger.offer(self._grounded, operators)
        if search.exhausted:
            self.exhausted = search
        work: int = search.work - before
        return work
