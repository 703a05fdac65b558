"""Runs on a real Temporal server, with workers in this process."""

import asyncio
import json
import re
import subprocess
import sys
import zlib
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from temporalio.api.common.v1 import Payload
from temporalio.client import WorkflowHistory
from temporalio.converter import DataConverter, PayloadCodec
from temporalio.worker import Replayer

import goap
from goap import Action
from goap.integrations.temporal import Runner, Worker, workflow
from tests.support.depot import Depot, problem
from tests.support.files import DATA, ROOT
from tests.support.snippets import blocks
from tests.support.temporal import Crash, Gate, Site, address, in_a_loop, until

GATED = problem("a", approval=True)


def counter(goal):
    return goap.define(state={"n": 0}, goal=f"n == {goal}", actions=[Action("up", effect="n += 1")])


def timeless(run):
    """Its exports, without what differs between any two runs."""
    lines = re.sub(r'"(at|seconds|key)": [^,}]+', "", run.export("jsonl"))
    return lines, re.sub(r"[\d-]*[T ]?\d\d:\d\d:\d\d\S*", "", run.export()), run.export("mermaid")


def test_the_page_of_the_docs(capsys):
    [(language, code)] = blocks(ROOT / "docs" / "guides" / "temporal.md")
    assert language == "python"
    exec(code.replace("localhost:7233", address()), {})
    assert "kim" in capsys.readouterr().out


@in_a_loop
async def test_a_workflow_of_version_1_still_replays():
    """It has a retry, a lost call, a withdrawn one, questions, a cancellation and an undo."""
    text = (DATA / "formats" / "version-1" / "temporal-history.json").read_text()
    history = WorkflowHistory.from_json("sample", text)
    result = await Replayer(workflows=[workflow.RunWorkflow]).replay_workflow(history)
    assert result.replay_failure is None


def test_without_the_extra_the_import_says_how_to_add_it():
    code = "import sys; sys.modules['temporalio'] = None; import goap.integrations.temporal"
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT)
    assert re.search(r"MissingExtraError: .*\[temporal\]", process.stderr)


@pytest.mark.parametrize(
    ("misuse", "complaint"),
    [
        (lambda: Runner(None, heartbeat_timeout=0), "heartbeat_timeout"),
        (lambda: Worker(None, None), "needs handlers"),
        (lambda: Worker(None, {}, capacity=0), "capacity"),
        (lambda: Worker(None, {}, problems=GATED), "a list of problems"),
        (lambda: Worker(None, {}, problems=["a.yaml"]), "expected a problem"),
        (lambda: Runner("localhost:7233"), "Client.connect"),
        (lambda: Worker("localhost:7233", {}), "Client.connect"),
    ],
)
def test_misuse_is_refused_before_the_server_is_asked(misuse, complaint):
    with pytest.raises(goap.InputError, match=complaint):
        misuse()


@in_a_loop
async def test_the_audit_export_is_that_of_a_local_run(tmp_path):
    def depot():
        faults = {
            "pack a": [goap.TransientError("jam")],
            "drive b": [goap.BadArgumentsError("too big \ud800")],
            "drive c": [OSError("cut off")],
        }
        pack = {"backoff": 0.01, "check": lambda: True, "inputs": {"z": "value[b]", "a": "1"}}
        its = Depot(faults, pack=pack | {"secret": "z"})
        return its.sense("sent", lambda b: its.is_sent(b))

    site, task = await Site.open(), problem("abc", approval="value[b] > 10")
    here, there, options = depot(), depot(), {"budget": goap.Budget(steps=6), "approve_plan": True}

    def way(run):
        return "reject" if run.question["about"] == "outcome" else "approve"

    runner = here.runner(tmp_path / "runs.db")
    local = runner.start(task, **options)
    while local.question:
        getattr(runner, way(local))(local.id, by="kim")
        local = runner.resume(local.id, task)
    async with site.worker(there.handlers, task):
        run = await site.run(task, **options)
        while run.question:
            run = await site.answer(run, way(run), by="kim")
    assert {its.get("about") for its in run.events} >= {"plan", "step", "outcome", "budget"}
    assert (type(run), run.status, there.calls) == (goap.Run, "done", here.calls)
    assert timeless(run) == timeless(local)
    assert (await site.runner.get(run.id)).events == run.events, "with no worker"


