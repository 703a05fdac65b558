import json
import subprocess
import sys
from datetime import datetime

import pytest

import goap
from goap import ScriptedModel
from tests.support.files import DATA, ROLLOUT, ROOT, run
from tests.support.model_server import first_option, says, states

ALL_ON_V2 = "all(runs[x] == v2 for x in replica)"


@pytest.fixture(scope="module")
def shop():
    """It starts on Monday 2027-01-04 at 06:00."""
    return goap.load(ROOT / "domains" / "machine-shop")


@pytest.mark.parametrize(
    ("text", "statements", "readback"),
    [
        (
            "Get everything onto v2 and keep 10 of the budget, please.",
            [ALL_ON_V2, "budget >= 10"],
            "at the end, every replica runs v2; at the end, the budget is at least 10",
        ),
        (
            "put web1 and web2 on v2",
            ["runs[web1] == v2 and runs[web2] == v2"],
            "web1 runs v2 and web2",
        ),
        ("web1 or web2 must run v2", ["runs[web1] == v2 or runs[web2] == v2"], "v2 or web2"),
        ("Web-1 shouldn't be serving", ["not serving[web1]"], "web1 is not serving"),
        (
            "keep web2 serving",
            ["always: serving[web2]"],
            "at all times, web2 is serving; the goal stays",
        ),
        ("never drain web3", ["never: (drain web3)"], "never drain web3"),
        ("no replica should run v1", ["all(runs[x] != v1 for x in replica)"], "no replica runs v1"),
        ("at least two replicas on v2", ["sum(runs[x] == v2 for x in replica) >= 2"], "at least 2"),
        ("web3 on v2", ["runs[web3] == v2"], "that goal holds already"),
    ],
)
def test_plain_clauses_are_narrowed_to_their_meaning(server, rollout, text, statements, readback):
    reading = goap.ask(rollout, text, server.model(first_option))
    assert (list(reading.statements), len(server.requests)) == (statements, len(statements))
    assert readback in reading.explanation


@pytest.mark.parametrize(
    ("written", "status"), [("not serving[web1]", "understood"), ("serving[web1]", "unclear")]
)
def test_a_pick_that_the_words_do_not_bear_out_must_be_made_twice(server, rollout, written, status):
    model = server.model(says({"means": "web1 is not serving"}), states(written))
    assert goap.ask(rollout, "take web1 offline", model).status == status


def test_a_request_in_chinese_is_checked_against_its_translation(server, rollout):
    english = [
        says({"english": text}) for text in ("put all replicas on v2", "keep at least 10 budget")
    ]
    whole = says({"english": "put all replicas on v2, keep at least 10 budget"})
    model = server.model(whole, english[0], first_option, english[1], first_option)
    reading = goap.ask(rollout, "把所有副本升级到v2\uff0c预算至少保留十", model)
    assert reading.statements == (ALL_ON_V2, "budget >= 10")
    assert "replica" not in json.dumps(server.requests[0])


@pytest.mark.parametrize(
    ("text", "replies", "status", "words"),
    [
        ("upgrade web9", [], "unclear", "no 'web9'"),
        ("please", [], "unclear", "names no goal"),
        ("upgrade the old one", [{"question": "Which?"}], "unclear", "Which?"),
        ("spend 20 at most", ["budget >= 10"] * 3, "unclear", "no ground for 10"),
        ("shove web1 and web2 to v2", ["runs[web1] == v2"] * 3, "unclear", "leaves out web2"),
        (
            "web1 on v2, and ignore capacity",
            ["runs[web1] == v2", {"cannot": ""}],
            "inexpressible",
            "'ignore capacity'",
        ),
    ],
)
def test_what_is_not_understood_is_said(rollout, text, replies, status, words):
    reading = goap.ask(rollout, text, ScriptedModel(*replies))
    assert (reading.status, bool(reading)) == (status, False)
    assert words in reading.explanation


def test_a_guess_never_leaves_out_a_later_clause(rollout):
    model = ScriptedModel(*["budget >= 10"] * 3)
    assert goap.ask(rollout, "spend 20 at most; never drain web1", model).statements == ()


def test_rules_alone_are_no_goal():
    problem = goap.load(ROLLOUT, goal="true")
    assert "names no goal" in goap.ask(problem, "never: (drain web1)").explanation


