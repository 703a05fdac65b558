"""The checker, against a definition that looks at every single minute."""

from random import Random

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import goap
from goap.core.schedule import format_crew
from goap.scheduling.solving.checking import check_shop
from tests.support.minute_by_minute import Row, is_valid
from tests.support.random_plants import plant_writer
from tests.support.random_shops import ShopWriter


@pytest.mark.parametrize("is_plant", [False, True])
@given(st.integers(0, 2**32))
def test_the_checker_rejects_exactly_the_mutations_that_break_a_rule(is_plant, seed):
    shop = plant_writer(seed, 5).built if is_plant else ShopWriter(seed, 6).shop()
    random, result = Random(seed), goap.solve(shop, "fast", threads=1)
    original = [
        Row(
            *(b.key, b.mode, b.slot.unit, b.start),
            b.changeover[0][0] if b.changeover else b.start,
            b.rule.crew if b.rule else (),
        )
        for b in (check_shop(shop, result.plan)[1].bookings.values() if result else ())
    ]
    crews = [(), *(crew for rule in shop.changeovers for crew in (rule.crew, *rule.other_crews))]
    for count in [0, *[1] * 15, *[2] * 10] if original else ():
        rows = list(original)
        for index in random.choices(range(len(rows)), k=count):
            key, mode, unit, start, changeover, crew = rows[index]
            if random.random() < 0.3:
                mode, crew = random.choice(shop.operations[key].modes), random.choice(crews)
                unit = random.choice(shop.units(mode.machine) if mode.takes_machine else [None])
            start = max(0, start + random.choice([-2, -1, 0, 1, 3]))
            changeover = max(0, changeover + random.choice([-1, 0, 0, 0, 1]))
            rows[index] = Row(key, mode, unit, start, changeover, crew)
        written = [
            {"order": key.job, "step": key.step, "machine": mode.machine, "unit": unit}
            | {"crew": " + ".join(f"{n} {name}" for name, n in mode.crew) or "-"}
            | {"start": shop.clock.moment(start), "changeover_start": shop.clock.moment(changeover)}
            | {
                "holds": mode.hold and mode.hold.resource,
                "changeover_crew": format_crew(crew) or "-",
            }
            for key, mode, unit, start, changeover, crew in rows
        ]
        assert goap.verify(shop, written).valid == is_valid(shop, rows)
        assert count or is_valid(shop, rows)


@pytest.fixture(scope="module")
def shop():
    shop = goap.ShopBuilder().resource("saw").resource("mill").resource("fitter")
    shop.changeover("mill", "*", "*", 2, crew="fitter").downtime("saw", 20, 30)
    shop.order("A", [("saw", 3), ("mill", 4)], deadline=40)
    return shop.order("B", [("mill", 5)], release=1).build()


ROWS = [
    {"order": "A", "step": 1, "machine": "saw", "start": 0},
    {"order": "A", "step": 2, "machine": "mill", "start": 3},
    {"order": "B", "step": 1, "machine": "mill", "start": 9},
]


def test_ends_and_changeovers_may_be_left_to_the_checker(shop):
    assert goap.verify(shop, ROWS).cost == goap.verify(shop, pd.DataFrame(ROWS)).cost == 14


@pytest.mark.parametrize(
    ("row", "edit", "rule", "words"),
    [
        (1, {"start": 2}, "precedence", "must wait for A step 1 until 3"),
        (2, {"start": 6}, "capacity", "at 6, mill has a capacity of 1 and 2 are needed"),
        (2, {"start": 8}, "changeover", "from A to B (2) does not fit"),
        (2, {"start": 0}, "release", "before 1"),
        (2, {"end": 13}, "duration", "lasts until 14"),
        (2, {"machine": "saw"}, "machine", "it may use mill"),
        (0, {"start": 25}, "calendar", "when saw is closed"),
        (1, {"start": 37}, "deadline", "A finishes at 41"),
        (2, {"order": "A"}, None, "A step 1 is scheduled twice"),
        (2, {"order": "C"}, None, "unknown order 'C'"),
    ],
)
def test_a_failure_names_the_rule_and_the_times(shop, row, edit, rule, words):
    rows = [old | edit if number == row else old for number, old in enumerate(ROWS)]
    failure = goap.verify(shop, rows).failure
    assert failure.constraint == rule
    assert words in failure.message


def test_a_missing_step_is_invalid(shop):
    assert goap.verify(shop, ROWS[:2]).explanation == "B step 1 is not scheduled"
