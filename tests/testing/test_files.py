import json
import subprocess
import sys

import jsonschema
import pytest
import yaml

import goap
from goap import testing
from goap.planning.formats.domain.schema import json_schema
from tests.support.files import DATA, ROLLOUT, ROLLOUT_PLAN, run

SAMPLES = DATA / "formats" / "version-1"


@pytest.fixture
def claiming(tmp_path):
    def write(text):
        file = tmp_path / "domain.yaml"
        file.write_text(ROLLOUT.read_text() + text + "\n")
        return file

    return write


def test_the_samples_of_version_1_keep_their_meaning():
    statuses = [outcome.status for outcome in testing.run(SAMPLES / "claims.yaml").outcomes]
    assert statuses == 3 * ["passed"] + 5 * ["proved"]
    assert goap.solve(goap.load(SAMPLES / "claims.yaml")).missed == ("a draught",)
    jsonschema.validate(yaml.safe_load((SAMPLES / "claims.yaml").read_text()), json_schema())
    statuses = [outcome.status for outcome in testing.run(SAMPLES / "shop-claims.yaml").outcomes]
    assert statuses == 2 * ["passed"] + 2 * ["sampled"]


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ("cost: 13", "the best plan costs 14, and 13 was expected"),
        ("cost: 15", "the best plan costs 14, and 15 was expected"),
        ("solvable: false", "there is a plan, and none was expected"),
        ("init: {budget: 5}", "a plan was expected, but no sequence"),
        ("steps: (drain web1)", "its steps are no plan"),
        (
            f"steps: {[*ROLLOUT_PLAN, 'drain web3', 'restore web3']}",
            "costs 14, and 16 was expected",
        ),
        ("allowed: (restore web1)", "the precondition is not met"),
        ("forbidden: (drain web1)", "(drain web1) should be forbidden"),
        ("forbidden: [(restore web1), (restore web2)]", "only the last step should be refused"),
    ],
)
def test_each_expectation_can_fail(claiming, scenario, message):
    [outcome] = testing.run(claiming(f"scenarios:\n  it: {{{scenario}}}")).outcomes
    assert outcome.status == "failed"
    assert message in outcome.explanation


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("scenarios: {it: {forbidden: (drian web1)}}", "did you mean 'drain'"),
        ("scenarios: {it: {costs: 3}}", "did you mean 'cost'"),
        ("scenarios: {it: {cost: }}", "is empty"),
        ("scenarios: {it: {cost: 3, solvable: false}}", "no cost and no steps"),
        ("properties: {it: {first: drain}}", "`first` with `then`"),
        ("properties: {it: budgte > 0}", "did you mean 'budget'"),
        ("properties: {it: []}", "expected a condition"),
        ("properties: {it: {no_dead_ends: false}}", "would claim nothing"),
        ("properties: {it: {for: {v: version}, first: (drain v), then: (restore v)}}", "takes a"),
        ("ranges: {budget: [9, 1]}", "the least comes first"),
        ("ranges: {runs: [v3]}", "unknown version"),
    ],
)
def test_a_slip_in_a_claim_is_an_error_with_its_line_and_does_not_stop_planning(
    claiming, text, message
):
    file = claiming(text)
    with pytest.raises(goap.InputError, match=message) as caught:
        testing.run(file)
    assert caught.value.place.line == len(file.read_text().splitlines())
    assert goap.solve(goap.load(file)).cost == 14


def test_mutation_lists_what_nothing_would_miss(claiming):
    file = claiming("properties: {no debts: budget >= 0}\nscenarios: {usual: {cost: 14}}")
    assert {str(mutant): mutant.caught_by for mutant in testing.run(file, mutate=True).mutants} == {
        "the precondition `serving[r]` of `drain`": None,
        "the precondition `not serving[r]` of `upgrade`": "usual",
        "the precondition `budget >= 10` of `upgrade`": "no debts",
        "the precondition `not serving[r]` of `restore`": None,
        "the constraint `capacity`": None,
    }


def test_a_mutant_that_ran_out_of_time_has_not_survived(claiming):
    file = claiming("scenarios: {broke: {init: {budget: 0}, solvable: false}}")
    file.write_text(
        file.read_text().replace("- runs[r] = v2", "- runs[r] = v2 if budget % 2 == 1 else v1")
    )
    mutants = testing.run(file, mutate=True, time_limit=2).mutants
    assert [its.condition for its in mutants if its.status == "undecided"] == ["budget >= 10"]


def test_json_stays_whole_and_a_proof_can_be_required(claiming, tmp_path):
    file = claiming("ranges: {budget: [0, 999]}\nproperties: {solvent: budget >= 0}")
    handlers = tmp_path / "handlers.py"
    handlers.write_text(
        "import goap\n"
        "drain = restore = upgrade = goap.handler(check=lambda: True)(lambda: print('hi'))\n"
    )
    process = run("test", file, "--handlers", handlers, "--require-proof", "--json")
    assert (process.returncode, json.loads(process.stdout)["status"]) == (3, "unknown")


@pytest.mark.slow
def test_the_commands_exit_codes(claiming):
    file = claiming("scenarios: {one: {allowed: (drain web1)}}")
    assert run("test", file).returncode == 0
    assert run("test", file, "--time-limit", "0").returncode == 0
    process = run("test", file, "--require-coverage", "--json")
    assert (process.returncode, json.loads(process.stdout)["uncovered"]) == (
        1,
        ["upgrade", "restore"],
    )
    process = run("test", claiming("properties: {rich: budget > 20}"))
    assert process.returncode == 1
    assert "(upgrade web1)  runs[web1] = v2, budget -= 10 (now 20)" in process.stdout
    assert run("test", file, "--time-limit", "0").returncode == 3
    assert run("test", ROLLOUT).returncode == 2


def test_pytest_collects_claims_and_leaves_other_files_alone(claiming, tmp_path):
    claiming(
        "properties: {rich: budget > 20, solvent: budget >= 0}\n"
        "scenarios: {one: {allowed: (drain web1)}}"
    )
    (tmp_path / "schema.yaml").write_text("type: object\nproperties: {a: {type: string}}\n")
    (tmp_path / "other.yml").write_text("include: [base.yml]\nproperties: {a: {type: string}}\n")
    command = [sys.executable, "-m", "pytest", "-q", "--goap-coverage"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "3 failed, 2 passed" in output
    assert "FAILED other.yml::claims" in output
    assert "FAILED domain.yaml::property[rich]" in output
    assert "no scenario takes: upgrade, restore" in output