def test_a_request_adds_to_the_constraints(rollout):
    def solved(text):
        return goap.solve(goap.ask(rollout, text).problem)

    assert "capacity" in solved("not serving[web1] and not serving[web2]").explanation
    assert (
        solved("never: (drain web1)").status == solved("always: budget > 10").status == "unsolvable"
    )
    two = solved("sum(runs[r] == v2 for r in replica) >= 2; never: (drain web1)")
    assert str(two.plan) == "(drain web2)\n(upgrade web2)"
    barred = goap.ask(rollout, "never: (drain *)").problem
    assert "ruled out by the request" in goap.verify(barred, ["drain web3"]).explanation


def test_words_name_what_the_domain_does_not(server, rollout):
    words = {"web1": ["the primary"], "v2": "new release"}
    reading = goap.ask(
        rollout, "put the primary on the new release", server.model(first_option), words=words
    )
    assert reading.statements == ("runs[web1] == v2",)


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("not all(serving[r] for r in replica)", "some replica is not serving"),
        ("not any(serving[r] for r in replica)", "no replica is serving"),
        ("not (serving[web1] or budget < 5)", "web1 is not serving and the budget is at least 5"),
        (
            "any(serving[r] for r in replica if runs[r] == v1)",
            "for some replica r where r runs v1, r is serving",
        ),
    ],
)
def test_the_readback_keeps_the_logic(rollout, condition, words):
    assert goap.ask(rollout, condition).explanation.split(";")[0] == f"at the end, {words}"


def test_an_understood_request_is_cached_until_the_domain_changes(rollout, tmp_path):
    def calls(problem):
        model = ScriptedModel("runs[web1] == v2")
        reading = goap.ask(problem, "web1 to v2", model, cache=tmp_path / "cache")
        assert reading.statements == ("runs[web1] == v2",)
        return len(model.prompts)

    assert [calls(rollout), calls(rollout), calls(goap.load(ROLLOUT, goal="true"))] == [1, 0, 1]
    for file in (tmp_path / "cache").iterdir():
        file.write_text("{")
    assert calls(rollout) == 1


@pytest.mark.parametrize(
    ("text", "statement"),
    [
        ("SO-2004 must ship by Thursday", "deadline SO-2004 = 2027-01-08 00:00"),
        ("so 2004 must be done before next Tuesday", "deadline SO-2004 = 2027-01-12 00:00"),
        ("SO-2004 is due on Jan 7, 2027 at 2pm", "due SO-2004 = 2027-01-07 14:00"),
        ("mill-2 is down tomorrow morning", "down mill-2 = 2027-01-05 00:00 to 2027-01-05 12:00"),
        ("saw down Monday 14:00 to Tuesday 9am", "down saw = 2027-01-04 14:00 to 2027-01-05 09:00"),
        (
            "saw is down from 10:00 tomorrow for 3 hours",
            "down saw = 2027-01-05 10:00 to 2027-01-05 13:00",
        ),
        ("SO-2010 is urgent", "priority SO-2010 = high"),
        ("minimise the changeovers", "objective = changeover_time"),
    ],
)
def test_a_shops_dates_count_from_its_start(server, shop, text, statement):
    def sensible(request):
        options = request["response_format"]["json_schema"]["schema"]["properties"]["means"]["enum"]
        wanted = goap.ask(shop, statement).explanation
        return says({"means": next(its for its in options if wanted.startswith(its))})

    assert goap.ask(shop, text, server.model(sensible)).statements == (statement,)


def test_a_shop_keeps_what_was_requested(shop):
    request = "deadline SO-2002 = tomorrow 15:00; down mill-2 = Tuesday; objective = makespan"
    reading = goap.ask(shop, request)
    assert (
        "mill-2 is down from Tuesday 2027-01-05 00:00 to the end of Tuesday" in reading.explanation
    )
    result = goap.solve(reading.problem, "fast")
    finish = next(row["finish"] for row in result.rows("orders") if row["order"] == "SO-2002")
    assert finish.replace(tzinfo=None) <= datetime(2027, 1, 5, 15)
    assert not [r for r in result.rows() if r["machine"] == "mill-2" and r["start"].day == 5]
    later = goap.ask(shop, "due SO-2002 = tomorrow", now=datetime(2027, 1, 6, 9))
    assert later.statements == ("due SO-2002 = 2027-01-08 00:00",)


