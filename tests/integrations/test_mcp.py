"""`goap mcp`, started as its page says and called by the SDK's client."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psutil
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters
from typer.testing import CliRunner

import goap
from goap.cli.commands import app
from goap.io.text import reading_only
from tests.support.files import CASES, COMMAND, DATA, ROLLOUT, ROLLOUT_PLAN, ROOT
from tests.support.snippets import blocks

PAGE = ROOT / "docs" / "guides" / "agents.md"
OUTSIDE = "outside the folder"
ENDLESS = {"file": "endless.yaml", "time_limit": 1000}
PATIENCE = 30


class Session:
    def __init__(self, portal, client, process):
        self.portal, self.client, self.process = portal, client, process

    def start(self, tool, **arguments):
        return self.portal.start_task_soon(partial(self.client.call_tool, tool, arguments))

    def answer(self, tool, **arguments):
        result = self.start(tool, **arguments).result(PATIENCE)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def error(self, tool, **arguments):
        result = self.start(tool, **arguments).result(PATIENCE)
        assert result.is_error
        assert result.content[0].text == result.structured_content["explanation"]
        return result.structured_content


@contextmanager
def session(command, folder):
    program, *arguments = command
    program = str(Path(sys.executable).with_name(program))
    client = Client(StdioServerParameters(command=program, args=arguments, cwd=folder))
    earlier = set(psutil.Process().children())
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        (process,) = set(psutil.Process().children()) - earlier
        yield Session(portal, client, process)


def solver_of(server):
    """The process of the one call that is under way, once it has read its arguments."""
    for _ in range(PATIENCE * 100):
        for child in server.children():
            if "goap.integrations.mcp.worker" in child.cmdline() and child.num_threads() > 1:
                return child
        time.sleep(0.01)
    pytest.fail("no solve began")


def stuck(session):
    """A check that would take days, and its process, which is paused to spare the processor."""
    loops = " ".join(f"for {name} in switch" for name in "abcdefg")
    call = session.start("verify", file="endless.yaml", goal=f"any(lit[g] {loops})", steps=[])
    solver = solver_of(session.process)
    solver.suspend()
    return call, solver


def printed(*arguments):
    output = CliRunner().invoke(app, [*map(str, arguments), "--json"]).stdout
    return without_stats(json.loads(output))


def without_stats(document):
    return json.loads(json.dumps(document), object_hook=lambda its: its | {"stats": None})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    top = tmp_path_factory.mktemp("mcp")
    folder, private = top / "domains", top / "domains-private"
    for place in folder, private:
        shutil.copytree(DATA / "shops" / "shared-crew", place / "shop")
        shutil.copy(ROLLOUT, place)
        (place / "names.csv").write_text("name\nweb9\n")
        (place / "steps.plan").write_text("\n".join(ROLLOUT_PLAN))
    CliRunner().invoke(app, ["init", str(private / "shop.xlsx")])
    shutil.copy(DATA / "endless.yaml", folder)
    shutil.copytree(ROOT / "domains" / "support-desk", folder / "desk")
    (folder / "shop" / "remarks.csv").write_text("a\n")
    (folder / "alias.yaml").symlink_to(folder / "rollout.yaml")
    (folder / "link.yaml").symlink_to(private / "rollout.yaml")
    (folder / "door").symlink_to(private)
    (folder / "loop").symlink_to("loop")
    shutil.copytree(folder / "shop", folder / "linked-shop")
    (folder / "linked-shop" / "orders.csv").unlink()
    (folder / "linked-shop" / "orders.csv").symlink_to(private / "shop" / "orders.csv")
    os.mkfifo(folder / "pipe.yaml")
    (folder / "includes.yaml").write_text("include: ../domains-private/rollout.yaml\n")
    (folder / "table.yaml").write_text(
        "include: rollout.yaml\ntypes: {other: {csv: door/names.csv}}\n"
    )
    (folder / "tables.yaml").write_text("orders: {csv: door/shop/orders.csv}\n")
    for module in "yaml", "numpy", "goap", "sitecustomize":
        (folder / f"{module}.py").write_text("import os; os._exit(9)")
    return folder


@pytest.fixture(scope="module")
def server(folder):
    (text,) = blocks(PAGE, "json")
    entry = json.loads(text.replace("/path/to/domains", str(folder)))["mcpServers"]["goap"]
    with session([entry["command"], *entry["args"]], folder) as started:
        yield started


@pytest.fixture(scope="module")
def capped(folder):
    (line,) = blocks(PAGE, "sh")
    with session([*shlex.split(line), "--time-limit", "0.2"], folder.parent) as started:
        yield started


def test_the_tools_teach_by_examples_that_work(server):
    tools = {tool.name: tool for tool in server.portal.call(server.client.list_tools).tools}
    assert list(tools) == ["plan", "verify", "explain", "schedule"]
    assert "rollout.yaml" in server.client.instructions
    for name, cost in ("plan", 38), ("schedule", 0):
        guide = tools[name].input_schema["properties"]["text"]["description"]
        text = re.search(r"```yaml\n(.*?)```", guide, re.S)[1]
        answer = server.answer(name, text=text)
        assert (answer["status"], answer["cost"]) == ("optimal", cost)
        assert server.answer("verify", text=text, steps=answer["steps"])["valid"]


def test_no_plan_is_explained_as_by_the_command(server, tmp_path):
    (tmp_path / "poor.yaml").write_text(change := "init: {budget: 15}")
    answer = server.answer("plan", file="alias.yaml", problem_text=change)
    assert answer["why"]["fixes"][0]["value"] == 20
    assert without_stats(answer) == printed("plan", ROLLOUT, tmp_path / "poor.yaml")


def test_questions_are_answered_as_by_the_command(server):
    answer = server.answer("explain", file="rollout.yaml", why_not="(drain web3)", plans=2)
    questions = "--why", "--why-not", "(drain web3)", "--plans", 2
    assert without_stats(answer) == printed("plan", ROLLOUT, *questions)


def test_a_plan_file_is_judged_as_by_the_command(server, folder, monkeypatch):
    monkeypatch.chdir(folder)
    goal = "not serving[web1]"
    answer = server.answer("verify", file="rollout.yaml", plan_file="steps.plan", goal=goal)
    assert answer["failure"]["kind"] == "goal"
    expected = printed("verify", "rollout.yaml", "--plan", "steps.plan", "--goal", goal)
    assert without_stats(answer) == expected


def test_a_shop_is_scheduled_as_by_the_command(server, folder):
    answer = server.answer("schedule", file="shop", mode="fast")
    assert "remarks.csv" in answer.pop("notes")[0]
    assert without_stats(answer) == printed("plan", folder / "shop", "--mode", "fast")


def test_a_given_plan_is_explained(server):
    answer = server.answer("explain", file="rollout.yaml", steps=ROLLOUT_PLAN)
    assert answer["valid"]
    assert answer["why"] == goap.explain(goap.load(ROLLOUT), ROLLOUT_PLAN).to_dict()


def test_pddl_may_be_given_as_text(server):
    domain, problem = (CASES / "inequality" / f"{name}.pddl" for name in ("domain", "problem"))
    answer = server.answer("plan", text=domain.read_text(), problem_text=problem.read_text())
    assert without_stats(answer) == printed("plan", domain, problem)


def test_steps_that_need_a_model_are_planned_without_one(server):
    assert server.answer("plan", file="desk/domain.yaml")["status"] == "optimal"


def test_a_mistake_in_a_text_has_its_place(server):
    error = server.error("plan", text="actions:\n  go: {effect: moved}\ngoal: movd\n")
    assert error["place"] == {"file": "<text>.yaml", "line": 3, "column": 7}
    assert re.match(r"<text>.yaml:3:7: .*did you mean 'moved'", error["explanation"])


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("plan", {"flie": "x"}, "did you mean 'file'"),
        ("plan", {"file": "rollout.yaml", "time_limit": -1}, "time_limit: "),
        ("plan", {"file": None}, "give `file` or `text`"),
        ("plan", {"file": "a", "text": "b"}, "not both"),
        ("plan", {"file": "rolout.yaml"}, "did you mean 'rollout.yaml'"),
        ("plan", {"file": "shop"}, "the tool `schedule`"),
        ("verify", {"file": "rollout.yaml"}, "give `steps` or `plan_file`"),
        ("plan", {"text": "include: ../domains-private/rollout.yaml"}, OUTSIDE),
        ("verify", {"file": "rollout.yaml", "plan_file": "door/steps.plan"}, OUTSIDE),
    ],
)
def test_bad_input_is_a_tool_error(server, tool, arguments, message):
    assert message in server.error(tool, **arguments)["explanation"]


def test_an_unknown_tool_is_a_protocol_error(server):
    with pytest.raises(MCPError, match="unknown tool 'run'"):
        server.start("run").result(PATIENCE)


def refusal(folder, read, path):
    """In this process, by the server's own guard, since a process for each case would be slow."""
    with reading_only(folder, {}), pytest.raises(goap.InputError) as caught:
        read(folder / path)
    return caught.value.reason


