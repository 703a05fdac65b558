"""One thread's local search: it takes a method through its stages, a slice of work at a time."""

from __future__ import annotations

from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple

from goap.core.runtime.meter import Meter
from goap.scheduling.construct.dispatch import DispatchRules
from goap.scheduling.construct.semi_active import SemiActiveDecoder
from goap.scheduling.construct.serial_sgs import SerialSGS
from goap.scheduling.encoding.engine import Solution
from goap.scheduling.encoding.problem_data import ProblemData
from goap.scheduling.local_search.annealing import SimulatedAnnealing
from goap.scheduling.local_search.beam import BeamSearch
from goap.scheduling.local_search.genetic import GeneticSearch
from goap.scheduling.local_search.methods import Method, Stage
from goap.scheduling.local_search.sweeps import SweepAnnealing
from goap.scheduling.local_search.tabu import TabuSearch


class Start(NamedTuple):
    """A schedule that is never changed, and if it is known, a list that decodes to it."""

    solution: Solution
    order: list[int] | None = None
    choices: list[tuple[int, ...]] = []  # noqa: RUF012
    fills_gaps: bool = True
    is_by_job: bool = False
    """The list is of whole jobs, or nearly."""


class Worker:
    """It keeps its searches from run to run, so those with a memory go on where they were."""

    def __init__(self, data: ProblemData, rules: DispatchRules, meter: Meter, seed: int) -> None:
        self._data, self._rules, self.meter, self._seed = data, rules, meter, seed
        self._random = Random(seed)
        self._searches: dict[tuple[str, bool], Any] = {}
        self._search: Any = None
        self.method: Method = ()
        self.best = Solution(data)
        """Of all its runs."""
        self.result = Start(self.best)
        """The best of the stages that this run has ended."""
        self._number = self._work = self._stage_ends = 0

    @property
    def is_idle(self) -> bool:
        return self._number >= len(self.method)

    @property
    def progress(self) -> float:
        """The share of the run that is done."""
        if self.is_idle:
            return 1
        done = sum(stage.share for stage in self.method[: self._number])
        if self._search is None:
            return done
        share = self.method[self._number].share
        age: float = 1 - (self._stage_ends - self.meter.work) / (share * self._work)
        return done + share * min(getattr(self._search, "progress", age), 1)

    def begin(self, method: Method, start: Start, work: int) -> None:
        self.method, self.result, self._work = method, start, work
        self._number, self._search = 0, None

    def hurry(self, progress: float) -> None:
        """Go on as if at least this share of the run were done."""
        behind = progress - self.progress
        if behind > 0 and self._search is not None:
            self._stage_ends -= int(behind * self._work)
            if hasattr(self._search, "hurry"):
                self._search.hurry(self._search.progress + behind / self.method[self._number].share)

    def follow(self, leader: Worker) -> None:
        if (
            self.current is not None
            and leader.current is not None
            and self._number == leader._number
        ):
            self._search.follow(leader._search)

    @property
    def current(self) -> Solution | None:
        """Where its annealing stands."""
        return self._search.current if isinstance(self._search, SimulatedAnnealing) else None

    def run(self, work: int, steps: int) -> None:
        work, steps = self.meter.work + work, self.meter.expanded + steps
        while not self.is_idle and self.meter.work < work and self.meter.expanded < steps:
            stage = self.method[self._number]
            if self._search is None:
                self._stage_ends = self.meter.work + max(1, int(stage.share * self._work))
                self._search = self._start(stage, self._stage_ends - self.meter.work)
            is_paced = stage.search not in ("tabu", "genetic")
            until = work if is_paced else min(work, self._stage_ends)
            try:
                self._search.run(until - self.meter.work, steps - self.meter.expanded)
            finally:
                if self._search.best.beats(self.best):
                    self.best = self._copy(self._search.best)
            if self._search.is_finished or (not is_paced and self.meter.work >= self._stage_ends):
                self._end(stage)

    def _end(self, stage: Stage) -> None:
        search, self._search = self._search, None
        self._number += 1
        if not self.result.solution.beats(search.best):
            order, choices = search.best_list() if hasattr(search, "best_list") else (None, [])
            is_by_job = stage.search in ("beam", "orders", "passing")
            self.result = Start(
                self._copy(search.best), order, choices, stage.fills_gaps, is_by_job
            )

    def _start(self, stage: Stage, work: int) -> Any:
        data, meter, seed, solution = self._data, self.meter, self._seed, self.result.solution
        if stage.search == "tabu":
            known = self._searches.get(("tabu", False))
            # Alone, it goes on with its own elite, so that the threads search different regions.
            if known and solution.beats(known.best) and self._number:
                del self._searches["tabu", False]
            return self._kept("tabu", lambda: TabuSearch(solution, meter, seed))
        if stage.search == "genetic":
            urgency = self._rules.work_left
            return self._kept("genetic", lambda: GeneticSearch(solution, meter, seed, urgency))
        if stage.search == "sweeps":
            search = self._kept("sweeps", lambda: SweepAnnealing(data, meter, seed))
            search.begin(solution, work, stage.cooling)
        elif stage.search == "beam":
            search = self._kept("beam", lambda: BeamSearch(SemiActiveDecoder(data, meter)))
            # No one estimate is best on every shop, so each run has its own.
            search.begin(solution, work, self._random.uniform(0.3, 2), self._random.uniform(0.5, 3))
        else:
            decoder = SerialSGS if stage.fills_gaps else SemiActiveDecoder
            search = self._kept(
                "annealing",
                lambda: SimulatedAnnealing(decoder(data, meter), seed),
                stage.fills_gaps,
            )
            search.begin(*self._list_for(stage), stage.search, work, stage.cooling, stage.is_convex)
        return search

    def _list_for(self, stage: Stage) -> tuple[list[int], list[tuple[int, ...]]]:
        if stage.is_convex:
            return self._rules.by_due_date, []
        start = self.result
        is_by_job = stage.search != "steps"
        if (
            start.order is not None
            and start.fills_gaps == stage.fills_gaps
            and start.is_by_job >= is_by_job
        ):
            return start.order, start.choices
        if is_by_job:
            return self._rules.by_job(start.solution.job_finishes()), []
        return self._rules.by_start(*start.solution.columns()[:2])

    def _kept(self, name: str, make: Callable[[], Any], fills_gaps: bool = False) -> Any:
        if (name, fills_gaps) not in self._searches:
            self._searches[name, fills_gaps] = make()
        return self._searches[name, fills_gaps]

    def _copy(self, solution: Solution) -> Solution:
        copy = Solution(self._data)
        copy.copy_from(solution)
        return copy
