import json

import pytest
from hypothesis import given

import goap
from tests.support.files import CASES, ROLLOUT, run
from tests.support.switchboards import boards, holds


def findings(tmp_path, *edits, **options):
    text = ROLLOUT.read_text()
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    (tmp_path / "domain.yaml").write_text(text)
    found = goap.check(goap.load(tmp_path / "domain.yaml"), **options)
    return [(its.rule, its.subject) for its in found]


def action(text):
    return "constraints:", f"  {text}\nconstraints:"


def state(text):
    return "  budget: int", f"  budget: int\n  {text}"


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ([], []),
        ([action("panic: {pre: budget > 99, effect: budget = 0}")], [("never-fires", "panic")]),
        ([action("log: {effect: noted}"), state("noted: bool")], [("never-read", "noted")]),
        ([("budget >= 10", "budget >= 10 or vip"), state("vip: bool")], [("never-written", "vip")]),
        (
            [action("waste: {params: {r: replica}, effect: budget = 0}")],
            [("unused-parameter", "waste")],
        ),
        ([("constraints:", "constraints:\n  cap: budget <= 30")], [("always-true", "cap")]),
        ([("constraints:", "constraints:\n  rich: budget > 30")], [("broken-at-start", "rich")]),
        (
            [
                ("= false\n", "= false\n    cost: 0\n"),
                ("serving[r] = true\n", "serving[r] = true\n    cost: 0\n"),
            ],
            [("free-cycle", "drain")],
        ),
        ([action("mint: {effect: budget += 1, cost: 0}")], [("free-cycle", "mint")]),
        ([("budget -= 10", "budget -= 10 if runs[r] == v2 else 5")], [("stale-read", "upgrade")]),
        ([("budget: 30", "budget: 15")], [("unsolvable", "goal")]),
        # A range in which it can be broken gives the constraint its point.
        ([("constraints:", "ranges: {budget: [0, 50]}\nconstraints:\n  cap: budget <= 30")], []),
    ],
)
def test_each_slip_gets_its_one_finding(tmp_path, edits, expected):
    assert findings(tmp_path, *edits) == expected


def test_a_rule_can_be_ignored_for_one_name(tmp_path):
    edits = [("constraints:", "constraints:\n  a: budget <= 30\n  b: budget <= 40")]
    assert findings(tmp_path, *edits, ignore="always-true:a") == [("always-true", "b")]
    with pytest.raises(goap.InputError, match="did you mean 'always-true'"):
        findings(tmp_path, ignore="always-ture")


@given(boards())
def test_dead_actions_and_idle_constraints_are_those_of_exhaustive_search(board):
    found = goap.check(board.problem(), time_limit=None)
    fired = {name for state in board.distances() for name, _, _ in board.moves(state)}
    states = board.keeping(()).distances()
    idle = {n for n, pair in board.constraints.items() if not any(holds(pair, s) for s in states)}
    if board.is_legal(board.start):
        assert {
            its.subject for its in found if its.rule == "never-fires"
        } == board.actions.keys() - fired
        assert {its.subject for its in found if its.rule == "always-true"} == idle
    else:
        assert "broken-at-start" in [its.rule for its in found]


def test_the_command_gives_places_and_exit_codes():
    assert run("check", ROLLOUT).returncode == 0
    process = run("check", CASES / "rollout-too-strict.yaml", "--json")
    first = json.loads(process.stdout)["findings"][0]
    assert (process.returncode, first["rule"], first["place"]["line"]) == (1, "never-fires", 11)
    assert first["message"] == "`drain` can never fire: it conflicts with constraint `capacity`"


def test_a_shop_has_lints_too():
    shop = (
        goap.ShopBuilder().resource("saw").resource("laser").order("A", [("saw", 20)], deadline=5)
    )
    found = [(its.rule, its.subject) for its in goap.check(shop.build())]
    assert {("unused-resource", "laser"), ("unsolvable", "shop")} <= set(found)


@pytest.mark.parametrize("most", [40, 4000])
def test_an_action_that_fires_only_inside_a_range_is_not_called_dead(tmp_path, most):
    ranges = "constraints:", f"ranges: {{budget: [0, {most}]}}\nconstraints:"
    assert findings(tmp_path, action("lucky: {pre: budget == 7, effect: budget = 0}"), ranges) == []


def test_any_member_of_a_changeovers_crew_counts_as_used():
    builder = goap.ShopBuilder().resource("saw").order("A", [("saw", 5)]).order("B", [("saw", 5)])
    builder.resource("worker 1", groups="setter").resource("worker 2", groups="setter")
    assert not list(goap.check(builder.changeover("saw", "*", "*", 5, crew="setter").build()))
