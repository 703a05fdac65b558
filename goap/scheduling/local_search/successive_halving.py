"""Finds the method that suits a shop by trying them, and gives the winner the rest of the time.

This is successive halving (Jamieson and Talwalkar, 2016). All methods get a little work, and the
better ones go on to the next rung with four times as much, each from its own best schedule. When
the time limit draws near, all workers run the leading method once, with all that is left.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import cycle
from math import isinf

from goap.scheduling.local_search.methods import Method, cools, expected_gain, polished
from goap.scheduling.local_search.worker import Start, Worker

_GROWTH = 4
_LEAST_FINAL_WORK, _DECISIVE_WORK, _MOST_WORK = 1_000_000, 2_000_000_000, 2**46
_SMALLEST_TRIAL = 0.04
"""Of the work that is left. The first rung says little, so all go on if that costs no more."""
_LARGEST_TRIAL = 0.11
"""Of the work that is left. A rung that would take more gives way to the final run."""
_LATEST_TRIAL, _TOO_LATE_TO_START, _FINAL_SHARE = 0.35, 0.85, 0.96
"""Of the time. The clock changes the course of a search only if that is slower than expected."""
_MEETINGS = 40
"""How often, in a run that they all share, the workers compare where they stand."""


class SuccessiveHalving:
    """Tells workers what to run. It is asked only between rounds, while none of them is running."""

    def __init__(
        self,
        methods: Sequence[Method],
        workers: Sequence[Worker],
        start: Start,
        first_work: int,
        all_work: float,
        time_spent: Callable[[], float],
    ) -> None:
        """`all_work` is what one worker is expected to do, and `time_spent` a share of its time."""
        self._workers, self._work, self._work_left = workers, first_work, all_work
        self._time_spent = time_spent
        self._leading, self._start = list(methods), start
        self._bests, self._before = dict.fromkeys(methods, start), dict.fromkeys(methods, start)
        self._reported: set[Method] = set()
        self._running: dict[Worker, Method] = {}
        self._rung_began, self._meetings = 0.0, 0
        self._is_first, self._is_final, self._is_polishing = True, False, False

    def before_round(self, workers: Sequence[Worker], work: int) -> None:
        """These workers are about to do so much each."""
        for worker, method in list(self._running.items()):
            if worker.is_idle:
                del self._running[worker]
                self._reported.add(method)
                if not self._bests[method].solution.beats(worker.result.solution):
                    self._bests[method] = worker.result
        is_awaited = len(self._leading) == 1 and any(worker in self._running for worker in workers)
        if self._reported.issuperset(self._leading) and not is_awaited:
            self._next_rung()
        for worker in workers:
            if worker not in self._running and not (len(self._leading) == 1 and self._reported):
                self._assign(worker)
        if len(self._leading) == 1:
            self._keep_together()
        self._work_left -= work

    def _assign(self, worker: Worker) -> None:
        """A method that nobody has run yet, or else a second try of the first that is not done."""
        runs = list(self._running.values())
        method = min(self._leading, key=lambda m: (m in self._reported, runs.count(m)))
        self._running[worker] = method
        stages = polished(method) if self._is_polishing else method
        worker.begin(stages, self._bests[method], self._work)

    def _next_rung(self) -> None:
        spent, began = self._time_spent(), self._rung_began
        self._rung_began, self._meetings = spent, 0
        self._running.clear()
        self._reported.clear()
        if self._is_final:
            # The time has outlasted the final run.
            rate = self._work / max(spent - began, 1e-3)
            self._work = int(min(max(rate * (1 - spent) / 2, _LEAST_FINAL_WORK), self._work))
            self._is_polishing = spent > _TOO_LATE_TO_START
            return
        self._leading.sort(key=self._standing)
        self._before = dict(self._bests)
        self._work = min(self._work * _GROWTH, _MOST_WORK)
        if not (self._is_first and self._next_share() < _SMALLEST_TRIAL):
            least = 2 if self._work < _DECISIVE_WORK else 1
            del self._leading[max(least, 2 * len(self._leading) // 3) :]
        # One that does not cool keeps what it learns, so it loses by each trial of another.
        is_clear = not (self._is_first or cools(self._leading[0]) or isinf(self._work_left))
        self._is_first = False
        is_slow = spent + _GROWTH * (spent - began) > _LATEST_TRIAL
        if is_clear or is_slow or self._next_share() > _LARGEST_TRIAL:
            del self._leading[1:]
            self._is_final = True
            self._work = max(int(_FINAL_SHARE * self._work_left), _LEAST_FINAL_WORK)

    def _next_share(self) -> float:
        """How much of the work that is left the next rung would take."""
        turns = -(-len(self._leading) // len(self._workers))
        return turns * self._work / max(self._work_left, 1)

    def _standing(self, method: Method) -> tuple[float, ...]:
        """Of those that have found nothing, the last goes first: it alone keeps the first list."""
        best = self._bests[method]
        violation, first, *others = best.solution.ranking
        before = self._before[method].solution.ranking[1]
        recent_gain = max(0, 1 - first / before) if before > 0 else 0
        is_adrift = best is self._start and method != next(reversed(self._bests))
        return violation, first * (1 - expected_gain(method, recent_gain)), *others, is_adrift

    def _keep_together(self) -> None:
        """One that has missed rounds catches up, and all do if the time would not last."""
        progress = max((worker.progress for worker in self._running), default=1)
        if self._is_final:
            length = max((1 if self._is_polishing else _FINAL_SHARE) - self._rung_began, 0.01)
            progress = max(progress, (self._time_spent() - self._rung_began) / length)
        for worker in self._running:
            worker.hurry(progress)
        if progress * _MEETINGS >= self._meetings + 1:
            self._meetings = int(progress * _MEETINGS)
            standings = {w: w.current.ranking for w in self._running if w.current is not None}
            ranked = sorted(standings, key=standings.__getitem__)
            behind, ahead = ranked[(len(ranked) + 1) // 2 :], ranked[: max(1, len(ranked) // 4)]
            for worker, leader in zip(behind, cycle(ahead)):
                worker.follow(leader)
