"""What differs between SQLite and PostgreSQL: naming one, connecting, and locking a run.

The drivers are used directly, since importing a toolkit takes longer than listing 10,000 runs.
"""

from __future__ import annotations

import os
import re
import sqlite3
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from goap.core.errors import InputError, printable, shorten
from goap.execution.errors import StoreError, UnreadableError
from goap.execution.locks import attempts, file_lock

BUSY_SECONDS = 5
EVENTS, HEADS = "goap_events", "goap_heads"
COLUMNS = {
    EVENTS: "run VARCHAR(200) NOT NULL, number INTEGER NOT NULL, version INTEGER NOT NULL,"
    " event TEXT NOT NULL, PRIMARY KEY (run, number)",
    HEADS: "run VARCHAR(200) NOT NULL, length INTEGER NOT NULL, head TEXT NOT NULL,"
    " checksum BIGINT NOT NULL, PRIMARY KEY (run)",
}
_URL = re.compile(r"\s*(?P<kind>\w+)(?:\+\w+)?://(?P<rest>.*)", re.DOTALL)
_LIBPQ_KEYWORD = re.compile(
    r"(?i)(?:^|[\s;])(?:host|hostaddr|port|dbname|user|password|service)\s*="
)


class DuplicateError(Exception):
    """A row broke a constraint."""


class Session(ABC):
    """One connection, which threads may share. Outside `transaction`, each statement commits."""

    def __init__(self, name: str, raw: Any, driver: Any) -> None:
        self.name, self._raw, self._driver = name, raw, driver
        self._turn = threading.RLock()
        self.has_failed = False
        self.usable: set[str] = set()
        """The tables that are known to be there, and writable."""

    def rows(self, statement: str, *values: object) -> list[Any]:
        with self._turn, self._explained():
            cursor = self._raw.execute(self._spelled(statement), values)
            return list(cursor.fetchall()) if cursor.description else []

    def write(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with self._turn, self._explained():
            self._raw.cursor().executemany(self._spelled(statement), rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._turn:
            self.rows("BEGIN")
            try:
                yield
                self.rows("COMMIT")
            except BaseException:
                with suppress(StoreError):
                    self.rows("ROLLBACK")
                raise

    @abstractmethod
    def has(self, table: str) -> bool:
        """Whether the table is there to be read."""

    @abstractmethod
    def make(self, table: str) -> bool:
        """Makes the table if need be. False if this user may not make it or write to it."""

    @abstractmethod
    def lock(self, digest: bytes) -> AbstractContextManager[bool]:
        """Whether it was free. It is held to the end of the block, or of the process."""

    @abstractmethod
    def stop_waiting(self) -> None:
        """From here on, a write that somebody else holds up fails."""

    def _spelled(self, statement: str) -> str:
        return statement

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except self._driver.IntegrityError:
            raise DuplicateError from None
        except (self._driver.Error, UnicodeError) as error:
            self.has_failed = True
            raise failure(self.name, error) from None


class Database(ABC):
    """A place where runs are stored, which can be connected to."""

    name: str
    """For messages, so it has no password."""
    identity: object
    """Equal for two that lead to the same tables, as the same user."""

    @abstractmethod
    def open(self, create: bool) -> AbstractContextManager[Session]: ...


def database_at(location: str) -> Database:
    url = _URL.fullmatch(location)
    kind = url["kind"] if url else None
    if kind in ("postgresql", "postgres") or (not url and _is_for_libpq(location)):
        from goap.core.extras import needing

        with needing("postgres", "a PostgreSQL store"):
            from goap.execution.postgres import Postgres
        return Postgres.at_url(url["rest"]) if url else Postgres.at_keywords(location)
    if url and kind == "sqlite":
        location = unquote(url["rest"].partition("?")[0].partition("/")[2])
    if location in ("", ":memory:") or "://" in location or "\0" in location:
        raise InputError("the store is the path of a SQLite file, or a postgresql:// URL")
    return _SQLite(Path(location).resolve())


def failure(name: str, error: Exception) -> StoreError:
    cause = printable(shorten(str(error).strip().partition("\n")[0]))
    if getattr(error, "sqlite_errorname", "").startswith("SQLITE_CORRUPT"):
        return UnreadableError(f"the store {name} is damaged: {cause}")
    return StoreError(f"the store {name} failed: {cause}")


def _is_for_libpq(location: str) -> bool:
    """A path that looks like keywords can be written with `./` before it."""
    return not location.startswith(("/", ".")) and bool(_LIBPQ_KEYWORD.search(location))


class _SQLite(Database):
    """A SQLite file."""

    def __init__(self, file: Path) -> None:
        self.name, self._file, self.identity = str(file), file, file

    @contextmanager
    def open(self, create: bool) -> Iterator[Session]:
        file = self._file
        if not create and not os.path.exists(file):  # noqa: PTH110, which may raise
            raise InputError(f"there is no store at {self.name}")
        # To read a file in WAL mode, SQLite makes others beside it, unless told that none writes.
        is_frozen = not os.access(file.parent, os.W_OK) and not os.access(f"{file}-wal", os.F_OK)
        uri = file.as_uri() + ("?immutable=1" if is_frozen else "")
        try:
            raw = sqlite3.connect(
                uri, BUSY_SECONDS, isolation_level=None, uri=True, check_same_thread=False
            )
        except sqlite3.Error as error:
            raise failure(self.name, error) from None
        # Otherwise one bad byte fails a whole query, with a message that quotes the row.
        raw.text_factory = partial(str, encoding="utf-8", errors="replace")
        with closing(raw):
            session = _SQLiteSession(self.name, raw, sqlite3)
            session.rows("PRAGMA synchronous = FULL")
            yield session


class _SQLiteSession(Session):
    """A sqlite3 connection."""

    def has(self, table: str) -> bool:
        return bool(self.rows("SELECT 1 FROM sqlite_master WHERE name = ?", table))

    def make(self, table: str) -> bool:
        if self.has(table):
            return True
        # SQLite does not wait for another first user who is also changing the mode.
        for _ in attempts(BUSY_SECONDS) if table == EVENTS else ():
            try:
                self.rows("PRAGMA journal_mode = WAL")
                break
            except StoreError as error:
                if not str(error).endswith("locked"):
                    raise
        self.rows(f"CREATE TABLE IF NOT EXISTS {table} ({COLUMNS[table]}) WITHOUT ROWID")
        return True

    def lock(self, digest: bytes) -> AbstractContextManager[bool]:
        return file_lock(Path(f"{self.name}-locks", digest.hex()[:32]))

    def stop_waiting(self) -> None:
        self.rows("PRAGMA busy_timeout = 100")