@in_a_loop
async def test_an_id_is_used_once_and_an_unknown_one_is_named():
    site, depot = await Site.open(), Depot()
    async with site.worker(depot.handlers, GATED):
        run = await site.run(GATED)
        for _ in "waiting", "done":
            with pytest.raises(goap.InputError, match="already a run"):
                await site.runner.start(GATED, id=run.id)
            run = await site.answer(run) if run.question else run
        with pytest.raises(goap.InputError, match="already done"):
            await site.runner.cancel(run.id)
    with pytest.raises(goap.InputError, match="unknown run"):
        await site.runner.wait(site.queue)
    with pytest.raises(goap.InputError, match="printable"):
        await site.runner.get("")
    assert depot.calls == ["pack a", "drive a"]


@in_a_loop
async def test_of_answers_that_race_one_counts_and_none_lands_on_the_next_question():
    site, depot, task = await Site.open(), Depot(), problem("ab", approval=True)
    async with site.worker(depot.handlers, task):
        run = await site.run(task)
        number = run.question["number"]
        answers = [site.runner.approve(run.id, by=name, question=number) for name in "pqrstu"]
        results = await asyncio.gather(*answers, return_exceptions=True)
        assert sorted(type(its).__name__ for its in results) == ["InputError"] * 5 + ["Run"]
        run = await site.runner.wait(run.id)
        assert run.question["number"] > number
        assert sum(call.startswith("drive") for call in depot.calls) == 1


@pytest.mark.parametrize("how", ["undo", "plain", "temporal"])
@in_a_loop
async def test_cancelling_lets_the_running_step_finish(how):
    site, gate, undone = await Site.open(), Gate(), []
    handlers = {"up": goap.handler(undo=lambda: undone.append(1))(lambda: gate())}
    async with site.worker(handlers, counter(3)):
        run = await site.runner.start(counter(3))
        await until(lambda: gate.arrivals)
        if how == "temporal":
            await site.client.get_workflow_handle(run.id).cancel()
        else:
            await site.runner.cancel(run.id, undo=how == "undo")
        gate.opened.set()
        run = await site.runner.wait(run.id)
    assert (run.status, gate.arrivals, len(undone)) == ("cancelled", 1, how == "undo")
    assert [step.status for step in run.steps] == ["done", "skipped", "skipped"]


@in_a_loop
async def test_a_step_that_was_decided_while_a_person_cancelled_is_not_called():
    site, gate, depot, task = await Site.open(), Gate(), Depot(), problem("a")
    depot.sense("van_ready", lambda: not (depot.calls and gate()))
    async with site.worker(depot.handlers, task):
        run = await site.runner.start(task)
        await until(lambda: gate.arrivals)
        await site.runner.cancel(run.id)
        gate.opened.set()
        assert (await site.runner.wait(run.id)).status == "cancelled"
    assert depot.calls == ["pack a"]


@in_a_loop
async def test_a_terminated_workflow_is_a_failed_run():
    site = await Site.open()
    async with site.worker(Depot().handlers, GATED):
        run = await site.run(GATED)
        await site.client.get_workflow_handle(run.id).terminate()
        run = await site.runner.wait(run.id)
    assert (run.status, run.question) == ("failed", None)
    assert "terminated" in run.explanation


@in_a_loop
async def test_people_steer_a_run():
    site, depot = await Site.open(), Depot()
    async with site.worker(depot.handlers, problems=lambda id: GATED):
        run = await site.run(GATED, budget=goap.Budget(steps=1))
        run = await site.answer(run, "raise_budget", steps=9)
        assert run.question["about"] == "step"
        assert await site.answer(run, "disable", action="drive")
        assert depot.calls == ["pack a", "post a"]
        run = await site.run(GATED)
        with pytest.raises(goap.InputError, match="unknown"):
            await site.runner.change_goal(run.id, "lost[a]", problem=GATED)
        assert await site.answer(run, "change_goal", goal="packed[a]", problem=GATED)
        assert (await site.answer(await site.run(GATED), "cancel")).status == "cancelled"
    assert depot.calls[2:] == ["pack a", "pack a"]


@in_a_loop
async def test_a_new_worker_replays_a_run_whose_file_has_changed_and_asks(tmp_path):
    site, file, calls = await Site.open(), tmp_path / "domain.yaml", []
    text = "init: {n: 0}\ngoal: n == %d\nactions: {up: {effect: n += 1, approval: n == 1}}\n"
    file.write_text(text % 2)
    handlers = {"up": lambda n: calls.append(n)}
    async with site.worker(handlers):
        run = await site.run(goap.load(file))
    file.write_text(text % 3)
    async with site.worker(handlers):
        run = await site.answer(run)
        assert (run.question["about"], calls) == ("domain", [0])
        assert await site.answer(await site.answer(run))
    assert calls == [0, 1, 2]


