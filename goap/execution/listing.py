"""Lists a store's runs without folding their logs, and without importing what advances them."""

from __future__ import annotations

import json
import logging
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import get_args

from goap.core.errors import InputError, unknown
from goap.execution.errors import UnreadableError
from goap.execution.events import without_collecting
from goap.execution.history import History, RunStatus
from goap.execution.run import Run
from goap.execution.store import MALFORMED, Connection, Store
from goap.execution.summaries import Summary, checked, summarise, summarise_by_its_ends

_LOG = logging.getLogger("goap")
_READ_TOGETHER = 20
_STATUSES = *get_args(RunStatus), "unreadable"


def list_runs(store: Store, status: str | Iterable[str] | None = None) -> list[Run]:
    """Oldest first, and then those that cannot be read."""
    wanted = [status] if isinstance(status, str) else list(status or ())
    for name in wanted:
        if name not in _STATUSES:
            raise InputError(unknown("status", str(name), _STATUSES))
    # No head says that its run cannot be read.
    sought = [] if "unreadable" in wanted else wanted
    with store.connect() as log, without_collecting():
        heads = log.heads(statuses=sought)
        try:
            lengths = log.lengths(sought)
            found = {} if lengths.keys() <= heads.keys() else _by_their_ends(log, lengths)
        except UnreadableError as error:
            if not heads:
                raise
            # The table cannot be walked, but most logs can still be looked up.
            _LOG.warning("%s; runs may be missing from the list", error)
            lengths, found = dict.fromkeys(heads, 0), {}
        summaries = {
            run: head.summary
            for run, head in heads.items()
            if head.summary and head.length == lengths.get(run)
        }
        for run in [run for run in lengths if run not in summaries and run not in found]:
            try:
                history = log.history(run)
                if not history.events:
                    raise log.damage(run, "its events cannot be found")
                lengths[run], found[run] = len(history.events), summarise(history)
            except UnreadableError as error:
                summaries[run] = Summary("", "unreadable", str(error), None)
        log.keep(found, lengths)
        summaries |= found
        order = sorted(lengths, key=lambda run: (not summaries[run].began, summaries[run].began))
        order = [run for run in order if status is None or summaries[run].status in wanted]
        logs = _Logs(store, [(run, lengths[run]) for run in order])
        return [Run(run, partial(logs.history, n), summaries[run]) for n, run in enumerate(order)]


def _by_their_ends(log: Connection, lengths: dict[str, int]) -> dict[str, Summary]:
    summaries = {}
    for run, length, first, last in log.ends_of_plain_logs():
        try:
            summary = summarise_by_its_ends(json.loads(first), json.loads(last), length)
            if summary and length == lengths.get(run):
                summaries[run] = checked(summary)
        except (*MALFORMED, RecursionError):
            continue  # Folding it says what is wrong.
    return summaries


class _Logs:
    """The logs behind a list, as long as they were then. One connection serves several."""

    def __init__(self, store: Store, runs: list[tuple[str, int]]) -> None:
        self._store, self._runs = store, runs
        self._read_ahead: dict[int, History] = {}

    def history(self, position: int) -> History:
        if history := self._read_ahead.pop(position, None):
            return history
        with self._store.connect() as log:
            self._read_ahead = {}
            for ahead in range(position + 1, min(position + _READ_TOGETHER, len(self._runs))):
                with suppress(UnreadableError):
                    self._read_ahead[ahead] = self._read(log, ahead)
            return self._read(log, position)

    def _read(self, log: Connection, position: int) -> History:
        run, length = self._runs[position]
        history = log.history(run, length)
        if not history.events or len(history.events) != length:
            raise log.damage(run, "its events cannot be found")
        return history
