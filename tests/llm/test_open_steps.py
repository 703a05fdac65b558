from decimal import Decimal

import pytest

import goap
from goap import ScriptedModel
from goap.api.sides import digest
from tests.support.files import ROOT
from tests.support.model_server import says

DESK = ROOT / "domains" / "support-desk"
FINE = {"kind": "small", "note": "fine"}


class Crash(BaseException):
    pass


def claims(**model):
    builder = goap.Builder("claims").type("claim", ["c1"]).type("size", ["small", "large", "fraud"])
    builder.state("kind[claim]", "size").state("sorted[claim]", "bool").state(
        "closed[claim]", "bool"
    )
    builder.state("amount[claim]", "number").state("salary", "int")
    spec = {"task": "Sort it.", "inputs": {"amount": "amount[c]"}, "sets": {"kind": "kind[c]"}}
    spec |= {"output": {"kind": "size", "note": "text"}} | model
    one = {"c": "claim"}
    builder.action(
        "sort", params=one, pre="not sorted[c]", effect=["sorted[c]", "kind[c] = small"], model=spec
    )
    builder.action("pay", params=one, pre="sorted[c] and kind[c] == small", effect="closed[c]")
    builder.action("escalate", params=one, effect="closed[c]", cost=9)
    builder.constraint("no fraud", "kind[c1] != fraud")
    return (
        builder.init({"kind": "small", "amount": 12.5, "salary": 987654}).goal("closed[c1]").build()
    )


class Office:
    def __init__(self, store, **functions):
        self.calls, self.store = [], store
        self.functions = {
            "pay": lambda sort: self.calls.append(f"pay {sort['note']}"),
            "escalate": lambda: self.calls.append("escalate"),
            "credit": self.credit,
        } | functions

    def credit(self, c: str, euros: Decimal) -> str:
        """Credit the claimant."""
        self.calls.append(f"credit {c} {euros}")
        return "booked"

    def runner(self, *replies):
        self.model = ScriptedModel(*replies)
        return goap.Runner(self.functions, self.store, model=self.model)


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path / "runs.db")


def credit(euros, **more):
    return {"tool": "credit", "arguments": {"euros": euros, **more}}


def test_the_model_gets_only_its_inputs_and_later_steps_get_its_output(office):
    run = office.runner(FINE).start(claims())
    assert (run.status, office.calls, len(run.plans)) == ("done", ["pay fine"], 1)
    [prompt] = office.model.prompts
    assert '{"amount": 12.5}' in prompt
    assert not any(word in prompt for word in ("salary", "987654", "credit", "c1"))


def test_an_output_that_the_plan_did_not_assume_causes_a_replan(office):
    run = office.runner(FINE | {"kind": "large"}).start(claims())
    assert (office.calls, run.plans[1]["cause"]) == (["escalate"], "output")
    assert "kind[c1] is large and not small" in run.plans[1]["reason"]


@pytest.mark.parametrize(
    "reply",
    [
        FINE | {"kind": "huge"},
        FINE | {"salary": 1},
        {"kind": "small"},
        FINE | {"note": 7},
        FINE | {"note": "rude"},
        {"tool": "escalate", "arguments": {}},
        credit("lots"),
        credit(5, c="c2"),
    ],
)
def test_a_reply_out_of_bounds_is_sent_back_and_then_planned_around(office, reply):
    office.functions["is_polite"] = lambda output: output["note"] != "rude" or "be polite"
    task = claims(tools="credit", checks="is_polite")
    assert office.runner(reply, FINE).start(task)
    assert "No: " in office.model.prompts[1]
    run = office.runner(reply, reply, reply).start(task)
    assert (office.calls, run.state) == (["pay fine", "escalate"], {"closed[c1]": True})


def test_an_output_that_breaks_a_constraint_goes_to_a_person(office):
    runner, task = office.runner(FINE | {"kind": "fraud"}), claims()
    assert "'no fraud' is broken" in runner.start(task, id="r").explanation
    for output in None, {"kind": "tiny"}:
        runner.approve("r", output=output)
        assert runner.resume("r", task).question["about"] == "output"
    runner.approve("r", output=FINE)
    assert (runner.resume("r", task).status, office.calls) == ("done", ["pay fine"])


def test_a_tool_is_called_once_and_the_loop_is_bounded(office):
    run = office.runner(credit(5), credit(5), FINE).start(claims(tools="credit"))
    assert (office.calls, run.spent["tool_calls"]) == (["credit c1 5", "pay fine"], 3)
    assert 'credit returned: "booked"' in office.model.prompts[1]
    run = office.runner(*map(credit, range(9))).start(claims(tools="credit", max_turns=3))
    assert office.calls[2:] == ["credit c1 0", "credit c1 1", "escalate"]