@in_a_loop
async def test_a_worker_that_lacks_something_asks_and_can_be_mended():
    site, depot, task = await Site.open(), Depot(), problem("a")
    async with site.worker(depot.handlers):
        run, other = await site.run(task), await site.run(task)
        assert run.question["about"] == "worker"
        assert "not in the worker's `problems`" in run.export()
        assert (await site.answer(other, "reject")).status == "failed"
    async with site.worker({}, task):
        run = await site.answer(run)
        assert "no handler named 'pack'" in run.explanation
    async with site.worker(depot.handlers, task):
        assert await site.answer(run)
    assert depot.calls == ["pack a", "drive a"]


@in_a_loop
async def test_another_problem_of_the_same_name_never_stands_in(tmp_path):
    site, paid, orders = await Site.open(), [], []
    for amount in 1, 2:
        file = tmp_path / str(amount) / "order.yaml"
        file.parent.mkdir()
        file.write_text(f"goal: n == 0\nactions:\n  up: {{effect: n = 0}}\ninit:\n  n: {amount}")
        orders.append(goap.load(file))
    async with site.worker({"up": lambda n: paid.append(n)}, orders[0], counter(1)):
        assert await site.run(orders[1])
        assert (await site.run(counter(2))).question["about"] == "worker"
    assert paid == [2]


@in_a_loop
async def test_a_run_that_no_worker_can_undo_can_still_be_ended():
    site = await Site.open()
    async with site.worker(Depot(pack={"undo": lambda: None}).handlers, GATED):
        run = await site.run(GATED)
    async with site.worker({}, GATED):
        run = await site.answer(run, "cancel", undo=True)
        assert run.question["about"] == "worker"
        run = await site.answer(run, "reject")
    assert (run.status, "may not be undone" in run.explanation) == ("cancelled", True)


@in_a_loop
async def test_an_idempotent_step_that_is_always_lost_is_not_repeated_for_ever():
    site, task = await Site.open(), problem("a")
    depot = Depot({"pack a": [Crash() for _ in range(6)]}, pack={"idempotent": True})
    async with site.worker(depot.handlers, task):
        run = await site.run(task)
        assert (run.question["about"], len(depot.calls)) == ("worker", 5)
        assert await site.answer(run)


@in_a_loop
async def test_a_shops_steps_overlap_and_losing_one_leaves_the_other_alone():
    site, gate, calls = await Site.open(), Gate(), []
    shop = goap.ShopBuilder().order("A", [("saw", 1)]).order("B", [("mill", 1)]).build()

    def process(job):
        calls.append(job)
        if job == "A":
            gate()
        else:
            raise Crash

    async def has_lost_a_call(id):
        events = (await site.client.get_workflow_handle(id).fetch_history()).events
        return any(its.HasField("activity_task_failed_event_attributes") for its in events)

    async with site.worker([process], shop):
        run = await site.runner.start(shop, concurrency=2)
        while not (gate.arrivals and await has_lost_a_call(run.id)):
            await asyncio.sleep(0.02)
        gate.opened.set()
        run = await site.runner.wait(run.id)
        assert {step.args[0]: step.status for step in run.steps} == {"A": "done", "B": "blocked"}
        assert await site.answer(run)
    assert sorted(calls) == ["A", "B"]


@in_a_loop
async def test_a_step_may_outlast_the_heartbeat_timeout():
    async def up():
        await asyncio.sleep(6)

    site = await Site.open(heartbeat_timeout=4)
    async with site.worker([up], counter(1)):
        assert await site.run(counter(1))


@in_a_loop
async def test_an_open_steps_lost_tool_call_goes_to_a_person():
    site, credits = await Site.open(), []
    spec = {"task": "Settle it.", "output": {"note": "text"}, "tools": ["credit"]}
    builder = goap.Builder("claim").state("settled", "bool").goal("settled")
    task = builder.action("settle", effect="settled", model=spec).build()

    def credit(euros: int) -> None:
        """Credit the claimant."""
        credits.append(euros)
        raise Crash

    model = goap.ScriptedModel({"tool": "credit", "arguments": {"euros": 5}}, {"note": "paid"})
    async with site.worker([credit], task, model=model):
        run = await site.run(task)
        assert run.question["about"] == "tool outcome"
        run = await site.answer(run)
    assert (run.status, run.steps[0].output, credits) == ("done", {"note": "paid"}, [5])


class Scrambler(PayloadCodec):
    async def encode(self, payloads):
        return [Payload(data=zlib.compress(its.SerializeToString())) for its in payloads]

    async def decode(self, payloads):
        return [Payload.FromString(zlib.decompress(its.data)) for its in payloads]


