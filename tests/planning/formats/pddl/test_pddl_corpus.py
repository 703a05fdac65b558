"""Competition files load, keep their published verdicts, and survive being written out."""

import csv
import json

import pytest

import goap


def tasks(folder):
    with (folder / "suite.csv").open() as index:
        return [(folder / row["domain"], folder / row["problem"]) for row in csv.DictReader(index)]


@pytest.mark.parametrize(("suite", "count"), [("classical", 170), ("numeric", 24)])
def test_every_competition_task_loads(corpus, suite, count):
    assert sum(bool(goap.load(*files).actions) for files in tasks(corpus / suite)) == count


@pytest.mark.parametrize("suite", ["classical", "numeric"])
def test_an_export_keeps_actions_objects_and_facts(corpus, tmp_path, suite):
    first_of_each = {domain.parent: (domain, task) for domain, task in tasks(corpus / suite)[::-1]}
    for files in first_of_each.values():
        problem = goap.load(*files)
        (tmp_path / "copy.pddl").write_text("".join(goap.to_pddl(problem)))
        copy = goap.load(tmp_path / "copy.pddl")
        assert list(copy.actions) == list(problem.actions)
        assert copy.members["object"] == problem.members["object"]
        for name in copy.state.keys() & problem.state.keys():
            assert copy.state[name].entries == problem.state[name].entries


def test_planbench_plans_get_their_published_verdicts(corpus, tmp_path):
    folder, file = corpus / "planbench", tmp_path / "problem.pddl"
    rows = [json.loads(line) for line in (folder / "blocksworld.jsonl").read_text().splitlines()]
    assert len(rows) == 500
    for row in rows:
        file.write_text(row["problem"])
        verdict = goap.verify(goap.load(folder / "domain.pddl", file), row["model_plan"])
        assert verdict.valid == row["model_plan_valid"], row["id"]
