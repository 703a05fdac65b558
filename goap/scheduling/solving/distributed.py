"""Searches a shop on an executor, in epochs between which the workers share their best schedule."""

from __future__ import annotations

import math
import pickle
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ALL_COMPLETED, FIRST_COMPLETED, Executor, Future, wait
from dataclasses import replace
from itertools import count

from goap.core.deadlines import Deadline
from goap.core.errors import InternalError
from goap.core.executors import submitted
from goap.core.options import Options, limit_that_stops
from goap.core.result import Limit, Result
from goap.scheduling.model.shop import Shop
from goap.scheduling.solving.remote_search import RemoteSearch
from goap.scheduling.solving.solver import Findings, ShopSolver
from goap.scheduling.solving.warm_starts import WarmStart, slots_of

_LOCAL_SHARE, _MOST_LOCAL_SECONDS = 0.1, 5
"""For a first schedule. If that is hard to find, the workers look for it."""
_EPOCH_SHARES = 0.7, 0.5, 1
"""Each of what is left. Local search cools over its whole time, so it gains from one long run."""
_SECONDS_BETWEEN_REPORTS = 0.1
_JOBS_PER_SEED = 2**24
_LATE = "did not answer in time"


class DistributedSolver:
    """One solve of a shop by several workers.

    A solver in this process finds the first schedule, checks what the workers send, and settles the
    status. So there is an answer whatever becomes of them.
    """

    def __init__(
        self,
        shop: Shop,
        options: Options,
        start: WarmStart | None = None,
        *,
        executor: Executor,
        workers: int,
    ) -> None:
        self._options, self._start = options, start
        self._executor, self._workers = executor, workers
        steps = options.max_expansions
        self._is_repeatable = steps is not None
        if steps is not None and options.mode != "fast":
            steps = int(steps * _LOCAL_SHARE)
        self._local = ShopSolver(shop, replace(options, mode="fast", max_expansions=steps), start)
        self._pending: list[Future[Findings | Exception | None]] = []
        self._jobs = 0
        self._losses: Counter[str] = Counter()
        self._stops: list[Limit | None] = []
        """What stopped each job that has answered since this epoch began."""

    def run(self) -> Result:
        local = self._local
        if self._options.mode == "fast":
            return local.run()
        if self._options.engine == "cpsat":
            from goap.scheduling.exact.cpsat.limits import refuse_unmodelled

            refuse_unmodelled(local.shop)
        seconds = min(self._options.seconds * _LOCAL_SHARE, _MOST_LOCAL_SECONDS)
        local.advance(math.inf if self._is_repeatable else seconds)
        if local.stopped_by not in ("time", "interrupt"):
            try:
                local.stopped_by = limit_that_stops(self._run_epochs) or local.stopped_by
                self._merge_answers()
            finally:
                for future in self._pending:
                    future.cancel()
        if self._pending and local.stopped_by != "interrupt" and not self._is_settled:
            self._losses[_LATE] += len(self._pending)
        local.is_over = True
        result = local.result()
        losses = (f"{n:,} of {self._jobs:,} jobs {how}" for how, n in sorted(self._losses.items()))
        return replace(result, explanation="; ".join([result.explanation, *losses]))

    @property
    def _is_settled(self) -> bool:
        return self._local.is_optimal() or self._local.is_impossible

    def _run_epochs(self) -> None:
        local, is_out_of_time = self._local, not self._is_repeatable
        for seconds, steps in self._epochs():
            if self._is_settled:
                return
            if not local.seconds_left:
                local.stopped_by = "time"
                return
            if steps == 0:
                continue
            self._stops.clear()
            deadline = Deadline(seconds)
            self._submit(deadline, steps)
            self._await_answers(deadline)
            is_out_of_time |= bool(self._pending) or "time" in self._stops
            if not (self._pending or {"time", "expansions"} & {*self._stops}):
                # All failed, or ended by themselves, as they would again.
                local.stopped_by = next(filter(None, self._stops), None)
                return
        local.stopped_by = "time" if is_out_of_time else "expansions"

    def _epochs(self) -> Iterator[tuple[float, int | None]]:
        """The seconds of each, and the steps of all its jobs together."""
        local, most_steps = self._local, self._options.max_expansions
        if most_steps is not None:
            # The clock may end such a solve, but must not shape it.
            for share in _EPOCH_SHARES:
                yield local.seconds_left, int(max(most_steps - local.steps, 0) * share)
        elif self._options.seconds == math.inf:
            yield from ((2.0**number, None) for number in count())
        else:
            yield from ((local.seconds_left * share, None) for share in _EPOCH_SHARES)

    def _submit(self, deadline: Deadline, steps: int | None) -> None:
        # An answer needs time to travel.
        seconds = deadline.seconds - min(0.05 + deadline.seconds / 20, deadline.seconds / 2, 2)
        until, best = time.time() + seconds, self._local.best()
        start = WarmStart(slots_of(best), best) if best else self._start
        shop_and_start = pickle.dumps((self._local.shop, start))
        jobs = self._workers if steps is None else min(self._workers, steps)
        for number in range(jobs):
            self._jobs += 1
            options = replace(
                self._options,
                time_limit=seconds,
                max_expansions=None if steps is None else (steps + number) // jobs,
                seed=(int(self._options.seed) * _JOBS_PER_SEED + self._jobs) % 2**64,
                progress=None,
            )
            job = RemoteSearch(shop_and_start, options, until)
            self._pending.append(submitted(self._executor, job))
            if not deadline.left:
                return

    def _await_answers(self, deadline: Deadline) -> None:
        """A job that is overdue stays pending, so that a later epoch can still use its answer."""
        when = ALL_COMPLETED if self._is_repeatable else FIRST_COMPLETED
        while self._pending and deadline.left and not self._is_settled:
            wait(self._pending, min(deadline.left, _SECONDS_BETWEEN_REPORTS), when)
            # Which of two equal schedules is kept must not depend on which came first.
            if not self._is_repeatable or all(future.done() for future in self._pending):
                self._merge_answers()
            self._local.report_progress()

    def _merge_answers(self) -> None:
        answers = {future: self._findings(future) for future in self._pending if future.done()}
        # The best goes first, which spares checking the others. Ties go by the order of submission.
        for findings in sorted(filter(None, answers.values()), key=lambda it: it.levels):
            self._local.merge(findings)
            self._stops.append(findings.stopped_by)
        self._pending = [future for future in self._pending if future not in answers]

    def _findings(self, future: Future[Findings | Exception | None]) -> Findings | None:
        """An error of the search is raised. One of the executor only loses the job."""
        if future.cancelled():
            self._losses["were cancelled by the executor"] += 1
        elif isinstance(error := future.exception(), InternalError):
            raise error
        elif error is not None:
            self._losses[f"were lost to {type(error).__name__}"] += 1
        elif isinstance(answer := future.result(), Exception):
            raise answer
        elif answer is None:
            self._losses["began too late to search"] += 1
            self._stops.append("time")
        else:
            return answer
        return None