@pytest.mark.parametrize("codec", [None, Scrambler()])
@in_a_loop
async def test_secrets_are_redacted_and_a_codec_keeps_them_from_the_server(codec):
    site = await Site.open(data_converter=replace(DataConverter.default, payload_codec=codec))
    got = []

    def drive(pack):
        got.append(pack["pin"])
        raise OSError(f"wrong pin {pack['pin']}")

    pack = goap.handler(secret="pin")(lambda: {"pin": "hunter22"})
    async with site.worker({"pack": pack, "drive": drive}, GATED):
        run = await site.answer(await site.run(GATED, allow=["pack", "drive"]))
    assert (got, "wrong pin [secret]" in run.explanation) == (["hunter22"], True)
    assert "hunter22" not in run.export("jsonl") + json.dumps(run.to_dict())
    events = (await site.client.get_workflow_handle(run.id).fetch_history()).events
    assert any(b"hunter22" in its.SerializeToString() for its in events) == (codec is None)


@in_a_loop
async def test_a_log_may_be_larger_than_a_payload_but_an_event_may_not():
    site, text = await Site.open(), "x" * 900_000
    steps = [
        Action("a", effect="x"),
        Action("b", effect="y"),
        Action("c", pre="x and y", effect="z"),
    ]
    task = goap.define(state={}, goal="z", actions=steps)
    async with site.worker({"up": lambda: text}, counter(5)):
        run = await site.run(counter(5))
    assert (run.status, [step.output for step in run.steps]) == ("done", [text] * 5)
    async with site.worker({"a": lambda: text, "b": lambda: text, "c": lambda a, b: None}, task):
        run = await site.run(task)
        assert "over Temporal's limit" in run.explanation
        assert (await site.answer(run, "reject")).status == "failed"


@in_a_loop
async def test_a_run_that_outgrows_its_workflow_fails_and_is_undone(monkeypatch):
    monkeypatch.setattr(workflow, "MOST_HISTORY_EVENTS", 5 * 12 + 1)
    site, calls = await Site.open(), []
    up = goap.handler(undo=lambda: calls.append(-1))(lambda: calls.append(1))
    async with site.worker({"up": up}, counter(20)):
        run = await site.run(counter(20))
    assert (run.status, run.explanation) == ("failed", "the run is too long for one workflow")
    assert calls == [1] * 5 + [-1] * 5


@in_a_loop
async def test_outputs_come_back_equal_or_are_refused():
    value, received = {"pdf": b"%PDF\xff", 7: ({date(2030, 1, 2)}, np.False_)}, []
    handlers = {
        "pack": lambda b: value if b == "a" else object(),
        "drive": lambda pack: received.append(pack),
        "post": lambda: None,
    }
    site, task = await Site.open(), problem("ab")
    async with site.worker(handlers, task):
        run = await site.run(task)
        assert "it returned an output that cannot be kept" in run.explanation
        assert await site.answer(run, output={b"\xfe"})
    assert sorted(received, key=len) == [{b"\xfe"}, value]


@in_a_loop
async def test_a_run_learns_bridges_and_lets_a_question_expire():
    calls = []

    def ship():
        raise goap.UnavailableError("on strike")

    def book(firm: str, order):
        calls.append((firm, order))

    ask = {"ask": "The fee?", "sets": "fee", "expires": {"seconds": 1, "default": 4}}
    actions = [
        Action("weigh", sets="heavy"),
        Action("quote", pre="heavy or not heavy", **ask),
        Action("pay", pre="fee > 0", effect="paid", approval=True),
        Action("ship", pre="paid", effect="shipped"),
        Action("tidy", effect="tidied"),
    ]
    goal, unknown = "shipped and paid and tidied", ["heavy", "fee"]
    task = goap.define(state={"fee": 1}, unknown=unknown, goal=goal, actions=actions)
    step = {
        "name": "courier",
        "description": "Book.",
        "achieves": "shipped",
        "needs": [],
        "cost": 1,
    }
    model = goap.ScriptedModel([step | {"tool": "book", "arguments": {"firm": "Z"}}])
    handlers = {"weigh": lambda: True, "pay": lambda fee: calls.append(fee), "tidy": lambda: None}
    site = await Site.open()
    options = {
        "inputs": {"order": "A"},
        "on_no_plan": "bridge",
        "tools": ["book"],
        "concurrency": 2,
    }
    async with site.worker(handlers | {"ship": ship, "book": book}, task, model=model):
        run = await site.run(task, **options)
        while run.question["about"] == "input":
            await asyncio.sleep(0.1)
            run = await site.runner.wait(run.id)
        assert run.question["inputs"] == {"fee": 4}
        run = await site.answer(run, inputs={"fee": 3})
        assert run.question["about"] == "bridge"
        assert ((await site.answer(run)).status, calls) == ("done", [3, ("Z", "A")])
