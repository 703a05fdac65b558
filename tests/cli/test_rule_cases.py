"""Each row of `expected.csv` is one rule of the product, checked on the real command."""

import csv
import json

import pytest

import goap
from tests.support.files import CASES, run

with (CASES / "expected.csv").open(newline="") as index:
    ROWS = list(csv.DictReader(index))

EXIT_CODES = {"optimal": 0, "unsolvable": 1, "error": 2}


def files(row):
    return [CASES / name for name in row["files"].split()]


def rows(*statuses):
    chosen = [row for row in ROWS if row["status"] in statuses]
    return pytest.mark.parametrize("row", chosen, ids=[row["files"].split()[0] for row in chosen])


@rows(*EXIT_CODES)
def test_the_command(row):
    process = run("plan", *files(row), "--json")
    answer = json.loads(process.stdout)
    assert (process.returncode, answer["status"]) == (EXIT_CODES[row["status"]], row["status"])
    assert answer["cost"] == (float(row["cost"]) if row["cost"] else None)
    assert answer["verified"] == (row["status"] == "optimal")
    assert row["output_names"] in answer["explanation"]
    assert "Traceback" not in process.stderr
    if row["status"] == "error":
        assert all(answer["place"].values())


@rows("optimal", "unsolvable")
@pytest.mark.parametrize("heuristic", ["blind", "hmax", "lmcut"])
def test_a_star_alone(row, heuristic):
    result = goap.solve(goap.load(*files(row)), "optimal", heuristic=heuristic)
    assert result.status == row["status"]
    assert result.cost == (float(row["cost"]) if row["cost"] else None)


@rows("optimal", "unsolvable")
def test_greedy_search_alone(row):
    result = goap.solve(goap.load(*files(row)), "fast")
    assert (result.status == "unsolvable") == (row["status"] == "unsolvable")
    assert result.verified == (row["status"] == "optimal")
