"""Every block of code in the README and the docs is run, and the site is built."""

import json
import os
import re
import shutil
import subprocess
import sys
from html import unescape
from pathlib import Path
from textwrap import indent

import pytest
import typer

import goap
import goap.integrations.temporal
import goap.testing
from goap.cli.commands import app
from tests.compatibility.record import INTERNAL
from tests.support.files import ROLLOUT, ROOT
from tests.support.model_server import ModelServer, first_option
from tests.support.snippets import PAGES, blocks

WITH_A_SERVER = {"dask.md", "temporal.md"}
"""Run by the tests of those integrations."""
TUTORIALS = [page for page in PAGES if page.name.startswith("first-")]
"""Their blocks follow on from each other."""
INSTALLING = re.compile(r"make |pip install ")
"""`.ci/run` and `.ci/packages` do these for real."""


def each(language, but=()):
    return [
        pytest.param(text, id=f"{page.name}-{number}")
        for page in PAGES
        if page.name not in {*WITH_A_SERVER, *but} and page not in TUTORIALS
        for number, text in enumerate(blocks(page, language))
    ]


@pytest.fixture(autouse=True)
def in_a_checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "domains", tmp_path / "domains")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


def test_no_block_is_in_a_language_that_nothing_runs():
    others = [page for page in PAGES if page not in TUTORIALS]
    languages = {language for page in others for language, _ in blocks(page)}
    # Cython is a piece of a compiled file, which cannot be run by itself.
    assert languages - {"cython"} == {"python", "sh", "yaml", "json", "csv", ""}


@pytest.mark.parametrize("code", each("python"))
def test_python(code):
    exec(code, {})


