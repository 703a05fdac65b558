"""The searches that work on whole plans, and how much work each gets.

Annealing suits tasks that are about the order of their steps, and the neighbourhood search suits
plans with detours. Which kind a task is shows only in the trying. So each search has a trial, gets
most of the work for as long as it pays, and then gets little.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from goap.core.runtime.meter import Meter
from goap.planning.grounding.features import Feature
from goap.planning.grounding.task import Task
from goap.planning.solving.workers import SearchWorker, SharedBounds

if TYPE_CHECKING:
    from goap.planning.search.local.annealing import PlanAnnealing
    from goap.planning.search.local.groups import OperatorGroups
    from goap.planning.search.neighbourhood import NeighbourhoodSearch

WORK_BEFORE_IMPROVING = 40_000_000
WORK_TO_GROUP = 300
"""For each item of the task's size."""
_TRIAL, _PATIENCE = 80_000_000, 4
"""A search pays until it has done so many times the work that it had done at its last gain."""
_ON_TRIAL, _IDLE = 0.7, 0.1
_CLOSE, _ONCE_PAID = 0.1, 1.5
"""The share of the goals that may be open for annealing to be close to a first plan; and what each
chain still gets once annealing has paid, since its gains come ever further apart."""
_WORK_FOR_A_CHAIN, _FEWEST_CHAINS, _MOST_CHAINS = 8_000_000_000, 2, 16
"""Annealing that goes on paying runs in more and more chains, which can use more threads."""


class ImprovingWorker(SearchWorker):
    """Runs a search that takes over the best plan. Its turn goes on past a better one."""

    search: PlanAnnealing | NeighbourhoodSearch | None

    def __init__(self, task: Task, meter: Meter) -> None:
        super().__init__(task, meter)
        self.gained_at = 0
        """Its work when it last found a better plan, or came closer to a first."""
        self._adopted: list[int] | None = None

    def take_turn(self, shared: SharedBounds) -> None:
        until = self.meter.work + self.credit
        search = self.search = self.search or self.prepare()
        if shared.bound is not None:
            search.tighten(*shared.bound)
        if shared.plan is not None and shared.plan is not self._adopted:
            search.adopt(shared.plan)
            self._adopted = shared.plan
        while self.meter.work < until:
            if (found := search.run(until - self.meter.work)) is not None:
                self.found, self.gained_at = found, self.meter.work
                if shared.bound is None:
                    break
        self.credit = min(until - self.meter.work, 0)

    def prepare(self) -> PlanAnnealing | NeighbourhoodSearch:
        raise NotImplementedError

    def share(self, when_paying: float) -> float:
        if self.meter.work > _TRIAL + _PATIENCE * self.gained_at:
            return _IDLE
        return when_paying if self.gained_at else _ON_TRIAL


class _AnnealingWorker(ImprovingWorker):
    """One chain of annealing."""

    search: PlanAnnealing | None

    def __init__(self, task: Task, meter: Meter, groups: OperatorGroups, seed: int) -> None:
        super().__init__(task, meter)
        self.groups, self._seed = groups, seed

    def prepare(self) -> PlanAnnealing:
        from goap.planning.search.local.annealing import PlanAnnealing

        return PlanAnnealing(self.space, self.groups, self._seed)


class _NeighbourhoodWorker(ImprovingWorker):
    """Runs the search for short cuts."""

    search: NeighbourhoodSearch | None

    def prepare(self) -> NeighbourhoodSearch:
        from goap.planning.search.neighbourhood import NeighbourhoodSearch

        return NeighbourhoodSearch(self.space)


class ImprovingWorkers:
    """The chains of annealing and the neighbourhood search, which join a solve that takes a while.

    Shares are in units of what the greedy searches get together.
    """

    def __init__(self, task: Task, meter: Meter) -> None:
        self._task, self._meter = task, meter
        self._can_group = True
        self._chains: list[_AnnealingWorker] = []
        self._neighbourhood = _NeighbourhoodWorker(task, meter)
        self._fewest_unmet = 0

    def recruit(self, has_plan: bool) -> None:
        """Adds the chains that are due, and notes whether the first has come closer to a plan."""
        if not self._chains and (has_plan or self._is_tight()):
            self._begin_annealing()
        if not self._chains:
            return
        first = self._chains[0]
        if not has_plan and first.search and first.search.fewest_unmet != self._fewest_unmet:
            self._fewest_unmet, first.gained_at = first.search.fewest_unmet, first.meter.work
        if has_plan and self._annealings_share() > _ON_TRIAL:
            wanted = min(_FEWEST_CHAINS + first.meter.work // _WORK_FOR_A_CHAIN, _MOST_CHAINS)
            for seed in range(len(self._chains), wanted):
                self._chains.append(_AnnealingWorker(self._task, self._meter, first.groups, seed))

    def shares_before_a_plan(self) -> dict[SearchWorker, float]:
        if not self._chains:
            return {}
        first = self._chains[0]
        is_close = first.search and self._fewest_unmet <= _CLOSE * len(first.groups.goals)
        return {first: max(first.share(3), 0.5) if is_close else first.share(1) / 4}

    def shares_after_a_plan(self) -> dict[SearchWorker, float]:
        shares: dict[SearchWorker, float] = {}
        if self._chains:
            share = self._annealings_share()
            shares = dict.fromkeys(self._chains if share > _ON_TRIAL else self._chains[:1], share)
        search = self._neighbourhood.search
        if self._meter.work >= WORK_BEFORE_IMPROVING and not (search and search.is_spent):
            shares[self._neighbourhood] = self._neighbourhood.share(3)
        return shares

    def _is_tight(self) -> bool:
        """If not, inserting steps seldom finds a first plan that the greedy searches do not."""
        return not self._task.features.isdisjoint([Feature.NUMBERS, Feature.CONSTRAINTS])

    def _annealings_share(self) -> float:
        has_paid = any(chain.gained_at for chain in self._chains)
        return max(_ONCE_PAID * has_paid, *(chain.share(8) for chain in self._chains))

    def _begin_annealing(self) -> None:
        due = max(WORK_BEFORE_IMPROVING, WORK_TO_GROUP * self._task.size)
        if self._meter.work < due or not self._can_group:
            return
        from goap.planning.search.local.groups import OperatorGroups, can_group

        self._can_group = can_group(self._task)
        if self._can_group:
            groups = OperatorGroups(self._task, self._meter)
            self._chains.append(_AnnealingWorker(self._task, self._meter, groups, 0))
