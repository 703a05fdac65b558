"""The A* searches that work on a proof, and how much work each gets.

LM-cut needs no preparation, so it has easy tasks to itself. Then pattern databases join in with a
search of their own. Neither is better everywhere, so they get most of the work while their
lower bound is ahead, and little if it stays below what LM-cut had before they began.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from goap.core.result import HeuristicName
from goap.core.runtime.meter import Meter
from goap.planning.grounding.task import Relaxation, Task
from goap.planning.heuristics.base import Heuristic
from goap.planning.heuristics.hmax import HMax
from goap.planning.heuristics.lmcut import LandmarkCut
from goap.planning.search.astar import AStar
from goap.planning.search.base import Search
from goap.planning.search.space import StateSpace
from goap.planning.search.stubborn_sets import StubbornSets
from goap.planning.search.uniform_cost import UniformCost
from goap.planning.solving.workers import SearchWorker

if TYPE_CHECKING:
    from goap.planning.heuristics.pdb.cost_partitioning import SaturatedCostPartitioning

HEAD_START = 30_000_000, 10_000
"""The work that LM-cut gets first: so much, and so much more for each operator."""
_TRIAL = 500_000_000
"""The work that pattern databases get before they are judged."""
_LEADERS_SHARE, _USUAL_SHARE = 5, 1.3
_SLOWER = 1.8
"""How much longer a unit of LM-cut's work takes."""
_EARLY_PREPARATION, _LATER_PREPARATION = 800_000_000, 0.25
"""Up to the first it gets as much as the search, and then that share of it."""


def admissible_heuristic(name: str, space: StateSpace, relaxation: Relaxation) -> Heuristic:
    """One that needs no preparation."""
    if name == "blind":
        return Heuristic(space)
    return (HMax if name == "hmax" else LandmarkCut)(space, relaxation)


class OptimalWorker(SearchWorker):
    def __init__(self, task: Task, meter: Meter) -> None:
        super().__init__(task, meter)
        self._standing = 0, 0

    def note_standing(self) -> tuple[int, int]:
        """Its bound, and less its work in the first round that it was seen to have that."""
        if self.search and (bound := self.search.lower_bound()[0]) > self._standing[0]:
            self._standing = bound, -self.meter.work
        return self._standing

    def _with_pruning(self, search: Search) -> Search:
        if goal := self.task.plain_goal():
            search.stubborn = StubbornSets(self.task, goal, self.space.evaluator, self.meter)
        return search


class AStarWorker(OptimalWorker):
    def __init__(self, task: Task, meter: Meter, heuristic: HeuristicName) -> None:
        super().__init__(task, meter)
        self._heuristic = heuristic

    def prepare(self) -> Search:
        return self.search or self._with_pruning(
            UniformCost(self.space)
            if self._heuristic == "blind"
            else AStar(admissible_heuristic(self._heuristic, self.space, self.task.relaxation))
        )


class PatternWorker(OptimalWorker):
    def __init__(self, task: Task, meter: Meter) -> None:
        super().__init__(task, meter)
        self.has_no_groups = False
        self._partitioner: SaturatedCostPartitioning | None = None

    def prepare(self) -> Search | None:
        from goap.planning.heuristics.pdb.cost_partitioning import SaturatedCostPartitioning
        from goap.planning.heuristics.pdb.mutex_groups import find_groups

        if self._partitioner is None:
            if not (groups := find_groups(self.task, self.meter)):
                self.has_no_groups = True
                return None
            self._partitioner = SaturatedCostPartitioning(self.task, groups, self.space, self.meter)
        search = self.search or self._with_pruning(AStar(self._partitioner.lookups))
        due = min(search.work, _EARLY_PREPARATION + _LATER_PREPARATION * search.work)
        if self._partitioner.work <= due:
            self._partitioner.improve()
        return search


class OptimalWorkers:
    def __init__(self, name: HeuristicName, task: Task, meter: Meter) -> None:
        self._name = name
        self._plain, self._informed = AStarWorker(task, meter, name), PatternWorker(task, meter)
        self._joins_at = HEAD_START[0] + HEAD_START[1] * len(task.guard)
        self._early_bound = 0

    def shares(self) -> dict[SearchWorker, float]:
        """They add up to 1."""
        plain, informed = self._plain, self._informed
        if self._name not in ("auto", "patterns") or informed.has_no_groups:
            return {plain: 1}
        if self._name == "patterns":
            return {informed: 1}
        standing, rival = informed.note_standing(), plain.note_standing()
        if not informed.meter.work:
            self._early_bound = rival[0]
        if plain.meter.work < self._joins_at:
            return {plain: 1}
        is_ahead = standing > rival
        is_hopeless = informed.meter.work > _TRIAL and standing[0] < self._early_bound
        share = _LEADERS_SHARE if is_ahead else 1 / _LEADERS_SHARE if is_hopeless else _USUAL_SHARE
        ratio = share * _SLOWER
        return {informed: ratio / (1 + ratio), plain: 1 / (1 + ratio)}
