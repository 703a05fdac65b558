# distutils: language = c++
"""Counts one solve's work and memory, and stops it when a limit comes.

Work is counted in steps of inner loops, never in seconds, so that whatever is decided by it is the
same on every run. The clock is read only to stop, to report progress and to notice Ctrl-C.
"""

from __future__ import annotations

from collections.abc import Callable

import cython
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.libc.stdint import INT64_MAX, int64_t
from cython.cimports.libcpp.atomic import atomic
from cython.cimports.libcpp.memory import make_shared
from cython.cimports.posix.time import CLOCK_MONOTONIC, clock_gettime, timespec

WORK_BETWEEN_LOOKS = cython.declare(int64_t, 20_000)
HEARTBEAT_SECONDS = cython.declare(cython.double, 0.1)


class LimitError(Exception):
    """Unwinds a solve. Its one argument names the limit."""


def now() -> cython.double:
    moment: timespec = timespec(tv_sec=0, tv_nsec=0)
    clock_gettime(CLOCK_MONOTONIC, cython.address(moment))
    return moment.tv_sec + moment.tv_nsec * 1e-9


class Meter:
    """The work, expansions and memory of one solve or one of its searches, and their limits.

    One thread at a time writes to a meter. Only the memory held and the flag that cancels are
    shared between threads, so only they are atomic.
    """

    def __init__(
        self,
        seconds: cython.double,
        max_bytes: int | None = None,
        max_expanded: int | None = None,
        heartbeat: Callable[[], None] | None = None,
    ) -> None:
        self.work = self.expanded = self.generated = self._next_look = self._absorbed = 0
        self._held = make_shared[atomic[int64_t]]()
        self._is_cancelled: atomic[cython.bint]
        self._is_cancelled.store(False)
        self._max_bytes = INT64_MAX if max_bytes is None else min(max_bytes, INT64_MAX)
        self._max_expanded = INT64_MAX if max_expanded is None else min(max_expanded, INT64_MAX)
        self._started = now()
        self._deadline = self._started + seconds
        self._next_heartbeat = self._started + HEARTBEAT_SECONDS
        self._heartbeat = heartbeat

    @property
    def elapsed(self) -> cython.double:
        return now() - self._started

    @property
    def held(self) -> int64_t:
        return self._held.get().load()

    def fork(self) -> Meter:
        """For a search that may run in another thread. The deadline and the memory are shared."""
        fork: Meter = Meter(0, self._max_bytes, self._max_expanded - self.expanded)
        fork._held, fork._deadline = self._held, self._deadline
        return fork

    def lend(self, fork: Meter, beats: cython.bint) -> None:
        """Before a fork's turn: the expansions that are left, and in this thread the heartbeat."""
        fork._max_expanded = self._max_expanded - self.expanded
        fork._heartbeat = self.check if beats else None
        fork._next_heartbeat = self._next_heartbeat

    def absorb(self, fork: Meter) -> None:
        """After a fork's turn."""
        self.work += fork.work - fork._absorbed
        self.expanded += fork.expanded
        self.generated += fork.generated
        fork._absorbed, fork._heartbeat = fork.work, None
        fork.expanded = fork.generated = 0

    def cancel(self) -> None:
        """From any thread. The search stops as if its time were up."""
        self._is_cancelled.store(True)

    def restart(self, seconds: cython.double) -> None:
        """For another search of the same task. The memory that is held stays counted."""
        self.expanded = self.generated = 0
        self._started = now()
        self._deadline = self._started + seconds
        self._next_look = 0

    def close(self) -> None:
        """Drop the heartbeat, which would keep a cycle and so the search's memory alive."""
        self._heartbeat = None

    def spend(self, work: int64_t) -> cython.int:
        """Count work. Inner loops call this, so the clock is read only now and then."""
        self.work += work
        if self.work >= self._next_look:
            self._next_look = self.work + WORK_BETWEEN_LOOKS
            self.check()
        return 0

    def count_expansion(self) -> cython.int:
        if self.expanded >= self._max_expanded:
            self._stop(b"expansions")
        self.expanded += 1
        return 0

    def hold(self, size: int64_t) -> cython.int:
        """Account for bytes about to be allocated, or for freed ones if `size` is negative."""
        if size > self._max_bytes - self._held.get().load():
            self._stop(b"memory")
        self._held.get().fetch_add(size)
        return 0

    def release(self, size: int64_t) -> cython.void:
        self._held.get().fetch_sub(size)

    def check(self) -> cython.int:
        """Raise `LimitError` if time is up, and call the heartbeat if it is due."""
        moment = now()
        if moment >= self._deadline or self._is_cancelled.load():
            self._stop(b"time")
        if moment >= self._next_heartbeat:
            self._beat()
        return 0

    def _beat(self) -> cython.int:
        PyErr_CheckSignals()
        if self._heartbeat is not None:
            self._heartbeat()
        self._next_heartbeat = now() + HEARTBEAT_SECONDS
        return 0

    def _stop(self, limit: cython.p_const_char) -> cython.int:
        raise LimitError(limit.decode("ascii"))
