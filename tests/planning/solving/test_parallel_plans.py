"""A plan with times is sound: every order that its times allow is a valid plan."""

from dataclasses import replace
from itertools import islice
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import goap
from goap import Action
from goap.core.frozen import FrozenDict
from goap.planning.model.expressions import TRUE, Number
from goap.planning.solving.deordering import in_parallel
from goap.planning.validate.state import State
from goap.planning.validate.transition import successor
from tests.support.files import ROOT, run
from tests.support.random_domains import cases

RELEASE_DAY = ROOT / "domains" / "release-day.yaml"


def orders(steps, must_precede):
    if not steps:
        yield []
    for step in steps:
        if not any(must_precede(other, step) for other in steps if other is not step):
            rest = [other for other in steps if other is not step]
            yield from ([step, *tail] for tail in orders(rest, must_precede))


def random_walk(problem, random):
    state, steps = State(problem), []
    for _ in range(30):
        action = random.choice(list(problem.actions.values()))
        bindings = random.choice(list(state.extend({}, action.parameters)))
        step = goap.Step(action.name, list(bindings.values()))
        if len(steps) < 6 and goap.verify(problem, [*steps, step]):
            steps.append(step)
            state = successor(state, action, bindings)
    return steps, state


@settings(max_examples=settings().max_examples // 2)
@given(cases(undefined=False), st.integers(0, 2**32).map(Random))
def test_every_order_that_the_partial_order_allows_does_the_same(case, random):
    actions = {
        name: replace(action, duration=Number(random.randint(0, 3)))
        for name, action in case.problem.actions.items()
    }
    problem = replace(case.problem, actions=FrozenDict(actions), goal=TRUE)
    steps, last = random_walk(problem, random)
    if not steps:
        return
    timed, cost = in_parallel(problem, steps).steps, goap.verify(problem, steps).exact_cost
    assert all(timed[number - 1].end <= step.start for step in timed for number in step.after)
    for order in islice(orders(list(timed), lambda a, b: a.step in b.after), 200):
        plain = [goap.Step(step.action, step.args) for step in order]
        assert goap.verify(problem, plain).exact_cost == cost
        state = State(problem)
        for step in plain:
            action = problem.actions[step.action]
            names = [parameter.name for parameter in action.parameters]
            state = successor(state, action, dict(zip(names, step.args, strict=True)))
        assert all(state.stored(*entry) == value for entry, value in last.changes.items())


def test_the_database_is_not_dropped_before_it_is_backed_up():
    actions = [
        Action("back_up", pre="database", effect="saved", duration=60),
        Action("drop", effect="not database", duration=1),
        Action("announce", effect="told", duration=5),
    ]
    problem = goap.define(
        state={"database": True}, goal=["saved", "not database", "told"], actions=actions
    )
    plan = goap.solve(problem).plan
    assert {step.action: step.start for step in plan} == {"back_up": 0, "announce": 0, "drop": 60}
    early = [s.to_dict() | ({"start": 5, "end": 6} if s.action == "drop" else {}) for s in plan]
    assert goap.verify(problem, early).failure.constraint == "overlap"


def test_steps_overlap_as_far_as_a_constraint_and_the_resources_allow():
    problem = goap.load(RELEASE_DAY)
    result = goap.solve(problem)
    assert (result.status, result.cost, result.measures) == ("optimal", 15, {"makespan": 48})
    upgrades = sorted(step.start for step in result.plan if step.action == "upgrade")
    assert upgrades[0] == upgrades[1] < upgrades[2]
    hasty = [
        s.to_dict() | ({"start": 0, "end": 2} if s.action == "drain" else {}) for s in result.plan
    ]
    assert goap.verify(problem, hasty).failure.constraint == "capacity"


def test_a_constraint_must_hold_whichever_overlapping_step_lands_first():
    actions = [Action("add", effect="new", duration=2), Action("cut", effect="not old", duration=3)]
    problem = goap.define(
        state={"old": True},
        goal=["new", "not old"],
        actions=actions,
        constraints={"up": "old or new"},
    )
    assert goap.solve(problem).measures == {"makespan": 5}
    together = [{"action": "add", "start": 0, "end": 2}, {"action": "cut", "start": 0, "end": 3}]
    assert "if (cut) gets ahead of (add)" in goap.verify(problem, together).explanation


def test_resources_are_shared_and_durations_may_be_decimal():
    actions = [Action(name, effect=name, duration=0.5, resources="crane") for name in "abc"]
    problem = goap.define(state={}, goal=list("abc"), actions=actions, resources={"crane": 2})
    assert goap.solve(problem).measures == {"makespan": 1}
    at_once = [{"action": name, "start": 0, "end": 0.5} for name in "abc"]
    assert "crane is not enough" in goap.verify(problem, at_once).explanation
    with pytest.raises(goap.InputError, match="did you mean 'cranes'"):
        goap.define(state={}, goal="a", actions=actions, resources={"cranes": 2})


@pytest.mark.parametrize("name", ["plan.json", "plan.txt"])
def test_a_saved_plan_keeps_its_times(tmp_path, name):
    assert run("plan", RELEASE_DAY, "-o", tmp_path / name).returncode == 0
    assert run("verify", RELEASE_DAY, "--plan", tmp_path / name).returncode == 0
    assert max(step.to_dict()["end"] for step in goap.load_plan(tmp_path / name)) == 48
