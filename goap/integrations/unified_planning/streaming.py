"""A search in a thread of its own, as a generator."""

from __future__ import annotations

import sys
import threading
from collections.abc import Generator
from queue import SimpleQueue

from goap.core.plan import Plan
from goap.integrations.unified_planning.search import MetricSearch, SearchOutcome


def stream(search: MetricSearch) -> Generator[Plan | SearchOutcome, None, None]:
    """Each better plan, and then the outcome. Closing it stops the search, and waits for that."""
    news: SimpleQueue[Plan | SearchOutcome | BaseException] = SimpleQueue()
    is_closed = threading.Event()
    last: Plan | None = None

    def hear(best: Plan | None) -> None:
        nonlocal last
        if is_closed.is_set():
            raise KeyboardInterrupt
        if best is not None and best is not last:
            last = best
            news.put(best)

    def run() -> None:
        try:
            news.put(search.run(hear))
        except BaseException as error:
            news.put(error)

    # A daemon, so that a generator which is never closed does not keep the process alive.
    thread = threading.Thread(target=run, name="goap-anytime", daemon=True)
    thread.start()
    try:
        while isinstance(item := news.get(), Plan):
            yield item
        if isinstance(item, BaseException):
            raise item
        yield item
    finally:
        is_closed.set()
        # The garbage collector may close the generator from that very thread, or at exit, when
        # a daemon no longer runs.
        if thread is not threading.current_thread() and not sys.is_finalizing():
            thread.join()