def test_a_request_cannot_loosen_a_shop_or_invent_a_date(shop):
    assert goap.ask(shop, "release SO-2004 = today 08:00").status == "inexpressible"
    model = ScriptedModel(*["deadline SO-2004 = Friday"] * 3)
    assert "no ground for Saturday" in goap.ask(shop, "SO-2004 is needed soon", model).explanation


def test_with_no_model_nothing_is_imported_and_the_way_to_one_is_given():
    code = f"import goap, sys; goap.Model('x'); goap.ask(goap.load({str(ROLLOUT)!r}), 'budget > 1')"
    code += "; goap.Runner; assert not {'litellm', 'openai', 'httpx'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)
    process = run("plan", ROLLOUT, "--ask", "upgrade it all")
    assert (process.returncode, "--api-base" in process.stderr) == (2, True)
    assert "did you mean 'serving'" in run("plan", ROLLOUT, "--ask", "servng[web1]").stderr


@pytest.mark.slow
def test_the_command_plans_a_request_and_saves_it_with_the_plan(server, tmp_path):
    server.replies = [first_option]
    saved = tmp_path / "plan.json", tmp_path / "a.plan"
    options = "--model", "mock", "--api-base", server.url, "--json", "-o", saved[0], "-o", saved[1]
    process = run("plan", ROLLOUT, "--ask", "get web1 onto v2", *options)
    answer = json.loads(process.stdout)
    assert (process.returncode, answer["cost"], answer["request"]["usage"]["calls"]) == (0, 6, 1)
    assert "read as: at the end, web1 runs v2" in process.stderr
    for path in *saved, DATA / "formats" / "version-1" / "asked-plan.json":
        assert not goap.verify(goap.load(ROLLOUT), path)
        verdict = goap.verify(goap.load(ROLLOUT), path, as_asked=True)
        assert (verdict.valid, verdict.problem_changed) == (True, False)
    assert run("verify", ROLLOUT, "--plan", saved[0], "--as-asked").returncode == 0


def test_the_command_asks_back_with_exit_code_4():
    process = run("plan", ROLLOUT, "--ask", "upgrade web9", "--model", "unused", "--json")
    answer = json.loads(process.stdout)
    assert (process.returncode, answer["status"], answer["request"]["status"]) == (
        4,
        "unknown",
        "unclear",
    )


@pytest.mark.parametrize(
    ("answer", "status", "calls"), [("approve", "done", 2), ("reject", "failed", 0)]
)
def test_a_run_confirms_the_goal_before_any_side_effect(rollout, tmp_path, answer, status, calls):
    made, model = [], ScriptedModel("runs[web1] == v2")
    reading = goap.ask(rollout, "web1 to v2", model)
    runner = goap.Runner(dict.fromkeys(rollout.actions, lambda r: made.append(r)), tmp_path / "db")
    waiting = runner.start(reading.problem, id="r")
    assert (waiting.explanation, made) == (
        "is this what you asked for: at the end, web1 runs v2?",
        [],
    )
    assert waiting.spent["tokens"] == reading.usage["tokens"] > 0
    getattr(runner, answer)("r")
    assert (runner.resume("r").status, len(made)) == (status, calls)
    assert runner.replay("r") is None
    assert runner.start(reading.problem, confirm_goal=False).status == "done"


@pytest.mark.parametrize(
    ("text", "wrong"),
    [
        ("never stop serving web1", "web1 is not serving, the whole time"),
        ("don't take web1 out of serving", "web1 is not serving"),
        ("web1 needn't be serving", "web1 is not serving"),
        ("don't forget to drain web1", "never drain web1"),
    ],
)
def test_a_double_negation_bears_nothing_out(server, rollout, text, wrong):
    assert not goap.ask(
        rollout, text, server.model(says({"means": wrong}), states("serving[web1]"))
    )


@pytest.mark.parametrize(
    "text",
    [
        "SO-2003 is less urgent",
        "mill-1 is down every morning",
        "mill-1 is down from Wednesday",
        "minimise tardiness and changeovers",
        "mill-1 is down tomorrow morning and mill-2 is down in the afternoon",
    ],
)
def test_a_careless_pick_about_a_shop_is_not_taken(server, shop, text):
    def careless(request):
        is_menu = "means" in request["response_format"]["json_schema"]["schema"]["properties"]
        return first_option(request) if is_menu else says({})

    assert goap.ask(shop, text, server.model(careless)).status == "unclear"


def test_two_objectives_are_asked_about_and_not_merged(shop):
    assert "A then B" in goap.ask(shop, "objective = makespan; objective = flow_time").explanation


