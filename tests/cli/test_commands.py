import json
import shutil
import subprocess
from pathlib import Path

import pytest

import goap
from tests.support.files import CASES, COMMAND, DATA, ROLLOUT, ROLLOUT_PLAN, ROOT, run


def test_json_output_has_the_promised_fields():
    process = run("plan", ROLLOUT, "--json", "--threads", "1", "--mode", "optimal")
    answer = json.loads(process.stdout)
    assert list(answer) == [
        *("status", "cost", "lower_bound", "verified", "steps", "explanation", "stats"),
        *("assumptions", "missed", "why", "why_not", "alternatives"),
    ]
    assert (answer["cost"], answer["lower_bound"], answer["verified"]) == (14, 14, True)
    assert {"action": "drain", "args": ["web1"]} in answer["steps"]
    assert process.stderr == ""


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_piped_output_is_a_plan_file(tmp_path, options):
    (tmp_path / "plan").write_text(run("plan", ROLLOUT, *options).stdout)
    process = run("verify", ROLLOUT, "--plan", tmp_path / "plan")
    assert process.returncode == 0
    assert process.stdout.startswith("valid")
    assert "cost 14" in process.stdout


def test_a_saved_plan_notices_that_its_problem_has_changed(tmp_path):
    saved, changed = tmp_path / "plan.json", tmp_path / "changed.yaml"
    assert run("plan", ROLLOUT, "-o", saved).returncode == 0
    changed.write_text(ROLLOUT.read_text().replace("budget: 30", "budget: 15"))
    process = run("verify", changed, "--plan", saved, "--json")
    answer = json.loads(process.stdout)
    assert (process.returncode, answer["valid"], answer["problem_changed"]) == (1, False, True)
    assert answer["failure"]["values"] == {"budget": 5}


def test_an_invalid_plan_is_shown_with_the_place_of_its_condition(tmp_path):
    (tmp_path / "plan").write_text("\n".join(ROLLOUT_PLAN[1:]))
    process = run("verify", ROLLOUT, "--plan", tmp_path / "plan")
    assert process.returncode == 1
    assert "step 1 (upgrade web1)" in process.stdout
    assert f"{ROLLOUT}:18:9" in process.stdout


def test_a_goal_on_the_command_line_replaces_the_files():
    answer = json.loads(run("plan", ROLLOUT, "--goal", "runs[web1] == v2", "--json").stdout)
    assert answer["cost"] == 6
    goals = "--goal", "runs[web1] == v2", "--goal", "serving[web1]"
    assert json.loads(run("plan", ROLLOUT, *goals, "--json").stdout)["cost"] == 7


def test_a_limit_before_any_plan_exits_with_3():
    process = run("plan", ROLLOUT, "--max-expansions", "1", "--json")
    answer = json.loads(process.stdout)
    assert (process.returncode, answer["status"], answer["steps"]) == (3, "unknown", [])


def test_a_limit_after_a_plan_exits_with_0():
    process = run("plan", DATA / "endless.yaml", "--max-expansions", "30")
    assert process.returncode == 0
    assert "; feasible: the expansion limit" in process.stdout
    assert "lower bound" in process.stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["plan", "nowhere.yaml"], "nowhere.yaml"),
        (["plan", CASES], "no table 'orders'"),
        (["plan", ROLLOUT, "--mode", "best"], "best"),
        (["plan", ROLLOUT, "--time-limit", "-1"], "time-limit"),
        (["plan", ROLLOUT, "--time-limit", "nan"], "limit"),
        (["plan", ROLLOUT, "--goal", "budgt > 1"], "did you mean 'budget'"),
        (["plan", ROLLOUT, "-o", "nowhere/plan.json"], "folder does not exist"),
        (["verify", ROLLOUT], "plan"),
        (["verify", ROLLOUT, "--plan", ROLLOUT], "rollout.yaml:1:1"),
    ],
)
def test_bad_usage_exits_with_2(arguments, words):
    process = run(*arguments)
    assert (process.returncode, process.stdout) == (2, "")
    assert words in process.stderr
    assert "Traceback" not in process.stderr


def test_the_output_never_overwrites_an_input(tmp_path):
    folder = shutil.copytree(ROOT / "domains" / "delivery", tmp_path / "copy")
    files, table = sorted(folder.glob("*.yaml")), folder / "roads.csv"
    before = table.read_text()
    assert run("plan", *files, "-o", table).returncode == 2
    assert table.read_text() == before


def test_the_short_way_past_the_parser_gives_the_same():
    quick = "--mode", "fast", "--time-limit", "30.5", "--threads", "1", "--json"
    parsed = "--mode=fast", "--time-limit=30.5", "--threads=1", "--json"
    first, second = (json.loads(run("plan", ROLLOUT, *its).stdout) for its in (quick, parsed))
    assert first["stats"]["expanded"] == second["stats"]["expanded"]
    assert first | {"stats": None} == second | {"stats": None}


def test_a_usage_error_has_its_json_object_too():
    process = run("plan", ROLLOUT, "--mode", "best", "--json")
    answer = json.loads(process.stdout)
    assert (process.returncode, answer["status"], answer["stats"]["stopped_by"]) == (
        2,
        "error",
        None,
    )


def test_an_export_is_solved_at_the_same_cost(tmp_path):
    paths = run("export", ROLLOUT, "-o", tmp_path / "out").stdout.splitlines()
    assert json.loads(run("plan", *paths, "--json").stdout)["cost"] == 14


def test_names_reach_any_terminal_as_text(tmp_path):
    file = tmp_path / "names.yaml"
    file.write_text('actions: {"[red]门\\e[2J": {effect: done}}\ngoal: done\n', encoding="utf-8")
    process = run("plan", file, PYTHONIOENCODING="ascii")
    assert process.stdout.splitlines()[0] == r'("[red]\u95e8\u001b[2J")'


def test_schema_and_version():
    assert "actions" in json.loads(run("schema").stdout)["properties"]
    assert run("--version").stdout == f"goap {goap.__version__}\n"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_behind_the_output_is_a_plain_message():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*COMMAND, "plan", ROLLOUT], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2
    assert done.stderr.decode().endswith("cannot write the output: no space left on device\n")
