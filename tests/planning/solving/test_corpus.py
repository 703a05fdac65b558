"""Public tasks with published optima."""

import csv
import json

import pytest

import goap


@pytest.mark.slow
def test_every_planbench_task_is_solved_at_its_optimal_length(corpus, tmp_path):
    folder, file = corpus / "planbench", tmp_path / "problem.pddl"
    rows = [json.loads(line) for line in (folder / "blocksworld.jsonl").read_text().splitlines()]
    assert len(rows) == 500
    for row in rows:
        file.write_text(row["problem"])
        result = goap.solve(goap.load(folder / "domain.pddl", file))
        assert (result.status, len(result.plan)) == ("optimal", row["optimal_length"]), row["id"]


@pytest.mark.parametrize("suite", ["optimal", "adl"])
def test_bounds_and_plans_enclose_the_published_optimum(corpus, suite):
    folder = corpus / "classical"
    with (folder / "suite.csv").open() as index:
        rows = [r for r in csv.DictReader(index) if r["suite"] == suite and r["optimal_cost"]]
    assert rows
    for row in rows:
        problem = goap.load(folder / row["domain"], folder / row["problem"])
        result = goap.solve(problem, max_expansions=150)
        assert result.lower_bound <= int(row["optimal_cost"]), row["problem"]
        assert result.plan is None or result.cost >= int(row["optimal_cost"]), row["problem"]
