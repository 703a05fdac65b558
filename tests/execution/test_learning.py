"""Runs whose steps find things out, and what they carry: inputs, state and their problem."""

import shutil
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import pytest
from pydantic import SecretStr

import goap
from goap import Action
from goap.api.sides import digest
from goap.execution.stored_problems import restore
from goap.execution.stored_problems import store as pack
from tests.support.files import ROOT, run
from tests.support.random_domains import random_case
from tests.support.random_plants import plant_writer

TICKETS = """
types: {ticket: []}
state: {searched: bool, "urgent[ticket]": bool, "closed[ticket]": bool, "paged[ticket]": bool}
unknown: urgent
actions:
  search: {pre: not searched, effect: searched, adds: {found: ticket}}
  triage: {params: {t: ticket}, sets: "urgent[t]"}
  page: {params: {t: ticket}, pre: "urgent[t]", effect: "paged[t]"}
  close: {params: {t: ticket}, effect: "closed[t]"}
constraints:
  paged first: all(paged[t] or not urgent[t] for t in ticket if closed[t])
goal: searched and all(closed[t] for t in ticket)
"""


def load(folder, text):
    (folder / "domain.yaml").write_text(text)
    return goap.load(folder / "domain.yaml")


def desk(calls, found, is_urgent=lambda t: False):
    handlers = {
        name: lambda t, name=name: calls.append(f"{name} {t}") for name in ("page", "close")
    }
    return handlers | {"search": lambda: found, "triage": lambda t: is_urgent(t)}


def test_a_search_adds_objects_and_each_is_looked_at_before_it_is_closed(store, tmp_path):
    calls, found = [], [f"T {n}" for n in range(14)]
    runner = goap.Runner(desk(calls, found, lambda t: t != "T 3"), store)
    done = runner.start(load(tmp_path, TICKETS), id="r", planning_seconds=0.5)
    assert done.status == "done", done.explanation
    assert all(calls.index(f"page {t}") < calls.index(f"close {t}") for t in found if t != "T 3")
    assert (len(calls), done.spent["replans"]) == (27, 0)
    assert len(done.plans[1]["assumptions"]) == 14
    assert "added T 0, T 1" in done.export()


def test_records_give_new_objects_their_values(db, tmp_path):
    @dataclass
    class Ticket:
        id: int
        urgent: bool | None
        title: str = "anything"

    calls, found = [], {"found": [Ticket(7, True), Ticket(8, False), Ticket(9, None)]}
    runner = goap.Runner(desk(calls, found), db)
    done = runner.start(load(tmp_path, TICKETS), id="r")
    assert sorted(calls) == ["close 7", "close 8", "close 9", "page 7"]
    assert [step.args for step in done.steps if step.action == "triage"] == [("9",)]
    assert runner.replay("r") is None


@pytest.mark.parametrize("found", [None, "T1", [""], [{"title": "x"}], [{"id": "a", "urgent": 2}]])
def test_an_output_that_does_not_fit_goes_to_a_person(db, tmp_path, found):
    calls = []
    runner = goap.Runner(desk(calls, found), db)
    waiting = runner.start(load(tmp_path, TICKETS), id="r")
    assert (waiting.question["about"], waiting.state) == ("outcome", {})
    assert "(search) returned, but" in waiting.explanation
    runner.approve("r", output=["T1"])
    assert (runner.resume("r").status, calls) == ("done", ["close T1"])


def test_a_dry_run_takes_each_answer_as_assumed(tmp_path):
    problem = load(tmp_path, TICKETS.replace("[]", "[a]"))
    steps = goap.Runner().start(problem, dry_run=True).steps
    assert sorted(step.action for step in steps) == ["close", "search", "triage"]


def refund(**more):
    actions = [Action("look_up", sets="amount"), Action("pay", effect="paid", **more)]
    return goap.define(state={"amount": 0}, unknown="amount", goal="paid", actions=actions)


def test_a_step_waits_for_an_unknown_that_only_its_handler_takes(db):
    paid = []
    handlers = {"look_up": lambda: Decimal("12.5"), "pay": lambda amount: paid.append(amount)}
    assert goap.Runner(handlers, db).start(refund())
    assert paid == [12.5]


