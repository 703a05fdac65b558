import json
from dataclasses import replace
from itertools import combinations

from hypothesis import given

import goap
from goap import Action
from tests.support.files import CASES, ROLLOUT, run
from tests.support.switchboards import boards, text

STRICT = CASES / "rollout-too-strict.yaml"


def with_budget(path, budget):
    return goap.Builder("poor").include(path).init({"budget": budget}).build()


@given(boards(solvable=False))
def test_a_conflict_is_unsolvable_until_any_member_goes_and_none_is_smaller(board):
    conflict = goap.explain(board.problem(), time_limit=None).conflict
    names = {member.name for member in conflict.members}
    assert (conflict.is_minimal, conflict.is_smallest) == (True, True)
    assert not board.keeping(names).is_solvable()
    assert all(board.keeping(names - {name}).is_solvable() for name in names)
    everything = [*board.constraints, *map(text, board.goals)]
    assert all(board.keeping(few).is_solvable() for few in combinations(everything, len(names) - 1))


@given(boards(solvable=False))
def test_every_fix_works_and_no_smaller_purse_would(board):
    everything = {*board.constraints, *map(text, board.goals)}
    fixes = goap.explain(board.problem(), time_limit=None).fixes
    for fix in fixes:
        if fix.value is None:
            mended = board.keeping(everything - set(fix.subject.split(", "))).problem()
        elif " and without " in fix.text:
            kept = {name for name in everything if f"`{name}`" not in fix.text}
            mended = board.keeping(kept).builder().init({fix.subject: fix.value}).build()
        else:
            mended = board.builder().init({fix.subject: fix.value}).build()
        assert goap.verify(mended, fix.plan).valid
    enough = [n for n in range(board.purse, 12) if replace(board, purse=n).is_solvable()]
    if enough:
        assert [fix.value for fix in fixes if fix.subject == "purse"] == enough[:1]


def test_the_command_names_the_constraint_by_default():
    process = run("plan", STRICT)
    assert process.returncode == 1
    assert "; conflict: goal `runs[web1] == v2` and constraint `capacity`\n" in process.stdout
    assert "; fix: solvable with 2 in place of 3 in `capacity`\n" in process.stdout
    assert "; fix: solvable without `capacity`\n" in process.stdout


def test_the_command_says_what_budget_would_do(tmp_path):
    file = tmp_path / "poor.yaml"
    file.write_text(ROLLOUT.read_text().replace("budget: 30", "budget: 15"))
    answer = json.loads(run("plan", file, "--json").stdout)
    assert answer["explanation"].endswith("; solvable with budget 20 in place of 15")
    fix = answer["why"]["fixes"][0]
    assert (fix["kind"], fix["subject"], fix["value"], len(fix["steps"])) == (
        "init",
        "budget",
        20,
        6,
    )
    assert [member["kind"] for member in answer["why"]["conflict"]["members"]] == ["goal", "goal"]


def test_two_causes_are_mended_together():
    [fix] = goap.explain(with_budget(STRICT, 15)).fixes
    assert fix.text == "solvable with budget 20 in place of 15 and without `capacity`"


def test_a_decimal_is_found_to_the_cent():
    actions = [Action("buy", pre="cash >= 12.35", effect=["cash -= 12.35", "book"])]
    assert (
        goap.explain(goap.define(state={"cash": 2.5}, goal="book", actions=actions)).fixes[0].value
        == 12.35
    )


def test_the_chain_ends_at_what_nothing_provides():
    actions = [
        Action("fly", pre="licence", effect="away"),
        Action("exam", pre="fee", effect="licence"),
    ]
    why = goap.explain(goap.define(state={"fee": False}, goal="away", actions=actions))
    chain = [(link.condition, link.step and link.step.action) for link in why.chain]
    assert chain == [("away", "fly"), ("licence", "exam"), ("fee", None)]
    assert why.fixes[0].text == "solvable with fee true in place of false"


def test_a_circle_is_called_one():
    actions = [Action("lay", pre="hen", effect="egg"), Action("hatch", pre="egg", effect="hen")]
    why = goap.explain(goap.define(state={}, goal="egg", actions=actions))
    assert "takes (hatch), which needs `egg`: a circle" in str(why)


def test_a_requests_own_ban_is_named():
    asked = goap.ask(goap.load(ROLLOUT), "never: (drain web1)").problem
    kinds = [(member.kind, member.name) for member in goap.explain(asked).conflict.members]
    assert kinds == [("goal", "runs[web1] == v2"), ("request", "never: (drain web1)")]


def test_what_cannot_be_proven_is_not_claimed():
    # Without the rule the count can grow for ever, and it is never odd.
    actions = [Action("add", effect="n += 2")]
    problem = goap.define(
        state={"n": 0}, goal="n % 2 == 1", actions=actions, constraints={"cap": "n < 9"}
    )
    conflict = goap.explain(problem, goap.solve(problem), time_limit=2).conflict
    assert (conflict.is_minimal, conflict.is_smallest) == (False, False)
    assert "may be needless" in str(conflict)


def test_with_no_time_it_says_so():
    problem = goap.load(STRICT)
    why = goap.explain(problem, goap.solve(problem), time_limit=0)
    assert (why.status, why.is_complete, why.fixes) == ("unsolvable", False, ())


def test_another_problems_proof_is_not_taken_over():
    problem, foreign = goap.load(ROLLOUT), goap.solve(goap.load(STRICT))
    assert goap.explain(problem, foreign).status == "optimal"
    assert goap.why_not(problem, "drain", foreign).extra_cost == 0
    assert goap.explain(with_budget(ROLLOUT, 99), goap.solve(problem)).status == "feasible"


def test_the_chain_blames_a_number_that_never_changes_but_not_a_goals_own_filter():
    builder = goap.Builder("shopping").type("item", ["pen", "car"])
    builder.state("price[item]", "int").state("wanted[item]", "bool").state("owned[item]", "bool")
    builder.action("buy", params={"i": "item"}, pre="price[i] <= 10", effect="owned[i]")
    builder.init({"price": {"pen": 1, "car": 900}, "wanted": True})
    why = goap.explain(builder.goal("all(owned[i] for i in item if wanted[i])").build())
    assert [link.condition for link in why.chain] == ["owned[car]", "price[car] <= 10"]
