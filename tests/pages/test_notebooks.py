"""In a real kernel."""

import nbformat
import pytest
from nbclient import NotebookClient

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


def execute(notebook, client=NotebookClient):
    client(notebook, timeout=240, resources={"metadata": {"path": ROOT / "notebooks"}}).execute()
    return [output for cell in notebook.cells for output in cell.get("outputs", ())]


def kinds(outputs):
    return {kind for output in outputs for kind in output.get("data", ())}


@pytest.mark.parametrize("path", NOTEBOOKS, ids=[path.stem for path in NOTEBOOKS])
def test_a_notebook_runs_and_shows_what_it_was_committed_with(path, monkeypatch):
    monkeypatch.delenv("GOAP_MODEL", raising=False)
    notebook = nbformat.read(path, 4)
    committed = kinds(output for cell in notebook.cells for output in cell.get("outputs", ()))
    assert "text/html" in committed
    assert kinds(execute(notebook)) == committed


def test_a_long_solve_shows_progress_and_can_be_interrupted():
    shown = []

    class Watching(NotebookClient):
        def process_message(self, message, *rest):
            shown.append(message["content"].get("data", {}).get("text/plain", ""))
            return super().process_message(message, *rest)

    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(ENDLESS)])
    assert execute(notebook, Watching)[-1]["text"] == "interrupt\n"
    assert any("expanded, no plan yet" in text for text in shown)
