"""Threads for searches, whose results do not depend on getting any.

`ThreadPoolExecutor` raises once the main thread has ended, or if the system denies it a thread, and
so fails tests/planning/solving/test_threads.py. Here the caller then does the work itself.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from typing import Any, TypeVar

Value = TypeVar("Value")


class Threads(Executor):
    """An executor that starts a thread for each call, and lets `most` of them run at once."""

    def __init__(self, most: int) -> None:
        self._places = threading.Semaphore(most)

    def submit(self, fn: Callable[..., Value], /, *args: Any, **kwargs: Any) -> Future[Value]:
        future: Future[Value] = Future()
        work = partial(self._run, [future], partial(fn, *args, **kwargs))
        try:
            threading.Thread(target=work, name="goap-search").start()
        except RuntimeError:
            work()
        return future

    def _run(self, holder: list[Future[Value]], call: Callable[[], Value]) -> None:
        """An error's traceback must not lead back to its future: that cycle would hold a search."""
        try:
            with self._places:
                value = call()
        except BaseException as error:
            holder.pop().set_exception(error)
        else:
            holder.pop().set_result(value)
