"""Keeps runs' logs in SQLite or PostgreSQL, through SQLAlchemy Core.

An event's number is part of its key, so of two writers who have seen the same log only one can
append. A driver also holds a lock that the system frees when its process dies: `flock` beside a
SQLite file, or an advisory lock on its own PostgreSQL connection.
"""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from pydantic_core import from_json
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError

from goap.execution.errors import BusyError, StoreError
from goap.execution.events import VERSION, Event
from goap.model.errors import InputError
from goap.model.extras import needing

_METADATA = sql.MetaData()
_EVENTS = sql.Table(
    "goap_events",
    _METADATA,
    sql.Column("run", sql.String(200), primary_key=True),
    sql.Column("number", sql.Integer, primary_key=True, autoincrement=False),
    sql.Column("version", sql.Integer, nullable=False),
    sql.Column("event", sql.Text, nullable=False),
    sqlite_with_rowid=False,
)
_INSERT = _EVENTS.insert()
_BUSY_SECONDS = 5
_GRACE_SECONDS = 0.5
"""For the server to notice that the last holder has just died."""
_KEEPALIVE = "-c tcp_keepalives_idle=10 -c tcp_keepalives_interval=5 -c tcp_keepalives_count=3"


class StaleError(Exception):
    """Someone else has appended since the log was read."""


class Store:
    def __init__(self, location: str | os.PathLike[str]) -> None:
        text = os.fspath(location)
        try:
            url = sql.make_url(text) if "://" in text else sql.URL.create("sqlite", database=text)
        except (ArgumentError, ValueError):
            raise InputError("the store is neither a path nor a database URL") from None
        self._file: Path | None = None
        if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
            self._file = Path(str(url.database)).resolve()
            url, options = url.set(database=str(self._file)), {"timeout": _BUSY_SECONDS}
        elif url.get_backend_name() in ("postgresql", "postgres"):
            url = url.set(drivername="postgresql+psycopg")
            settings = (
                f"{_KEEPALIVE} -c lock_timeout={_BUSY_SECONDS}s {url.query.get('options', '')}"
            )
            options = {"connect_timeout": 10, "options": settings}  # type: ignore[dict-item]
        else:
            raise InputError("the store is the path of a SQLite file, or a postgresql:// URL")
        self.name = str(self._file or url.set(query={}).render_as_string(hide_password=True))
        with needing("postgres", "a PostgreSQL store"):
            self._engine = sql.create_engine(
                url, connect_args=options, poolclass=sql.NullPool, hide_parameters=True
            )

    @contextmanager
    def connect(self, *, create: bool = False) -> Iterator[Connection]:
        if self._file and not create and not self._file.exists():
            raise InputError(f"there is no store at {self.name}")
        with _explained(self.name), self._engine.connect() as raw:
            connection = Connection(raw, self.name, self._file)
            connection.prepare(create)
            yield connection


class Connection:
    def __init__(self, raw: sql.Connection, name: str, file: Path | None) -> None:
        self._raw, self._name, self._file = raw, name, file

    def prepare(self, create: bool) -> None:
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                if self._file:
                    self._raw.exec_driver_sql("PRAGMA synchronous = FULL")
                if not sql.inspect(self._raw).has_table(_EVENTS.name):
                    if not create:
                        raise InputError(f"there are no runs in {self._name}")
                    if self._file:
                        self._raw.exec_driver_sql("PRAGMA journal_mode = WAL")
                    _METADATA.create_all(self._raw)
                self._raw.commit()
                return
            except DBAPIError as error:
                # Two first users may both try to make the table.
                self._raw.rollback()
                is_a_race = any(word in str(error.orig) for word in ("exists", "locked"))
                if not is_a_race or time.monotonic() > deadline:
                    raise
                time.sleep(0.05)

    def run_ids(self) -> list[str]:
        query = sql.select(_EVENTS.c.run).where(_EVENTS.c.number == 1).order_by(_EVENTS.c.run)
        with self._transaction():
            return list(self._raw.scalars(query))

    def read(self, run: str) -> list[Event]:
        columns = _EVENTS.c.number, _EVENTS.c.version, _EVENTS.c.event
        query = sql.select(*columns).where(_EVENTS.c.run == run).order_by(_EVENTS.c.number)
        with self._transaction():
            rows = self._raw.execute(query).all()
        numbers, versions, texts = zip(*rows, strict=True) if rows else ((0,), (VERSION,), ())
        if numbers[-1] != len(rows):
            raise StoreError(f"the log of run {run!r} in {self._name} has a gap")
        if max(versions) > VERSION:
            raise StoreError(f"run {run!r} was written by a later goap; upgrade goap")
        try:
            events: list[Event] = _parse(f"[{','.join(texts)}]")
        except ValueError:
            raise StoreError(f"the log of run {run!r} in {self._name} is damaged") from None
        return events

    def append(self, run: str, after: int, events: Sequence[Event]) -> None:
        """All or none. When this returns, they are on disk."""
        rows = [
            {"run": run, "number": number, "version": VERSION, "event": json.dumps(event)}
            for number, event in enumerate(events, after + 1)
        ]
        with self._transaction():
            try:
                self._raw.execute(_INSERT, rows)
            except IntegrityError:
                raise StaleError from None

    @contextmanager
    def holding(self, run: str) -> Iterator[None]:
        digest = hashlib.sha256(run.encode()).digest()
        busy = BusyError(f"run {run!r} is being advanced by another process")
        if self._file is None:
            with self._transaction():
                # Advisory locks span the database, and another schema may have a run of this name.
                table = self._raw.scalar(sql.text(f"SELECT '{_EVENTS.name}'::regclass::oid"))
                key = int.from_bytes(digest[:8], signed=True) ^ table
                deadline = time.monotonic() + _GRACE_SECONDS
                while not self._raw.scalar(sql.select(sql.func.pg_try_advisory_lock(key))):
                    if time.monotonic() > deadline:
                        raise busy
                    time.sleep(0.02)
            try:
                yield
            finally:
                if not self._raw.invalidated:
                    self._raw.rollback()
                    self._raw.scalar(sql.select(sql.func.pg_advisory_unlock(key)))
            return
        folder = self._file.with_name(f"{self._file.name}-locks")
        try:
            folder.mkdir(exist_ok=True)
            lock = (folder / digest.hex()[:32]).open("a")
        except OSError as error:
            raise StoreError(f"cannot lock the run in {folder}: {error.strerror}") from None
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise busy from None
            yield

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with _explained(self._name), self._raw.begin():
            yield


@contextmanager
def _explained(name: str) -> Iterator[Any]:
    try:
        yield None
    except DBAPIError as error:
        cause = str(error.orig).strip().splitlines()[0]
        raise StoreError(f"the store {name} failed: {cause}") from None


def _parse(text: str) -> Any:
    try:
        # It shares repeated strings, which makes it the faster, but it refuses lone surrogates.
        return from_json(text)
    except ValueError:
        return json.loads(text)
