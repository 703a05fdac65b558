"""The checker, against a definition that looks at every single minute."""

from collections import Counter
from datetime import timedelta
from random import Random

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import goap
from tests.support.random_shops import ShopWriter


def is_open(shop, name, minute):
    resource = shop.resources[name]
    if any(start <= minute < end for start, end in resource.downtime):
        return False
    if resource.shifts is None:
        return True
    wall = shop.clock.moment(minute)
    in_week = wall.weekday() * 1440 + wall.hour * 60 + wall.minute
    return any((in_week - day * 1440 - a) % 10080 < b - a for day, a, b in resource.shifts)


def working_minutes(shop, names, start, count):
    minutes = [t for t in range(start, start + 80) if all(is_open(shop, n, t) for n in names)]
    return minutes[:count] if len(minutes) >= count else None


def is_valid(shop, rows):
    """Rows are `(key, option, unit, start, changeover_start)`, one for each operation."""
    used, done, turns = Counter(), {}, {}
    for key, mode, unit, start, _ in rows:
        minutes = working_minutes(shop, mode.resources, start, mode.minutes)
        if minutes is None or minutes[:1] not in ([], [start]):
            return False
        end = minutes[-1] + 1 if minutes else start
        if not mode.pausable and end - start > mode.minutes:
            return False
        done[key] = end + mode.wait
        used.update((mode.machine, unit, t) for t in range(start, end) if mode.machine)
        used.update((name, None, t) for t in minutes for name, n in mode.crew for _ in range(n))
    for key, mode, unit, start, changeover_start in sorted(rows, key=lambda row: row[3]):
        job, operation = shop.jobs[key.job], shop.operations[key]
        if start < max([job.release, *(done[k] + lag for k, lag in operation.after)]):
            return False
        if operation.pin.start not in (None, start) or done[key] > (job.deadline or 999):
            return False
        if operation.pin.machine not in (None, mode.machine):
            return False
        if mode.machine is None or not mode.minutes:
            continue
        before, free = turns.get((mode.machine, unit), (shop.resources[mode.machine][4], 0))
        turns[mode.machine, unit] = job.product, done[key] - mode.wait
        pattern = mode.machine, before, job.product
        rules = [
            r
            for r in shop.changeovers
            if all(a in (None, b) for a, b in zip(r, pattern, strict=False))
        ]
        rule = max(rules, key=lambda rule: rule.precedence, default=None)
        if rule and rule.minutes and before not in (None, job.product):
            names = [mode.machine, *dict(rule.crew)]
            minutes = working_minutes(shop, names, changeover_start, rule.minutes)
            if changeover_start < free or not minutes or minutes[-1] >= start:
                return False
            used.update((name, None, t) for t in minutes for name, n in rule.crew for _ in range(n))
    return all(n <= (1 if unit else shop.resources[m].capacity) for (m, unit, _), n in used.items())


@given(st.integers(0, 2**32))
def test_the_checker_rejects_exactly_the_mutations_that_break_a_rule(seed):
    shop, random = ShopWriter(seed, 6).shop(), Random(seed)
    result = goap.solve(shop, "fast", threads=1)

    def minute(moment):
        return shop.clock.elapsed(moment) // timedelta(minutes=1) if shop.clock.start else moment

    original = []
    for step in result.plan or ():
        key = next(key for key in shop.operations if key == step.args[:2])
        modes = shop.operations[key].modes
        mode = next(o for o in modes if (o.machine, o.crew) == (step.machine, step.crew))
        changeover = minute(step.changeover[0][0] if step.changeover else step.start)
        original.append((key, mode, step.unit, minute(step.start), changeover))
    for count in [0, *[1] * 15, *[2] * 10] if original else ():
        rows = list(original)
        for index in random.choices(range(len(rows)), k=count):
            key, mode, unit, start, changeover = rows[index]
            if random.random() < 0.3:
                mode = random.choice(shop.operations[key].modes)
                unit = random.choice(shop.units(mode.machine) if mode.minutes else [None])
            shifts = random.choice([-2, -1, 0, 1, 3]), random.choice([-1, 0, 0, 0, 1])
            rows[index] = (
                key,
                mode,
                unit,
                max(0, start + shifts[0]),
                max(0, changeover + shifts[1]),
            )
        written = [
            {"order": key.job, "step": key.step, "machine": mode.machine, "unit": unit}
            | {"crew": " + ".join(f"{n} {name}" for name, n in mode.crew) or "-"}
            | {"start": shop.clock.moment(start), "changeover_start": shop.clock.moment(changeover)}
            for key, mode, unit, start, changeover in rows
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
