"""What the project ships for users to copy really runs."""

import json

import pytest

import goap
from tests.support.files import ROOT, run

OPTIMA = {
    "rolling-upgrade.yaml": 50,
    "refund.yaml": 73,
    "game-character.yaml": 74,
    "production-line.yaml": 397.5,
    "release-day.yaml": 15,
    "delivery/domain.yaml delivery/monday.yaml": 46.12,
    "vans/village.yaml": 24,
}
EXAMPLES = sorted(path.name for path in (ROOT / "domains").iterdir())
TESTED_FILES = {
    "delivery": "monday.yaml",
    "refunds": "domain.yaml",
    "support-desk": "domain.yaml",
    "incident": "drill.yaml",
    "vans": "village.yaml",
}


@pytest.mark.parametrize(("files", "cost"), OPTIMA.items())
def test_an_example_domain_is_solved_to_its_optimum(files, cost):
    problem = goap.load(*(ROOT / "domains" / name for name in files.split()))
    for heuristic in "lmcut", "blind":
        result = goap.solve(problem, heuristic=heuristic)
        assert (result.status, result.cost) == ("optimal", cost)


@pytest.mark.parametrize("name", EXAMPLES)
@pytest.mark.slow
def test_an_example_passes_check_and_its_own_properties_and_scenarios(name):
    path = ROOT / "domains" / name / TESTED_FILES.get(name, "")
    assert run("check", path).returncode == 0
    handlers = ["--handlers", path.with_name("handlers.py")] if name == "refunds" else []
    process = run("test", path, "--require-coverage", "--json", *handlers)
    assert process.returncode == 0, process.stdout
    assert {"property", "scenario"} <= {
        its["kind"] for its in json.loads(process.stdout)["outcomes"]
    }
