"""Limits end a solve with an honest status. How promptly they do is a benchmark's job."""

import signal

import pytest

import goap
from tests.support.files import DATA, ROLLOUT


@pytest.fixture(scope="module")
def endless():
    return goap.load(DATA / "endless.yaml")


def cross_product(size):
    builder = goap.Builder("wide").type("t", range(size)).state("linked[t, t, t, t]", "bool")
    builder.action("link", params=dict.fromkeys("abcd", "t"), effect="linked[a, b, c, d]")
    return builder.goal("all(linked[a, a, a, a] for a in t)").build()


@pytest.mark.parametrize(
    ("limit", "name"),
    [
        ({"time_limit": 2}, "time"),
        ({"max_expansions": 50}, "expansions"),
        ({"memory_limit": 10, "heuristic": "hmax"}, "memory"),
    ],
)
def test_a_limit_returns_the_best_plan_so_far_and_a_bound(endless, limit, name):
    result = goap.solve(endless, **limit)
    assert (result.status, result.stats.stopped_by) == ("feasible", name)
    assert goap.verify(endless, result.plan).cost == result.cost >= 1000
    assert 0 < result.lower_bound < 1000


def test_a_limit_says_if_it_came_during_grounding():
    result = goap.solve(cross_product(30), memory_limit=1)
    assert result.explanation.endswith("before any plan, while the actions were being ground")


def test_a_limit_is_never_taken_for_a_proof():
    problem = goap.load(DATA / "endless.yaml", goal="sum(lit[s] for s in switch) == 7")
    for mode in "auto", "optimal", "fast":
        result = goap.solve(problem, mode, max_expansions=20)
        assert (result.status, result.plan, result.cost) == ("unknown", None, None)
        assert result.stats.expanded == 20


@pytest.mark.parametrize("limit", [{"time_limit": 0.05}, {"memory_limit": 1}])
def test_limits_cover_grounding(limit):
    result = goap.solve(cross_product(38), **limit)
    assert (result.status, result.stats.ground_actions) == ("unknown", 0)


@pytest.mark.slow
def test_a_problem_past_the_ground_size_is_refused_by_its_cause():
    with pytest.raises(goap.InputError, match=r"too large: .*link.* 5,000,000"):
        goap.solve(cross_product(1000))


def test_a_quantifier_past_the_ground_size_is_refused_unless_an_early_case_settles_it():
    builder = goap.Builder("wide").type("t", range(200)).state("x[t]", "int").init({"x": 0})
    builder.action("up", params={"a": "t"}, pre="x[a] < 1", effect="x[a] += 1")
    every = "for a in t for b in t for c in t"
    assert goap.solve(builder.goal(f"any(a != c {every})").build()).cost == 0
    with pytest.raises(goap.InputError, match=r"quantifier over t, t, t .* 5,000,000"):
        goap.solve(builder.goal(f"all(x[a] + x[b] > x[c] {every})").build())


def test_ctrl_c_returns_the_best_plan_so_far(endless):
    def press(progress):
        if progress.cost is not None:
            signal.raise_signal(signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        result = goap.solve(endless, progress=press)
    finally:
        signal.signal(signal.SIGINT, before)
    assert (result.status, result.stats.stopped_by) == ("feasible", "interrupt")


def test_progress_closes_in_from_both_sides(endless):
    reports = []
    result = goap.solve(endless, time_limit=2, progress=reports.append)
    costs = [report.cost for report in reports if report.cost is not None]
    bounds = [report.lower_bound for report in reports]
    assert (costs, bounds) == (sorted(costs, reverse=True), sorted(bounds))
    assert (costs[-1], reports[-1].phase) == (result.cost, "searching")


def test_an_error_in_the_progress_callback_reaches_the_caller(endless):
    with pytest.raises(ZeroDivisionError):
        goap.solve(endless, progress=lambda _: 1 / 0)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"mode": "optimall"}, "did you mean 'optimal'"),
        ({"heuristic": "ff"}, "expected one of"),
        ({"time_limit": -1}, "time limit"),
        ({"time_limit": "10"}, "time limit"),
        ({"max_expansions": 1.5}, "whole number"),
        ({"threads": 0}, "at least 1"),
        ({"progress": True}, "function"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(goap.InputError, match=words):
        goap.solve(goap.load(ROLLOUT), **options)
