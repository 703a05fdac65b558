"""`solve_async`: a solve that an event loop can wait for, and cancel."""

from __future__ import annotations

import asyncio
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import Any

from goap.api.solving import check_options, solve
from goap.core.errors import InputError
from goap.core.result import Progress, Result, SolveMode
from goap.planning.model.problem import Problem
from goap.scheduling.model.shop import Shop


async def solve_async(
    problem: Problem | Shop,
    mode: SolveMode = "auto",
    *,
    progress: Callable[[Progress], object] | None = None,
    **options: Any,
) -> Result:
    """As `solve`, in a thread of its own. Cancelling it stops the search, and waits for that.

    `progress` is called in that thread.
    """
    check_options(mode, progress=progress, **options)
    if inspect.iscoroutinefunction(progress):
        raise InputError("progress is called in the solve's thread, so it cannot be async")
    is_unwanted = threading.Event()

    def watch(moment: Progress) -> None:
        if is_unwanted.is_set():
            raise KeyboardInterrupt
        if progress is not None:
            progress(moment)

    # Not the loop's own pool: long solves would fill it, and name look-ups wait there too.
    thread = ThreadPoolExecutor(1, "goap-solve")
    run = partial(solve, problem, mode, progress=watch, **options)
    solving = asyncio.wrap_future(thread.submit(copy_context().run, run))
    # Or asyncio would log the error of a solve that nobody waits for any more.
    solving.add_done_callback(lambda done: done.cancelled() or done.exception())
    try:
        await asyncio.wait([solving])
    except asyncio.CancelledError:
        is_unwanted.set()
        await asyncio.wait([solving])
        raise
    finally:
        # The search also ends if the coroutine is closed, though nothing can then wait for it.
        is_unwanted.set()
        thread.shutdown(wait=solving.done())
    return solving.result()
