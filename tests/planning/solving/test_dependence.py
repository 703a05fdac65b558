"""Steps are held apart only by what depends on them, and always by that."""

from dataclasses import replace
from itertools import combinations
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import goap
from goap.planning.model.expressions import TRUE, Not
from goap.planning.validate.dependence import Dependence
from goap.planning.validate.state import State, UndefinedError
from tests.support.random_domains import cases

WORKERS = [f"w{n}" for n in range(15)]


def cluster(pre="true"):
    return (
        goap.Builder("patching")
        .type("node")
        .type("worker", WORKERS, extends="node")
        .type("master", ["m1", "m2"], extends="node")
        .state("patched[node]", "bool")
        .state("critical[node]", "bool")
        .state("broken[node]", "bool")
        .state("votes[node]", "int")
        .state("leader", "node")
        .derived("down", "patched[n]", params={"n": "node"})
        .derived("lost", "sum(down[m] for m in master)")
        .derived("healthy", "all(not patched[n] or not broken[n] for n in node)")
        .derived(
            "cut_off",
            "patched[n] or any(cut_off[m] and critical[m] for m in node)",
            params={"n": "node"},
        )
        .action("patch", params={"n": "worker"}, pre=pre, effect="patched[n]", duration=10)
        .init({"critical": ["m1", "m2"], "votes": {"default": 0, "m1": 1}, "leader": "m1"})
        .goal("all(patched[w] for w in worker)")
    )


ABOUT_MASTERS = [
    "sum(patched[m] for m in master) <= 1",
    "sum(patched[x] for x in node if critical[x]) <= 1",
    "sum(patched[x] for x in node if x in master) <= 1",
    "sum(1 for x in node if patched[x] and critical[x]) <= 1",
    "sum(patched[x] * votes[x] for x in node) <= 1",
    "any(not patched[m] for m in master)",
    "not (patched[m1] and patched[m2])",
    "not patched[leader]",
    "lost <= 1",
    "healthy",
    "not cut_off[m1]",
]


@pytest.mark.parametrize("condition", ABOUT_MASTERS)
def test_a_condition_on_masters_leaves_workers_alone(condition):
    for builder in cluster().constraint("rule", condition), cluster(pre=condition):
        assert goap.solve(builder.build(), "fast").measures["makespan"] == 10


@pytest.mark.parametrize(
    "condition",
    [
        "not any(patched[w] and not down[w] for w in worker)",
        "patched[m1] or all(patched[w] == down[w] for w in worker)",
        lambda state: not state["patched", "m1"],
    ],
)
def test_a_constraint_on_each_worker_alone_lets_them_overlap(condition):
    result = goap.solve(cluster().constraint("rule", condition).build(), "fast")
    assert result.measures["makespan"] == 10


def test_a_constraint_on_some_workers_still_orders_those():
    rule = "all(patched[w0] or not patched[x] for x in node if critical[x])"
    problem = cluster().init({"critical[w1]": True}).constraint("canary", rule).build()
    plan = goap.solve(problem, "fast").plan
    assert [step.args for step in plan if step.start] == [("w1",)]
    at_once = [step.to_dict() | {"start": 0, "end": 10} for step in plan]
    assert goap.verify(problem, at_once).failure.constraint == "canary"


def value_of(expression, bindings, state):
    try:
        return state.evaluate(expression, bindings)
    except UndefinedError:
        return None


@given(cases(), st.integers(0, 2**32).map(Random))
def test_against_every_mix_of_changes(case, random):
    problem = replace(case.problem, goal=TRUE)
    last = random.choice(case.space.states or [State(problem)])
    changes = random.sample(list(last.changes.items()), min(len(last.changes), 4))
    mixes = [dict(some) for n in range(len(changes) + 1) for some in combinations(changes, n)]
    states = [State(problem, mix) for mix in mixes]
    dependence = Dependence(problem, dict(changes), {})
    conditions = [case.problem.goal, *(rule.condition for rule in problem.constraints.values())]
    asked = [(condition, {}) for condition in conditions]
    for action in problem.actions.values():
        bindings = random.choice(list(last.extend({}, action.parameters)))
        asked += [(action.precondition, bindings), (action.cost, bindings)]
        conditions += [] if bindings else [action.precondition]
    for expression, bindings in asked:
        entries, seen = dependence.of(expression, bindings), {}
        for state in states:
            value = value_of(expression, bindings, state)
            assert seen.setdefault(frozenset(entries & state.changes.keys()), value) == value
    for condition in conditions + [Not(condition) for condition in conditions]:
        if states[0].surely(condition, {}):
            parts = list(dependence.conjuncts(condition))
            for state in states:
                assert all(state.surely(*part) for part in parts) == state.surely(condition, {})
