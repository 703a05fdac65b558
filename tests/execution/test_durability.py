"""Real processes that die, race, and meet a store that fails."""

import json
import resource
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import goap
from tests.conftest import PROFILE
from tests.support.depot import Depot, problem
from tests.support.files import COMMAND, ROOT, run

COUNTING = "actions: {add: {effect: n += 1}}\ninit: {n: 0}\ngoal: n == 60\n"
HANDLERS = """
from pathlib import Path

def add(n, context):
    print("noise")
    with (Path(__file__).parent / "calls").open("a") as file:
        file.write(f"{n}\\n")
"""


@pytest.fixture
def counting(tmp_path):
    (tmp_path / "count.yaml").write_text(COUNTING)
    (tmp_path / "handlers.py").write_text(HANDLERS)
    return tmp_path / "count.yaml", tmp_path / "handlers.py", tmp_path / "calls"


def test_a_kill_at_any_point_loses_no_event_and_doubles_no_effect(store, tmp_path):
    stride = 4 if PROFILE == "quick" else 1
    command = [sys.executable, "-m", "tests.support.killer", store, tmp_path, str(stride)]
    assert int(subprocess.check_output(command, cwd=ROOT)) >= 200 // stride


@pytest.mark.slow
def test_nor_does_a_kill_while_a_run_learns_and_no_stored_reply_is_paid_for_again(store, tmp_path):
    stride = 37 if PROFILE == "quick" else 1 if store.endswith(".db") else 5
    command = [sys.executable, "-m", "tests.support.learning_killer", store, tmp_path, str(stride)]
    assert int(subprocess.check_output(command, cwd=ROOT)) >= 300 // stride


def test_of_racing_resumers_only_one_advances_the_run(store, counting):
    domain, handlers, calls = counting
    options = "--handlers", handlers, "--store", store, "--json"
    assert run("run", domain, "--id", "r", "--approve-plan", *options).returncode == 4
    goap.Runner(store=store).approve("r")
    command = [*COMMAND, "runs", "resume", "r", *options]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "cwd": ROOT}
    racers = [subprocess.Popen(command, **pipes) for _ in range(4)]
    answers = [json.loads(racer.communicate()[0]) for racer in racers]
    assert all(a["status"] == "done" or "another process" in a["explanation"] for a in answers)
    assert calls.read_text().split() == [str(n) for n in range(60)]


def test_a_run_cannot_be_resumed_while_its_step_is_running(store):
    depot, task, refusals = Depot(), problem("a"), []

    def pack():
        with pytest.raises(goap.BusyError) as caught:
            Depot().runner(store).resume("r", task)
        refusals.append(caught.value)

    depot.handlers["pack"] = pack
    assert depot.runner(store).start(task, id="r")
    assert len(refusals) == 1


def test_a_full_disk_stops_the_run_and_no_step_runs_unrecorded(counting, tmp_path):
    domain, handlers, calls = counting
    options = "--handlers", handlers, "--store", tmp_path / "runs.db"
    process = subprocess.run(
        [*COMMAND, "run", domain, "--id", "r", *options],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)),
        capture_output=True,
        text=True,
        cwd=ROOT,
    )
    assert process.returncode == 2
    assert "runs.db failed" in process.stderr
    assert "Traceback" not in process.stderr
    made = len(calls.read_text().split())
    assert 0 < made == goap.Runner(store=tmp_path / "runs.db").get("r").spent["tool_calls"] < 60
    assert run("runs", "resume", "r", *options).returncode == 4
    assert run("runs", "approve", "r", *options).returncode == 0
    assert calls.read_text().split() == [str(n) for n in range(60)]


@pytest.mark.slow
def test_a_locked_store_is_a_clear_error_and_no_step_runs(store):
    depot, task = Depot(), problem("a")
    runner = depot.runner(store)
    runner.start(task, id="r", approve_plan=True)
    runner.approve("r")
    if store.startswith("postgres"):
        import psycopg

        other, lock = psycopg.connect(store), "LOCK goap_events IN EXCLUSIVE MODE"
    else:
        other, lock = sqlite3.connect(store), "BEGIN EXCLUSIVE"
    with closing(other):
        other.execute(lock)
        with pytest.raises(goap.StoreError, match="lock"):
            runner.resume("r", task)
    assert depot.calls == []
    assert runner.resume("r", task)


@pytest.mark.slow
def test_the_refund_example(store, tmp_path):
    """An approval, a flaky gateway, a replan, a crash and a resume, each in a new process."""
    folder, ledger = ROOT / "domains" / "refunds", tmp_path / "ledger.db"
    options = "--handlers", folder / "handlers.py", "--store", store, "--json"
    environment = {"REFUNDS_LEDGER": str(ledger), "REFUNDS_CRASH": "1"}
    command, asked, crashes = ["run", folder / "domain.yaml", "--id", "r"], [], 0
    while (process := run(*command, *options, **environment)).returncode:
        if process.returncode == -9:
            command, crashes, environment["REFUNDS_CRASH"] = (
                ["runs", "resume", "r"],
                crashes + 1,
                "",
            )
        else:
            asked.append(json.loads(process.stdout)["question"]["about"])
            command = ["runs", "approve", "r", "--by", "kim"]
    assert (crashes, sorted(asked)) == (1, ["outcome", "step"])
    assert [p["cause"] for p in json.loads(process.stdout)["plans"]] == ["start", "bad_arguments"]
    with closing(sqlite3.connect(ledger)) as database:
        payments = sorted(database.execute("SELECT order_id, method, cents FROM payments"))
        emails = sorted(order for (order,) in database.execute("SELECT order_id FROM emails"))
    assert payments == [
        ("A-1001", "card", 4990),
        ("A-1002", "card", 520000),
        ("A-1003", "credit", 78025),
    ]
    assert emails == ["A-1001", "A-1002", "A-1003"]
    assert run("runs", "replay", "r", *options).returncode == 0
    assert "the gateway answered 503" in run("runs", "show", "r", "--store", store).stdout
    assert "r  done" in run("runs", "list", "--store", store).stdout