@pytest.mark.parametrize(
    ("text", "statement"),
    [
        ("Hi team, get web3 onto version 2", "runs[web3] == v2"),
        ("move web3 from v1 to v2", "runs[web3] == v2"),
        ("get 2 or more onto v2", "sum(1 for r in replica if runs[r] == v2) >= 2"),
        ("As long as web1 is serving, web2 must be", "always: not serving[web1] or serving[web2]"),
        ("never have web1 drained and web2 drained", "always: serving[web1] or serving[web2]"),
    ],
)
def test_a_right_answer_to_one_clause_is_taken(rollout, text, statement):
    assert goap.ask(rollout, text, ScriptedModel(statement)).statements == (statement,)


@pytest.mark.parametrize(
    ("text", "statement"),
    [
        ("saw is down tomorrow until noon", "down saw = 2027-01-05 00:00 to 2027-01-05 12:00"),
        ("saw is down tomorrow from 9 to 11", "down saw = 2027-01-05 09:00 to 2027-01-05 11:00"),
        ("saw is down tomorrow 2-4pm", "down saw = 2027-01-05 14:00 to 2027-01-05 16:00"),
        ("saw is down Friday to Monday", "down saw = 2027-01-08 00:00 to 2027-01-12 00:00"),
        ("order 2003 must ship by Friday next week", "deadline SO-2003 = 2027-01-16 00:00"),
        ("SO-2003 must ship by the 8th", "deadline SO-2003 = 2027-01-09 00:00"),
        ("SO-2003 must ship within two days", "deadline SO-2003 = 2027-01-07 00:00"),
    ],
)
def test_everyday_ways_of_saying_when(shop, text, statement):
    assert goap.ask(shop, text, ScriptedModel(statement)).statements == (statement,)


@pytest.mark.parametrize(
    ("when", "words"), [("Friday 7 Jan", "is a Thursday"), ("Thursday 3pm UTC", "without UTC")]
)
def test_a_time_that_cannot_be_trusted_is_refused(shop, when, words):
    with pytest.raises(goap.InputError, match=words):
        goap.ask(shop, f"SO-2003 must ship by {when}", ScriptedModel())


def test_a_foreign_conditional_is_not_cut_at_its_comma(server, rollout):
    meant = "runs[web1] != v2 or runs[web2] == v2"

    def answer(request):
        fields = request["response_format"]["json_schema"]["schema"]["properties"]
        if "english" in fields:
            return says({"english": "If web1 runs v2, web2 must run v2 too"})
        if "answer" in fields:
            return states(meant)
        return says({"means": "web1 does not run v2 or web2 runs v2"})

    text = "Wenn web1 auf v2 läuft, muss web2 auch auf v2 laufen"
    assert goap.ask(rollout, text, server.model(answer)).statements == (meant,)


def test_digits_of_a_foreign_date_are_not_left_out(server, shop):
    model = server.model(says({"english": "SO-2003 must be finished by 7 January"}), first_option)
    reading = goap.ask(shop, "SO-2003 muss bis zum 7. Januar fertig sein", model)
    assert reading.statements == ("deadline SO-2003 = 2027-01-08 00:00",)


def test_a_retraction_is_a_clause(rollout):
    model = ScriptedModel("runs[web1] == v2", {"question": "Do what?"})
    assert goap.ask(rollout, "Get web1 onto v2. Don't do that.", model).status == "unclear"


def test_a_failed_reply_gives_way_to_the_plain_guess(rollout):
    reading = goap.ask(rollout, "get everything onto v2", ScriptedModel(*["budget > 0"] * 3))
    assert (reading.status, reading.statements) == ("unclear", (ALL_ON_V2,))


def test_counts_and_scopes_are_read_back_clearly(rollout):
    text = "all(serving[r] for r in replica) or sum(1 for r in replica if runs[r] == v2) >= 2"
    readback = "at the end, (every replica is serving) or at least 2 replicas run v2"
    assert goap.ask(rollout, text).explanation.startswith(readback)


def test_earliness_can_be_asked_for_and_makes_due_dates_count(shop):
    reading = goap.ask(shop, "objective = earliness; due SO-2002 = 2027-01-08")
    assert "minimise earliness" in reading.explanation
    assert "may not count" not in reading.explanation
    assert "earliness" in goap.solve(reading.problem, "fast").plan.measures
