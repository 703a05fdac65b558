"""The engine `cpsat`: as an oracle for goap's own, at its horizon, and at its limits."""

import csv
import threading
from random import Random
from unittest.mock import patch

import pytest

import goap
from goap.api import rescheduling
from goap.scheduling.exact.cpsat import limits
from goap.scheduling.features.support import DECLARED
from goap.scheduling.solving import cp_sat
from tests.support.files import ROOT
from tests.support.large_shops import large_shop
from tests.support.plant_claims import levels_of, undeclaring
from tests.support.random_plants import PLANT_RULES, plant_writer, with_materials_by_mode
from tests.support.random_shops import ShopWriter

DAY, WEEK = 24 * 60, 7 * 24 * 60


def by_cp_sat(shop, *helpers):
    """With no hint, unless a helper gives one."""
    with undeclaring(*DECLARED.keys() - {"CP-SAT", *helpers}):
        return goap.solve(shop, engine="cpsat", threads=1, time_limit=None)


def agreed_status(shop, *helpers):
    ours, theirs = goap.solve(shop, threads=1, time_limit=None), by_cp_sat(shop, *helpers)
    assert (theirs.status, levels_of(shop, theirs)) == (ours.status, levels_of(shop, ours))
    return ours.status


@pytest.mark.parametrize("rule", [*PLANT_RULES, None])
def test_it_agrees_with_our_own_engine_on_plants(rule):
    first = 10 * [*PLANT_RULES, None].index(rule)
    seeds = range(first, first + (5 if rule else 15))
    assert "optimal" in [agreed_status(plant_writer(seed, 7, rule).built) for seed in seeds]


def test_it_agrees_on_basic_shops_and_on_materials_by_mode():
    shops = [ShopWriter(seed, 8).shop() for seed in range(20)]
    shops += [with_materials_by_mode(shops[seed], Random(seed)) for seed in range(8)]
    assert {agreed_status(shop) for shop in shops} == {"optimal", "unsolvable"}


def test_it_agrees_when_it_starts_from_a_first_schedule():
    shops = [plant_writer(seed, 6).built for seed in range(200, 212)]
    assert "optimal" in [agreed_status(shop, "serial SGS") for shop in shops]


def test_it_agrees_on_rescheduling():
    statuses = []
    for seed in range(300, 336):
        writer = plant_writer(seed, 6)
        if first := goap.solve(writer.built, "fast", threads=1):
            shop = writer.builder.downtime("m1", writer.time(2), writer.time(5)).build()
            options = {"freeze": seed % 3, "move_cost": [None, 0, 0.5, 2][seed % 4], "mode": "fast"}
            with patch.object(rescheduling, "solve", wraps=goap.solve) as solve:
                goap.reschedule(shop, first.plan, writer.time(1 + seed % 3), **options)
            statuses.append(agreed_status(solve.call_args.args[0]))
    assert statuses.count("optimal") > 5


def test_it_finds_the_known_answer_for_each_plant_rule(corpus):
    with (corpus / "plant-rules" / "expected.csv").open() as index:
        rows = list(csv.DictReader(index))
    assert rows
    for row in rows:
        result = by_cp_sat(goap.load(corpus / "plant-rules" / row["files"]))
        expected = row["status"], int(row["cost"]) if row["cost"] else None
        assert (result.status, result.cost) == expected, row["files"]


def test_a_crew_works_elsewhere_during_a_pause():
    builder = goap.ShopBuilder(start="2027-01-04 08:00").resource("fitter").resource("saw")
    builder.shift("mornings", "daily", "08:00", "09:00").resource("mill", calendar="mornings")
    builder.step("a", 1, ("mill", 90), crew="fitter").step("b", 1, ("saw", 600), crew="fitter")
    result = by_cp_sat(builder.order("a").order("b").build())
    assert (result.status, result.cost) == ("optimal", DAY + 30)


