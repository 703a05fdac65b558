import asyncio
import os
import threading
import time
from decimal import Decimal

import pytest
from pydantic import BaseModel, SecretStr

import goap
from tests.support.depot import Depot, problem
from tests.support.files import ROOT


class Label(BaseModel):
    box: str
    pin: SecretStr


@pytest.fixture
def file(tmp_path):
    return tmp_path / "runs.db"


def run_with(file, task=None, **handlers):
    return goap.Runner(Depot().handlers | handlers, file).start(task or problem("a"), id="r")


def test_a_handler_gets_what_it_declares_with_the_types_that_it_declares(file):
    seen = []

    async def pack(b) -> Label:
        return {"box": b, "pin": f"pin-of-{b}"}

    @goap.handler(inputs={"worth": "value[b]", "half": "value[b] / 2"})
    def drive(pack: Label, worth, half: float, van_ready, context):
        seen.append(
            (pack.box, pack.pin.get_secret_value(), worth, half, van_ready, context.attempt)
        )

    run = run_with(file, problem("ab"), pack=pack, drive=drive)
    assert sorted(seen) == [(b, f"pin-of-{b}", Decimal("10.5"), 5.25, True, 1) for b in "ab"]
    assert "pin-of" not in str([run.to_dict(), *map(run.export, ("text", "jsonl", "mermaid"))])


def test_secrets_are_hidden_from_hooks_and_messages_too(file):
    events = []

    @goap.handler(secret="b")
    def drive(b):
        raise goap.RefusedError(f"{b} is embargoed")

    runner = goap.Runner(Depot().handlers | {"drive": drive}, file, on_event=events.append)
    run = runner.start(problem(["box-4711"]))
    assert "[secret] is embargoed" in run.explanation
    assert "4711" not in str([events, run.to_dict(), run.export(), run.state, repr(run)])
    assert [event["type"] for event in events] == [event["type"] for event in run.events]


def test_a_failing_hook_does_not_stop_the_run(file, caplog):
    assert Depot().runner(file, on_event=lambda event: 1 / 0).start(problem("a"))
    assert "ZeroDivisionError" in caplog.text


def test_an_output_of_the_wrong_type_goes_to_a_person_and_any_other_is_kept_as_text(file, tmp_path):
    def pack(b) -> Label:
        return {"box": b}

    assert run_with(file, pack=pack).question["about"] == "outcome"
    assert "Lock" in run_with(tmp_path / "2.db", pack=threading.RLock().__repr__).steps[0].output
    assert "object at" in run_with(tmp_path / "3.db", pack=lambda: object()).steps[0].output


@pytest.mark.parametrize(
    ("handlers", "words"),
    [
        ({"drive": None, "driev": print}, "no handler named 'drive'; is 'driev' it"),
        ({"drive": lambda bx: None}, "unknown input 'bx'"),
        ({"s": goap.sensor("snet")(lambda b: True)}, "did you mean 'sent'"),
        ({"s": goap.sensor("sent")(lambda: True)}, r"must take \(box\)"),
        ({"drive": goap.handler(inputs={"v": "valu[b]"})(lambda v: None)}, "did you mean 'value'"),
    ],
)
def test_handlers_that_do_not_fit_are_refused_before_anything_happens(file, handlers, words):
    with pytest.raises(goap.InputError, match=words):
        run_with(file, **handlers)
    assert not file.exists()


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize(("idempotent", "status"), [(True, "done"), (False, "waiting")])
def test_after_a_timeout_only_an_idempotent_step_is_repeated(file, is_async, idempotent, status):
    keys, release = [], threading.Event()

    def sync(context):
        keys.append(context.idempotency_key)
        release.wait(60 * (context.attempt == 1))

    async def asynchronous(context):
        keys.append(context.idempotency_key)
        await asyncio.sleep(60 * (context.attempt == 1))

    declare = goap.handler(timeout=0.5, idempotent=idempotent, backoff=0)
    assert run_with(file, drive=declare(asynchronous if is_async else sync)).status == status
    release.set()
    assert (len(keys), len(set(keys))) == (1 + idempotent, 1)


@goap.handler(isolated=True)
def in_a_process(b):
    return os.getpid()


@goap.handler(isolated=True, timeout=3)
def hanging():
    time.sleep(600)


@goap.handler(isolated=True, memory_limit=600)
def greedy():
    return len(bytearray(2**30))


@goap.handler(isolated=True)
def crashing():
    os._exit(9)


def test_an_isolated_handler_has_a_process_of_its_own(file):
    assert run_with(file, drive=in_a_process).steps[1].output not in (None, os.getpid())


@pytest.mark.parametrize(
    ("handler", "words"),
    [(hanging, "ended after 3 s"), (greedy, "MemoryError"), (crashing, "code 9")],
)
def test_isolation_contains_hangs_leaks_and_crashes(file, handler, words):
    assert words in run_with(file, drive=handler).explanation


WITHOUT_LIMITS = f"""
import os
import resource
import goap

def refuse(*arguments):
    raise ValueError("current limit exceeds maximum limit")

@goap.handler(isolated=True, memory_limit=600)
def go():
    return 7

if os.getpid() != {os.getpid()}:
    resource.setrlimit = refuse
"""


def test_an_isolated_handler_runs_with_a_warning_where_its_memory_limit_is_refused(file, caplog):
    (module := file.with_name("without_limits.py")).write_text(WITHOUT_LIMITS)
    task = goap.define(state={}, goal="there", actions=[goap.Action("go", effect="there")])
    run = goap.Runner(module, file).start(task)
    assert (run.status, run.steps[0].output) == ("done", 7)
    assert "go ran without its memory limit of 600 MiB" in caplog.text


def test_a_dry_run_calls_and_stores_nothing_and_shows_the_approvals(file):
    depot = Depot().sense("sent", lambda b: 1 / 0)
    run = depot.runner(file).start(problem("a", approval=True), dry_run=True)
    assert (run.status, depot.calls, file.exists()) == ("done", [], False)
    assert "approve (drive a)?" in run.export()


def test_independent_steps_of_a_timed_plan_run_together_within_their_resources(store):
    task, meeting = goap.load(ROOT / "domains" / "release-day.yaml"), threading.Barrier(2)
    order = []

    def note(name):
        return lambda **arguments: order.append((name, *arguments.values()))

    def upgrade(r):
        meeting.wait(30)
        order.append(("upgrade", r))

    handlers = {name: note(name) for name in task.actions} | {"upgrade": upgrade}
    runner = goap.Runner(handlers, store)
    assert runner.start(task, id="r", concurrency=8)
    assert goap.verify(task, [goap.Step(name, args) for name, *args in order]).cost == 15
    assert runner.replay("r") is None


def test_a_shops_schedule_runs_in_dependency_order(file):
    shop = (
        goap.ShopBuilder()
        .order("A", [("saw", 1), ("mill", 1)])
        .order("B", [("mill", 1), (None, 1)])
    )
    order = []
    runner = goap.Runner(
        {"process": lambda job, step, machine: order.append((job, step, machine))}, file
    )
    assert runner.start(shop.build(), concurrency=4)
    assert sorted(order) == [
        ("A", "1", "saw"),
        ("A", "2", "mill"),
        ("B", "1", "mill"),
        ("B", "2", "-"),
    ]
    assert order.index(("A", "2", "mill")) > max(
        map(order.index, [("A", "1", "saw"), ("B", "1", "mill")])
    )
