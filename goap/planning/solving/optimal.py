"""The A* searches that work on a proof, and how much work each gets.

LM-cut needs no preparation, so it has easy tasks to itself. Then pattern databases join in with a
search of their own. Neither is better everywhere, so they get most of the work while their
lower bound is ahead, and little if it stays below what LM-cut had before they began.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from goap.core.runtime.meter import Meter
from goap.planning.grounding.features import require_support
from goap.planning.grounding.task import Task
from goap.planning.heuristics.base import Heuristic
from goap.planning.heuristics.registry import heuristic_class
from goap.planning.search.base import Search
from goap.planning.search.registry import optimal_search
from goap.planning.search.stubborn_sets import StubbornSets
from goap.planning.solving.workers import SearchWorker

if TYPE_CHECKING:
    from goap.planning.heuristics.pdb.cost_partitioning import SaturatedCostPartitioning
    from goap.planning.search.beam import BeamSearch

_WITH_PATTERNS = "auto", "patterns"
HEAD_START = 30_000_000, 10_000
"""The work that LM-cut gets first: so much, and so much more for each operator."""
BEAMS_DELAY, _BEAMS_TRIAL = 20_000, 50_000_000
"""It is slow to prepare, so the others first get so much work for each node and operator."""
_TRIAL = 500_000_000
"""The work that pattern databases get before they are judged."""
_LEADERS_SHARE, _USUAL_SHARE = 5, 1.3
_SLOWER = 1.8
"""How much longer a unit of LM-cut's work takes."""
_EARLY_PREPARATION, _LATER_PREPARATION = 800_000_000, 0.25
"""Up to the first it gets as much as the search, and then that share of it."""


def plain_heuristic(name: str) -> type[Heuristic]:
    """The one that runs with no preparation: where pattern databases are wanted, that is LM-cut."""
    return heuristic_class("lmcut" if name in _WITH_PATTERNS else name)


class OptimalWorker(SearchWorker):
    """Runs a search that proves lower bounds, with stubborn sets where they are sound."""

    def __init__(self, task: Task, meter: Meter) -> None:
        super().__init__(task, meter)
        self._progress = 0, 0

    def note_progress(self) -> tuple[int, int]:
        """Its lower bound, and minus the work that it took to reach it. Greater is better."""
        if self.search and (bound := self.search.lower_bound()[0]) > self._progress[0]:
            self._progress = bound, -self.meter.work
        return self._progress

    def _search_with(self, heuristic: Heuristic) -> Search:
        search = optimal_search(heuristic)
        if self.task.features <= StubbornSets.supports:
            search.stubborn = StubbornSets(self.task, self.space.evaluator, self.meter)
        return search


class AStarWorker(OptimalWorker):
    """Runs A* with a heuristic that needs no preparation."""

    def __init__(self, task: Task, meter: Meter, heuristic: type[Heuristic]) -> None:
        super().__init__(task, meter)
        self._heuristic = heuristic

    def prepare(self) -> Search:
        return self.search or self._search_with(self._heuristic(self.space))


class PatternWorker(OptimalWorker):
    """Runs A* with pattern databases, and improves them between its slices."""

    def __init__(self, task: Task, meter: Meter) -> None:
        super().__init__(task, meter)
        self.has_no_groups = False
        self._partitioning: SaturatedCostPartitioning | None = None

    def prepare(self) -> Search | None:
        from goap.planning.heuristics.pdb.cost_partitioning import SaturatedCostPartitioning
        from goap.planning.heuristics.pdb.mutex_groups import find_groups

        if self._partitioning is None:
            if not (groups := find_groups(self.task, self.meter)):
                self.has_no_groups = True
                return None
            self._partitioning = SaturatedCostPartitioning(groups, self.space, self.meter)
        search = self.search or self._search_with(self._partitioning.heuristic)
        due = min(search.work, _EARLY_PREPARATION + _LATER_PREPARATION * search.work)
        if self._partitioning.work <= due:
            self._partitioning.improve()
        return search


class BeamWorker(OptimalWorker):
    """Runs beam search with dominance, on a task that has numbers."""

    search: BeamSearch | None

    def prepare(self) -> Search:
        from goap.planning.grounding.trends import Trends
        from goap.planning.heuristics.goal_sum import GoalSum
        from goap.planning.search.beam import BeamSearch

        if self.search is not None:
            return self.search
        trends = Trends(self.task, self.meter)
        return BeamSearch(GoalSum(self.space, trends), trends)

    def share(self, work: int, best_bound: int) -> float:
        """It gets more while no other search has proven more."""
        is_spent = self.search is not None and self.search.is_spent
        if is_spent or work < BEAMS_DELAY * (len(self.task.nodes.kind) + len(self.task.guard)):
            return 0
        is_leading = self.meter.work < _BEAMS_TRIAL or self.note_progress()[0] >= best_bound
        return 0.5 if is_leading else 0.1


class OptimalWorkers:
    """The workers for a choice of heuristic, and the share of the work that each gets."""

    def __init__(self, name: str, task: Task, meter: Meter) -> None:
        self._name, heuristic = name, plain_heuristic(name)
        # At once, and not in its first turn, which an easy task never gives it.
        require_support(name, heuristic.supports, task.features)
        self._plain = AStarWorker(task, meter, heuristic)
        self._patterns = PatternWorker(task, meter)
        self._joins_at = HEAD_START[0] + HEAD_START[1] * len(task.guard)
        self._early_bound = 0

    def shares(self) -> dict[SearchWorker, float]:
        """They add up to 1."""
        plain, patterns = self._plain, self._patterns
        if self._name not in _WITH_PATTERNS or patterns.has_no_groups:
            return {plain: 1}
        if self._name == "patterns":
            return {patterns: 1}
        progress, rival = patterns.note_progress(), plain.note_progress()
        if not patterns.meter.work:
            self._early_bound = rival[0]
        if plain.meter.work < self._joins_at:
            return {plain: 1}
        is_ahead = progress > rival
        is_hopeless = patterns.meter.work > _TRIAL and progress[0] < self._early_bound
        share = _LEADERS_SHARE if is_ahead else 1 / _LEADERS_SHARE if is_hopeless else _USUAL_SHARE
        ratio = share * _SLOWER
        return {patterns: ratio / (1 + ratio), plain: 1 / (1 + ratio)}
