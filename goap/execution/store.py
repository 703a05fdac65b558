"""Keeps runs' logs in SQLite or PostgreSQL.

An event's number is part of its key, so of two writers who have seen the same log only one can
append. Each append also replaces the run's head: the length, checksum and summary of its log. A
writer may know nothing of heads, so a head speaks only for as many events as it counts.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, NamedTuple
from zlib import crc32

from goap.core.errors import GoapError, InputError
from goap.execution.databases import EVENTS, HEADS, DuplicateError, Session, database_at
from goap.execution.errors import BusyError, StoreError, UnreadableError
from goap.execution.event_types import Event
from goap.execution.events import VERSION, without_collecting
from goap.execution.history import History
from goap.execution.run import Run
from goap.execution.sharing import shared_session
from goap.execution.summaries import Summary, checked, summarise

DEFAULT_STORE = "goap-runs.db"
MALFORMED = LookupError, TypeError, ValueError, AttributeError, ArithmeticError, AssertionError
"""What code raises on an event that lacks a field, or has one of another type."""

# It steps from run to run in the index, so a run's length does not matter. UNION drops repeats,
# so it ends even where damage has put keys out of order.
_LENGTHS = f"""
    WITH RECURSIVE runs (run) AS (
        SELECT min(run) FROM {EVENTS}
        UNION SELECT (SELECT min(run) FROM {EVENTS} e WHERE e.run > runs.run) FROM runs
    )
    SELECT run, (SELECT max(number) FROM {EVENTS} e WHERE e.run = runs.run) AS length
    FROM runs WHERE run IS NOT NULL ORDER BY run
"""
_PUT_HEAD = f"""
    INSERT INTO {HEADS} (run, length, head, checksum) VALUES (?, ?, ?, ?) ON CONFLICT (run)
    DO UPDATE SET length = excluded.length, head = excluded.head, checksum = excluded.checksum
