"""Finds the method that suits a shop by trying them, and gives the winner the rest of the time.

This is successive halving (Jamieson and Talwalkar, 2016). All methods get a little work, and the
better half goes on to the next level with four times as much, each from its own best schedule. When
the time limit draws near, all workers run the leading method once, with all that is left.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import cycle

from goap.scheduling.local_search.methods import Method, head_start, polished
from goap.scheduling.local_search.worker import Start, Worker

_GROWTH = 4
_MOST_WORK = 2**46
_LARGEST_TRIAL = 0.11
"""Of the work that is left. A level that would take more gives way to the final run."""
_FINAL_SHARE = 0.96
_MEETINGS = 40
"""How often, in a run that they all share, the workers compare where they stand."""


class Contest:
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
        self._leading = list(methods)
        self._bests = dict.fromkeys(methods, start)
        self._reported: set[Method] = set()
        self._running: dict[Worker, Method] = {}
        self._final_from: float | None = None
        self._meetings = 0
        self._is_polishing = False

    def before_round(self, workers: Sequence[Worker], work: int) -> None:
        """These workers are about to do so much each."""
        for worker, method in list(self._running.items()):
            if worker.is_idle:
                del self._running[worker]
                self._reported.add(method)
                if not self._bests[method].solution.beats(worker.result.solution):
                    self._bests[method] = worker.result
        is_shared = len(self._leading) == 1
        if self._reported >= {*self._leading} and not (
            is_shared and self._running.keys() & {*workers}
        ):
            self._next_level()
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

    def _next_level(self) -> None:
        ranked = sorted(self._leading, key=self._standing)
        self._leading = ranked[: max(2, 2 * len(ranked) // 3)]
        self._running.clear()
        self._reported.clear()
        self._meetings = 0
        spent = self._time_spent()
        if self._final_from is not None:
            # The time has outlasted the final run.
            rate = self._work / max(spent - self._final_from, 1e-3)
            self._work = int(min(max(rate * (_FINAL_SHARE - spent), 10_000_000), self._work))
            self._final_from, self._is_polishing = spent, spent > 0.85
            return
        self._work = min(self._work * _GROWTH, _MOST_WORK)
        turns = -(-len(self._leading) // len(self._workers))
        if turns * self._work > _LARGEST_TRIAL * self._work_left or spent > 0.25:
            self._leading, self._final_from = ranked[:1], spent
            self._work = max(int(_FINAL_SHARE * self._work_left), 1_000_000)

    def _standing(self, method: Method) -> tuple[float, ...]:
        violation, first, *others = self._bests[method].solution.ranking
        return violation, first * (1 - head_start(method)), *others

    def _keep_together(self) -> None:
        """One that has missed rounds catches up, and all do if the time would not last."""
        progress = max((worker.progress for worker in self._running), default=1)
        if self._final_from is not None:
            due = (self._time_spent() - self._final_from) / max(
                _FINAL_SHARE - self._final_from, 0.01
            )
            progress = max(progress, due)
        for worker in self._running:
            worker.hurry(progress)
        if progress * _MEETINGS >= self._meetings + 1:
            self._meetings = int(progress * _MEETINGS)
            standings = {w: w.current.ranking for w in self._running if w.current is not None}
            ranked = sorted(standings, key=standings.__getitem__)
            half = len(ranked) // 2
            for worker, leader in zip(
                ranked[len(ranked) - half :], cycle(ranked[: max(1, half // 2)])
            ):
                worker.follow(leader)
