"""Reaches into a run store as another program would."""

import sqlite3
from contextlib import closing


def execute(store, statement, *values):
    if str(store).startswith("postgres"):
        import psycopg

        with psycopg.connect(store) as database:
            cursor = database.execute(statement.replace("?", "%s"), values or None)
            return cursor.fetchall() if cursor.description else []
    with closing(sqlite3.connect(store)) as database, database:
        return database.execute(statement, values).fetchall()


def as_first_released(store):
    """That release keeps the events, and nothing else."""
    execute(store, "DROP TABLE goap_heads")
