"""What only a long search turns on, turned on from the start, against searches without it."""

from itertools import pairwise
from random import Random
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

import goap
from goap.planning.solving import improving, optimal, portfolio, satisficing
from tests.support.brute_force import StateSpace, TooManyStatesError
from tests.support.files import ROLLOUT
from tests.support.random_domains import cases
from tests.support.sequences import sequence_case
from tests.support.switchboards import boards, holds

randoms = st.integers(0, 2**32).map(Random)


@pytest.fixture(autouse=True, scope="module")
def at_once():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(portfolio, "WORK_BEFORE_SYMMETRY", 0)
        patch.setattr(satisficing, "WORK_BEFORE_VARIANTS", 0)
        patch.setattr(portfolio, "WORK_BEFORE_THREADS", 0)
        patch.setattr(portfolio, "SHORTEST_TURN", 300)
        patch.setattr(optimal, "HEAD_START", (0, 0))
        patch.setattr(satisficing, "WORK_TO_PRUNE", 0)
        patch.setattr(improving, "WORK_BEFORE_IMPROVING", 0)
        patch.setattr(improving, "WORK_TO_GROUP", 0)
        patch.setattr(satisficing, "STEPS_TO_REFINE", 0)
        patch.setattr(satisficing, "WORK_TO_REFINE", 0)
        patch.setattr(portfolio, "TURN_FOR_A_STEP", 0)
        patch.setattr(portfolio, "WORK_BEFORE_COUNTING", 0)
        patch.setattr(optimal, "BEAMS_DELAY", 0)
        yield


def assert_every_mode_agrees(problem, optimum):
    expected = ("unsolvable" if optimum is None else "optimal"), optimum
    for mode, heuristic in (
        ("optimal", "patterns"),
        ("optimal", "blind"),
        ("optimal", "auto"),
        ("auto", "auto"),
    ):
        result = goap.solve(problem, mode, heuristic=heuristic)
        assert (result.status, result.exact_cost) == expected
    assert bool(goap.solve(problem, "fast")) == (optimum is not None)


def fleet(random):
    """Mostly alike objects, with now and then one that differs in a single way."""
    units = ["a", "b", "c"]
    builder = goap.Builder("fleet").type("unit", units).type("dock", ["x", "y"])
    for name in "up[unit]", "done[unit]", "linked[unit, unit]", "rare[unit]":
        builder.state(name, "bool")
    builder.state("at[unit]", "dock").state("load[unit]", "int").state("price[unit]", "int")
    builder.state("holder", "unit")
    one, two = {"u": "unit"}, {"u": "unit", "v": "unit"}
    menu = [
        (one, "up[u]", "not up[u]"),
        (one, "not up[u]", ["done[u]"]),
        (one, "true", "up[u]"),
        (one, "rare[u] or load[u] > 0", "done[u]"),
        (one, "load[u] < 2", "load[u] += 1"),
        (
            two,
            ["u != v", "load[u] > 0", "load[v] < 2"],
            ["load[u] -= 1", "load[v] += 1", "done[v]"],
        ),
        (
            two,
            ["u != v", "up[u]", "not any(linked[p, q] for p in unit for q in unit)"],
            "linked[u, v]",
        ),
        (two, "linked[u, v]", ["not linked[u, v]", {"if": "not up[v]", "do": "done[v]"}]),
        ({"u": "unit", "d": "dock"}, "at[u] != d", ["at[u] = d", "not up[u]"]),
        (two, ["holder == u", "at[u] == at[v]"], ["holder = v", "done[u]"]),
    ]
    for number, (params, pre, effect) in enumerate(random.sample(menu, random.randint(3, 5))):
        cost = random.choice([0, 1, 2, "price[u]", "1 + load[u]"])
        builder.action(f"act{number}", params=params, pre=pre, effect=effect, cost=cost)
    for name in random.sample(["sum(up[u] for u in unit) >= 2", "up[a] or up[b]", "true"], 1):
        builder.constraint("rule", name)
    builder.init({"up": True, "at": "x", "load": 0, "price": 2, "holder": "c"})
    odd = [{}, {}, {}, {"price[b]": 0}, {"rare[b]": True}, {"load[a]": 1}, {"linked[a, b]": True}]
    goals = ["all(done[u] and up[u] for u in unit)", ["done[a]", "done[b]"], "done[b] and up[a]"]
    goals += ["sum(done[u] for u in unit) == 2", "linked[b, a]", "done[b] and load[a] == 2"]
    return builder.init(random.choice(odd)).goal(random.choice(goals)).build()