@pytest.mark.parametrize(("answer", "calls"), [("approve", ["credit c1 500"]), ("reject", [])])
def test_a_tool_can_need_approval_for_its_arguments(office, answer, calls):
    task = claims(tools={"credit": {"approval": "euros > 100"}})
    runner = office.runner(credit(5), credit(500), credit(501), FINE)
    assert runner.start(task, id="r").question["inputs"] == {"euros": 500}
    getattr(runner, answer)("r")
    run = runner.resume("r", task)
    assert run.status == ("waiting" if calls else "done")
    assert [call for call in office.calls if "credit" in call] == ["credit c1 5", *calls]
    assert runner.replay("r", task) is None


def test_a_number_written_as_text_does_not_slip_past_an_approval(office):
    run = office.runner(credit("500")).start(claims(tools={"credit": {"approval": "euros > 100"}}))
    assert (run.status, office.calls) == ("waiting", [])


def test_a_tool_outside_the_allow_list_is_neither_offered_nor_run(office):
    assert office.runner(credit(5), FINE).start(claims(tools="credit"), allow=["sort", "pay"])
    assert office.calls == ["pay fine"]
    assert "credit" not in office.model.prompts[0]


@pytest.mark.parametrize("is_idempotent", [True, False])
def test_after_a_crash_in_a_tool_no_reply_is_paid_for_twice(office, is_idempotent):
    keys = []

    @goap.handler(idempotent=is_idempotent)
    def book(euros: int, context):
        keys.append(context.idempotency_key)
        if len(keys) == 1:
            raise Crash

    office.functions["credit"], task = book, claims(tools="credit")
    with pytest.raises(Crash):
        office.runner(credit(5)).start(task, id="r")
    runner = office.runner(FINE)
    if not is_idempotent:
        assert runner.resume("r", task).question["about"] == "tool outcome"
        runner.approve("r")
    assert runner.resume("r", task)
    assert (len(keys), len(set(keys)), len(office.model.prompts)) == (1 + is_idempotent, 1, 1)
    assert office.runner().replay("r", task) is None
    assert office.runner().replay("r", claims(tools="credit", task="Other.")) is not None


def test_a_crash_at_any_event_repeats_no_reply_and_no_tool(tmp_path):
    task = claims(tools="credit")
    for fatal in range(1, 16):
        office, seen = Office(tmp_path / f"{fatal}.db"), []

        def crash(event, seen=seen, fatal=fatal):
            seen.append(event)
            if len(seen) == fatal:
                raise Crash

        model = ScriptedModel(credit(5), FINE)
        runner = goap.Runner(office.functions, office.store, model=model, on_event=crash)
        with pytest.raises(Crash):
            runner.start(task, id="r")
        while runner.resume("r", task).question:
            runner.reject("r")
        assert (office.calls, len(model.prompts)) == (["credit c1 5", "pay fine"], 2)


def test_a_review_revises_and_then_goes_to_a_person(office):
    task, poor = claims(review={"criteria": "Kind.", "rounds": 2}), {"critique": "curt", "score": 3}
    better = FINE | {"note": "better"}
    assert office.runner(FINE, poor, better, {"critique": "", "score": 8}).start(task)
    assert "curt" in office.model.prompts[2]
    runner = office.runner(FINE, poor, better, poor)
    assert "scored 3 of 10 in review 2" in runner.start(task, id="r").explanation
    runner.approve("r")
    assert (runner.resume("r", task).status, office.calls) == ("done", ["pay better"] * 2)


def test_a_secret_is_not_sent_to_the_model(office):
    office.functions["credit"] = goap.handler(secret="card")(lambda: {"card": "4111-1111"})
    assert office.runner({"tool": "credit", "arguments": {}}, FINE).start(claims(tools="credit"))
    assert "4111" not in office.model.prompts[1]


def test_a_dry_run_needs_no_model_and_a_real_one_says_how_to_get_it(office):
    assert goap.Runner(store=office.store).start(claims(tools="credit"), dry_run=True)
    with pytest.raises(goap.InputError, match=r"'sort' needs a language model.*--model"):
        goap.Runner(office.functions, office.store).start(claims())


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ({"sets": {"knid": "kind[c]"}}, "did you mean 'kind'"),
        ({"sets": {"note": "kind[c]"}}, "of type text"),
        ({"output": {"kind": "string"}}, "unknown type"),
        ({"tool": "credit"}, "did you mean 'tools'"),
        ({"tools": "credt"}, "did you mean 'credit'"),
        ({"tools": "pay"}, "is an action"),
        ({"tools": "untyped"}, "needs a type"),
        ({"tools": {"credit": {"approval": "euro > 1"}}}, "approval of the tool"),
        ({"checks": "missing"}, "unknown check"),
    ],
)
def test_a_slip_in_an_open_step_is_found_before_it_runs(office, model, words):
    office.functions["untyped"] = lambda what: None
    with pytest.raises(goap.InputError, match=words):
        office.runner().start(claims(**model))