"""


class StaleError(Exception):
    """Someone else has appended since the log was read."""


class Head(NamedTuple):
    """What is known of a log without reading it."""

    length: int
    checksum: int | None
    is_certain: bool
    """Every event has been under the checksum since it was written."""
    summary: Summary | None = None


class Store:
    """The database in which runs are kept."""

    def __init__(self, location: str | os.PathLike[str] | None) -> None:
        text = os.fspath(location or os.environ.get("GOAP_STORE") or DEFAULT_STORE)
        self._database = database_at(text)

    @contextmanager
    def connect(self, *, create: bool = False, is_shared: bool = False) -> Iterator[Connection]:
        database = self._database
        with shared_session(database, create) if is_shared else database.open(create) as session:
            if EVENTS not in session.usable and not session.has(EVENTS):
                if not create:
                    raise InputError(f"there are no runs in {session.name}")
                session.make(EVENTS)
            session.usable.add(EVENTS)
            yield Connection(session)


class Connection:
    """An open store, which reads and appends to logs."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._seen: dict[str, Head] = {}
        """Each log as it was last read or written."""

    def lengths(self, statuses: Sequence[str] = ()) -> dict[str, int]:
        """Of every run that may have one of the statuses, in the order of their ids."""
        query, patterns = _LENGTHS, list[str]()
        if statuses and self._has_heads:
            test, patterns = _having(statuses)
            query = f"""
                SELECT l.run, l.length FROM ({_LENGTHS}) AS l LEFT JOIN {HEADS} h ON h.run = l.run
                WHERE h.run IS NULL OR h.length <> l.length OR {test} ORDER BY l.run
            """
        return {str(run): length for run, length in self._session.rows(query, *patterns)}

    def has_grown(self, run: str) -> bool:
        query = f"SELECT 1 FROM {EVENTS} WHERE run = ? AND number = ?"
        return bool(self._session.rows(query, run, self._seen[run].length + 1))

    def heads(self, run: str | None = None, statuses: Sequence[str] = ()) -> dict[str, Head]:
        """One that is itself damaged is left out, since the log is whole without it."""
        if not self._has_heads:
            return {}
        test, values = ("run = ?", [run]) if run else _having(statuses)
        query = f"SELECT run, length, head, checksum FROM {HEADS} WHERE {test}"
        rows = self._session.rows(query, *values)
        rows = [row for row in rows if _checksum_of_a_head(*row[:3]) == row[3]]
        parsed = json.loads(f"[{','.join(row[2] for row in rows)}]")
        return {
            row[0]: Head(row[1], checksum, is_certain, Summary(*summary))
            for row, (checksum, is_certain, summary) in zip(rows, parsed, strict=True)
        }

    def ends_of_plain_logs(self) -> Iterator[tuple[str, int, str, str]]:
        """The id, length, and first and last event of each log with no head, gap or secret."""
        headless = f"run NOT IN (SELECT run FROM {HEADS})" if self._has_heads else "1 = 1"
        firsts = f"SELECT run, event FROM {EVENTS} WHERE number = 1 AND {headless}"
        lasts = f"""
            SELECT e.run, number, event FROM (
                SELECT run, max(number) AS length FROM {EVENTS}
                WHERE {headless} GROUP BY run HAVING count(*) = max(number)
                    AND count(*) FILTER (WHERE version <> ? OR event LIKE ?) = 0
            ) AS plain JOIN {EVENTS} e ON e.run = plain.run AND number = length
        """
        first = dict(self._session.rows(firsts))
        # The end of `"secret": ["`. The search is quicker from a rarer letter.
        for run, length, last in self._session.rows(lasts, VERSION, '%cret": ["%'):
            if run in first:
                yield run, length, first[run], last

    def history(self, run: str, length: int | None = None) -> History:
        """Up to `length` events. It is empty if there is no such run."""
        with without_collecting():
            events = self._read(run)[:length]
            with self.blaming_damage(run):
                try:
                    history = History(events)
                except GoapError as error:
                    raise UnreadableError(f"cannot read {self._log_of(run)}: {error}") from None
                if not self._seen[run].is_certain:
                    _try_out(run, history)
        return history

    def append(self, run: str, after: int, events: Sequence[Event], summary: Summary) -> None:
        """All or none, to the log as it was last read. When this returns, they are on disk."""
        seen, texts = self._seen[run], [json.dumps(event) for event in events]
        assert seen.length == after
        head = Head(after + len(texts), _checksum(texts, seen.checksum), seen.is_certain, summary)
        insert = f"INSERT INTO {EVENTS} (run, number, version, event) VALUES (?, ?, ?, ?)"
        rows = [(run, number, VERSION, text) for number, text in enumerate(texts, after + 1)]
        heads = [_row(run, head)] if self._keeps_heads else []
        try:
            with self._session.transaction():
                self._session.write(insert, rows)
                if heads:
                    self._session.write(_PUT_HEAD, heads)
        except DuplicateError:
            if len(self._read(run)) > after:
                raise StaleError from None
            raise self.damage(run, f"it has no event {after + 1}, and takes none") from None
        self._seen[run] = head

    def keep(self, summaries: dict[str, Summary], lengths: dict[str, int]) -> None:
        """Gives heads to logs that lack them, if the store takes them at once."""
        rows = []
        for run, summary in summaries.items():
            head = self._seen.get(run) or Head(lengths[run], None, False)
            rows.append(_row(run, Head(*head[:3], summary)))
        unless_overtaken = f"{_PUT_HEAD} WHERE {HEADS}.length <= excluded.length"
        with suppress(StoreError, DuplicateError):
            self._session.stop_waiting()
            if rows and self._keeps_heads:
                with self._session.transaction():
                    self._session.write(unless_overtaken, rows)

    @contextmanager
    def holding(self, run: str) -> Iterator[None]:
        with self._session.lock(hashlib.sha256(run.encode()).digest()) as is_held:
            if not is_held:
                raise BusyError(f"run {run!r} is being advanced by another process")
            yield

    @contextmanager
    def blaming_damage(self, run: str) -> Iterator[None]:
        """Around code that uses a run's events. Where a checksum vouches for them, it is a bug."""
        try:
            yield
        except MALFORMED as error:
            if isinstance(error, GoapError) or run not in self._seen or self._seen[run].is_certain:
                raise
            # Only a key is quoted, since a value may be a secret.
            fault = f"lacks {error}" if isinstance(error, KeyError) else "has a wrong value"
            raise self.damage(run, f"an event {fault}") from error

    def _read(self, run: str) -> list[Event]:
        # The head first, since the log only grows.
        head = self.heads(run).get(run)
        query = f"SELECT number, version, event FROM {EVENTS} WHERE run = ? ORDER BY number"
        rows = self._session.rows(query, run)
        if not rows:
            self._seen[run] = Head(0, 0, True)
            return []
        numbers, versions, texts = zip(*rows, strict=True)
        if numbers != tuple(range(1, len(rows) + 1)):
            raise self.damage(run, "it has a gap")
        if any(isinstance(version, int) and version > VERSION for version in set(versions)):
            raise UnreadableError(f"run {run!r} was written by a later goap; upgrade goap")
        # Bytes that are not UTF-8 have become U+FFFD, which JSON as we write it never holds.
        if set(versions) != {VERSION} or not all(
            isinstance(text, str) and "\ufffd" not in text for text in texts
        ):
            raise self.damage(run, "a row is not an event")
        head = head or Head(0, 0, False)
        if head.length > len(rows):
            raise self.damage(run, f"it has {len(rows)} of its {head.length} events")
        checksum = _checksum(texts[: head.length])
        if head.checksum not in (None, checksum):
            raise self.damage(run, "an event is not as it was written")
        checksum = _checksum(texts[head.length :], checksum)
        self._seen[run] = Head(len(rows), checksum, head.is_certain and head.length == len(rows))
        try:
            events: list[Event] = _parse(f"[{','.join(texts)}]")
        except (ValueError, RecursionError):
            events = []
        if len(events) != len(rows):
            raise self.damage(run, "an event is not JSON")
        return events

    def _log_of(self, run: str) -> str:
        return f"the log of run {run!r} in {self._session.name}"

    def damage(self, run: str, fault: str) -> UnreadableError:
        return UnreadableError(f"{self._log_of(run)} is damaged: {fault}")

    @cached_property
    def _has_heads(self) -> bool:
        return HEADS in self._session.usable or self._session.has(HEADS)

    @cached_property
    def _keeps_heads(self) -> bool:
        is_writable = HEADS in self._session.usable or self._session.make(HEADS)
        self._session.usable.update([HEADS] if is_writable else [])
        self._has_heads |= is_writable
        return is_writable


def _having(statuses: Sequence[str]) -> tuple[str, list[str]]:
    """A test of a head's text, which few heads of another status pass."""
    tests = " OR ".join(["head LIKE ?"] * len(statuses))
    return f"({tests or '1 = 1'})", [f'%", "{status}", "%' for status in statuses]


def _try_out(run: str, history: History) -> None:
    """Shows the run in every way, so that a bad field fails here and not in the user's hands."""
    shown = Run(run, history)
    json.dumps([shown.to_dict(), shown.state, shown.export(), shown.export("mermaid")])
    checked(summarise(history))


def _checksum(texts: Sequence[str], so_far: int | None = 0) -> int:
    return crc32("".join(texts).encode(), so_far or 0)


def _checksum_of_a_head(run: object, length: object, text: object) -> int:
    return crc32(f"{run} {length} {text}".encode())


def _row(run: str, head: Head) -> tuple[str, int, str, int]:
    text = json.dumps(head[1:])
    return run, head.length, text, _checksum_of_a_head(run, head.length, text)


def _parse(text: str) -> Any:
    from pydantic_core import from_json

    try:
        # It shares repeated strings, which makes it the faster, but it refuses lone surrogates.
        return from_json(text)
    except ValueError:
        return json.loads(text)
