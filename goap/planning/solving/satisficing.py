"""The greedy searches that look for plans, and how much work each gets.

How long a greedy search takes is much a matter of luck, so a first plan that is slow to come is
also sought in other ways. After that, each new plan restarts one search, less greedy and bounded by
that plan (Richter, Thayer and Ruml, ICAPS 2010).
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import chain, repeat

from goap.core.runtime.meter import Meter
from goap.planning.grounding.task import Task
from goap.planning.heuristics.ff import FastForward
from goap.planning.search.action_elimination import ActionElimination
from goap.planning.search.base import Search
from goap.planning.search.lazy_best_first import LazyBestFirstSearch
from goap.planning.search.registry import SATISFICING_SEARCHES, greedy
from goap.planning.search.space import StateSpace
from goap.planning.solving.workers import SearchWorker, SharedBounds

WORK_BEFORE_VARIANTS = 60_000_000
WORK_TO_PRUNE = 100_000
"""For each operator. Then one more search joins, if some operators lead only to dead ends."""
_SHARES = {"width": 1.5}
"""The other searches are all much alike."""
_WEIGHTS = (5, 3, 2)
_LEAST_SHORTENING, _SHARE_FOR_SHORTENING = 30_000_000, 0.5


class SatisficingWorker(SearchWorker):
    """Runs a search that looks for any plan, and drops the needless steps of what it finds."""

    def __init__(self, task: Task, meter: Meter, build: Callable[[StateSpace], Search]) -> None:
        super().__init__(task, meter)
        self._build = build

    def prepare(self) -> Search:
        return self.search or self._build(self.space)

    def take_turn(self, shared: SharedBounds) -> None:
        super().take_turn(shared)
        if self.found is not None and self.search is not None:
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
        self._variants: dict[SatisficingWorker, float] | None = None
        self._may_prune = True

    def seek_cheaper(self) -> None:
        self._restarting.lower_weight()
        self._variants, self.first.search = {}, None

    def shares(self) -> dict[SearchWorker, float]:
        """They add up to 1."""
        work = self.first.meter.work
        if self._variants is None and work >= WORK_BEFORE_VARIANTS:
            self._variants = {
                SatisficingWorker(self._task, self._meter, build): _SHARES.get(name, 1)
                for name, build in SATISFICING_SEARCHES.items()
            }
        if self._variants and self._may_prune and work >= WORK_TO_PRUNE * len(self._task.guard):
            from goap.planning.heuristics.pdb.dead_ends import without_dead_ends

            self._may_prune = False
            if pruned := without_dead_ends(self._task, self._meter):
                self._variants[SatisficingWorker(pruned, self._meter, greedy)] = 1
        shares = {self.first: 1.0} | (self._variants or {})
        return {worker: share / sum(shares.values()) for worker, share in shares.items()}
