from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import goap
from goap.core.rendering import render_entry
from tests.support.files import ROLLOUT, ROOT
from tests.support.random_domains import cases


def outcome(solve):
    try:
        result = solve()
    except goap.InputError:
        return None
    return result.status, result.exact_cost


@settings(max_examples=settings().max_examples // 3)
@given(cases(), st.integers(0, 1000).map(Random))
def test_from_any_state_it_agrees_with_exhaustive_search(case, random):
    planner = goap.Planner(case.problem)
    for number in random.choices(range(len(case.space.states)), k=6 * bool(case.space.states)):
        state = {
            render_entry(*entry): value
            for entry, value in case.space.states[number].changes.items()
        }
        found, best = outcome(lambda: planner.plan(state)), case.distances.get(number)  # noqa: B023
        if found is not None or not case.space.has_undefined:
            assert found == ("unsolvable" if best is None else "optimal", best)


def test_states_that_no_step_reaches_and_data_that_no_step_changes():
    planner = goap.Planner(goap.load(ROOT / "domains" / "refund.yaml"))
    goal = "stage_of['A-1001'] == closed"
    states = [
        {},
        {"cash": 0},
        {"cash": 49.9},
        {"cash": 49.899},
        {"cash": 0.1 + 1 / 3},
        {("amount", "A-1001"): 5200},
        {"is_digital[A-1001]": False},
        {("stage_of", "A-1001"): "closed"},
        {"cash": -1},
    ]
    results = [planner.plan(state, goal) for state in states]
    assert [result.cost for result in results] == [6, 51, 6, 51, 51, 36, 16, 0, None]
    assert all(result.stats.grounding_seconds == 0 for result in results[:4])
    assert all(
        goap.verify(planner.problem(s, goal), r) for s, r in zip(states, results[:-1], strict=False)
    )


def test_threads_can_share_one():
    planner = goap.Planner(goap.load(ROLLOUT))
    with ThreadPoolExecutor(4) as pool:
        costs = list(pool.map(lambda budget: planner.plan({"budget": budget}).cost, range(200)))
    assert costs == 20 * [None] + 180 * [14]


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"budgte": 1}, "did you mean 'budget'"),
        ({"budget": 1.5}, "a whole number"),
        ({"budget": True}, "a number"),
        ({"serving": True}, "subscript"),
        ({("runs", "web1"): "v3"}, "unknown version"),
        ({"budget": None}, "needs a value"),
    ],
)
def test_a_bad_state_is_refused(state, message):
    with pytest.raises(goap.InputError, match=message):
        goap.Planner(goap.load(ROLLOUT)).plan(state)


def test_no_time_is_no_answer_and_does_no_lasting_harm():
    planner = goap.Planner(goap.load(ROLLOUT))
    for _ in range(2):
        assert planner.plan({"budget": 20}, time_limit=0).status == "unknown"
        result = planner.plan({"budget": 20})
        assert (result.cost, result.stats.grounding_seconds) == (14, 0)
    with pytest.raises(goap.InputError, match="too large"):
        planner.plan(time_limit=10**400)