def test_a_person_or_a_sensor_may_give_the_value_instead(db):
    paid = []
    handlers = {"look_up": lambda: 1, "pay": lambda amount: paid.append(amount)}
    assert len(goap.Runner(handlers, db).start(refund(), state={"amount": 40}).steps) == 1
    pay = Action("pay", pre="amount > 0", effect="paid")
    problem = goap.define(state={"amount": 0}, unknown="amount", goal="paid", actions=[pay])
    handlers["amount"] = goap.sensor("amount")(lambda context: context.inputs["due"])
    assert goap.Runner(handlers, db).start(problem, inputs={"due": 7})
    assert paid == [40, 7]


def test_a_sensor_is_read_until_it_shows_the_effect(db):
    readings = iter([False] * 5)
    handlers = {"start": lambda: None}
    handlers["up"] = goap.sensor("up", settle=30, every=0)(lambda: next(readings, True))
    problem = goap.define(state={}, goal="up", actions=[Action("start", effect="up")])
    assert [step.status for step in goap.Runner(handlers, db).start(problem).steps] == ["done"]


def test_a_handler_takes_types_tables_and_all_outputs(db):
    builder = goap.Builder("sums").type("shop", ["a", "b"]).state("price[shop]", "number")
    builder.state("asked[shop]", "bool").state("told", "bool").init({"price": 0})
    builder.action("quote", params={"s": "shop"}, effect="asked[s]", sets="price[s]")
    builder.action("tell", pre="all(asked[s] for s in shop)", effect="told")
    seen = []
    handlers = {
        "quote": lambda s: {"price": 0.5 if s == "a" else 2, "on": date(2027, 1, 4)},
        "tell": lambda shop, price, all_quote: seen.extend([shop, price, all_quote]),
    }
    assert goap.Runner(handlers, db).start(builder.goal("told").build())
    assert seen[:2] == [["a", "b"], {"a": Decimal("0.5"), "b": 2}]
    assert [quote["on"] for quote in seen[2]] == [date(2027, 1, 4)] * 2


def test_inputs_keep_their_types_and_their_secrets(store):
    seen = []

    @goap.action(effect="sent", approval=True, idempotent=True)
    def send(day: date, token: SecretStr):
        """Send it."""
        seen.extend([day, token.get_secret_value()])

    problem = goap.define(state={}, goal="sent", actions=[send])
    inputs = {"day": date(2027, 1, 4), "token": SecretStr("hunter22")}
    goap.Runner([send], store).start(problem, id="r", inputs=inputs)
    runner = goap.Runner([send], store)
    runner.approve("r")
    done = runner.resume("r")
    assert seen == [date(2027, 1, 4), "hunter22"]
    assert "hunter22" not in done.export("jsonl") + str(done.to_dict())
    assert "stored" not in done.events[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inputs": {"amount": 1}}, "set it with `state`"),
        ({"inputs": {"x": object()}}, "the input 'x' cannot be kept"),
        ({"inputs": ["x"]}, "inputs are a dict"),
        ({"state": {"amont": 1}}, "did you mean 'amount'"),
        ({"state": {"amount": "much"}}, "must be a number"),
        ({"on_no_plan": "wait"}, "unknown on_no_plan"),
        ({"on_no_plan": "bridge"}, "needs a language model"),
        ({"tools": ["pay"]}, 'are for on_no_plan="bridge"'),
    ],
)
def test_a_bad_argument_starts_nothing(db, options, message, monkeypatch):
    monkeypatch.delenv("GOAP_MODEL", raising=False)
    with pytest.raises(goap.InputError, match=message):
        goap.Runner({"look_up": print, "pay": lambda: None}, db).start(refund(), **options)
    assert not db.exists()


def is_open(state):
    return state["hour"] < 18


def test_a_stored_problems_callables_are_found_by_name(db):
    def start(run_id, test):
        buy = Action("buy", pre=test, effect="bought", approval=True)
        runner.start(goap.define(state={"hour": 9}, goal="bought", actions=[buy]), id=run_id)
        runner.approve(run_id)

    runner = goap.Runner({"buy": lambda: None}, db)
    start("named", is_open)
    assert runner.resume("named")
    start("nameless", lambda state: True)
    with pytest.raises(goap.InputError, match="'<lambda>', which cannot be found"):
        runner.resume("nameless")


def test_a_run_resumes_by_id_once_its_files_are_gone(tmp_path, db):
    shutil.copytree(ROOT / "domains" / "furniture-plant", tmp_path / "plant")
    runner = goap.Runner({"process": lambda: None}, db)
    runner.start(goap.load(tmp_path / "plant"), id="r", approve_plan=True, planning_seconds=0.2)
    shutil.rmtree(tmp_path / "plant")
    runner.approve("r")
    assert runner.resume("r").status == "done"


