"""The A* searches that take turns at a proof, and how much work each gets.

LM-cut needs no preparation, so it has easy tasks to itself. Then pattern databases join in with a
search of their own. Neither is better everywhere, so they get most of the work while their
lower bound is ahead, and little if it stays below what LM-cut had before they began.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from goap.grounding.task import Relaxation, Task
from goap.model.result import HeuristicName
from goap.runtime.meter import Meter
from goap.search.astar import AStar
from goap.search.base import Search
from goap.search.heuristic import Heuristic
from goap.search.hmax import HMax
from goap.search.lmcut import LandmarkCut
from goap.search.space import Space
from goap.search.stubborn import Stubborn
from goap.search.uniform import UniformCost

if TYPE_CHECKING:
    from goap.abstraction.partitioning import Partitioner

HEAD_START = 30_000_000, 10_000
"""The work that LM-cut gets first: so much, and so much more for each operator."""
_TRIAL = 500_000_000
"""The work that pattern databases get before they are judged."""
_LEADERS_SHARE, _USUAL_SHARE = 5, 1.3
_SLOWER = 1.8
"""How much longer a unit of LM-cut's work takes."""
_EARLY_PREPARATION, _LATER_PREPARATION = 800_000_000, 0.25
"""Up to the first it gets as much as the search, and then that share of it."""


def admissible_heuristic(name: str, space: Space, relaxation: Relaxation) -> Heuristic:
    """One that needs no preparation."""
    if name == "blind":
        return Heuristic(space)
    return (HMax if name == "hmax" else LandmarkCut)(space, relaxation)


class Provers:
    def __init__(self, name: HeuristicName, task: Task, space: Space, meter: Meter) -> None:
        self._task, self._space, self._meter = task, space, meter
        self._plain_goal = task.plain_goal()
        plain = (
            UniformCost(space)
            if name == "blind"
            else AStar(admissible_heuristic(name, space, task.relaxation))
        )
        self._plain = self._with_pruning(plain)
        self._informed: Search | None = None
        self._partitioner: Partitioner | None = None
        self._is_shared = name == "auto"
        self._joins_at = {"patterns": 0}.get(name)
        if self._is_shared:
            self._joins_at = HEAD_START[0] + HEAD_START[1] * len(task.guard)
        self._credit = 0.0
        """Above zero, it is the pattern databases' turn."""
        self._counted, self._early_bound = (0, 0), 0
        self._bounds: list[tuple[int, int]] = [(0, 0), (0, 0)]
        """Of each search: its bound, and less the work that it took to reach that."""

    def next(self) -> Search:
        """The search whose turn it is, after any preparation that is due."""
        if self._joins_at is not None and self._plain.work >= self._joins_at:
            self._joins_at = None
            self._prepare()
        informed, partitioner = self._informed, self._partitioner
        if informed is None or partitioner is None:
            return self._plain
        if self._is_shared and not self._is_its_turn(informed, informed.work + partitioner.work):
            return self._plain
        due = min(informed.work, _EARLY_PREPARATION + _LATER_PREPARATION * informed.work)
        if partitioner.work <= due:
            partitioner.improve()
        return informed

    def _with_pruning(self, search: Search) -> Search:
        if self._plain_goal:
            search.stubborn = Stubborn(
                self._task, self._plain_goal, self._space.evaluator, self._meter
            )
        return search

    def _prepare(self) -> None:
        from goap.abstraction.groups import find_groups
        from goap.abstraction.partitioning import Partitioner

        if groups := find_groups(self._task, self._meter):
            self._partitioner = Partitioner(self._task, groups, self._space, self._meter)
            self._informed = self._with_pruning(AStar(self._partitioner.lookups))
            self._counted, self._early_bound = (self._plain.work, 0), self._plain.lower_bound()[0]

    def _is_its_turn(self, informed: Search, work: int) -> bool:
        works = self._plain.work, work
        for number, search in enumerate((self._plain, informed)):
            if (bound := search.lower_bound()[0]) > self._bounds[number][0]:
                self._bounds[number] = bound, -works[number]
        is_ahead = self._bounds[1] > self._bounds[0]
        is_hopeless = work > _TRIAL and self._bounds[1][0] < self._early_bound
        share = _LEADERS_SHARE if is_ahead else 1 / _LEADERS_SHARE if is_hopeless else _USUAL_SHARE
        self._credit += share * _SLOWER * (works[0] - self._counted[0]) - (
            works[1] - self._counted[1]
        )
        self._counted = works
        return self._credit >= 0
