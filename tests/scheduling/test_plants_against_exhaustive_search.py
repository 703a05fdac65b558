"""Every claim about a shop with a plant's rules, on random ones, against trying everything."""

from random import Random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import goap
from tests.support.plant_claims import check_claims, check_rescheduling
from tests.support.random_plants import PLANT_RULES, plant_writer, plants, with_materials_by_mode


@pytest.mark.parametrize("rule", PLANT_RULES)
@settings(max_examples=settings().max_examples // 10)
@given(st.integers(0, 2**32))
def test_each_rule_alone(rule, seed):
    check_claims(plant_writer(seed, rule=rule).built)


@given(plants())
def test_the_rules_mixed(shop):
    check_claims(shop)


@given(st.integers(0, 2**32))
def test_the_rules_survive_rescheduling(seed):
    check_rescheduling(plant_writer(seed), seed)


@settings(max_examples=settings().max_examples // 2)
@given(st.integers(0, 2**32))
def test_materials_that_depend_on_the_mode(seed):
    check_claims(with_materials_by_mode(plant_writer(seed, rule="groups").built, Random(seed)))


@settings(max_examples=settings().max_examples // 5)
@given(st.integers(0, 2**32))
@example(360)
@example(213)
def test_when_nothing_has_happened_nothing_moves_in_a_larger_plant(seed):
    """No activity list gives 360's schedule again. In 213, lots that join a cycle have holds."""
    without = "deadlines", "pins", "shifts", "dated shifts", "progress", "zero"
    shop = plant_writer(seed, 15, without=without).built
    if first := goap.solve(shop, threads=1, max_expansions=1000):
        result = goap.reschedule(shop, first.plan, seed % 17, threads=1, max_expansions=0)
        assert (result.cost, result.rows("changes")) == (0, [])
