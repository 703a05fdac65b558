"""People in a run: typed questions, edited and expiring approvals, vetoes, and branches."""

import threading
from typing import Annotated

import pytest
from pydantic import Field

import goap
from goap import Action, ScriptedModel


def asking(**more):
    ask = Action("ask_amount", ask="How much?", sets="amount", **more)
    pay = Action("pay", pre="amount <= 100", effect="paid")
    return goap.define(state={"amount": 1}, unknown="amount", goal="paid", actions=[ask, pay])


def test_a_step_asks_for_a_typed_value(store):
    paid = []
    runner = goap.Runner(
        {"pay": lambda amount, ask_amount: paid.append((amount, ask_amount))}, store
    )
    question = runner.start(asking(), id="r").question
    assert (question["about"], question["text"]) == ("input", "How much?")
    assert question["fields"] == {"amount": {"type": "number"}}
    for wrong, message in ("ten", "must be a number"), (None, "no field"), (True, "a number"):
        with pytest.raises(goap.InputError, match=message):
            runner.approve("r", output=wrong)
    runner.approve("r", output=40)
    assert (runner.resume("r").status, paid) == ("done", [(40, {"amount": 40})])
    assert runner.replay("r") is None


@pytest.mark.parametrize(("default", "paid"), [(7, [7]), ("reject", [])])
def test_a_question_expires_to_its_default(db, default, paid):
    calls = []
    runner = goap.Runner({"pay": lambda amount: calls.append(amount)}, db)
    waiting = runner.start(asking(expires={"seconds": 0, "default": default}), id="r")
    assert waiting.question["expires"] == waiting.events[-1]["at"]
    with pytest.raises(goap.InputError, match="has expired"):
        runner.approve("r", output=99)
    assert "from the default (nobody answered)" in runner.resume("r").export()
    assert calls == paid


def transfers(**more):
    builder = goap.Builder("transfer").type("account", ["main", "spare", "locked"])
    pre, effect = "source != locked", ["sent", "funds -= amount"]
    builder.action(
        "send", params={"source": "account"}, pre=pre, effect=effect, approval=True, **more
    )
    builder.constraint("no debt", "funds >= 0").init({"funds": 100, "amount": 80})
    return builder.goal("sent").build()


@pytest.fixture
def bank(db):
    @goap.handler(inputs={"left": "funds - amount"})
    def send(source, amount, left, note: Annotated[str, Field(max_length=9)]):
        runner.sent.append((source, amount, left, note))

    runner = goap.Runner([send], db)
    runner.sent = []
    return runner


def test_an_approval_is_not_given_by_default_before_its_time(bank):
    expires = {"seconds": 3600, "default": "approve"}
    bank.start(transfers(expires=expires), id="r", inputs={"note": "rent"})
    assert (bank.resume("r").status, bank.sent) == ("waiting", [])


def test_an_approval_edits_objects_state_and_data(bank):
    shown = bank.start(transfers(), id="r", inputs={"note": "rent"}).question["inputs"]
    bank.approve("r", by="kim", inputs=shown | {"source": "spare", "amount": 30, "note": "part"})
    done = bank.resume("r")
    assert (bank.sent, done.state["funds"]) == ([("spare", 30, 70, "part")], 70)
    assert "approved by kim" in done.export()
    assert bank.replay("r") is None


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        ({"amount": 500}, "constraint 'no debt' is broken"),
        ({"amount": "lots"}, "must be a number"),
        ({"source": "locked"}, "precondition is not met"),
        ({"source": "nowhere"}, "unknown account"),
        ({"left": 5}, "worked out"),
        ({"note": "far too long"}, "at most 9 characters"),
    ],
)
def test_an_edit_is_checked_again(bank, edit, fault):
    bank.start(transfers(), id="r", inputs={"note": "rent"})
    with pytest.raises(goap.InputError, match="did you mean 'amount'"):
        bank.approve("r", inputs={"amont": 1})
    bank.approve("r", inputs=edit)
    again = bank.resume("r")
    assert (fault in again.explanation, again.state, bank.sent) == (True, {}, [])
    bank.approve("r")
    assert (bank.resume("r").status, bank.sent) == ("done", [("main", 80, 20, "rent")])


def drafting(**more):
    model = {"task": "Pick an address.", "inputs": "inputs.email", "output": {"to": "text"}} | more
    actions = [Action("draft", effect=["drafted", "drafts += 1"], model=model)]
    actions.append(Action("send", pre="drafted", effect="sent"))
    return goap.define(state={"drafts": 0}, goal="sent", actions=actions)


def send(draft):
    if "@" not in draft["to"]:
        raise goap.BadArgumentsError(f"{draft['to']} is no address")


def test_bad_arguments_go_back_to_the_model_that_chose_them(db):
    model = ScriptedModel({"to": "kim"}, {"to": "kim@example.org"})
    runner = goap.Runner([send], db, model=model)
    done = runner.start(drafting(), id="r", inputs={"email": "From Kim"})
    assert (done.status, done.state["drafts"]) == ("done", 1)
    assert "From Kim" in model.prompts[0]
    assert "kim is no address" in model.prompts[1]
    assert runner.replay("r") is None


