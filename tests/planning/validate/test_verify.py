from fractions import Fraction

import pytest

import goap
from goap import Action
from tests.support.files import ROLLOUT, ROLLOUT_PLAN


@pytest.fixture(scope="module")
def rollout():
    return goap.load(ROLLOUT)


def test_steps_may_be_written_in_any_of_three_ways(rollout):
    steps = [goap.Step("drain", ["web1"]), {"action": "upgrade", "args": ["web1"]}, "restore web1"]
    verdict = goap.verify(rollout, [*steps, *ROLLOUT_PLAN[3:]])
    assert verdict
    assert (verdict.valid, verdict.cost, verdict.failure) == (True, 14, None)


@pytest.mark.parametrize(
    ("plan", "kind", "step", "condition", "values"),
    [
        (["(upgrade web1)"], "precondition", 1, "not serving[web1]", {"serving[web1]": True}),
        (ROLLOUT_PLAN[:3], "goal", 3, "runs[web2] == v2", {"runs[web2]": "v1"}),
        ([], "goal", 0, "runs[web1] == v2", {"runs[web1]": "v1"}),
    ],
)
def test_a_failure_names_the_step_the_condition_and_the_values(
    rollout, plan, kind, step, condition, values
):
    verdict = goap.verify(rollout, plan)
    failure = verdict.failure
    assert (bool(verdict), verdict.cost) == (False, None)
    assert (failure.kind, failure.step, failure.condition) == (kind, step, condition)
    assert dict(failure.values) == values


def test_a_constraint_broken_only_in_passing_fails_the_plan(rollout):
    plan = ["(drain web1)", "(drain web2)", "(restore web2)", *ROLLOUT_PLAN[1:]]
    failure = goap.verify(rollout, plan).failure
    assert (failure.kind, failure.step, failure.constraint) == ("constraint", 2, "capacity")
    assert list(failure.values.values()) == [1, False, False, True]


@pytest.mark.parametrize(("start", "plan", "step"), [(5, ["down"], 0), (4, ["up"], 1)])
def test_constraints_hold_in_the_first_state_and_the_last(start, plan, step):
    problem = goap.define(
        state={"n": start},
        goal="true",
        actions=[Action("up", effect="n += 1"), Action("down", effect="n -= 1")],
        constraints={"cap": "n < 5"},
    )
    failure = goap.verify(problem, plan).failure
    assert (failure.constraint, failure.step) == ("cap", step)


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ("(drian web1)", "did you mean 'drain'"),
        ("(drain)", "takes r: replica"),
        ("(drain web1 web2)", "the step gives 2"),
        ("(drain v1)", "unknown replica 'v1'"),
    ],
)
def test_a_step_that_the_problem_does_not_have_is_invalid(rollout, step, words):
    failure = goap.verify(rollout, [step]).failure
    assert (failure.kind, failure.step) == ("step", 1)
    assert words in failure.message


def test_names_match_in_any_case_unless_that_is_ambiguous():
    builder = goap.Builder("cases").type("t", ["A-1", "Bb", "bB"]).action("Go", params={"x": "t"})
    problem = builder.goal("true").build()
    assert goap.verify(problem, ["(go a-1)", "(GO bB)"]).cost == 2
    assert goap.verify(problem, ["(go bb)"]).failure.kind == "step"


def test_an_accent_matches_in_either_encoding():
    builder = goap.Builder("towns").type("t", ["K\xf6ln"]).action("go", params={"x": "t"})
    assert goap.verify(builder.goal("true").build(), ["(go Ko\u0308ln)"]).cost == 1


def test_a_loop_with_a_fixed_condition_still_sees_each_state():
    builder = (
        goap.Builder("pairs").type("t", range(4)).action("on", params={"x": "t"}, effect="p[x]")
    )
    builder.state("p[t]", "bool").state("bad[t, t]", "bool").init({"bad": [(1, 2)]}).goal("true")
    builder.constraint("apart", "all(not p[b] for a in t for b in t if bad[a, b] and p[a])")
    assert goap.verify(builder.build(), ["on 2", "on 3", "on 1"]).failure.step == 3


def test_effects_and_costs_read_the_state_before_the_step():
    swap = Action("swap", effect=["a = b", "b = a"], cost="a / 3")
    problem = goap.define(state={"a": 1, "b": 2}, goal={"a": 2, "b": 1}, actions=[swap])
    assert goap.verify(problem, ["swap"]).exact_cost == Fraction(1, 3)


def test_a_step_with_no_meaning_is_invalid_and_not_an_error():
    problem = goap.define(state={"n": 0}, goal="true", actions=[Action("f", effect="n = 1 / n")])
    failure = goap.verify(problem, ["f"]).failure
    assert (failure.kind, failure.step) == ("undefined", 1)
    assert "division by zero" in failure.message


@pytest.mark.parametrize("plan", [None, "(drain web1)", [3], ["(drain (web1))"], [{"args": []}]])
def test_what_is_not_a_plan_is_an_error(rollout, plan):
    with pytest.raises(goap.InputError, match="expected"):
        goap.verify(rollout, plan)
