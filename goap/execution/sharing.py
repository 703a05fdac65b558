"""One connection to a database for all the runs that a service advances at once.

A server takes about a hundred connections, and a run spends nearly all its time on other things.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from goap.execution.databases import Database, Session


@dataclass(slots=True)
class _Shared:
    """A session that is closed when its last user is done."""

    session: Session
    closer: ExitStack
    users: int = 0


_OPEN: dict[object, _Shared] = {}
_TURNS: dict[object, threading.Lock] = {}


def _forget() -> None:
    _OPEN.clear()
    _TURNS.clear()


os.register_at_fork(after_in_child=_forget)


@contextmanager
def shared_session(database: Database, create: bool) -> Iterator[Session]:
    key = database.identity
    turn = _TURNS.setdefault(key, threading.Lock())
    with turn:
        shared = _OPEN.get(key)
        if shared is None or shared.session.has_failed:
            closer = ExitStack()
            shared = _OPEN[key] = _Shared(closer.enter_context(database.open(create)), closer)
        shared.users += 1
    try:
        yield shared.session
    finally:
        with turn:
            shared.users -= 1
            if not shared.users:
                if _OPEN.get(key) is shared:
                    del _OPEN[key]
                shared.closer.close()
