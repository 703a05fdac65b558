"""Lets blocking code await users' coroutines, and be cancelled from outside its thread."""

from __future__ import annotations

import asyncio
import os
import threading
import time
from collections.abc import Awaitable
from concurrent.futures import CancelledError, Future
from contextvars import ContextVar
from functools import cache
from typing import Any


class OutOfTimeError(Exception):
    """A call outlasted its timeout. A `TimeoutError` of the user's own is something else."""


class Cancelled(BaseException):
    """The caller wants no more. It passes through whatever catches users' exceptions."""


class Caller:
    """Whoever waits for blocking code: the loop for its coroutines, and the means to stop it."""

    def __init__(self, loop: asyncio.AbstractEventLoop | None = None) -> None:
        """With no `loop`, coroutines run on goap's own, and are left to finish."""
        self.loop, self.is_gone = loop, threading.Event()
        self.pending: set[Future[Any]] = set()

    def cancel(self) -> None:
        self.is_gone.set()
        for future in list(self.pending):
            future.cancel()


CALLER: ContextVar[Caller | None] = ContextVar("goap_caller", default=None)
_STARTING = threading.Lock()


def is_cancelled() -> bool:
    return (caller := CALLER.get()) is not None and caller.is_gone.is_set()


def stop_if_cancelled(*_: object) -> None:
    if is_cancelled():
        raise Cancelled


def sleep(seconds: float) -> None:
    if (caller := CALLER.get()) is None:
        time.sleep(seconds)
    elif caller.is_gone.wait(seconds):
        raise Cancelled


def awaited(value: Awaitable[Any], timeout: float | None = None) -> Any:
    async def in_time() -> Any:
        # A run that the user's code starts is not this caller's.
        CALLER.set(None)
        try:
            async with asyncio.timeout(timeout) as limit:
                return await value
        except TimeoutError:
            if limit.expired():
                raise OutOfTimeError from None
            raise
        except (asyncio.CancelledError, SystemExit) as error:
            task = asyncio.current_task()
            if isinstance(error, asyncio.CancelledError) and caller and task and task.cancelling():
                raise
            raise RuntimeError(f"it ended with {error!r}") from None

    caller = CALLER.get()
    if caller is None or caller.loop is None:
        caller = None
        with _STARTING:
            loop = _own_loop()
        return asyncio.run_coroutine_threadsafe(in_time(), loop).result()
    future = asyncio.run_coroutine_threadsafe(in_time(), caller.loop)
    caller.pending.add(future)
    try:
        if caller.is_gone.is_set():
            future.cancel()
        return future.result()
    except CancelledError:
        raise Cancelled from None
    finally:
        caller.pending.discard(future)


@cache
def _own_loop() -> asyncio.AbstractEventLoop:
    """One for all async handlers, so that they can share clients and sessions."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True, name="goap-async").start()
    return loop


# A forked child has the loop, but not the thread that runs it.
os.register_at_fork(after_in_child=_own_loop.cache_clear)
