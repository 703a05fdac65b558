"""Every claim of the solver, on random domains, against exhaustive search."""

from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, note
from hypothesis import strategies as st

import goap
from goap.core.heuristics import HEURISTICS
from goap.core.numbers import to_plain
from goap.planning.heuristics.registry import heuristic_class
from tests.support.brute_force import starting_from
from tests.support.random_domains import cases

ADMISSIBLE = [name for name in HEURISTICS if heuristic_class(name).is_admissible]


def solve(case, problem=None, **options):
    """`None` for an error, which is right only where some step really is undefined, or
    where the heuristic lacks a feature.
    """
    note(case.source)
    try:
        return goap.solve(problem or case.problem, **options)
    except goap.InputError as error:
        if not case.space.has_undefined and "does not support" not in str(error):
            raise
        return None


def assert_optimum(result, optimum):
    assert result.status == ("unsolvable" if optimum is None else "optimal")
    assert result.exact_cost == optimum


@pytest.mark.parametrize("heuristic", ADMISSIBLE)
@given(case=cases())
def test_optimal_mode_finds_the_optimum(heuristic, case):
    if (result := solve(case, mode="optimal", heuristic=heuristic)) is not None:
        assert_optimum(result, case.optimum)


@given(cases())
def test_auto_mode_finds_the_optimum(case):
    if (result := solve(case)) is not None:
        assert_optimum(result, case.optimum)


@given(cases())
def test_skipping_undefined_steps_finds_the_optimum_of_the_rest(case):
    if (result := solve(case, replace(case.problem, skips_undefined=True))) is not None:
        assert_optimum(result, case.optimum)


@given(cases(), st.sampled_from(["auto", "optimal", "fast"]), st.sampled_from([1, 2, 4, None]))
def test_claims_hold_under_any_limit(case, mode, expansions):
    result = solve(case, mode=mode, max_expansions=expansions)
    if result is None:
        return
    if expansions is None:
        assert (result.plan is None) == (case.optimum is None)
    if result.status in ("optimal", "unsolvable"):
        assert_optimum(result, case.optimum)
    if case.optimum is not None:
        assert result.lower_bound <= to_plain(case.optimum)
    if result.plan is not None:
        assert goap.verify(case.problem, result.plan).exact_cost == result.exact_cost


@given(cases(), st.integers(0, 1000).map(Random))
def test_heuristics_never_exceed_the_true_cost(case, random):
    """With no expansions allowed, the lower bound is the first state's estimate."""
    for number in random.sample(sorted(case.distances), min(len(case.distances), 8)):
        problem = starting_from(case.problem, case.space.states[number])
        for heuristic in (name for name in HEURISTICS if name != "patterns" or not number):
            result = solve(case, problem, mode="optimal", heuristic=heuristic, max_expansions=0)
            if result is not None:
                assert result.status != "unsolvable"
                assert result.lower_bound <= to_plain(case.distances[number])


@given(cases(callables=False, undefined=False, rounding=False), st.booleans())
def test_pddl_round_trip_keeps_the_optimum(tmp_path_factory, case, inline_constraints):
    if case.space.has_undefined:
        return
    folder = tmp_path_factory.mktemp("pddl")
    paths = folder / "domain.pddl", folder / "problem.pddl"
    texts = goap.to_pddl(case.problem, inline_constraints=inline_constraints)
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text, encoding="utf-8")
    result = solve(case, goap.load(*paths))
    assert_optimum(result, case.optimum)
    if result.plan is not None:
        assert goap.verify(case.problem, result.plan).exact_cost == case.optimum


@given(st.integers(0, 2**32).map(Random))
def test_inherited_landmarks_keep_the_optimum_of_long_plans(random):
    """Against blind search, since these spaces are too large for the verifier to walk."""
    facts = [f"f{n}" for n in range(14)]
    actions = []
    for number in range(36):
        low = random.randrange(len(facts) - 1)
        pre = random.sample(facts[: low + 1], min(low + 1, random.randint(1, 3)))
        effects = [facts[low + 1], f"not {random.choice(facts[1 : low + 1] or facts[2:])}"]
        effects.append({"if": random.choice(facts), "do": random.choice(facts[: low + 3])})
        effects.append(random.choice(["n += 1", "n += 2", "n -= 1", "f0"]))
        cost = random.choice([0, 1, 1, 2, 5, 0.5, "n"])
        actions.append(goap.Action(f"a{number}", pre=pre, effect=effects, cost=cost))
    problem = goap.define(
        state={fact: fact == "f0" for fact in facts} | {"n": 1},
        goal=[*random.sample(facts, 6), f"n >= {random.randint(0, 6)}"],
        actions=actions,
        constraints={"range": "0 <= n <= 6"},
    )
    expected = goap.solve(problem, "optimal", heuristic="blind").exact_cost
    assert_optimum(goap.solve(problem, "optimal"), expected)