@pytest.mark.parametrize("seed", range(25))
def test_any_problem_comes_back_from_the_log_as_it_was(seed):
    for source in random_case(seed, callables=False).problem, plant_writer(seed).built:
        again = restore(pack(source, ""), {})
        assert (again, digest(again)) == (source, digest(source))


def test_the_command_takes_inputs_and_state(tmp_path, db):
    load(tmp_path, "actions: {pay: {pre: amount > 5, effect: paid}}\ninit: {amount: 0}\ngoal: paid")
    (tmp_path / "h.py").write_text("def pay(amount, note):\n    return [amount, note]")
    options = "--handlers", tmp_path / "h.py", "--store", db
    start = "run", tmp_path / "domain.yaml", "--id", "r", "--input", "note=no. 7", *options
    assert run(*start, "--state", "amount=2", "--on-no-plan", "ask").returncode == 4
    assert run("runs", "state", "r", "amount=9", *options).returncode == 0
    assert goap.Runner(store=db).get("r").steps[0].output == [9, "no. 7"]


def test_an_output_that_sends_the_plan_back_repeats_no_step_unasked(tmp_path):
    calls = []

    @goap.action(sets="paid", effect="paid")
    def pay():
        calls.append("pay")
        return False

    problem = goap.define(state={}, goal="paid", actions=[pay])
    run = goap.Runner([pay], tmp_path / "db").start(problem)
    assert (calls, run.question["about"]) == (["pay"], "plan")


def test_a_step_that_may_have_happened_counts_for_constraints_over_time(tmp_path):
    text = """
    types: {gateway: [a, b]}
    actions: {charge: {params: {g: gateway}, effect: paid}}
    constraints: {once: {at_most_once: (charge *)}}
    goal: paid
    """
    calls = []
    charge = goap.handler(check=lambda: False)(lambda g: calls.append(g))
    runner = goap.Runner({"charge": charge}, tmp_path / "db")
    run = runner.start(load(tmp_path, text), id="r")
    assert (run.status, len(calls)) == ("failed", 1)
    assert "constraint 'once' (at most once (charge *))" in run.explanation
    assert runner.replay("r") is None


@pytest.mark.parametrize("by", ["sensor", "person"])
@pytest.mark.parametrize("rule", ["never", "only"])
def test_a_state_that_no_step_ends_forbids_and_never_permits(tmp_path, by, rule):
    text = f"""
    state: {{alarm: bool, live: bool, ready: bool}}
    actions:
      prepare: {{effect: ready, approval: true}}
      deploy: {{pre: ready, effect: live}}
    constraints: {{calm: {{{rule}: (deploy), after: alarm}}}}
    goal: live
    """
    made, alarm = [], [False]
    handlers = {"prepare": lambda: None, "deploy": lambda: made.append("deploy")}
    handlers |= {"s": goap.sensor("alarm")(lambda: alarm[0])} if by == "sensor" else {}
    runner = goap.Runner(handlers, tmp_path / "db")
    runner.start(load(tmp_path, text), id="r", on_no_plan="ask")
    for alarm[0] in True, False:
        runner.approve("r") if by == "sensor" else runner.change_state("r", {"alarm": alarm[0]})
        run = runner.resume("r")
    assert (made, run.question["about"]) == ([], "no plan")
    assert runner.replay("r") is None


@pytest.mark.parametrize(("found", "status"), [(["a"], "done"), ([], "failed")])
def test_a_goal_that_needs_new_objects_is_not_unsolvable(tmp_path, found, status):
    problem = load(tmp_path, TICKETS.replace("searched and all(closed", "any(closed"))
    assert goap.solve(problem).status == "unknown"
    run = goap.Runner(desk([], found), tmp_path / "db").start(problem)
    assert (run.status, run.steps[0].action) == (status, "search")


def test_a_plan_says_that_it_assumes_that_nothing_is_found(tmp_path):
    problem = load(tmp_path, TICKETS)
    result = goap.solve(problem)
    assert (result.status, result.assumptions) == ("feasible", ("(search) adds no ticket",))
    assert goap.verify(problem, result).assumptions == result.assumptions


def test_decorators_that_are_stacked_keep_each_others_options(tmp_path):
    @goap.handler(timeout=30)
    @goap.action(effect="done", check=lambda: False)
    def work(): ...

    problem = goap.define(state={}, goal="done", actions=[work])
    assert "its check is false" in goap.Runner([work], tmp_path / "db").start(problem).explanation
