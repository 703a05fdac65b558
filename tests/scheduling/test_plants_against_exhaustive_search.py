"""Every claim about a shop with a plant's rules, on random ones, against trying everything."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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
