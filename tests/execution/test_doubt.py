"""What may have happened is never done twice, forgotten, or done on a stale say-so."""

import json

import pytest
from pydantic import BaseModel, SecretStr

import goap
from goap import Action
from tests.support.depot import Depot, problem


@pytest.fixture
def store(tmp_path):
    return tmp_path / "runs.db"


def test_a_slow_sensor_does_not_get_a_payment_made_another_way(store):
    has_caught_up = []
    depot = Depot().sense("sent", lambda b: bool(has_caught_up))
    runner, task = depot.runner(store), problem("a")
    assert runner.start(task, id="r").question["about"] == "check"
    has_caught_up.append(True)
    runner.approve("r")
    assert (runner.resume("r", task).status, depot.calls) == ("done", ["pack a", "drive a"])
    assert runner.replay("r", task) is None


def test_an_idempotent_step_that_is_planned_again_keeps_its_key_and_is_undone_once(store):
    keys, undone, depot = [], [], Depot().sense("sent", lambda b: False)
    declare = goap.handler(idempotent=True, undo=lambda b: undone.append(b))
    depot.handlers["drive"] = declare(lambda context: keys.append(context.idempotency_key))
    runner = depot.runner(store)
    runner.reject(runner.start(problem("a"), id="r", budget=goap.Budget(replans=1)).id)
    run = runner.resume("r", problem("a"))
    assert (run.status, len(keys), len(set(keys)), undone) == ("failed", 2, 1, ["a"])


def test_an_undo_that_was_cut_off_is_not_repeated_even_if_its_step_is_idempotent(store):
    undone, task = [], problem("a", approval=True)

    def give_back():
        undone.append(1)
        raise KeyboardInterrupt

    runner = Depot(pack={"idempotent": True, "undo": give_back}).runner(store)
    runner.cancel(runner.start(task, id="r").id, undo=True)
    with pytest.raises(KeyboardInterrupt):
        runner.resume("r", task)
    assert "(pack a) may not be undone" in runner.resume("r", task).explanation
    assert undone == [1]


def test_a_step_that_failed_its_check_is_undone_or_reported(store):
    undone, fails = [], {"check": lambda: False}
    depot = Depot(drive=fails | {"undo": lambda b: undone.append(b)}, post=fails)
    run = depot.runner(store).start(problem("a"))
    assert (run.status, undone) == ("failed", ["a"])
    assert run.explanation.endswith("; (post a) may have happened")


@pytest.mark.parametrize("end", [goap.Runner.reject, lambda r, id: r.cancel(id, undo=True)])
def test_a_run_with_a_broken_check_can_be_ended_and_is_undone(store, end):
    undone, task = [], problem("a")
    drive = {"check": lambda: 1 / 0, "undo": lambda: undone.append("drive")}
    runner = Depot(pack={"undo": lambda: undone.append("pack")}, drive=drive).runner(store)
    assert runner.start(task, id="r").question["about"] == "sensor"
    end(runner, "r")
    assert runner.resume("r", task).status in ("failed", "cancelled")
    assert undone == ["drive", "pack"]


def test_a_step_that_returned_beside_a_refused_one_is_undone(store):
    actions = [Action("one", effect="a", duration=2), Action("two", effect="b", duration=2)]
    task, undone = goap.define(state={}, goal="a and b", actions=actions), []

    def one():
        raise goap.RefusedError("no")

    two = goap.handler(undo=lambda: undone.append("two"))(lambda: None)
    runner = goap.Runner({"one": one, "two": two}, store)
    runner.start(task, id="r", concurrency=2)
    runner.cancel("r", undo=True)
    assert "may have happened" not in runner.resume("r", task).explanation
    assert undone == ["two"]


def test_a_changed_goal_is_not_forgotten_when_something_else_changes_too(store):
    depot, task = Depot(), problem("ab")
    runner = depot.runner(store)
    runner.start(task, id="r", approve_plan=True)
    runner.change_goal("r", "sent[a]", problem=task)
    runner.disable("r", "post")
    runner.resume("r", task)
    runner.approve("r")
    assert (runner.resume("r", task).status, depot.calls) == ("done", ["pack a", "drive a"])


