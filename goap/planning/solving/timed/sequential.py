"""The classical searches, on a task of compressed actions with time left out.

They are the quickest way to a first sequence, which the temporal network then times. And if every
step's effects are pending and the timeline only opens and closes windows, then any timed plan, in
order of its starts, is a plan of this task. So their bounds on the cost and their proofs hold too.
"""

from __future__ import annotations

from goap.core.options import Options
from goap.core.runtime.meter import Meter
from goap.planning.explain.unsolvable import explain_unsolvable
from goap.planning.search.base import Search
from goap.planning.solving.optimal import OptimalWorkers
from goap.planning.solving.satisficing import SatisficingWorkers
from goap.planning.solving.timed.finder import PlanFinder
from goap.planning.solving.timed.tracker import TimedTracker
from goap.planning.solving.tracker import SolutionTracker
from goap.planning.solving.workers import SearchWorker, SharedBounds, run_in_turn


class SequentialSearches:
    """A satisficing search until it has a sequence, and then an optimal one if its bound counts."""

    def __init__(
        self, finder: PlanFinder, tracker: TimedTracker, meter: Meter, options: Options
    ) -> None:
        self._finder, self._tracker, self._meter = finder, tracker, meter
        timed = finder.timed
        self._grounded, source = timed.grounded, timed.snaps.windows.problem
        has_moments = any(action.at_start is not None for action in source.actions.values())
        self._is_a_relaxation = not (has_moments or source.timeline or timed.timing.is_pddl)
        self._satisficing: SatisficingWorkers | None = SatisficingWorkers(
            self._grounded.task, meter
        )
        self._optimal: OptimalWorkers | None = None
        if self._is_a_relaxation and timed.timing.objective[0].cost:
            self._optimal = OptimalWorkers(options.heuristic, self._grounded.task, meter)
        self._exhausted: Search | None = None

    @property
    def has_work(self) -> bool:
        return bool(self._satisficing or self._optimal)

    def stop_satisficing(self) -> None:
        self._satisficing = None

    def take_turn(self, work: int) -> None:
        workers = self._satisficing or self._optimal
        shares = workers.shares() if workers else {}
        for worker, share in shares.items():
            worker.credit += int(work * share) + 1
        due = [worker for worker in shares if worker.credit > 0]
        run_in_turn(due, SharedBounds(None, None), self._meter, self._collect)

    def why_unsolvable(self) -> str | None:
        """If that is so even with time left out."""
        if self._exhausted is None:
            return None
        problem = self._finder.timed.snaps.problem
        return explain_unsolvable(problem, self._grounded, self._exhausted.blocked, self._meter)

    def _collect(self, worker: SearchWorker) -> bool:
        search, is_first = worker.search, self._satisficing is not None
        if search is None:
            return False
        if worker.undefined is not None:
            if self._is_a_relaxation:
                strict = SolutionTracker(
                    self._finder.timed.snaps.problem, self._meter.check, lambda: None
                )
                strict.report_undefined(self._grounded, *worker.undefined.args)
            self._satisficing = self._optimal = None
            return True
        if not is_first:
            weight = self._finder.timed.timing.objective[0].cost
            self._tracker.raise_bound((weight * self._grounded.units.join(*search.lower_bound()),))
        operators, worker.found = worker.found, None
        if operators is not None:
            self._finder.adopt(operators)
        elif search.exhausted and is_first and self._is_a_relaxation:
            self._exhausted, self._tracker.is_proven = search, True
        if search.exhausted or (is_first and operators is not None):
            self._satisficing, self._optimal = None, self._optimal if is_first else None
            return True
        return False
