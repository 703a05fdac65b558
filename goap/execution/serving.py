"""Runs in a service: awaited on the caller's loop, or picked up by a worker."""

from __future__ import annotations

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from datetime import UTC, datetime
from functools import partial

from goap.core.errors import GoapError, InputError
from goap.core.loops import CALLER, Caller, Cancelled
from goap.execution.calls import in_thread
from goap.execution.errors import BusyError
from goap.execution.run import Run

_LOG = logging.getLogger("goap")
_LONGEST_BACKOFF_SECONDS = 300


async def in_the_background(advance: Callable[[], Run]) -> Run:
    """A run has a thread of its own, so one that blocks holds up neither the loop nor another."""
    caller = Caller(asyncio.get_running_loop())
    work = asyncio.wrap_future(in_thread(partial(_for, caller, advance)))
    # Or asyncio would log the error of a run that nobody waits for any more.
    work.add_done_callback(lambda done: done.cancelled() or done.exception())
    try:
        await asyncio.wait([work])
    except asyncio.CancelledError:
        caller.cancel()
        # Until then it holds the run's lock.
        await asyncio.wait([work])
        raise
    finally:
        caller.cancel()
    run: Run | None = work.result()
    if run is None:
        raise asyncio.CancelledError
    return run


def _for(caller: Caller, advance: Callable[[], Run]) -> Run | None:
    CALLER.set(caller)
    try:
        return advance()
    except Cancelled:
        return None


class Server:
    """Resumes the runs of one store that are answered, due, or without a process."""

    def __init__(
        self, find: Callable[[], list[Run]], resume: Callable[[str], Run], capacity: int
    ) -> None:
        """`find` gives the runs that are not over."""
        self._find, self._resume, self._capacity = find, resume, capacity
        self._caller = Caller()
        self._running: dict[str, Future[Run | None]] = {}
        self._troubles: dict[str, tuple[int, float]] = {}
        """For each run that could not be advanced, how often, and when to try again."""
        self._turns: dict[str, float] = {}
        self._last_fault = ""

    def serve(self, interval: float, stop: threading.Event) -> None:
        try:
            while not stop.is_set():
                self._collect()
                self._start_what_is_due(interval)
                stop.wait(interval)
        finally:
            self._caller.cancel()
            wait(self._running.values())

    def _start_what_is_due(self, interval: float) -> None:
        try:
            due = [run.id for run in self._find() if _can_go_on(run)]
            self._last_fault = ""
        except GoapError as error:
            # The store may be down for a while, or not yet made.
            if str(error) != self._last_fault:
                _LOG.warning("%s; trying again every %g s", error, interval)
            due, self._last_fault = [], str(error)
        now = time.monotonic()
        self._turns = {run: self._turns.get(run, 0) for run in due}
        # Whichever has waited longest, so that runs which others hold cannot take every place.
        for run in sorted(due, key=self._turns.__getitem__):
            is_free = run not in self._running and self._troubles.get(run, (0, 0))[1] <= now
            if is_free and len(self._running) < self._capacity:
                self._turns[run] = now
                self._running[run] = in_thread(
                    partial(_for, self._caller, partial(self._resume, run))
                )

    def _collect(self) -> None:
        for run, work in [pair for pair in self._running.items() if pair[1].done()]:
            del self._running[run]
            failures, error = self._troubles.pop(run, (0, 0))[0], work.exception()
            if error is not None and not isinstance(error, BusyError):
                seconds = min(2 ** min(failures, 10), _LONGEST_BACKOFF_SECONDS)
                self._troubles[run] = failures + 1, time.monotonic() + seconds
                trace = None if isinstance(error, GoapError) else error
                _LOG.warning(
                    "run %r: %s; trying again in %d s", run, error, seconds, exc_info=trace
                )


def check_serving(interval: object, capacity: object) -> None:
    if not (isinstance(interval, int | float) and 0 < interval < 1e9):
        raise InputError("the interval is some seconds")
    if type(capacity) is not int or capacity < 1:
        raise InputError("capacity is a whole number of at least 1")


def _can_go_on(run: Run) -> bool:
    if run.question is None:
        return True
    expires = run.question.get("expires")
    return expires is not None and datetime.fromisoformat(expires) <= datetime.now(UTC)