def test_an_approval_lapses_with_the_domain(store):
    def charge(amount):
        pay = Action("pay", effect=["paid", f"balance -= {amount}"], approval=True)
        return goap.define(state={"balance": 9000}, goal="paid", actions=[pay])

    runner = goap.Runner({"pay": lambda: None}, store)
    runner.start(charge(1), id="r")
    for about in "domain", "step":
        runner.approve("r")
        assert runner.resume("r", charge(9000)).question["about"] == about


@pytest.mark.parametrize(("is_idempotent", "is_van_ready"), [(False, True), (True, False)])
def test_an_interrupted_step_is_repeated_only_if_that_is_still_right(
    store, is_idempotent, is_van_ready
):
    first = Depot({"drive a": [KeyboardInterrupt()]}, drive={"idempotent": True})
    with pytest.raises(KeyboardInterrupt):
        first.runner(store).start(problem("a"), id="r")
    second = Depot(drive={"idempotent": is_idempotent}).sense("van_ready", lambda: is_van_ready)
    run = second.runner(store).resume("r", problem("a"))
    assert (run.question["about"], second.calls) == ("outcome", [])


def test_a_person_can_give_the_output_of_a_step_that_did_happen(store):
    depot, got = Depot({"pack a": [OSError()]}), []
    depot.handlers["drive"] = lambda pack: got.append(pack)
    runner = depot.runner(store)
    runner.start(problem("a"), id="r")
    runner.approve("r", output={"label": "L7"})
    assert (runner.resume("r", problem("a")).status, got) == ("done", [{"label": "L7"}])


def test_what_a_check_spends_is_counted(store):
    depot = Depot(pack={"check": lambda context: context.spend(money=50) or True})
    assert "budget of money" in depot.runner(store).start(problem("a")).explanation


def test_a_generator_is_refused_as_a_handler(store):
    async def pack():
        yield

    with pytest.raises(goap.InputError, match="yield"):
        goap.Runner(Depot().handlers | {"pack": pack}, store).start(problem("a"))


class Session(BaseModel):
    token: str
    minutes: int


def bad_login() -> Session:
    return {"token": "hunter2"}


def use_quietly(login: SecretStr):
    pass


@pytest.mark.parametrize(
    "handlers",
    [
        {"login": bad_login},
        {"login": goap.handler(secret="token")(lambda: {"token": "hunter2"})},
        {"login": lambda: "hunter2", "use": use_quietly},
        {
            "use": goap.handler(inputs={"code": "pin"}, secret="code")(lambda code: None),
            "sensor": goap.sensor("pin")(lambda: 424242),
        },
    ],
)
def test_secrets_stay_hidden_even_if_marked_only_before_a_resume(store, handlers):
    actions = [Action("login", effect="a"), Action("use", pre=["a", "pin > 0"], effect="b")]
    task = goap.define(state={"pin": 987654}, goal="b", actions=actions)
    plain, heard = dict.fromkeys(["login", "use"], lambda: None), []
    goap.Runner(plain, store).start(task, id="r", approve_plan=True)
    runner = goap.Runner(plain | handlers, store, on_event=heard.append)
    runner.approve("r")
    run = runner.resume("r", task)
    shown = json.dumps([heard, run.to_dict(), run.state, run.events])
    assert run.steps[0].attempts == 1
    assert "hunter2" not in shown
    assert "424242" not in shown


def test_a_loop_does_not_repeat_a_step_that_is_not_idempotent_unasked(store):
    """The sensor shows the parcel as sent just after the step, and then as not sent again."""
    depot, readings = Depot(), iter([False, False, True, False, False] * 3)
    runner = depot.sense("sent", lambda b: next(readings)).runner(store)
    run = runner.start(problem("a", packed=True), id="r")
    assert (run.question["about"], depot.calls) == ("plan", ["drive a"])
    assert "harmless to repeat (drive a)" in run.explanation