def test_they_go_back_twice_at_most(db):
    model = ScriptedModel(*[{"to": "kim"}] * 9)
    failed = goap.Runner([send], db, model=model).start(drafting(), inputs={"email": ""})
    assert (failed.status, len(model.prompts)) == ("failed", 3)


def test_they_go_back_to_a_person_too(db):
    def pay(amount):
        if amount == 13:
            raise goap.BadArgumentsError("unlucky")

    runner = goap.Runner([pay], db)
    runner.start(asking(), id="r")
    runner.approve("r", output=13)
    assert runner.resume("r").explanation == "(pay) failed: unlucky. How much?"
    runner.approve("r", output=14)
    assert runner.resume("r").state["amount"] == 14


def test_a_tools_arguments_can_be_edited_and_its_call_vetoed(db):
    def look_up(name: str, limit: int = 1):
        calls.append((name, limit))

    calls, asks = [], [{"tool": "look_up", "arguments": {"name": n}} for n in ("root", "kim")]
    model = ScriptedModel(*asks, {"to": "a@b"})

    def hook(step):
        return "not root" if step.inputs.get("name") == "root" else None

    runner = goap.Runner([send, look_up], db, model=model, before_step=hook)
    runner.start(drafting(tools={"look_up": {"approval": True}}), id="r", inputs={"email": ""})
    for edit in {"limit": "many"}, {"limit": 3}:
        assert runner.resume("r").question["inputs"] == {"name": "kim"}
        runner.approve("r", inputs=edit)
    assert (runner.resume("r").status, calls) == ("done", [("kim", 3)])
    assert "it was vetoed: not root" in model.prompts[1]
    assert '"limit": 3} by a person' in model.prompts[2]


def test_a_vetoed_step_is_planned_around_and_a_broken_hook_lets_nothing_pass(db):
    calls = []
    handlers = {name: lambda name=name: calls.append(name) for name in ("fly", "walk")}
    actions = [Action("fly", effect="there"), Action("walk", effect="there", cost=9)]
    problem = goap.define(state={}, goal="there", actions=actions)
    runner = goap.Runner(handlers, db, before_step=lambda step, context: step.action != "fly")
    assert runner.start(problem, id="r").plans[1]["cause"] == "vetoed"
    assert runner.replay("r") is None
    waiting = goap.Runner(handlers, db, before_step=lambda step: 1 / 0).start(problem)
    assert (waiting.question["about"], calls) == ("hook", ["walk"])


def branches(*gated):
    actions = [
        Action(name, pre=pre, effect=f"{name}_done", approval=name in gated or None)
        for name, pre in [("pay", []), ("thank", "pay_done"), ("pack", []), ("ship", "pack_done")]
    ]
    return goap.define(state={}, goal="thank_done and ship_done", actions=actions)


def recording(calls):
    return {n: lambda n=n: calls.append(n) for n in ("pay", "thank", "pack", "ship")}


@pytest.mark.parametrize("gated", [["pay"], ["pack"], ["pay", "ship"]])
def test_a_waiting_approval_holds_up_only_its_own_branch(store, gated):
    calls = []
    runner = goap.Runner(recording(calls), store)
    waiting = runner.start(branches(*gated), id="r", concurrency=2)
    free = {"pay": ["pack", "ship"], "pack": ["pay", "thank"]}[gated[0]]
    assert calls == [name for name in free if name not in gated]
    assert runner.resume("r").events == waiting.events
    for _ in gated:
        runner.approve("r")
        over = runner.resume("r")
    assert (over.status, sorted(calls)) == ("done", ["pack", "pay", "ship", "thank"])
    assert runner.replay("r") is None


def test_an_approval_that_comes_while_another_branch_runs_is_taken_up(store):
    calls, asked = [], threading.Event()

    def ship():
        assert asked.wait(30)
        goap.Runner(store=store).approve("r")

    def watch(event):
        return event["type"] == "asked" and asked.set()

    runner = goap.Runner(recording(calls) | {"ship": ship}, store, on_event=watch)
    assert runner.start(branches("pay"), id="r", concurrency=2).status == "done"


def test_steps_without_durations_overlap_unless_one_takes_the_others_output(db):
    both, seen = threading.Barrier(2, timeout=30), []
    handlers = recording([]) | dict.fromkeys(["pay", "pack"], lambda: both.wait())
    assert goap.Runner(handlers, db).start(branches(), concurrency=2)
    handlers = recording([]) | {"pay": lambda: 5, "pack": lambda pay: seen.append(pay)}
    plan = ["(pay)", "(pack)", "(thank)", "(ship)"]
    assert goap.Runner(handlers, db).start(branches(), plan=plan, concurrency=4)
    assert seen == [5]
