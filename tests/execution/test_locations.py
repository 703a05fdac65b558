"""The ways to name a store, and what a connection to PostgreSQL keeps of the user's settings."""

import os
import uuid

import pytest

import goap
from goap.execution.databases import database_at
from tests.conftest import missing
from tests.support.depot import Depot, problem
from tests.support.stores import as_first_released, execute

on_postgres = pytest.mark.parametrize("store", ["postgres"], indirect=True)


def settings_of(location, *names):
    with database_at(location).open(False) as session:
        return [session.rows(f"SHOW {name}")[0][0] for name in names]


def test_a_run_and_its_lock_work_through_pgbouncer():
    url = os.environ.get("GOAP_TEST_PGBOUNCER")
    if not url:
        missing("set GOAP_TEST_PGBOUNCER to the URL of a scratch database behind PgBouncer")
    depot, task, name, refusals = Depot(), problem("a", approval=True), uuid.uuid4().hex, []

    def pack():
        with pytest.raises(goap.BusyError) as caught:
            Depot().runner(url).resume(name, task)
        refusals.append(caught.value)

    depot.handlers["pack"] = pack
    runner = depot.runner(url)
    assert runner.start(task, id=name).status == "waiting"
    runner.approve(name)
    assert runner.resume(name, task)
    assert len(refusals) == 1
    assert {run.id: run.status for run in runner.runs()}[name] == "done"
    assert settings_of(url, "lock_timeout") == ["5s"]


@on_postgres
def test_pgoptions_and_the_options_in_the_url_both_count(store, monkeypatch):
    bare, _, schema = store.rpartition("options=-csearch_path%3D")
    monkeypatch.setenv("PGOPTIONS", f"-c search_path={schema} -c lock_timeout=9s")
    names = "search_path", "lock_timeout", "work_mem"
    assert settings_of(f"{bare}options=-c+work_mem%3D7MB", *names) == [schema, "9s", "7MB"]
    assert Depot().runner(bare[:-1]).start(problem("a"), id="r")
    monkeypatch.delenv("PGOPTIONS")
    assert goap.Runner(store=store).get("r")


@on_postgres
def test_a_libpq_string_names_the_same_store_as_its_url(store, tmp_path, monkeypatch):
    from psycopg.conninfo import conninfo_to_dict, make_conninfo

    monkeypatch.chdir(tmp_path)
    assert Depot().runner(make_conninfo(**conninfo_to_dict(store))).start(problem("a"), id="r")
    assert goap.Runner(store=store.replace("postgresql:", "postgresql+psycopg2:")).get("r")
    assert list(tmp_path.iterdir()) == []


@on_postgres
def test_a_role_that_may_only_read_and_add_events_can_run(store):
    Depot().runner(store).start(problem("a"), id="first")
    role, schema = f"role_{uuid.uuid4().hex}", store.rpartition("%3D")[2]
    execute(store, f"CREATE ROLE {role}; GRANT USAGE ON SCHEMA {schema} TO {role}")
    execute(store, f"GRANT SELECT, INSERT ON goap_events TO {role}")
    runner = Depot().runner(f"{store}%20-crole%3D{role}")
    assert runner.start(problem("a"), id="second")
    as_first_released(store)
    assert runner.start(problem("a"), id="third")
    assert [run.id for run in runner.runs()] == ["first", "second", "third"]


@pytest.mark.parametrize(
    "location",
    [
        "host={} dbname=runs password=hunter2",
        " password = 'hunter2 x' host={}",
        "host={} password=hunter2 hunter2",
        "host={} password='hunter2",
        "host={} password=a://hunter2",
        "Host={};Database=runs;Password=hunter2",
        "postgresql://kim:hunter2@/runs?host={}",
        "postgresql://kim:a/b?%hunter2@/runs?host={}",
        "postgresql://kim:a@hunter2@/runs?host={}",
        "postgresql:///runs?host={}&password=hunter2",
        "postgresql:///runs?host={}&password=hunter2&port=x",
        "postgresql:///runs?host={}&password=hunter2&autocommit=1",
        "mysql://kim:hunter2@/runs?unix_socket={}",
    ],
)
def test_a_store_that_cannot_be_reached_makes_no_file_and_shows_no_password(
    tmp_path, monkeypatch, location
):
    pytest.importorskip("psycopg")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PGHOST", str(tmp_path))
    with pytest.raises((goap.InputError, goap.StoreError), match=r"(?i)postgresql") as caught:
        Depot().runner(location.format(tmp_path)).start(problem("a"))
    assert "hunter2" not in str(caught.value)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("location", "name"),
    [
        ("sqlite:///runs.db", "runs.db"),
        ("sqlite+pysqlite:///{}/runs.db?timeout=9", "runs.db"),
        ("./host=a.db", "host=a.db"),
        ("day=1 50% #?.db", "day=1 50% #?.db"),
    ],
)
def test_a_file_may_be_named_by_a_url_or_have_an_odd_name(tmp_path, monkeypatch, location, name):
    monkeypatch.chdir(tmp_path)
    Depot().runner(location.format(tmp_path)).start(problem("a"), id="r")
    assert goap.Runner(store=tmp_path / name).get("r")