def an_hour_a_week(objective):
    builder = goap.ShopBuilder(start="2027-01-04 08:00", objective=objective)
    return builder.shift("rare", "Mon", "08:00", "09:00").resource("mill", calendar="rare")


@pytest.mark.parametrize("weeks", [5, 70])
def test_work_past_the_first_horizon_is_not_called_impossible(weeks):
    result = by_cp_sat(an_hour_a_week("makespan").order("a", [("mill", 60 * weeks)]).build())
    assert (result.status, result.cost) == ("optimal", (weeks - 1) * WEEK + 60)


def cheaper_if_slow():
    """The saw is done at once but needs a changeover. The mill needs none, and takes ten weeks."""
    builder = an_hour_a_week("changeover_time").resource("saw", set_up_for="b")
    return builder.changeover("saw", "b", "a", 7).order("a", [{"saw": 5, "mill": 600}]).build()


def test_a_better_schedule_past_the_first_horizon_is_found():
    result = by_cp_sat(cheaper_if_slow())
    assert (result.status, result.cost) == ("optimal", 0)


def test_nothing_is_claimed_past_the_longest_horizon_that_fits():
    with patch.object(limits, "MOST_WINDOWS", 3):
        result = by_cp_sat(cheaper_if_slow())
    assert (result.status, result.cost, result.lower_bound) == ("feasible", 7, 0)


def test_a_tie_past_the_horizon_may_win_at_the_next_level():
    builder = an_hour_a_week("late_orders then changeover_time").resource("saw", set_up_for="b")
    builder.changeover("saw", "b", "a", 7)
    shop = builder.order("a", [{"saw": 5, "mill": 600}], due="2027-01-04 08:01").build()
    result = by_cp_sat(shop)
    assert (result.status, levels_of(shop, result)) == ("optimal", [1, 0])


@pytest.mark.parametrize("name", ["large project", "furniture-plant"])
def test_it_takes_over_reports_progress_and_can_be_interrupted(name):
    def interrupt(progress):
        if model.called and any(thread.name == "goap-search" for thread in threading.enumerate()):
            raise KeyboardInterrupt

    is_project = name == "large project"
    shop = large_shop("project") if is_project else goap.load(ROOT / "domains" / name)
    heuristics_only = undeclaring(*DECLARED.keys() - {"CP-SAT", "serial SGS"})
    with heuristics_only, patch.object(cp_sat, "CpSat", wraps=cp_sat.CpSat) as model:
        result = goap.solve(shop, engine="cpsat", time_limit=60, threads=1, progress=interrupt)
    assert (result.stats.stopped_by, result.verified) == ("interrupt", True)
    assert result.lower_bound <= goap.verify(shop, result.plan).cost == result.cost


def test_it_stops_at_the_time_limit_with_a_checked_schedule():
    shop = large_shop("project")
    result = goap.solve(shop, engine="cpsat", time_limit=1, threads=1)
    assert (result.status, result.stats.stopped_by) == ("feasible", "time")
    assert result.lower_bound <= goap.verify(shop, result.plan).cost == result.cost


@pytest.mark.parametrize("rule", ["changeovers", "batches"])
def test_too_many_steps_on_one_machine_are_refused_by_name(rule):
    builder = goap.ShopBuilder().resource("kiln", batch_size=2 if rule == "batches" else None)
    if rule == "changeovers":
        builder.changeover("kiln", "*", "*", 1)
    for number in range(limits.MOST_PAIRED + 1):
        builder.order(number, [("kiln", 1)])
    with pytest.raises(goap.InputError, match=f"{rule} among over 150 steps"):
        goap.solve(builder.build(), engine="cpsat")


def test_too_many_shifts_are_refused_by_name():
    builder = an_hour_a_week("makespan").step("a", 1, ("mill", 60))
    for number in range(800):
        builder.order(number, product="a")
    with pytest.raises(goap.InputError, match="over 500,000 stretches of working time"):
        goap.solve(builder.build(), engine="cpsat", time_limit=60)
