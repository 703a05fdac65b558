"""A run's lock belongs to its driver alone, and leaves no file behind."""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from goap.execution.locks import file_lock
from tests.support.depot import Depot, problem
from tests.support.files import ROOT

FORKING = """
import os, signal, sys
import goap
from tests.support.depot import Depot, problem

store, depot = sys.argv[1], Depot()

def pack():
    for leave in sys.exit, lambda: None, lambda: 1 / 0:
        if (child := os.fork()) == 0:
            return leave()
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    try:
        depot.runner(store).resume("r", problem("a"))
    except goap.BusyError:
        print("busy", flush=True)

def drive():
    if os.fork() == 0:
        print("forked", flush=True)
        sys.stdin.read()
        os._exit(0)
    signal.pause()

goap.Runner(depot.handlers | {"pack": pack, "drive": drive}, store).start(problem("a"), id="r")
"""


def test_a_forked_child_neither_frees_the_lock_nor_keeps_it(store):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", FORKING, store], cwd=ROOT, **pipes) as parent:
        try:
            lines = [parent.stdout.readline().decode().strip() for _ in range(5)]
        finally:
            parent.kill()
        assert lines == ["0", "0", "1", "busy", "forked"]
        assert parent.wait() == -signal.SIGKILL
        run = Depot().runner(store).resume("r", problem("a"))
    assert [step.status for step in run.steps] == ["done", "blocked"]
    assert [event["type"] for event in run.events].count("step_returned") == 1


def test_no_lock_file_stays_but_one_that_is_held(tmp_path):
    (folder := tmp_path / "runs.db-locks").mkdir()
    for name in "0" * 32, "notes.txt":
        (folder / name).touch()
    runner = Depot().runner(tmp_path / "runs.db")
    with file_lock(folder / ("f" * 32)):
        assert runner.start(problem("a"))
        assert runner.start(problem("a", approval=True), id="r").status == "waiting"
        runner.cancel("r")
        assert sorted(path.name for path in folder.iterdir()) == ["f" * 32, "notes.txt"]


def test_threads_that_race_for_a_lock_never_hold_it_together(tmp_path):
    holders, counts = [], []

    def race(name):
        for _ in range(150):
            with file_lock(tmp_path / name) as is_held:
                if is_held and name == "a":
                    holders.append(name)
                    time.sleep(0)
                    counts.append(len(holders))
                    holders.pop()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(race, "aaaabc"))
    assert set(counts) == {1}
    assert list(tmp_path.iterdir()) == []
