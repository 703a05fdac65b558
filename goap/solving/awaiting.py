"""`solve_async`: a solve that an event loop can wait for, and cancel."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from goap.model.problem import Problem
from goap.model.result import Mode, Progress, Result
from goap.model.shop import Shop
from goap.solving.options import check_progress
from goap.solving.solver import solve


async def solve_async(
    problem: Problem | Shop,
    mode: Mode = "auto",
    *,
    progress: Callable[[Progress], object] | None = None,
    **options: Any,
) -> Result:
    """As `solve`, in a thread of its own. Cancelling it stops the search, and waits for that.

    `progress` is called in that thread.
    """
    check_progress(progress)
    is_cancelled = threading.Event()

    def watch(moment: Progress) -> None:
        if is_cancelled.is_set():
            raise KeyboardInterrupt
        if progress is not None:
            progress(moment)

    def run() -> Result | None:
        with suppress(KeyboardInterrupt):
            return solve(problem, mode, progress=watch, **options)
        return None

    # Not the loop's own pool: long solves would fill it, and name look-ups wait there too.
    thread = ThreadPoolExecutor(1, "goap-solve")
    solving = asyncio.wrap_future(thread.submit(run))
    thread.shutdown(wait=False)
    solving.add_done_callback(lambda done: done.cancelled() or done.exception())
    try:
        result = await asyncio.shield(solving)
    except asyncio.CancelledError:
        is_cancelled.set()
        await asyncio.wait([solving])
        raise
    if result is None:
        raise asyncio.CancelledError
    return result