@pytest.mark.parametrize(
    "path",
    [
        "../domains-private/rollout.yaml",
        "../domains-private/shop",
        "../domains-private/shop.xlsx",
        "link.yaml",
        "door/rollout.yaml",
        "linked-shop",
        "includes.yaml",
        "table.yaml",
        "tables.yaml",
    ],
)
def test_nothing_outside_is_read(folder, path):
    assert OUTSIDE in refusal(folder, goap.load, path)


@pytest.mark.parametrize("read", [goap.load, goap.load_plan])
def test_a_refusal_tells_nothing_of_what_is_outside(folder, read):
    paths = "door/shop", "door/shops", "door/rollout.yaml", "door/rolout.yaml"
    assert len({refusal(folder, read, path).replace(path, "") for path in paths}) == 1


@pytest.mark.parametrize(
    "path", ["pipe.yaml", "loop/../link.yaml", "loop/../door/shop", "a\0.yaml"]
)
def test_only_ordinary_files_are_opened(folder, path):
    assert refusal(folder, goap.load, path).startswith("cannot read")


@pytest.mark.parametrize(
    "goal", ["!!python/object/apply:os.mkdir [{}]", "__import__('os').mkdir('{}')"]
)
def test_code_in_a_document_is_not_run(server, tmp_path, goal):
    text = f"actions: {{go: {{effect: moved}}}}\ngoal: {goal.format(tmp_path / 'ran')}"
    assert server.error("plan", text=text)["place"]["line"] == 2
    assert not (tmp_path / "ran").exists()


