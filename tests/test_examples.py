"""What the project ships for users to copy really runs."""

import re

import pytest

import goap
from tests.support.files import ROOT

OPTIMA = {
    "rolling-upgrade.yaml": 50,
    "refund.yaml": 73,
    "game-character.yaml": 74,
    "production-line.yaml": 397.5,
    "release-day.yaml": 15,
    "delivery/domain.yaml delivery/monday.yaml": 46.12,
}
SNIPPETS = [
    pytest.param(code, id=f"{page.name}-{number}")
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))
]


@pytest.mark.parametrize(("files", "cost"), OPTIMA.items())
def test_an_example_domain_is_solved_to_its_optimum(files, cost):
    problem = goap.load(*(ROOT / "domains" / name for name in files.split()))
    for heuristic in "lmcut", "blind":
        result = goap.solve(problem, heuristic=heuristic)
        assert (result.status, result.cost) == ("optimal", cost)


@pytest.mark.parametrize("code", SNIPPETS)
def test_a_python_snippet_of_the_docs_runs(code, tmp_path, monkeypatch):
    (tmp_path / "domains").symlink_to(ROOT / "domains")
    monkeypatch.chdir(tmp_path)
    exec(code, {})
