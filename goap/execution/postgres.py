"""A store in PostgreSQL, reached directly or through a pooler that keeps sessions."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from typing import Any, Self
from urllib.parse import parse_qs, quote, unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from goap.core.errors import InputError
from goap.execution.databases import (
    BUSY_SECONDS,
    COLUMNS,
    EVENTS,
    Database,
    DuplicateError,
    Session,
    failure,
)
from goap.execution.errors import StoreError
from goap.execution.locks import attempts, private

_GRACE_SECONDS = 0.5
"""For the server to notice that the last holder has just died."""
_CREDENTIALS = re.compile(r"(?:(?P<user>[^:/]*)(?::(?P<password>[^@]*))?@)?(?P<rest>.*)", re.DOTALL)
# Not as options at start-up, which a pooler refuses, and which would replace the user's own.
_SETTINGS = f"""
    SELECT set_config(name, wanted, false) FROM pg_settings JOIN (VALUES
        ('lock_timeout', '{BUSY_SECONDS}s'), ('tcp_keepalives_idle', '10'),
        ('tcp_keepalives_interval', '5'), ('tcp_keepalives_count', '3')
    ) AS ours (name, wanted) USING (name) WHERE source <> 'client'
"""


class Postgres(Database):
    """A PostgreSQL database, by its connection parameters."""

    def __init__(self, parameters: dict[str, Any]) -> None:
        self._parameters, self.identity = parameters, frozenset(parameters.items())
        user, host, port, database = (
            parameters.get(name, "") for name in ("user", "host", "port", "dbname")
        )
        self.name = f"postgresql://{user and f'{user}@'}{host}{port and f':{port}'}/{database}"

    @classmethod
    def at_keywords(cls, text: str) -> Self:
        return cls(_parsed(text, {}))

    @classmethod
    def at_url(cls, text: str) -> Self:
        """From after the scheme. Beyond libpq's rules, a password may hold `/`, `?` or `%`, a
        query may have `+` for a space, and it may repeat `host=name:port`."""
        parts = _CREDENTIALS.fullmatch(text)
        assert parts is not None
        address, _, query = parts["rest"].partition("?")
        hosts, _, database = address.partition("/")
        if "@" in hosts:
            raise InputError("in a PostgreSQL URL, write an @ in the password as %40")
        given = {name: ",".join(values) for name, values in parse_qs(query).items()}
        if ":" in given.get("host", "") and re.search(r"^[^:]+:\d+(,|$)", given["host"]):
            hosts = given.pop("host")
        named = {name: unquote(parts[name]) for name in ("user", "password") if parts[name]}
        return cls(_parsed(f"postgresql://{hosts}/{quote(unquote(database))}", named | given))

    @contextmanager
    def open(self, create: bool) -> Iterator[Session]:
        parameters = dict(self._parameters)
        parameters.setdefault("connect_timeout", os.environ.get("PGCONNECT_TIMEOUT", 10))
        if "options" in parameters:
            parameters["options"] = f"{os.environ.get('PGOPTIONS', '')} {parameters['options']}"
        try:
            raw = psycopg.connect(autocommit=True, **parameters)
        except (psycopg.Error, UnicodeError) as error:
            raise failure(self.name, error) from None
        with closing(raw), private(raw.fileno()):
            session = _Session(self.name, raw, psycopg)
            session.rows(_SETTINGS)
            yield session


class _Session(Session):
    """A psycopg connection."""

    def __init__(self, name: str, raw: Any, driver: Any) -> None:
        super().__init__(name, raw, driver)
        self._held: set[int] = set()

    def has(self, table: str) -> bool:
        return self._may(table, "SELECT") or (table == EVENTS and self._exists(table))

    def make(self, table: str) -> bool:
        if not self._exists(table):
            try:
                self.rows(f"CREATE TABLE {self._beside_the_events(table)} ({COLUMNS[table]})")
            except (StoreError, DuplicateError):
                # Two first users may both try to make it.
                if table == EVENTS and not self._exists(table):
                    raise
        return all(self._may(table, right) for right in ("SELECT", "INSERT", "UPDATE"))

    @contextmanager
    def lock(self, digest: bytes) -> Iterator[bool]:
        # Advisory locks span the database, and another schema may have a run of this name.
        key, process = int.from_bytes(digest[:8], signed=True) ^ self._table, os.getpid()
        is_held = any(self._try_lock(key) for _ in attempts(_GRACE_SECONDS))
        try:
            yield is_held
        finally:
            if is_held and os.getpid() == process:
                with self._turn, suppress(StoreError):
                    self._held.remove(key)
                    self.rows("SELECT pg_advisory_unlock(?)", key)

    def _try_lock(self, key: int) -> bool:
        """The server would give one session the same lock twice."""
        with self._turn:
            if key in self._held or not self._value("SELECT pg_try_advisory_lock(?)", key):
                return False
            self._held.add(key)
            return True

    @cached_property
    def _table(self) -> int:
        oid: int = self._value("SELECT to_regclass(?)::oid", EVENTS)
        return oid

    def stop_waiting(self) -> None:
        self.rows("SET lock_timeout = 100")

    def _spelled(self, statement: str) -> str:
        return statement.replace("?", "%s")

    def _value(self, statement: str, *values: object) -> Any:
        return self.rows(statement, *values)[0][0]

    def _exists(self, table: str) -> bool:
        # Unlike `to_regclass`, this sees at once a table that another session has just made.
        query = "SELECT 1 FROM pg_class WHERE relname = ? AND relnamespace::regnamespace::text = ?"
        return bool(self.rows(query, table, self._schema()))

    def _may(self, table: str, right: str) -> bool:
        query = "SELECT has_table_privilege(to_regclass(?)::oid, ?)"
        return bool(self._value(query, self._beside_the_events(table), right))

    def _beside_the_events(self, table: str) -> str:
        return f"{schema}.{table}" if (schema := self._schema()) else table

    def _schema(self) -> str | None:
        query = """SELECT coalesce(
            (SELECT relnamespace::regnamespace::text FROM pg_class WHERE oid = to_regclass(?)),
            quote_ident(current_schema()))"""
        schema: str | None = self._value(query, EVENTS)
        return schema


def _parsed(text: str, more: dict[str, Any]) -> dict[str, Any]:
    try:
        return conninfo_to_dict(make_conninfo(text, **more))
    except (psycopg.Error, UnicodeError, TypeError):
        # libpq's message quotes the text, which may hold a password.
        raise InputError(
            "the store is not a valid PostgreSQL URL or `host=... dbname=...` string"
        ) from None
