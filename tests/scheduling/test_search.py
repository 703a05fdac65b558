"""Limits, seeds and engines, on shops that are too large to prove."""

import csv
import json
import signal

import pytest

import goap
from tests.support.files import ROOT, run
from tests.support.large_shops import large_shop

MACHINE_SHOP = ROOT / "domains" / "machine-shop"


@pytest.fixture(scope="module", params=["job shop", "project", "calendars"])
def shop(request):
    return goap.load(MACHINE_SHOP) if request.param == "calendars" else large_shop(request.param)


def test_a_work_limit_repeats_for_a_seed_and_improves_on_the_first_schedule(shop):
    first, again, other = (
        goap.solve(shop, max_expansions=4000, threads=2, seed=seed, time_limit=None)
        for seed in (5, 5, 6)
    )
    assert (first.status, first.stats.stopped_by) == ("feasible", "expansions")
    assert first.plan == again.plan != other.plan
    assert first.lower_bound <= first.cost < goap.solve(shop, "fast").cost


def test_ctrl_c_returns_the_best_schedule_so_far(shop):
    def press(progress):
        if progress.expanded > 100:
            signal.raise_signal(signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        result = goap.solve(shop, progress=press)
    finally:
        signal.signal(signal.SIGINT, before)
    assert (result.stats.stopped_by, goap.verify(shop, result.plan).cost) == (
        "interrupt",
        result.cost,
    )


def test_no_time_at_all_gives_no_figures(shop):
    result = goap.solve(shop, time_limit=0)
    assert (result.status, result.cost, result.measures) == ("unknown", None, None)


def test_the_schedule_is_the_same_under_any_hash_seed():
    options = "--json", "--max-expansions", "300", "--threads", "2"
    outputs = [run("plan", MACHINE_SHOP, *options, PYTHONHASHSEED=seed).stdout for seed in "01"]
    assert json.loads(outputs[0])["steps"] == json.loads(outputs[1])["steps"] != []


@pytest.mark.slow
def test_bounds_and_schedules_enclose_the_published_makespans(corpus):
    with (corpus / "scheduling" / "suite.csv").open() as index:
        rows = list(csv.DictReader(index))
    assert len(rows) == 35
    for row in rows:
        shop = goap.load(corpus / "scheduling" / row["file"])
        steps = 200_000 if row["suite"] == "small" else 200
        result = goap.solve(shop, max_expansions=steps, threads=1, time_limit=None)
        assert len(result.plan) == int(row["operations"])
        assert result.lower_bound <= int(row["best_known"]), row["file"]
        assert result.cost >= int(row["lower_bound"] or 0), row["file"]


def test_a_shop_too_large_for_a_proof_stops_when_its_schedule_costs_nothing():
    builder = goap.ShopBuilder(objective="tardiness").step("pin", 1, ("saw", 1), max_wait=5)
    builder.step("pin", 2, ("mill", 1))
    for number in range(3000):
        builder.order(number, product="pin", due=10_000)
    result = goap.solve(builder.build(), time_limit=None)
    assert (result.status, result.cost, result.stats.expanded) == ("optimal", 0, 0)


def test_one_order_whose_shifts_never_meet_proves_a_large_shop_impossible():
    builder = goap.ShopBuilder(start="2027-01-04 06:00").resource("saw")
    builder.shift("early", "daily", "06:00", "12:00").resource("mixer", calendar="early")
    builder.shift("late", "daily", "14:00", "22:00").resource("filler", calendar="late")
    builder.step("jam", 1, ("mixer", 30), max_wait=60).step("jam", 2, ("filler", 10)).order("jam")
    builder.step("pin", 1, ("saw", 1))
    for number in range(6000):
        builder.order(number, product="pin")
    result = goap.solve(builder.build(), time_limit=None, max_expansions=2000)
    assert result.status == "unsolvable"
    assert result.explanation.startswith("order jam cannot be scheduled")
    assert "the maximum wait after jam step 1" in result.explanation


def test_steps_that_fit_only_in_one_dated_shift_cannot_wait_for_another():
    builder = goap.ShopBuilder(start="2027-01-04 06:00").resource("kiln", calendar="kiln")
    builder.shift("kiln", "Mon-Fri", "06:00", "10:00").shift("kiln", "2027-01-09", "06:00", "18:00")
    builder.step("tile", 1, ("kiln", 480), pausable=False).order("A", product="tile")
    assert goap.solve(builder.build()).cost == 5 * 1440 + 480
    assert goap.solve(builder.order("B", product="tile").build()).status == "unsolvable"
