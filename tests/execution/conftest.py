import os
import uuid

import pytest

from tests.conftest import missing


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, tmp_path):
    """An empty store of each kind."""
    if request.param == "sqlite":
        return str(tmp_path / "runs.db")
    url = os.environ.get("GOAP_TEST_POSTGRES")
    if not url:
        missing("set GOAP_TEST_POSTGRES to the URL of a scratch database to run this test")
    import psycopg

    schema = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
    return f"{url}{'&' if '?' in url else '?'}options=-csearch_path%3D{schema}"


@pytest.fixture
def db(tmp_path):
    """A SQLite store, for tests that do not depend on its kind."""
    return tmp_path / "runs.db"
