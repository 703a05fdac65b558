"""A shortage is proven though other numbers grow without end, and only where there is one."""

from contextlib import contextmanager
from dataclasses import replace
from itertools import combinations
from math import inf
from random import Random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import goap
from goap import Action, testing
from goap.core.runtime.meter import Meter
from goap.planning.grounding.grounder import assemble, instantiate
from goap.planning.heuristics.ff import FastForward
from goap.planning.search.base import UndefinedStepError
from goap.planning.search.lazy_best_first import LazyBestFirstSearch
from goap.planning.search.space import StateSpace
from goap.planning.solving import portfolio
from goap.planning.solving.projection import Projector, TooManyCopiesError
from tests.support.random_domains import cases, random_case

GATHER = Action("gather", effect="logs += 1")
BUY = Action("buy", pre="coins >= 5", effect=["coins -= 5", "nails += 1"])
BUILD = Action("build", pre=["nails >= 2", "logs >= 3"], effect=["logs -= 3", "hut"])
QUARRY = Action("quarry", effect=["stone += 1.5", "days += 1"])


def village(*actions, coins=8, goal="hut", **constraints):
    state = {"logs": 1, "stone": 0, "days": 0, "planks": 0, "ore": 0, "coins": coins, "nails": 0}
    return goap.define(state=state, goal=goal, actions=actions, constraints=constraints)


SHORT_OF_TEN_COINS = {
    "plain": ([GATHER, BUY, BUILD], {}),
    "several counters": (
        [
            *(GATHER, QUARRY, BUY, BUILD),
            Action("saw", pre="logs >= 2", effect=["logs -= 2", "planks += 3"]),
        ],
        {"goal": ["hut", "stone > days", "planks >= 500"]},
    ),
    "chain": (
        [
            *(GATHER, BUILD),
            Action("buy", pre="coins >= 2.5", effect=["coins -= 2.5", "ore += 1"]),
            Action("forge", pre="ore >= 2 and logs >= 1", effect=["ore -= 2", "nails += 1"]),
        ],
        {},
    ),
    "resale": (
        [GATHER, BUY, BUILD, Action("sell", pre="nails > 0", effect=["nails -= 1", "coins += 4"])],
        {},
    ),
    "constraint": (
        [GATHER, BUILD, Action("buy", effect=["coins -= 5", "nails += 1"])],
        {"solvent": "coins >= 0"},
    ),
    "conditional effect": (
        [GATHER, BUY, Action("build", effect={"if": "nails >= 2 and logs >= 3", "do": "hut"})],
        {},
    ),
    "callable": (
        [GATHER, BUY, replace(BUILD, pre=["nails >= 2", lambda state: state["logs"] > 2])],
        {},
    ),
    "doubling": ([replace(GATHER, effect="logs *= 2"), BUY, BUILD], {}),
    "cost": ([GATHER, replace(BUY, cost="logs"), BUILD], {}),
}


@pytest.fixture
def at_once():
    with from_the_first_round():
        yield


@contextmanager
def from_the_first_round():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(portfolio, "WORK_BEFORE_SHORTAGES", 0)
        patch.setattr(portfolio, "_LATER_SHORTAGES", 10**6)
        patch.setattr(portfolio, "SHORTEST_TURN", 1)
        yield


@pytest.mark.parametrize("mode", ["fast", "auto", "optimal"])
@pytest.mark.parametrize("name", SHORT_OF_TEN_COINS)
def test_a_shortage_is_proven_and_named(name, mode):
    actions, rest = SHORT_OF_TEN_COINS[name]
    result = goap.solve(village(*actions, **rest), mode, max_expansions=2_000_000)
    assert result.status == "unsolvable"
    assert "`coins`" in result.explanation
    assert "`logs`" not in result.explanation
    assert goap.solve(village(*actions, coins=10, **rest), "fast")


