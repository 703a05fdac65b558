"""The greedy searches that look for plans, and how much work each gets.

How long a greedy search takes is much a matter of luck, so a first plan that is slow to come is
also sought in other ways. After that, each new plan restarts one search, less greedy and bounded by
that plan (Richter, Thayer and Ruml, ICAPS 2010).
"""

from __future__ import annotations

from itertools import chain, repeat

from goap.core.runtime.meter import Meter
from goap.planning.grounding.task import Task
from goap.planning.heuristics.ff import FastForward
from goap.planning.search.action_elimination import ActionElimination
from goap.planning.search.base import Search
from goap.planning.search.lazy_best_first import LazyBestFirstSearch
from goap.planning.solving.workers import SearchWorker, SharedBounds

WORK_BEFORE_VARIANTS = 60_000_000
_VARIANTS = (True, False), (False, True), (True, True)
"""Whether each looks ahead, and whether it explores."""
_WEIGHTS = (5, 3, 2)
_LEAST_SHORTENING, _SHARE_FOR_SHORTENING = 30_000_000, 0.5


class SatisficingWorker(SearchWorker):
    def __init__(
        self, task: Task, meter: Meter, looks_ahead: bool = False, explores: bool = False
    ) -> None:
        super().__init__(task, meter)
        self._looks_ahead, self._explores = looks_ahead, explores
        self._weight = 0
        self._guide: FastForward | None = None

    def restart(self, weight: int) -> None:
        if not self._weight:
            self._guide = None
        self._weight, self.search = weight, None

    def prepare(self) -> Search:
        if self._guide is None:
            relaxation = self.task.relaxation
            # A repeated step counts once for all that it serves, which hides progress on numbers.
            is_additive = self._explores and len(relaxation.tests) > 0
            self._guide = FastForward(self.space, relaxation, not self._weight, is_additive)
        return self.search or LazyBestFirstSearch(
            self._guide,
            self.task.first_number,
            self._weight,
            looks_ahead=self._looks_ahead,
            explores=self._explores,
        )

    def take_turn(self, news: SharedBounds) -> None:
        super().take_turn(news)
        if self.found is not None and self.search is not None:
            most = _LEAST_SHORTENING + int(_SHARE_FOR_SHORTENING * self.search.work)
            self.found = ActionElimination(self.space).shortened(self.found, most)


class SatisficingWorkers:
    def __init__(self, task: Task, meter: Meter) -> None:
        self._task, self._meter = task, meter
        self.first = SatisficingWorker(task, meter)
        self._variants: list[SatisficingWorker] | None = None
        self._weights = chain(_WEIGHTS, repeat(1))

    def seek_cheaper(self) -> None:
        self._variants = []
        self.first.restart(next(self._weights))

    def shares(self) -> dict[SearchWorker, float]:
        """They add up to 1."""
        if self._variants is None and self.first.meter.work >= WORK_BEFORE_VARIANTS:
            self._variants = [
                SatisficingWorker(self._task, self._meter, *ways) for ways in _VARIANTS
            ]
        lanes = [self.first, *(self._variants or ())]
        return dict.fromkeys(lanes, 1 / len(lanes))
