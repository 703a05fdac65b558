"""Runs a batch's jobs, so that none that fails, or kills its process, takes another with it."""

from __future__ import annotations

import logging
import signal
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    as_completed,
    wait,
)
from contextlib import suppress
from typing import TypeAlias

from goap.core.errors import GoapError
from goap.core.executors import submitted
from goap.core.result import Result

Outcome: TypeAlias = Result | BaseException
Job: TypeAlias = Callable[[], Outcome]


class Outcomes:
    """The results and errors of a batch's jobs, as they come in."""

    def __init__(self, total: int, report: Callable[[int], object]) -> None:
        self._total, self._report = total, report
        self._known: dict[int, Outcome] = {}

    def add(self, number: int, outcome: Outcome) -> None:
        self._known[number] = outcome
        try:
            self._report(len(self._known))
        except Exception:
            logging.getLogger("goap").exception("the progress function failed; the batch goes on")
            self._report = lambda done: None

    def in_order(self) -> list[Outcome]:
        missing = GoapError("the batch was interrupted before this problem was solved")
        return [self._known.get(number, missing) for number in range(self._total)]


def run_on(executor: Executor, jobs: Sequence[Job], outcomes: Outcomes) -> None:
    """Dask blames all the jobs of a worker that dies, so several such are tried one by one."""
    numbers: dict[Future[Outcome], int] = {}
    suspects: dict[int, Outcome] = {}
    try:
        with suppress(KeyboardInterrupt):
            for number, job in enumerate(jobs):
                numbers[submitted(executor, job)] = number
            for future in as_completed(numbers):
                if type(outcome := _outcome(future)).__name__ == "KilledWorker":
                    suspects[numbers[future]] = outcome
                else:
                    outcomes.add(numbers[future], outcome)
            for number, outcome in suspects.items():
                if len(suspects) > 1:
                    numbers[future := submitted(executor, jobs[number])] = number
                    outcome = _outcome(future)
                outcomes.add(number, outcome)
    finally:
        for future in numbers:
            future.cancel()


def run_in_processes(jobs: Sequence[Job], workers: int, outcomes: Outcomes) -> None:
    """A process that dies breaks its pool. The jobs that were in it are then tried one by one."""
    waiting = deque(enumerate(jobs))
    with suppress(KeyboardInterrupt):
        while waiting:
            suspects = _run_until_broken(waiting, workers, 2 * workers, outcomes)
            while suspects:
                for number, _ in _run_until_broken(suspects, 1, 1, outcomes):
                    reason = "the process that was solving this problem died; was it out of memory?"
                    outcomes.add(number, GoapError(reason))


def _run_until_broken(
    waiting: deque[tuple[int, Job]], workers: int, most: int, outcomes: Outcomes
) -> deque[tuple[int, Job]]:
    """Returns the jobs that were lost with the pool. At `most` so many are in it at once."""
    # A pool, since a process for each job would import the planner each time.
    # Unlike the standard pool, loky sends lambdas, and needs no `if __name__ == "__main__"`.
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers, initializer=_leave_ctrl_c_to_the_caller)
    running: dict[Future[Outcome], tuple[int, Job]] = {}
    lost: deque[tuple[int, Job]] = deque()
    try:
        while running or (waiting and not lost):
            while waiting and not lost and len(running) < most:
                entry = waiting.popleft()
                running[submitted(pool, entry[1])] = entry
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                entry, outcome = running.pop(future), _outcome(future)
                if isinstance(outcome, BrokenExecutor):
                    lost.append(entry)
                else:
                    outcomes.add(entry[0], outcome)
    finally:
        pool.shutdown(kill_workers=bool(running))
    return lost


def _leave_ctrl_c_to_the_caller() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _outcome(future: Future[Outcome]) -> Outcome:
    try:
        return future.exception() or future.result()
    except CancelledError:
        return GoapError("the executor cancelled this problem")
