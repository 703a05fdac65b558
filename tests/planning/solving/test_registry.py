"""Heuristics and pruning rules run only where they are declared sound, and prove only that much."""

from math import inf

import pytest
from hypothesis import given
from hypothesis import strategies as st

import goap
from goap.core.heuristics import HEURISTICS
from goap.core.numbers import to_plain
from goap.core.runtime.meter import Meter
from goap.planning.grounding import ground
from goap.planning.grounding.features import Feature
from goap.planning.heuristics.base import Heuristic
from goap.planning.heuristics.ff import FastForward
from goap.planning.heuristics.registry import heuristic_class
from goap.planning.search.registry import SATISFICING_SEARCHES
from goap.planning.search.space import StateSpace
from goap.planning.search.uniform_cost import UniformCost
from goap.planning.solving import optimal, portfolio, satisficing
from goap.planning.solving.search_tree import explored_by_a_star
from tests.support.random_domains import cases


class Additive(FastForward):
    def __init__(self, space):
        super().__init__(space, count_steps=False, is_additive=True)


class PositiveAtTheGoal(Additive):
    """The relaxation's free rules, the goal's among them, cost as much as the first operator."""

    def __init__(self, space):
        owner = space.task.relaxation.owner
        is_free = owner < 0
        owner[is_free] = 0
        super().__init__(space)
        owner[is_free] = -1


class StripsOnly(Heuristic):
    is_admissible = True


class Misspelt(Heuristic):
    search = "a-star"


@pytest.fixture(autouse=True, scope="module")
def registered():
    with pytest.MonkeyPatch.context() as patch:
        for heuristic in Additive, PositiveAtTheGoal, StripsOnly, Misspelt:
            patch.setitem(HEURISTICS, heuristic.__name__, f"{__name__}:{heuristic.__name__}")
        yield


def switches(pre=(), effect=(), cost=1, goal="a and b", **more):
    """STRIPS, but for what the arguments add."""
    actions = [
        goap.Action("set_a", effect="a"),
        goap.Action("set_c", effect="c"),
        goap.Action("set_b", pre=pre, effect=["b", *effect], cost=cost),
    ]
    state = {"a": False, "b": False, "c": False, "n": 0}
    return goap.define(state=state, goal=goal, actions=actions, **more)


def linked():
    builder = goap.Builder("linked").type("node", ["x", "y", "z"]).state("link[node, node]", "bool")
    builder.derived("joined[p: node]", "p == x or any(joined[q] and link[q, p] for q in node)")
    builder.action("link_up", params={"p": "node", "q": "node"}, effect="link[p, q]")
    return builder.goal("joined[z]").build()


USING = {
    Feature.GENERAL_PRECONDITIONS: lambda: switches(pre="a or c"),
    Feature.GENERAL_GOAL: lambda: switches(goal="a or b"),
    Feature.CONDITIONAL_EFFECTS: lambda: switches(effect=[{"if": "c", "do": "a"}]),
    Feature.NUMBERS: lambda: switches(effect=["n += 1"], goal="n >= 2"),
    Feature.STATE_DEPENDENT_COSTS: lambda: switches(cost="1 if c else 3"),
    Feature.CONSTRAINTS: lambda: switches(constraints={"order": "a or not b"}),
    Feature.RECURSIVE_FACTS: linked,
    Feature.CALLABLES: lambda: switches(pre=lambda state: state["a"]),
}


def test_an_unknown_name_is_an_error_wherever_it_is_given():
    with pytest.raises(goap.InputError, match="unknown heuristic 'lmcat'; did you mean 'lmcut'"):
        goap.solve(switches(), heuristic="lmcat")
    with pytest.raises(goap.InputError, match="unknown heuristic 'lmcat'"):
        explored_by_a_star(switches(), "lmcat", 100)
    with pytest.raises(goap.InputError, match="unknown search 'a-star'; did you mean 'astar'"):
        goap.solve(switches(), "optimal", heuristic="Misspelt")


