"""Makes the failures of a caller's executor, and of the jobs on it, into ordinary outcomes."""

from __future__ import annotations

import pickle
import traceback
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import TypeVar

from goap.core.errors import GoapError

Value = TypeVar("Value")


def submitted(executor: Executor, job: Callable[[], Value]) -> Future[Value]:
    """If the executor refuses the job, the future holds that error."""
    try:
        return executor.submit(job)
    except Exception as error:
        future: Future[Value] = Future()
        future.set_exception(error)
        return future


def sendable(error: Exception) -> Exception:
    """One that could not be unpickled would break the pool, with all that is in it."""
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        return GoapError(f"{type(error).__name__}: {error}")
    if not isinstance(error, GoapError):
        error.add_note("".join(traceback.format_tb(error.__traceback__)).rstrip())
    return error
