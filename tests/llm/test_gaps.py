import json

import pytest

import goap
from goap import Action, ScriptedModel
from tests.support.files import CASES, DATA, ROOT, run
from tests.support.model_server import says

PERMIT = {"name": "Get permit", "description": "Ask the council.", "achieves": "permit"}
PERMIT |= {"needs": ["drawn"], "cost": 3}
HOUSE = """
actions:
  draw: {effect: drawn}
  build: {pre: [drawn, permit], effect: built}
init: {permit: false}
goal: built
"""


def house(goal="built", **constraints):
    actions = [
        Action("draw", effect="drawn"),
        Action("build", pre=["drawn", "permit"], effect="built"),
    ]
    return goap.define(state={"permit": False}, goal=goal, actions=actions, constraints=constraints)


def test_a_bridged_plan_is_marked_everywhere(tmp_path):
    model = ScriptedModel([PERMIT])
    bridge = goap.bridge(house(), model)
    assert (bridge.status, bridge.gap) == ("proposed", ("permit",))
    result = goap.solve(bridge.problem)
    assert [step.action for step in result.plan] == ["draw", "get_permit", "build"]
    assert (result.status, result.verified, result.lower_bound) == ("feasible", False, 0)
    assert result.assumptions == ("(get_permit) would achieve `permit`: Ask the council.",)
    assert goap.verify(bridge.problem, result).assumptions == result.assumptions
    for name in "plan.json", "a.plan":
        goap.save_plan(bridge.problem, result, tmp_path / name)
        assert "Ask the council" in (tmp_path / name).read_text()
        assert not goap.verify(house(), tmp_path / name)
        assert goap.verify(house(), tmp_path / name, as_asked=True).assumptions


@pytest.mark.parametrize(
    ("problem", "words"),
    [
        (lambda: goap.load(CASES / "rollout-too-strict.yaml"), "a rule is in the way"),
        (
            lambda: goap.ask(goap.load(CASES / "rollout.yaml"), "never: (upgrade)").problem,
            "a rule is",
        ),
        (lambda: goap.load(CASES / "rollout.yaml", goal="budget > 40"), "no missing step"),
        (lambda: house(green="not built"), "'green'"),
        (lambda: house(illegal="not permit"), "'illegal'"),
    ],
)
def test_a_rule_is_no_gap(problem, words):
    bridge = goap.bridge(problem(), ScriptedModel())
    assert (bridge.status, bridge.usage["calls"]) == ("declined", 0)
    assert words in bridge.explanation


def test_a_time_limit_is_no_gap_and_a_solvable_problem_has_none():
    assert "time limit" in goap.bridge(goap.load(DATA / "endless.yaml"), time_limit=0).explanation
    bridge = goap.bridge(house("drawn"))
    assert (bridge.status, goap.solve(bridge.problem).status) == ("not needed", "optimal")


@pytest.mark.parametrize(
    "steps",
    [
        [PERMIT | {"achieves": "built"}],
        [PERMIT | {"effect": "built"}],
        [PERMIT | {"name": "build"}],
        [PERMIT | {"needs": ["bribed"]}],
        [PERMIT | {"needs": ["built"]}],
        [PERMIT | {"cost": -1}],
        [PERMIT, PERMIT],
    ],
)
def test_a_proposal_beyond_the_gap_is_sent_back(steps):
    assert goap.bridge(house(), ScriptedModel(steps, [PERMIT])).usage["calls"] == 2
    assert goap.bridge(house(), ScriptedModel(steps, steps, steps)).status == "declined"


def test_the_gap_is_traced_through_parameters_and_planned_under_the_constraints():
    builder = goap.Builder("refund").include(ROOT / "domains" / "refund.yaml")
    builder.state("signed[order]", "bool").state("filed[order]", "bool")
    builder.action(
        "file", params={"o": "order"}, pre="paid_out[o] and signed[o]", effect="filed[o]"
    )
    step = PERMIT | {"achieves": "signed['A-1002']", "needs": []}
    bridge = goap.bridge(builder.goal("filed['A-1002']").build(), ScriptedModel([step]))
    assert bridge.gap == ("signed['A-1002']",)
    assert "(get_approval A-1002)" in str(goap.solve(bridge.problem).plan)


def test_a_bridged_plan_runs_only_on_approval_and_a_person_does_the_step(tmp_path):
    calls, problem = [], goap.bridge(house(), ScriptedModel([PERMIT])).problem
    handlers = {n: lambda n=n: calls.append(n) for n in ("draw", "build", "get_permit")}
    runner = goap.Runner(handlers, tmp_path / "db")
    assert "rests on assumptions" in runner.start(problem, id="r").explanation
    assert not calls
    runner.approve("r")
    assert runner.resume("r", house()).question["about"] == "manual"
    runner.approve("r")
    assert (runner.resume("r", house()).status, calls) == ("done", ["draw", "build"])


@pytest.mark.slow
def test_the_command_bridges_on_request_and_exports_the_actions(server, tmp_path):
    server.replies = [says({"steps": [PERMIT]})]
    (tmp_path / "house.yaml").write_text(HOUSE)
    options = "--model", "mock", "--api-base", server.url, "--json"
    assert (run("plan", tmp_path / "house.yaml", *options).returncode, server.requests) == (1, [])
    options += "--bridge", "--save-actions", tmp_path / "more.yaml"
    process = run("plan", tmp_path / "house.yaml", *options)
    answer = json.loads(process.stdout)
    assert (process.returncode, answer["verified"], answer["bridge"]["gap"]) == (
        4,
        False,
        ["permit"],
    )
    accepted = goap.solve(goap.load(tmp_path / "house.yaml", tmp_path / "more.yaml"))
    assert (accepted.status, accepted.cost) == ("optimal", 5)


def test_the_mark_of_an_assumption_cannot_be_shed():
    build = goap.Action("build", pre="permit", effect="built")
    problem = goap.define(state={"permit": False}, goal="built", actions=[build])
    step = {"name": "apply", "description": "Ask.", "achieves": "permit", "needs": [], "cost": 3}
    bridged = goap.bridge(problem, goap.ScriptedModel([step])).problem
    verdict = goap.verify(bridged, ["(apply)", "(build)"])
    assert (verdict.valid, bool(verdict)) == (True, False)
    for shed in goap.to_pddl, goap.bridge:
        with pytest.raises(goap.InputError):
            shed(bridged)
