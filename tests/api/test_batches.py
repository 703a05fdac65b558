import os
import pty
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from multiprocessing import get_context

import pytest

import goap
from tests.support.files import CASES, DATA, ROLLOUT, ROOT
from tests.support.studies import essence, fail_unpicklably, rollout_with_budget, write_errand


@pytest.mark.parametrize("is_standard", [False, True])
def test_an_error_that_cannot_be_unpickled_is_its_problems_alone(is_standard):
    with ProcessPoolExecutor(1, get_context("spawn")) if is_standard else nullcontext() as pool:
        batch = goap.solve_many([fail_unpicklably, ROLLOUT], executor=pool)
    assert [row["status"] for row in batch.rows()] == ["error", "optimal"]
    assert (bool(batch), str(batch.errors[0])) == (False, "OutOfStockError: 3 of bolts")


def test_a_broken_progress_function_does_not_lose_the_batch(caplog):
    with ThreadPoolExecutor(1) as pool:
        batch = goap.solve_many([ROLLOUT] * 2, executor=pool, progress=lambda done, total: 1 / 0)
    assert (bool(batch), len(batch.results), len(caplog.records)) == (True, 2, 1)


def test_no_kind_of_bad_problem_loses_the_batch():
    rollout, shop = goap.load(ROLLOUT), goap.load(DATA / "shops" / "weighted-lateness")
    rule = {"small": lambda state: state["n"] < 9}
    counting = goap.define(
        state={"n": 0},
        goal="n == 3",
        actions=[goap.Action("up", effect="n += 1")],
        constraints=rule,
    )
    batch = goap.solve_many(
        {
            "object": rollout,
            "dies": lambda: os._exit(1),
            "shop": shop,
            "typo": CASES / "rollout-typo.yaml",
            "raises": lambda: 1 / 0,
            "exits": lambda: sys.exit(3),
            "no problem": 7,
            "callable": counting,
            "pair": (CASES / "inequality" / "domain.pddl", CASES / "inequality" / "problem.pddl"),
            "none": partial(rollout_with_budget, 15),
        },
        workers=2,
    )
    assert list(batch.results) == ["object", "shop", "callable", "pair", "none"]
    for key, problem in ("object", rollout), ("shop", shop), ("callable", counting):
        assert essence(batch.results[key]) == essence(goap.solve(problem, threads=1))
    assert batch.errors["typo"].place.line > 0
    assert isinstance(batch.errors["raises"], ZeroDivisionError)
    rows = {row["key"]: row for row in batch.rows()}
    assert (rows["object"]["cost"], rows["object"]["steps"]) == (14, 6)
    assert rows["none"]["status"] == "unsolvable"
    assert "makespan" in rows["shop"]
    for key, words in ("dies", "died"), ("exits", "exit(3)"), ("no problem", "not int"):
        assert (rows[key]["status"], words in rows[key]["explanation"]) == ("error", True)
    assert "drain" in batch.results["object"]._repr_html_()


def test_an_executor_of_ones_own_is_used_and_left_open():
    counts = []
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        cases = [ROLLOUT, lambda: "which this pool cannot send", ROLLOUT]
        batch = goap.solve_many(cases, "fast", executor=pool, progress=lambda *n: counts.append(n))
        assert pool.submit(abs, -1).result() == 1
    assert (list(batch.results), list(batch.errors)) == ([0, 2], [1])
    assert counts == [(1, 3), (2, 3), (3, 3)]


def test_ctrl_c_keeps_what_is_done():
    def interrupt(done, total):
        if done == 2:
            raise KeyboardInterrupt

    with ThreadPoolExecutor(1) as pool:
        batch = goap.solve_many([ROLLOUT] * 50, executor=pool, progress=interrupt)
    assert (len(batch.results), len(batch.errors)) == (2, 48)
    assert all("interrupted" in str(error) for error in batch.errors.values())


@pytest.mark.parametrize(
    ("problems", "options", "words"),
    [
        ([ROLLOUT], {"timelimit": 1}, "did you mean 'time_limit'"),
        ([ROLLOUT], {"time_limit": -1}, "the time limit must be"),
        ([ROLLOUT], {"workers": 0}, "the number of workers"),
        ([ROLLOUT], {"executor": "dask"}, "get_executor"),
        (str(ROLLOUT), {}, "a list or a dict"),
    ],
)
def test_a_slip_in_the_call_is_raised_once_and_not_for_each_problem(problems, options, words):
    with pytest.raises(goap.InputError, match=words):
        goap.solve_many(problems, **options)


def test_an_empty_batch_is_empty():
    assert goap.solve_many([]).rows() == []


def test_a_script_needs_no_main_guard_and_a_terminal_gets_a_bar(tmp_path):
    script = tmp_path / "study.py"
    script.write_text(f"import goap\nprint(goap.solve_many([{str(ROLLOUT)!r}] * 3, workers=1))\n")
    ours, theirs = pty.openpty()
    with os.fdopen(ours, "rb", 0) as terminal:
        environment = os.environ | {"TERM": "xterm", "PYTHONPATH": str(ROOT)}
        command = [sys.executable, script]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=theirs, env=environment)
        os.close(theirs)
        shown = b""
        while b"3/3" not in shown:
            shown += terminal.read(4096)
        assert process.communicate()[0] == b"<Batch: 3 results, 0 errors>\n"


def test_a_relative_path_counts_from_the_callers_folder_and_not_a_reused_workers(
    tmp_path, monkeypatch
):
    costs = []
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        for name, cost in ("first", 1), ("second", 2), ("second", 3):
            (tmp_path / name).mkdir(exist_ok=True)
            monkeypatch.chdir(tmp_path / name)
            write_errand("domain.yaml", cost)
            batch = goap.solve_many(["domain.yaml", ("domain.yaml", None)], executor=pool)
            costs += [row["cost"] for row in batch.rows()]
    assert costs == [1, 1, 2, 2, 3, 3]
