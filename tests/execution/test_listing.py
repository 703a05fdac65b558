"""A list of runs says what folding each log says, whoever wrote the logs."""

import json
import pickle
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import goap
from goap.cli.commands import app
from goap.execution.history import History
from tests.support.depot import Depot, problem
from tests.support.files import ROOT
from tests.support.stores import as_first_released, execute

TASK = problem("ab", approval="value[b] > 100", **{"value[b]": 200.5})
FAULTS = [
    None,
    goap.TransientError("busy"),
    goap.UnavailableError("closed"),
    goap.RefusedError("the code hunter2 was refused"),
    OSError("lost at 200.5"),
    KeyboardInterrupt(),
]
MOVES = ["approve", "reject", "resume", "cancel", "undo", "disable"]


def live(store, name, fault=None, moves=(), is_secret=False):
    secrets = {"secret": ["code", "worth"] if is_secret else [], "inputs": {"worth": "value[b]"}}
    depot = Depot(
        {"drive a": [fault] * bool(fault), "post a": [fault] * bool(fault)}, drive=secrets
    )
    depot.handlers["pack"] = goap.handler(undo=lambda: None)(lambda: {"code": "hunter2"})
    runner = depot.runner(store)
    actions = {
        "approve": lambda: runner.approve(name),
        "reject": lambda: runner.reject(name, why="hunter2 has leaked"),
        "resume": lambda: runner.resume(name, TASK),
        "cancel": lambda: runner.cancel(name, why="hunter2 has leaked"),
        "undo": lambda: runner.cancel(name, undo=True),
        "disable": lambda: runner.disable(name, "drive"),
    }
    with suppress(KeyboardInterrupt):
        runner.start(TASK, id=name)
    for move in moves:
        with suppress(goap.InputError, KeyboardInterrupt):
            actions[move]()


def fill(store):
    live(store, "z done", moves=["approve", "resume"])
    live(store, "waiting")
    live(store, "answered", moves=["approve"])
    live(store, "failed", FAULTS[2])
    live(store, "cut off", FAULTS[5])
    live(store, "refused", FAULTS[3], is_secret=True)
    live(store, "a cancelled", moves=["cancel"], is_secret=True)


def shown(runs):
    return [(run.id, run.status, run.explanation, run.question) for run in runs]


def folded(store):
    logs = {}
    for run, text in execute(store, "SELECT run, event FROM goap_events ORDER BY run, number"):
        logs.setdefault(run, []).append(json.loads(text))
    order = sorted(logs, key=lambda run: logs[run][0]["at"])
    return shown(goap.Run(run, History(logs[run])) for run in order)


def listed(store):
    return shown(goap.Runner(store=store).runs())


@settings(max_examples=settings().max_examples // 2)
@given(st.sampled_from(FAULTS), st.lists(st.sampled_from(MOVES), max_size=4), st.booleans())
def test_a_list_agrees_with_folding_at_every_length(tmp_path_factory, fault, moves, is_secret):
    store = tmp_path_factory.mktemp("list") / "runs.db"
    live(store, "r", fault, moves, is_secret)
    assert listed(store) == folded(store)
    execute(
        store,
        """INSERT INTO goap_events SELECT 'up to ' || cut.number, e.number, e.version, e.event
        FROM goap_events e JOIN goap_events cut ON e.number <= cut.number""",
    )
    assert listed(store) == folded(store) == listed(store)


def test_runs_of_every_kind_are_listed_oldest_first_and_without_secrets(store):
    fill(store)
    expected = folded(store)
    statuses = ["done", "waiting", "executing", "failed", "executing", "waiting", "cancelled"]
    assert [row[1] for row in expected] == statuses
    assert listed(store) == expected
    assert "[secret] has leaked" in expected[-1][2]
    as_first_released(store)
    assert listed(store) == expected == listed(store)
    assert "hunter2" not in str(execute(store, "SELECT * FROM goap_heads"))


def test_a_second_list_of_an_older_store_folds_no_log(store, monkeypatch):
    fill(store)
    as_first_released(store)
    expected = listed(store)
    monkeypatch.delattr(History, "apply")
    assert listed(store) == expected


def test_an_event_from_a_writer_that_keeps_no_head_counts(store):
    live(store, "r")
    runner = Depot().runner(store)
    before, length = runner.runs()[0], len(runner.get("r").events)
    answer = {"type": "answered", "yes": True, "by": "kim", "why": "", "at": "2030", "seconds": 0}
    execute(store, "INSERT INTO goap_events VALUES ('r', ?, 1, ?)", length + 1, json.dumps(answer))
    assert listed(store) == folded(store)
    assert runner.runs()[0].status == "executing"
    assert (before.status, len(before.events)) == ("waiting", length)


def test_a_listed_run_is_a_whole_run(store):
    fill(store)
    runner = goap.Runner(store=store)
    for run in reversed(runner.runs()):
        assert pickle.loads(pickle.dumps(run)).to_dict() == runner.get(run.id).to_dict()
    assert all(run.to_dict() == runner.get(run.id).to_dict() for run in runner.runs())


def test_an_older_store_is_listed_while_a_writer_holds_it(tmp_path):
    fill(store := tmp_path / "runs.db")
    as_first_released(store)
    with closing(sqlite3.connect(store)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert listed(store) == folded(store)


READER = """
import json, os, sys
from goap.execution.listing import list_runs
from goap.execution.store import Store
import pydantic_core
os.chdir(sys.argv[1])
if os.getuid() == 0:
    os.setuid(65534)
print(json.dumps([[run.id, run.status, run.explanation] for run in list_runs(Store("runs.db"))]))
assert not {"pydantic", "numpy", "rich", "goap.execution.runner"} & sys.modules.keys()
"""


def test_an_older_store_in_a_read_only_folder_is_listed_with_few_imports():
    with tempfile.TemporaryDirectory() as name:
        fill(store := Path(name, "runs.db"))
        as_first_released(store)
        expected = [list(row[:3]) for row in folded(store)]
        store.chmod(0o444)
        store.parent.chmod(0o555)
        output = subprocess.check_output([sys.executable, "-c", READER, name], cwd=ROOT)
    assert json.loads(output) == expected


@pytest.mark.parametrize("store", ["postgres"], indirect=True)
def test_an_older_store_is_listed_in_a_read_only_session(store):
    fill(store)
    as_first_released(store)
    assert listed(f"{store}%20-cdefault_transaction_read_only%3Don") == folded(store)


def test_a_damaged_run_hides_no_other(store):
    fill(store)
    expected = [row for row in folded(store) if row[0] != "failed"]
    execute(store, "DELETE FROM goap_events WHERE run = 'failed' AND number > 3")
    *others, damaged = goap.Runner(store=store).runs()
    assert shown(others) == expected
    assert (damaged.id, damaged.status) == ("failed", "unreadable")
    with pytest.raises(goap.StoreError, match="is damaged: it has 3 of its"):
        damaged.to_dict()
    result = CliRunner().invoke(app, ["runs", "list", "--store", store])
    assert result.exit_code == 2
    assert "z done  done: " in result.stdout
    assert "failed  unreadable: " in result.stdout