def test_a_registered_admissible_heuristic_proves_the_optimum():
    result = goap.solve(switches(), "optimal", heuristic="StripsOnly")
    assert (result.status, result.cost) == ("optimal", 2)


@pytest.mark.parametrize("feature", Feature)
def test_a_heuristic_does_not_run_on_a_feature_that_it_does_not_declare(feature):
    problem, meter = USING[feature](), Meter(inf)
    for mode in "auto", "optimal", "fast":
        with pytest.raises(
            goap.InputError, match=f"'StripsOnly' does not support.*{feature.value}"
        ):
            goap.solve(problem, mode, heuristic="StripsOnly")
    with pytest.raises(goap.InputError, match=feature.value):
        StripsOnly(StateSpace(ground(problem, meter).task, meter))
    for name in "patterns", "lmcut", "hmax", "blind":
        assert feature in heuristic_class(name).supports


@pytest.mark.parametrize("feature", [None, *Feature])
def test_a_pruning_rule_runs_only_on_the_features_that_it_declares(feature, monkeypatch):
    problem, meter = USING.get(feature, switches)(), Meter(inf)
    worker = optimal.AStarWorker(ground(problem, meter).task, meter, heuristic_class("hmax"))
    assert (worker.prepare().stubborn is not None) == (feature is None)

    looks = []
    monkeypatch.setattr(portfolio, "WORK_BEFORE_SYMMETRY", 0)
    monkeypatch.setattr(
        "goap.planning.grounding.grounder.find_symmetries", lambda *_: looks.append(1)
    )
    goap.solve(problem, "optimal")
    assert bool(looks) == (feature is not Feature.CALLABLES)


def test_an_inadmissible_heuristic_does_not_make_a_costlier_plan_optimal():
    """h-add counts `prepare` three times, so A* takes the step at 5 over the plan at 4."""
    actions = [goap.Action("at_once", effect=["a", "b", "c"], pre="not begun", cost=5)]
    actions += [goap.Action("begin", effect="begun", cost=1)]
    actions += [goap.Action("prepare", pre="begun", effect="ready", cost=2)]
    actions += [goap.Action("finish", pre="ready", effect=["a", "b", "c"], cost=1)]
    state = dict.fromkeys(["a", "b", "c", "begun", "ready"], False)
    problem = goap.define(state=state, goal=["a", "b", "c"], actions=actions)
    assert goap.solve(problem, "optimal").cost == 4
    result = goap.solve(problem, "optimal", heuristic="Additive")
    assert (result.status, result.cost, result.lower_bound) == ("feasible", 5, 0)
    assert "'Additive' is not admissible" in result.explanation


def test_a_goal_is_noticed_whatever_an_inadmissible_heuristic_says_of_it():
    result = goap.solve(switches(), "optimal", heuristic="PositiveAtTheGoal")
    assert (result.status, result.cost) == ("feasible", 2)


@given(cases(), st.sampled_from(["auto", "optimal"]))
def test_claims_hold_with_an_inadmissible_heuristic(case, mode):
    if case.space.has_undefined:
        return
    result = goap.solve(case.problem, mode, heuristic="Additive")
    assert (result.status == "unsolvable") == (case.optimum is None)
    if case.optimum is not None:
        assert result.lower_bound <= (to_plain(case.optimum) if mode == "auto" else 0)
    if result.status == "optimal":
        assert result.exact_cost == case.optimum


def test_a_registered_search_joins_the_portfolio(monkeypatch):
    built = []

    def build(space):
        built.append(UniformCost(space))
        return built[-1]

    for name in list(SATISFICING_SEARCHES):
        monkeypatch.delitem(SATISFICING_SEARCHES, name)
    monkeypatch.setitem(SATISFICING_SEARCHES, "uniform-cost", build)
    monkeypatch.setattr(satisficing, "WORK_BEFORE_VARIANTS", 0)
    monkeypatch.setattr(portfolio, "SHORTEST_TURN", 1)
    assert goap.solve(switches(), "fast").cost == 2
    assert [search.work > 0 for search in built] == [True]