def run_shell(text):
    """A line that ends in `exit N` does so, and a line of comment is output."""
    lines = [line for line in text.splitlines() if not INSTALLING.match(line)]
    script = ""
    for line in lines:
        code = re.search(r"exit ([0-9]+)$", line)
        script += f"{line}\n[ $? = {code[1] if code else 0} ] || exit 1\n"
    process = subprocess.run(
        ["bash", "-c", script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert process.returncode == 0, process.stdout
    for line in lines:
        assert not line.startswith("# ") or line[2:] in process.stdout
    return process.stdout


@pytest.mark.slow
@pytest.mark.parametrize("text", each("sh", but=["agents.md", "install.md"]))
def test_shell(text, monkeypatch):
    with ModelServer() as server:
        server.replies = [first_option]
        monkeypatch.setenv("GOAP_API_BASE", server.url)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        try:
            run_shell(text.replace("PROVIDER/NAME", "mock"))
        finally:
            server.shutdown()


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.name)
def test_a_tutorial_from_top_to_bottom(page, capsys, monkeypatch):
    """A block that starts with `# NAME` is that file. One of text is the last block's output."""
    monkeypatch.delenv("GOAP_STORE", raising=False)
    names, output = {}, ""
    for language, text in blocks(page):
        if file := re.match(r"# (\S+\.\w+)\n", text):
            Path(file[1]).write_text(text)
        elif language == "python":
            exec(text, names)
            output = capsys.readouterr().out
        elif language == "sh":
            output = run_shell(text)
        else:
            assert language == "text"
            shown = ".*".join(map(re.escape, re.split(r"\s*\.\.\.\s*", text)))
            assert re.search(shown, output, re.S), output


@pytest.mark.parametrize("text", each("", but=["explaining.md"]))
def test_a_synopsis_has_only_real_options(text):
    for line in re.split(r"\n(?=goap)", text):
        command = typer.main.get_command(app).commands[line.split()[1]]
        known = {option for parameter in command.params for option in parameter.opts}
        assert set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", line)) <= known


def test_the_sample_of_an_explanation_is_real():
    (sample,) = blocks(ROOT / "docs" / "guides" / "explaining.md", "")
    explanation = goap.explain(goap.Builder("x").include(ROLLOUT).init({"budget": 15}).build())
    for line in sample.splitlines():
        assert line.removesuffix("...") in str(explanation)


def test_the_sample_of_a_plan_file_is_read():
    (text,) = blocks(ROOT / "docs" / "reference" / "plan-files.md", "json")
    Path("plan.json").write_text(text)
    assert goap.verify(goap.load(ROLLOUT, goal="not serving[web1]"), "plan.json").cost == 1


TOWNS = "types: {town: [Bonn, Bad Ems], vehicle: , parcel: [letter, crate],\n"
TOWNS += "  van: {extends: vehicle, objects: [van1, van-2]}}\n"
STATE = """state: {"at[vehicle]": town, "road[town, town]": bool, "km[town, town]": number,
  "toll[town, town]": int, "weight[parcel]": number, "aboard[parcel, vehicle]": bool,
  "where[parcel]": town, "parked[vehicle]": bool, fuel: int, capacity: int, low: bool, moved: bool,
  has axe: bool}
"""
IDLE = "actions: {idle: {effect: moved}}\ngoal: moved\n"
START = "init: {at: Bonn, fuel: 8, capacity: 9, weight: 1, where: Bonn, has axe: true}\n"
FLEET = TOWNS + STATE + IDLE + START
IN_AN_ACTION = TOWNS + STATE + "init: {at: Bad Ems, fuel: 8, capacity: 9, has axe: true}\n"
IN_AN_ACTION += "goal: moved\nactions:\n  go:\n    params: {v: vehicle, to: town}\n"
AROUND = {
    "types:\n  town": IDLE + "init: {moved: false}\n",
    "state:": TOWNS + "actions: {go: {effect: trips += 1}}\ninit: {trips: 0}\ngoal: trips == 1\n",
    "pre:": IN_AN_ACTION + "    effect: moved\n",
    "effect:": IN_AN_ACTION,
    "derived:": FLEET,
    "constraints:": FLEET + 'derived: {"load[v in van]": "weight[crate]"}\n',
    "soft_goals:": FLEET.replace("Bonn,", "depot,").replace("Bonn", "depot"),
    "init:": TOWNS + STATE + IDLE,
    "words:": ROLLOUT.read_text(),
    "ranges:": ROLLOUT.read_text(),
    "resources:": 'types: {replica: [a, b]}\nstate: {"new[replica]": bool}\ngoal: new[a]\n',
}
"""By how a fragment begins, what makes a whole file of it."""


@pytest.mark.parametrize("text", each("yaml"))
def test_yaml(text):
    around = next((rest for start, rest in AROUND.items() if text.startswith(start)), "")
    around = "" if "\ngoal:" in text and "\nactions:" in text else around
    text = indent(text, "    ") if text.startswith(("pre:", "effect:")) else text
    text += "    effect: new[r]\n" if text.startswith("resources:") else ""
    Path("orders.csv").write_text("id\nA-1\n")
    Path("km.csv").write_text(blocks(ROOT / "docs" / "reference" / "domain-files.md", "csv")[0])
    file = Path("domains/machine-shop/tests.yaml" if text.startswith("shop:") else "snippet.yaml")
    file.write_text(around + text)
    if "scenarios:" in text:
        report = goap.testing.run(file, time_limit=1)
        assert report.outcomes
        failed = [outcome.name for outcome in report.outcomes if outcome.status == "failed"]
        assert failed == re.findall(r"^ *(.*?):.*# fails", text, re.M)
    else:
        result = goap.solve(goap.load(file))
        assert result.status == ("feasible" if "\nunknown:" in text else "optimal")


@pytest.mark.parametrize("text", each("csv"))
def test_csv(text):
    Path("km.csv").write_text(text)
    Path("snippet.yaml").write_text(TOWNS + STATE + IDLE + "init: {km: {csv: km.csv}}\n")
    assert goap.verify(goap.load("snippet.yaml", goal="km['Bad Ems', Bonn] == 82"), [])


@pytest.mark.slow
def test_the_site_is_offline_and_its_api_page_has_just_what_is_public(tmp_path):
    """One test, since each process that took a part of it would build the site again."""
    command = [sys.executable, "-m", "mkdocs", "build", "--site-dir", tmp_path / "site"]
    subprocess.run(command, cwd=ROOT, check=True)
    for page in (tmp_path / "site").rglob("*.html"):
        assert not re.search(r'<(?!a )[^<>]* (src|href)="(https?:)?//', page.read_text("utf-8"))

    html = (tmp_path / "site" / "reference" / "api.html").read_text("utf-8")
    modules = goap, goap.testing, goap.integrations.temporal
    public = {f"{module.__name__}.{name}" for module in modules for name in module.__all__}
    assert set(re.findall(r'<h3 id="(goap[\w.]+)"', html)) == public

    members = set(re.findall(r'<h4 id="(goap[\w.]+)"', html))
    released = set()
    for record in (ROOT / "tests" / "compatibility" / "releases").glob("*/names.json"):
        for name, entry in json.loads(record.read_text("utf-8")).items():
            parts = [*entry.get("attributes", ()), *entry.get("methods", ())]
            released |= {f"{name}.{part}" for part in parts if not part.startswith("_")}
    assert "goap.Result.cost" in released
    assert released <= members

    opaque = {member for member in members if member.startswith(("goap.Problem.", "goap.Shop."))}
    assert {member.rpartition(".")[2] for member in opaque} == {"name", "description", "notes"}
    assert not {member.rpartition(".")[2] for member in members} & INTERNAL
    assert not [member for member in members if "._" in member]
    text = unescape(re.sub(r"<[^>]*>", "", html))
    assert re.search(
        r"\bPlan\(\s*steps: [^=]*\*,\s*problem_digest: str \| None = None,?\s*\)", text
    )
    assert not re.search(r"\bamendment:|\b_source:|\b(Result|Schedule)\(", text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
