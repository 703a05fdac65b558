"""The greedy searches that look for plans, and how much work each gets.

How long a greedy search takes is much a matter of luck, so a first plan that is slow to come is
also sought in other ways. After that, each new plan restarts one search, less greedy and bounded by
that plan (Richter, Thayer and Ruml, ICAPS 2010).
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import chain, repeat

from goap.core.runtime.meter import Meter
from goap.planning.grounding.features import Feature
from goap.planning.grounding.task import Task
from goap.planning.heuristics.ff import FastForward
from goap.planning.search.action_elimination import ActionElimination
from goap.planning.search.base import Search
from goap.planning.search.lazy_best_first import LazyBestFirstSearch
from goap.planning.search.registry import SATISFICING_SEARCHES, by_width, greedy
from goap.planning.search.space import StateSpace
from goap.planning.solving.workers import SearchWorker, SharedBounds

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


class SatisficingWorker(SearchWorker):
    """Runs a search that looks for any plan, and drops the needless steps of what it finds."""

    def __init__(self, task: Task, meter: Meter, build: Callable[[StateSpace], Search]) -> None:
        super().__init__(task, meter)
        self.build = build
        self.has_found = False

    @property
    def share(self) -> float:
        if self.build is not by_width:
            return 1
        return _WIDTHS_EARLY_SHARE if self.meter.work < _WIDTHS_TRIAL else _WIDTHS_LATER_SHARE

    def prepare(self) -> Search:
        return self.search or self.build(self.space)

    def take_turn(self, shared: SharedBounds) -> None:
        super().take_turn(shared)
        if self.found is not None and self.search is not None:
            self.has_found = True
            most = _LEAST_SHORTENING + int(_SHARE_FOR_SHORTENING * self.search.work)
            self.found = ActionElimination(self.space).eliminate(self.found, most)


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
        self._variants: list[SatisficingWorker] | None = None
        self._may_prune = True
        self._jumping: SatisficingWorker | None = None
        """With numbers, the width search goes on to a plan of its own, often a far shorter one."""

    def seek_cheaper(self) -> None:
        self._restarting.lower_weight()
        if self._jumping is None and Feature.NUMBERS in self._task.features:
            begun = (worker for worker in self._variants or () if worker.build is by_width)
            self._jumping = next(begun, SatisficingWorker(self._task, self._meter, by_width))
        self._variants, self.first.search = [], None

    def shares(self) -> dict[SearchWorker, float]:
        """They add up to 1."""
        work = self.first.meter.work
        if self._variants is None and work >= WORK_BEFORE_VARIANTS:
            builders = SATISFICING_SEARCHES.values()
            self._variants = [SatisficingWorker(self._task, self._meter, b) for b in builders]
        total = work + sum(worker.meter.work for worker in self._variants or ())
        if self._variants and self._may_prune and total >= WORK_TO_PRUNE * len(self._task.guard):
            from goap.planning.heuristics.pdb.dead_ends import without_dead_ends

            self._may_prune = False
            if pruned := without_dead_ends(self._task, self._meter):
                self._variants.append(SatisficingWorker(pruned, self._meter, greedy))
        shares = {worker: worker.share for worker in (self.first, *(self._variants or ()))}
        if self._variants and work > _FIRSTS_TRIAL:
            shares[self.first] = _FIRSTS_LATER_SHARE
        if (jumping := self._jumping) and work >= WORK_BEFORE_VARIANTS // 2:
            if jumping.has_found or jumping.meter.work > _WIDTHS_TRIAL:
                jumping.search = None
            else:
                shares[jumping] = _SHARE_FOR_JUMPING
        return {worker: share / sum(shares.values()) for worker, share in shares.items()}
