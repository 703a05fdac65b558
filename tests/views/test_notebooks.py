"""In a real kernel."""

import json
import subprocess
import sys

import nbformat
import pytest

from tests.support.files import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
ENDLESS = """
import os, signal, goap
actions = [goap.Action("add", effect="n += 2")]
problem = goap.define(state={"n": 0}, goal="n % 2 == 1", actions=actions)
signal.signal(signal.SIGALRM, lambda *_: os.kill(os.getpid(), signal.SIGINT))
signal.alarm(3)
print(goap.solve(problem, time_limit=None).stats.stopped_by)
"""


def execute(notebook):
    command = [sys.executable, ROOT / "tests" / "support" / "kernel.py"]
    text = json.dumps(notebook)
    return json.loads(
        subprocess.check_output(command, input=text, text=True, cwd=ROOT / "notebooks")
    )


def kinds(notebook):
    outputs = (output for cell in notebook["cells"] for output in cell.get("outputs", ()))
    return {kind for output in outputs for kind in output.get("data", ())}


@pytest.mark.parametrize("path", NOTEBOOKS, ids=[path.stem for path in NOTEBOOKS])
@pytest.mark.slow
def test_a_notebook_runs_and_shows_what_it_was_committed_with(path, monkeypatch):
    monkeypatch.delenv("GOAP_MODEL", raising=False)
    committed = nbformat.read(path, 4)
    assert "text/html" in kinds(committed)
    assert kinds(execute(committed)["notebook"]) == kinds(committed)


@pytest.mark.slow
def test_a_long_solve_shows_progress_and_can_be_interrupted():
    ran = execute(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(ENDLESS)]))
    outputs = ran["notebook"]["cells"][0]["outputs"]
    assert "".join(output.get("text", "") for output in outputs) == "interrupt\n"
    assert any("expanded, no plan yet" in text for text in ran["passing"])
