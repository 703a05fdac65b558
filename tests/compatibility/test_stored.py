"""What a release stored opens whole."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import goap
from tests.compatibility import usage


def test_problems_and_shops_keep_their_digests(recorded):
    digests = recorded("digests")
    assert {files: usage.digest_of(files) for files in digests} == digests


def test_saved_plans_and_schedules_verify_at_their_cost(release, recorded):
    for file, then in recorded("plans").items():
        verdict = goap.verify(goap.load(then["problem"]), release / "stored" / file)
        assert (verdict.valid, verdict.problem_changed) == (True, False), file
        assert verdict.cost == then["cost"], file


@pytest.mark.parametrize("file", ["schedule.json", "schedule.xlsx", "schedule.csv", "schedule"])
def test_a_saved_schedule_is_repaired_with_no_move(release, file):
    shop, previous = goap.load("shop.yaml"), release / "stored" / file
    result = goap.reschedule(shop, previous, "2027-03-26 15:00", threads=1)
    assert (result.cost, result.rows("changes")) == (0, [])


@pytest.fixture
def store(release, monkeypatch):
    script = (release / "stored" / "runs.sql").read_text("utf-8")
    with closing(sqlite3.connect("runs.db")) as database:
        database.executescript(script.replace(usage.FOLDER, str(Path.cwd())))
    monkeypatch.setenv("REFUNDS_LEDGER", "runs.db")
    return "runs.db"


def includes(now, then):
    if isinstance(then, dict):
        return all(key in now and includes(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(includes, now, then))
    return now == then


def test_stored_runs_read_as_they_did(store, recorded):
    runs = goap.Runner(store=store).runs()
    for run, then in zip(runs, recorded("runs"), strict=True):
        assert includes(run.to_dict() | {"state": run.state}, then), then["id"]


@pytest.mark.parametrize(
    ("run", "handlers"),
    [
        ("waiting", "refunds/handlers.py"),
        ("model", "support-desk/handlers.py"),
        ("shop", "jams.py"),
    ],
)
def test_a_stored_run_replays_and_finishes(store, run, handlers):
    runner = goap.Runner(handlers, store, model=goap.ScriptedModel({"reply": "A new one is sent."}))
    assert runner.replay(run) is None
    before = [step for step in runner.get(run).steps if step.status == "done"]
    runner.approve(run)
    after = runner.resume(run)
    assert after.status == "done", after.explanation
    assert before
    assert all(step in after.steps for step in before)
