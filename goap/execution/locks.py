"""Locks that the system frees when their process dies, and that a forked child does not keep."""

from __future__ import annotations

import fcntl
import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from goap.execution.errors import StoreError

_SWEEP_SECONDS = 0.1
"""Another process may hold a file for a moment, only to remove it."""
_FEW = 4
_NO_FORK = threading.RLock()
_PRIVATE: set[int] = set()


def _let_go_in_the_child() -> None:
    """The numbers stay taken, so whatever closes them later closes nothing else."""
    if _PRIVATE:
        nothing = os.open(os.devnull, os.O_RDWR)
        while _PRIVATE:
            os.dup2(nothing, _PRIVATE.pop(), inheritable=False)
        os.close(nothing)
    _NO_FORK.release()


os.register_at_fork(
    before=_NO_FORK.acquire, after_in_parent=_NO_FORK.release, after_in_child=_let_go_in_the_child
)


@contextmanager
def private(descriptor: int) -> Iterator[None]:
    """No child that is forked within the block shares the descriptor."""
    _PRIVATE.add(descriptor)
    try:
        yield
    finally:
        _PRIVATE.discard(descriptor)


def attempts(seconds: float) -> Iterator[None]:
    """Once at once, and then every so often until the time is up."""
    deadline = time.monotonic() + seconds
    yield
    while time.monotonic() < deadline:
        time.sleep(0.02)
        yield


@contextmanager
def file_lock(path: Path) -> Iterator[bool]:
    """Whether it was free. Afterwards the folder keeps only the files that somebody holds."""
    for _ in attempts(_SWEEP_SECONDS):
        with _holding(path) as is_held:
            if is_held:
                yield True
                break
    else:
        yield False
        return
    # With many runs in one process, each would otherwise try the locks of all the others.
    with suppress(OSError):
        for other in path.parent.glob("[0-9a-f]" * len(path.name)) if len(_PRIVATE) < _FEW else ():
            with suppress(StoreError), _holding(other):
                pass


@contextmanager
def _holding(path: Path) -> Iterator[bool]:
    """Only its holder removes a file, and a lock counts only while its file has the name."""
    process = os.getpid()
    with ExitStack() as stack:
        try:
            path.parent.mkdir(exist_ok=True)
            with _NO_FORK:
                descriptor = stack.enter_context(path.open("ab")).fileno()
                stack.enter_context(private(descriptor))
            is_held = _take(descriptor, path)
        except OSError as error:
            raise StoreError(f"cannot lock the run in {path.parent}: {error.strerror}") from None
        try:
            yield is_held
        finally:
            if is_held and os.getpid() == process:
                with suppress(OSError):
                    path.unlink()
                fcntl.flock(descriptor, fcntl.LOCK_UN)


def _take(descriptor: int, path: Path) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except (BlockingIOError, FileNotFoundError):
        return False