@given(cases())
def test_domains_with_every_feature(case):
    if not case.space.has_undefined:
        assert_every_mode_agrees(case.problem, case.optimum)


@given(randoms.map(sequence_case), st.sampled_from([300, 10_000, 2_000_000]))
def test_rounds_and_queues_with_turns_of_any_length(case, turn):
    with patch.object(portfolio, "SHORTEST_TURN", turn):
        assert_every_mode_agrees(case.problem, case.optimum)


def test_a_greedy_search_that_annealing_overtakes_in_its_first_round_proves_nothing():
    for seed in 108, 237:
        case = sequence_case(Random(seed))
        with patch.object(portfolio, "SHORTEST_TURN", 2_000_000):
            result = goap.solve(case.problem, heuristic="patterns")
        assert (result.status, result.exact_cost) == ("optimal", case.optimum)


@given(randoms)
def test_objects_that_are_alike_or_nearly(random):
    while True:
        problem = fleet(random)
        try:
            space = StateSpace(problem, limit=250)
        except TooManyStatesError:
            continue
        return assert_every_mode_agrees(problem, space.distances(problem.goal).get(0))


@given(randoms, st.sampled_from(["auto", "optimal", "fast"]))
def test_threads_change_nothing_but_the_time(random, mode):
    problem = fleet(random)
    results = [goap.solve(problem, mode, threads=threads) for threads in (1, 2, 8)]
    assert len({(r.status, r.plan, r.lower_bound, r.stats.generated) for r in results}) == 1


@given(randoms)
def test_goals_that_chain_comparisons(random):
    names = ["a", "b", "c", "d"]
    step = random.choice([1, 1, 1, 0.5])
    actions = [
        goap.Action(f"{verb}_{n}", pre=pre, effect=f"{n} {sign} {by}", cost=random.randint(0, 3))
        for n in names
        for verb, pre, sign, by in [
            ("up", f"{n} < {2 * step}", "+=", step),
            ("down", f"{n} > 0", "-=", step),
        ]
        if random.random() < 0.85
    ]
    random.shuffle(names)
    goal = [
        f"{left} + {random.randint(-1, 1)} {random.choice(['<', '<=', '==', '<=', '>'])} {right}"
        for left, right in pairwise(names)
    ]
    state = {name: random.randint(0, 2) * step for name in names}
    problem = goap.define(state=state, goal=goal, actions=actions)
    assert_every_mode_agrees(problem, StateSpace(problem).distances(problem.goal).get(0))


@given(boards())
def test_constraints_that_imply_preconditions(board):
    costs = [n for state, n in board.distances(by_cost=True).items() if holds(board.goals, state)]
    assert_every_mode_agrees(board.problem(), min(costs, default=None))


@given(randoms)
def test_plain_operators_with_tokens_to_move(random):
    """Stubborn sets and groups of facts, against a search that a constraint keeps from pruning."""
    tokens = [[f"t{n}_{at}" for at in range(random.randint(2, 4))] for n in range(5)]
    actions = []
    for number in range(random.randint(12, 26)):
        own, other = random.sample(tokens, 2)
        old, new = random.sample(own, 2)
        pre, effect = [old], [f"not {old}", new]
        pre += random.choice([[], [], [other[0]], [f"not {other[1]}"]])
        effect += random.choice([[], [], [], [f"not {other[0]}"], [other[1]]])
        actions.append(goap.Action(f"a{number}", pre=pre, effect=effect, cost=random.randint(0, 4)))
    state = {name: name.endswith("_0") for own in tokens for name in own}
    goal = [own[-1] for own in random.sample(tokens, 3)]
    rule = {"opaque": lambda state: True}
    plain = goap.define(state=state, goal=goal, actions=actions, constraints=rule)
    optimum = goap.solve(plain, "optimal", heuristic="blind").exact_cost
    assert_every_mode_agrees(goap.define(state=state, goal=goal, actions=actions), optimum)


def test_alike_replicas_take_few_expansions_even_blind():
    builder = goap.Builder("rollout").include(ROLLOUT)
    builder.objects("replica", [f"spare{n}" for n in range(9)]).init({"budget": 999})
    builder.constraint("one at a time", "sum(not serving[r] for r in replica) <= 1")
    builder.constraint("once", "budget == 1009 - 10 * sum(runs[r] == v2 for r in replica)")
    result = goap.solve(builder.build(), "optimal", heuristic="blind")
    assert (result.cost, result.stats.expanded < 500) == (77, True)