def test_a_search_is_held_to_the_time_cap(capped):
    assert capped.answer("plan", **ENDLESS)["stats"]["stopped_by"] == "time"


@pytest.mark.slow
def test_work_that_looks_at_no_clock_is_killed(capped):
    call, solver = stuck(capped)
    result = call.result(PATIENCE)
    assert result.is_error
    assert "cap of 0.2 s" in result.structured_content["explanation"]
    assert not solver.is_running()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_loading_is_held_to_the_memory_cap(capped, folder):
    # One wide character makes each of the others take four bytes.
    with (folder / "wide.pddl").open("wb") as file:
        file.write("\N{ROCKET}".encode())
        file.truncate(60 * 2**20)
    error = capped.error("plan", file="wide.pddl")
    assert (error["status"], "256 MiB" in error["explanation"]) == ("unknown", True)


def test_a_long_answer_is_cut_and_says_so(server):
    domain = {"actions": {"add": {"effect": "n += 1"}}, "init": {"n": 0}, "goal": "n == 2000"}
    answer = server.answer("plan", text=json.dumps(domain), mode="fast")
    assert 49_900 < len(json.dumps(answer, separators=(",", ":"))) <= 50_000
    assert answer["cost"] == len(answer["steps"]) + answer["omitted"]["steps"] == 2000
    assert "`omitted`" in answer["explanation"]


def test_a_long_schedule_loses_its_details_before_any_step(server):
    orders = [{"order": f"SO-{n}", "product": "p", "quantity": 1, "due": 299} for n in range(300)]
    routing = {"product": "p", "step": 1, "machine": "saw", "minutes_per_unit": 1}
    text = json.dumps({"orders": orders, "routings": [routing]})
    answer = server.answer("schedule", text=text, mode="fast")
    assert "omitted" not in answer
    assert [order["minutes_late"] for order in answer["orders"]] == [1]
    assert server.answer("verify", text=text, steps=answer["steps"])["cost"] == 300


def test_the_values_of_a_failure_are_cut_too(capped):
    domain = {"types": {"lamp": [f"lamp{n}" for n in range(400)]}, "state": {"lit[lamp]": "int"}}
    domain |= {"actions": {}, "init": {"lit": 0}, "goal": "sum(lit[x] for x in lamp) > 0"}
    answer = capped.answer("verify", text=json.dumps(domain), steps=[])
    # Each lamp, and their sum.
    assert len(answer["failure"]["values"]) + answer["omitted"]["failure.values"] == 401


def test_a_call_waits_for_its_turn(capped):
    first, solver = stuck(capped)
    second = capped.start("verify", file="rollout.yaml", steps=ROLLOUT_PLAN)
    # This is refused without a turn, and so shows that the server has seen the second.
    capped.error("plan", mode="none")
    assert capped.process.children() == [solver]
    assert not second.done()
    first.cancel()
    assert second.result(PATIENCE).structured_content["valid"]


def test_cancelling_a_call_ends_its_solve(server):
    call = server.start("plan", **ENDLESS)
    solver = solver_of(server.process)
    call.cancel()
    solver.wait(PATIENCE / 2)


def test_the_server_outlives_a_solve_that_dies(server):
    call = server.start("plan", **ENDLESS)
    solver_of(server.process).kill()
    assert "ended with code -9" in call.result(PATIENCE).content[0].text
    assert server.portal.call(server.client.list_tools).tools


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_solve_ends_with_the_server_which_prints_only_protocol(folder, is_killed):
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "plan", "arguments": ENDLESS}},
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "mcp", folder], text=True, cwd=ROOT, **pipes) as process:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)
        solver_of(psutil.Process(process.pid))
        if is_killed:
            process.kill()
        # The solve holds standard error open for as long as it lives.
        output, errors = process.communicate(timeout=PATIENCE / 2)
    assert (process.returncode, errors) == (-9 if is_killed else 0, "")
    assert {json.loads(line)["jsonrpc"] for line in output.splitlines()} == {"2.0"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "whole file system"), ([ROLLOUT], "not a folder"), (["--time-limit", "nan"], "above 0")],
)
def test_bad_usage_starts_no_server(arguments, message, monkeypatch):
    monkeypatch.chdir("/")
    result = CliRunner().invoke(app, ["mcp", *map(str, arguments)])
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_only_serving_needs_the_sdk():
    code = "import sys, goap.cli; sys.modules['mcp'] = sys.modules['anyio'] = None; goap.cli.main()"
    process = subprocess.run([sys.executable, "-c", code, "mcp"], capture_output=True, text=True)
    assert process.returncode == 2
    assert "[mcp]" in process.stderr