def test_the_support_desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    drafts = [{"tool": "order_status", "arguments": {}}, {"reply": "Have a refund on us."}]
    drafts += [{"reply": "We are on it."}] * 2
    model = ScriptedModel({"topic": "question"}, {"topic": "damage"}, *drafts)
    runner = goap.Runner(DESK / "handlers.py", model=model)
    run = runner.start(goap.load(DESK / "domain.yaml"), id="r")
    assert run.explanation == "approve (send_replacement T-2)?"
    runner.approve("r")
    assert runner.resume("r")
    assert sorted((tmp_path / "desk.log").read_text().splitlines()) == [
        "T-1: replied 'We are on it.'",
        "T-2: replacement sent",
        "T-2: replied 'We are on it.'",
    ]


def paying(tmp_path, replies, approval=None):
    paid = []

    def pay(to: str, note: str = "") -> None:
        paid.append(to)

    tools = [{"pay": {"approval": approval}}] if approval else "pay"
    step = {"task": "Pay.", "output": {"ok": "bool"}, "sets": {"ok": "good"}, "tools": tools}
    actions = [goap.Action("work", effect="good", model=step)]
    problem = goap.define(state={}, goal="good", actions=actions)
    runner = goap.Runner([pay], tmp_path / "runs.db", model=goap.ScriptedModel(*replies))
    return runner.start(problem), paid


def test_a_step_that_keeps_contradicting_its_assumption_does_not_pay_again(tmp_path):
    run, paid = paying(tmp_path, [{"tool": "pay", "arguments": {"to": "kim"}}, {"ok": False}] * 3)
    assert (run.question["about"], paid) == ("plan", ["kim"])


def test_spelling_out_a_default_is_the_same_call(tmp_path):
    calls = [{"tool": "pay", "arguments": {"to": "kim", **more}} for more in ({}, {"note": ""})]
    run, paid = paying(tmp_path, [*calls, {"ok": True}])
    assert (run.status, paid) == ("done", ["kim"])


@pytest.mark.parametrize(
    ("to", "status"), [("kim", "done"), ("it's me", "waiting"), ("", "waiting")]
)
def test_an_approval_may_depend_on_text(tmp_path, to, status):
    replies = [{"tool": "pay", "arguments": {"to": to}}, {"ok": True}]
    assert paying(tmp_path, replies, "to != 'kim'")[0].status == status


def listing(kind):
    return claims(output={"kind": "size", "note": kind})


@pytest.mark.parametrize(
    ("kind", "right", "wrong"),
    [
        (["text"], ["milk", "eggs"], "text"),
        (["text"], [], [7]),
        (["int"], [1, 2], [1.5]),
        (["number"], [1, 2.5], [1e300]),
        (["bool"], [True, False], [1]),
        (["size"], ["large", "small"], ["huge"]),
        ([["red", "blue"]], ["blue"], "blue"),
        (["text", "number"], "text", ["text"]),
        (["noted"], "noted", ["noted"]),
    ],
)
def test_one_type_in_brackets_is_a_list_and_other_words_are_choices(office, kind, right, wrong):
    run = office.runner(FINE | {"note": wrong}, FINE | {"note": right}).start(listing(kind))
    assert (run.status, run.steps[0].output["note"]) == ("done", right)
    assert office.calls == [f"pay {right}"]
    assert ("note: a list of" in office.model.prompts[0]) == isinstance(right, list)


def test_a_list_is_an_array_in_the_schema(server, tmp_path):
    model = server.model(says({"output": FINE | {"note": ["large"]}}))
    assert goap.Runner(Office(None).functions, tmp_path / "db", model=model).start(
        listing(["size"])
    )
    [sent] = server.schemas()
    items = {"type": "string", "enum": ["small", "large", "fraud"]}
    note = sent["schema"]["properties"]["output"]["properties"]["note"]
    assert (note, sent["strict"]) == ({"type": "array", "items": items}, True)


def test_a_list_has_a_digest_of_its_own_and_a_choice_keeps_its_digest():
    kinds = "text", ["text"], ["int"], "size", ["size"], ["a", "b"], [["a", "b"]]
    assert len({digest(listing(kind)) for kind in kinds}) == len(kinds)
    assert digest(listing(["noted"])).startswith("sha256:b53df2b3d5105dd0")


@pytest.mark.parametrize(
    ("output", "words"),
    [
        ({"kind": ["size"]}, r"of type \[size\]"),
        ({"kind": "size", "note": [["text"]]}, "a list of lists"),
        ({"kind": "size", "note": ["string"]}, r"write \[text\]"),
    ],
)
def test_a_list_that_cannot_be_had_is_refused(output, words):
    with pytest.raises(goap.InputError, match=words):
        claims(output=output)