def test_entries_of_one_table_in_pddl(tmp_path):
    (tmp_path / "task.pddl").write_text("""
    (define (domain camp) (:types item) (:predicates (wild ?i - item) (makes ?a ?b - item))
      (:functions (stock ?i - item) (price ?i - item))
      (:action gather :parameters (?i - item) :precondition (wild ?i)
        :effect (increase (stock ?i) 1))
      (:action craft :parameters (?a ?b - item)
        :precondition (and (makes ?a ?b) (>= (stock ?a) (price ?b)))
        :effect (and (decrease (stock ?a) (price ?b)) (increase (stock ?b) 1))))
    (define (problem hut) (:domain camp) (:objects log plank coin nail - item)
      (:init (wild log) (makes log plank) (makes coin nail) (= (price plank) 2) (= (price nail) 5)
        (= (stock log) 0) (= (stock plank) 0) (= (stock coin) 999) (= (stock nail) 0))
      (:goal (and (>= (stock plank) 9) (>= (stock nail) 200))))
    """)
    problem = goap.load(tmp_path / "task.pddl")
    one, many = (goap.solve(problem, threads=n, time_limit=20) for n in (1, 4))
    assert one.status == "unsolvable"
    assert "`stock[coin]`" in one.explanation
    assert "`stock[log]`" not in one.explanation
    assert (one.explanation, one.stats.expanded) == (many.explanation, many.stats.expanded)


def test_explain_finds_the_missing_coins():
    why = goap.explain(village(GATHER, BUY, BUILD), time_limit=30)
    assert why.conflict.is_smallest
    assert why.is_complete
    assert why.fixes[0].text == "solvable with coins 10 in place of 8"


def test_a_property_is_proved_beside_a_counter():
    problem = village(GATHER, BUY, BUILD)
    assert testing.check_always(problem, "not hut").status == "proved"


def test_a_far_plan_is_found_with_the_same_search(monkeypatch):
    sell = Action("sell", pre="logs >= 300 and stone >= 150", effect=["logs -= 300", "coins += 2"])
    problem = village(GATHER, QUARRY, BUY, BUILD, sell)
    results = []
    for start in 0, inf:
        monkeypatch.setattr(portfolio, "WORK_BEFORE_SHORTAGES", start)
        result = goap.solve(problem, "optimal", heuristic="blind", max_expansions=1_000_000)
        results.append((result.status, result.plan, result.stats.expanded))
    assert results[0] == results[1]
    assert results[0][0] == "optimal"


def test_a_goal_that_loses_its_meaning_far_away_is_no_proof(at_once):
    problem = village(GATHER, BUY, BUILD)
    with pytest.raises(testing.PropertyError, match="division by zero"):
        testing.check_always(problem, "nails < 2 and 1 / (logs - 60) != 0")


@given(cases(), st.integers(0, 2**32).map(Random))
@example(random_case(271), Random(0))
def test_no_projection_loses_a_plan(case, random):
    meter = Meter(inf)
    try:
        instance = instantiate(case.problem, meter, skips_undefined=True)
    except goap.InputError:
        return
    numbers = range(len(instance.operators.variables.initial_numbers))
    subsets = [some for n in range(len(numbers) + 1) for some in combinations(numbers, n)]
    projector = Projector(instance, meter)
    for kept in random.sample(subsets, min(len(subsets), 4)):
        try:
            task = assemble(projector.onto(kept), meter).task
            search = LazyBestFirstSearch(FastForward(StateSpace(task, meter)))
            has_plan = search.run(200_000) is not None
        except (TooManyCopiesError, UndefinedStepError):
            continue
        if not has_plan and search.exhausted:
            assert case.optimum is None
        elif has_plan and len(kept) == len(numbers) and not instance.callbacks:
            assert case.optimum is not None


@settings(max_examples=settings().max_examples // 2)
@given(cases(undefined=False))
def test_against_brute_force_from_the_first_round(case):
    if not case.space.has_undefined:
        with from_the_first_round():
            assert bool(goap.solve(case.problem, "fast")) == (case.optimum is not None)
