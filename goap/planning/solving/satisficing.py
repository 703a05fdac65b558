"""The greedy searches that look for plans, and how much work each gets.

How long a greedy search takes is much a matter of luck, so a first plan that is slow to come is
also sought in other ways. After that, each new plan restarts one search, less greedy and bounded by
that plan (Richter, Thayer and Ruml, ICAPS 2010).
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import chain, repeat
from typing import TYPE_CHECKING

from goap.core.runtime.meter import Meter
from goap.planning.grounding.features import Feature
from goap.planning.grounding.task import Task
from goap.planning.heuristics.ff import FastForward
from goap.planning.search.action_elimination import ActionElimination
from goap.planning.search.base import Search
from goap.planning.search.lazy_best_first import LazyBestFirstSearch
from goap.planning.search.registry import SATISFICING_SEARCHES, WITH_DOMINANCE, by_width, greedy
from goap.planning.search.space import StateSpace
from goap.planning.solving.workers import SearchWorker, SharedBounds

if TYPE_CHECKING:
    from goap.planning.grounding.trends import Preferences

WORK_BEFORE_VARIANTS = 60_000_000
WORK_TO_PRUNE = 400_000
"""For each operator. Then one more search joins, if some operators lead only to dead ends."""
_WIDTHS_TRIAL, _WIDTHS_EARLY_SHARE, _WIDTHS_LATER_SHARE = 600_000_000, 1.5, 0.3
"""Against 1 for each search on FF. Where it finds a plan, it mostly does so soon."""
_FIRSTS_TRIAL, _FIRSTS_LATER_SHARE = 150_000_000, 0.3
"""Where the plain search is lost for so long, it is nearly always a variant that finds the plan."""
_SHARE_FOR_JUMPING = 4
_WEIGHTS = (5, 3, 2)
_LEAST_SHORTENING, _SHARE_FOR_SHORTENING = 30_000_000, 0.5
STEPS_TO_REFINE, WORK_TO_REFINE = 80, 1000
"""A plan is refined if it is so long, and took so much work for each item of the task's size."""


class SatisficingWorker(SearchWorker):
    """Runs a search that looks for any plan, and drops the needless steps of what it finds."""

    def __init__(
        self,
        task: Task,
        meter: Meter,
        build: Callable[[StateSpace], Search],
        preferences: Preferences | None = None,
    ) -> None:
        super().__init__(task, meter)
        self._build, self._preferences = build, preferences
        self.has_found = False

    @property
    def share(self) -> float:
        return 1

    def prepare(self) -> Search:
        if self.search is not None:
            return self.search
        search = self._build(self.space)
        if self._preferences and any(self._preferences):
            from goap.planning.search.dominance import Dominance

            search.dominance = Dominance(self.space, self._preferences, counts_cost=False)
        return search

    def take_turn(self, shared: SharedBounds) -> None:
        super().take_turn(shared)
        if self.found is not None and self.search is not None:
            self.has_found = True
            most = _LEAST_SHORTENING + int(_SHARE_FOR_SHORTENING * self.search.work)
            is_worth_it = self.meter.work >= WORK_TO_REFINE * self.task.size
            if is_worth_it and len(self.found) >= STEPS_TO_REFINE:
                from goap.planning.search.refinement import PlanRefinement

                self.found = PlanRefinement(self.space).refine(self.found, most)
            self.found = ActionElimination(self.space).eliminate(self.found, most)


class _WidthWorker(SatisficingWorker):
    """Runs the width search."""

    def __init__(self, task: Task, meter: Meter, preferences: Preferences | None) -> None:
        super().__init__(task, meter, by_width, preferences)

    @property
    def is_on_trial(self) -> bool:
        return self.meter.work < _WIDTHS_TRIAL and not self.has_found

    @property
    def share(self) -> float:
        return _WIDTHS_EARLY_SHARE if self.is_on_trial else _WIDTHS_LATER_SHARE


class _RestartingWeightedAStar:
    """Builds greedy search first, and then weighted A* with ever lower weights."""

    def __init__(self) -> None:
        self._weights = chain(_WEIGHTS, repeat(1))
        self._weight = 0
        self._ff: FastForward | None = None

    def lower_weight(self) -> None:
        if not self._weight:
            # Greedy search counts steps, and the weighted ones share an FF that counts costs.
            self._ff = None
        self._weight = next(self._weights)

    def __call__(self, space: StateSpace) -> Search:
        self._ff = self._ff or FastForward(space, count_steps=not self._weight)
        return LazyBestFirstSearch(self._ff, self._weight)


class SatisficingWorkers:
    """The restarting search, and those of the registry that join it until there is a plan."""

    def __init__(self, task: Task, meter: Meter) -> None:
        self._task, self._meter = task, meter
        self._restarting = _RestartingWeightedAStar()
        self.first = SatisficingWorker(task, meter, self._restarting)
        self._variants: list[SatisficingWorker] = []
        self._width: _WidthWorker | None = None
        self._has_plan = self._has_pruned = False

    def seek_cheaper(self) -> None:
        self._restarting.lower_weight()
        self._has_plan, self._variants, self.first.search = True, [], None

    def recruit(self) -> None:
        """Adds the searches that are due. After a plan, the width search stays for its trial."""
        work = self.first.meter.work
        if self._has_plan:
            # With numbers, it goes on to a plan of its own, often a far shorter one.
            is_wanted = Feature.NUMBERS in self._task.features
            if is_wanted and self._width is None and work >= WORK_BEFORE_VARIANTS // 2:
                self._width = _WidthWorker(self._task, self._meter, None)
            if self._width and not (is_wanted and self._width.is_on_trial):
                self._width.search = None
                self._variants = []
            elif self._width:
                self._variants = [self._width]
        elif not self._variants and work >= WORK_BEFORE_VARIANTS:
            self._add_variants()
        if self._variants and not (self._has_plan or self._has_pruned):
            work += sum(worker.meter.work for worker in self._variants)
            if work >= WORK_TO_PRUNE * len(self._task.guard):
                self._add_search_without_dead_ends()

    def shares(self) -> dict[SearchWorker, float]:
        """They add up to 1."""
        shares = {worker: worker.share for worker in (self.first, *self._variants)}
        if self._has_plan:
            shares |= dict.fromkeys(self._variants, _SHARE_FOR_JUMPING)
        elif self._variants and self.first.meter.work > _FIRSTS_TRIAL:
            shares[self.first] = _FIRSTS_LATER_SHARE
        return {worker: share / sum(shares.values()) for worker, share in shares.items()}

    def _add_variants(self) -> None:
        task, meter, preferences = self._task, self._meter, None
        if Feature.NUMBERS in task.features:
            from goap.planning.grounding.trends import Trends

            preferences = Trends(task, meter).likely_preferences()
        self._width = _WidthWorker(task, meter, preferences)
        self._variants = [self._width]
        for name, build in SATISFICING_SEARCHES.items():
            guess = preferences if name in WITH_DOMINANCE else None
            self._variants.append(SatisficingWorker(task, meter, build, guess))

    def _add_search_without_dead_ends(self) -> None:
        from goap.planning.heuristics.pdb.dead_ends import without_dead_ends

        self._has_pruned = True
        if pruned := without_dead_ends(self._task, self._meter):
            self._variants.append(SatisficingWorker(pruned, self._meter, greedy))
