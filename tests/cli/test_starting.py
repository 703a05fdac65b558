import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import goap
from tests.support.files import ROOT, run

GOAP = Path(sys.executable).with_name("goap")


def test_the_starter_domain_is_solved_and_passes_its_own_checks(tmp_path):
    file = tmp_path / "my domain.yaml"
    assert f"goap plan '{file}'" in run("init", file).stdout
    problem = goap.load(file)
    assert (goap.solve(problem).cost, list(goap.check(problem))) == (48, [])
    assert run("test", file, "--require-coverage").returncode == 0


def test_the_starter_shop_is_scheduled_on_time(tmp_path):
    subprocess.run([GOAP, "init", "--shop"], cwd=tmp_path, check=True, capture_output=True)
    process = run("plan", tmp_path / "shop.xlsx", "--json")
    answer = json.loads(process.stdout)
    assert (answer["status"], answer["cost"], len(answer["steps"])) == ("optimal", 0, 6)
    assert process.stderr == ""


@pytest.mark.parametrize(("name", "words"), [("mine.yaml", "already"), ("mine.txt", "*.yaml")])
def test_init_leaves_what_is_there(tmp_path, name, words):
    (tmp_path / name).write_text("my work")
    process = run("init", tmp_path / name)
    assert (process.returncode, words in process.stderr) == (2, True)
    assert (tmp_path / name).read_text() == "my work"


def test_bash_completes_commands_options_and_choices():
    script = """
        eval "$(_GOAP_COMPLETE=source_bash goap)"
        for line in "goap pl" "goap plan x --time" "goap plan x --mode f"; do
            COMP_WORDS=($line); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
            _goap_completion goap; echo "${COMPREPLY[@]}"
        done
    """
    environment = os.environ | {"PATH": f"{GOAP.parent}:{os.environ['PATH']}"}
    shown = subprocess.check_output(["bash", "-c", script], env=environment, cwd=ROOT, text=True)
    assert shown.split() == ["plan", "--time-limit", "fast"]
